package kernel

import (
	"math"
	"testing"
)

func TestRoundingIsToTheNearestAndThenToEven(t *testing.T) {
	const step = 1.0 / 128
	for x, want := range map[float32]float32{
		1 + step/2: 1, 1 + 3*step/2: 1 + 2*step, 1 + 0.51*step: 1 + step, -3: -3, 3.4e38: float32(math.Inf(1)),
	} {
		if got, other := unpair(pair(x, 2)); got != want || other != 2 {
			t.Errorf("%v becomes %v, want %v", x, got, want)
		}
	}
	if got, _ := unpair(pair(math.Float32frombits(0x7fffffff), 0)); !math.IsNaN(float64(got)) {
		t.Errorf("NaN becomes %v", got)
	}
}

func TestBFloat16KernelsAgreeWithPlainGo(t *testing.T) {
	inStrips := *PlainBFloat16
	inStrips.Name, inStrips.Gemm = "strips in Go", gemmInStrips(plainStrip, Available()[0])
	all := []*BFloat16{&inStrips}
	if own := Available()[0].BFloat16; own != nil {
		all = append(all, own)
	}
	for _, kernels := range all {
		if err := tryBFloat16(kernels, []int{1, 2, 3, 6, 7, 8, 12, 25, 64}, []int{1, 17, 40, 64, 130}); err != nil {
			t.Errorf("%s: %v", kernels.Name, err)
		}
	}
}

// plainStrip is the Go twin of AMX's kernel.
func plainStrip(c, a, b []float32, cRow, aRow, bRow, steps, panels int) {
	gemmOfPairs(&Product{
		Rows: stripSize, Columns: panels * stripSize, Depth: steps * tileSize,
		A: a, ARow: aRow, ADepth: 1, B: b, BRow: bRow, C: c, CRow: cRow, Start: c, StartRow: cRow,
	})
}
