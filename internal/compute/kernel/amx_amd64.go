//go:build !purego

package kernel

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
)

// amx is AVX-512, with Intel's AMX for bfloat16. Its kernel has run on no processor, so it is
// offered only when SUREFOOT_KERNELS names it, and only after a trial.
var amx = sync.OnceValue(func() *Set {
	asked := strings.EqualFold(os.Getenv("SUREFOOT_KERNELS"), "amx")
	if !asked || !cpu.X86.HasAMXTile || !cpu.X86.HasAMXBF16 || !hasAVX512BF16() || !permitAMX() {
		return nil
	}
	set, kernels := avx512, avx512BF16
	kernels.Name, kernels.Gemm = "amx", gemmInStrips(amxStrip, &avx512)
	set.Name, set.BFloat16 = "amx", &kernels
	set.trial = sync.OnceValue(func() error { return tryBFloat16(&kernels, []int{1, 40}, []int{17, 64}) })
	return &set
})

// tileConfig makes each of the eight tiles 16 rows of 64 bytes.
var tileConfig = func() (config [64]byte) {
	const palette, rowBytes, rows = 0, 16, 48 // where each is
	config[palette] = 1
	for tile := range 8 {
		config[rowBytes+2*tile] = 4 * tileSize
		config[rows+tile] = tileSize
	}
	return config
}()

func amxStrip(c, a, b []float32, cRow, aRow, bRow, steps, panels int) {
	// The assembly checks no bounds.
	_ = c[(stripSize-1)*cRow+panels*stripSize-1]
	_ = a[(stripSize-1)*aRow+steps*tileSize-1]
	_ = b[(steps*tileSize-1)*bRow+panels*stripSize-1]
	stripAMX(&tileConfig, &c[0], &a[0], &b[0], 4*cRow, 4*aRow, 4*bRow, steps, panels)
}
