//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// fastBFloat16 gives the kernels for AVX512-BF16 on AMD, where it doubles the rate of products.
// Intel's processors have the same instructions, and run them at half the rate of float32.
func fastBFloat16() *BFloat16 {
	if !hasAVX512BF16() || !isAMD() {
		return nil
	}
	return &avx512BF16
}

func hasAVX512BF16() bool { return cpu.X86.HasAVX512BF16 && cpu.X86.HasAVX512BW }

func isAMD() bool {
	const auth = 0x68747541 // the first four letters of "AuthenticAMD"
	return vendorBF16() == auth
}

var avx512BF16 = BFloat16{
	Name:        "avx512-bf16",
	PairColumns: func(to, from []float32) { pairColumnsBF16(&to[:len(from)/2][0], &from[0], len(from)/Block) },
	PairRows:    pairRowsBF16,
	Gemm:        func(p *Product) { gemmTiles(p, bfloat16Tiles, 16, 4) },
	GemmIndirect: gemmIndirect(
		indirectTiles{64, 6, tileKernels{product6x4IndirectBF16, product2x4IndirectBF16, product1x4IndirectBF16}},
		indirectTiles{32, 6, tileKernels{product6x2IndirectBF16, product2x2IndirectBF16, product1x2IndirectBF16}},
		indirectTiles{16, 8, tileKernels{product8x1IndirectBF16, product2x1IndirectBF16, product1x1IndirectBF16}},
	),
}

func pairRowsBF16(to, from []float32, rows, stride int) {
	_, _ = to[(rows+1)/2*stride-1], from[rows*stride-1]
	for r := 0; r < rows; r += 2 {
		pairs := to[r/2*stride:][:stride]
		second := pairs
		if r+1 < rows {
			second = from[(r+1)*stride:]
		} else {
			clear(second)
		}
		pairRowBF16(&pairs[0], &from[r*stride], &second[0], stride/Block)
	}
}

func tileBF16(t *[16]uintptr, rows, vectors int) {
	switch rows*10 + vectors {
	case 64:
		product6x4BF16(t)
	case 44:
		product4x4BF16(t)
	case 24:
		product2x4BF16(t)
	case 14:
		product1x4BF16(t)
	case 62:
		product6x2BF16(t)
	case 42:
		product4x2BF16(t)
	case 22:
		product2x2BF16(t)
	case 12:
		product1x2BF16(t)
	case 18:
		product1x8BF16(t)
	case 121:
		product12x1BF16(t)
	case 61:
		product6x1BF16(t)
	case 41:
		product4x1BF16(t)
	case 21:
		product2x1BF16(t)
	default:
		product1x1BF16(t)
	}
}
