package kernel

import "math"

// BFloat16 is the kernels for products whose factors are rounded to bfloat16, and whose sums are in float32.
// A pair is two such numbers in the room of one float32, the first in its low half.
type BFloat16 struct {
	Name string
	// PairColumns rounds each two neighbours of from into a pair.
	PairColumns func(to, from []float32)
	// PairRows rounds each two rows of from into one row of pairs. Zeros go with the last of an odd number.
	// The rows of both are a stride long.
	PairRows func(to, from []float32, rows, stride int)
	// Gemm is that of a [Set], with pairs in A and B. Each step of its depth is the products of two pairs.
	Gemm func(p *Product)
	// GemmIndirect is nil for AMX, whose tiles cannot be gathered.
	GemmIndirect func(p *Product)
}

// PlainBFloat16 is the Go twin of those kernels. It is far slower than float32, so only tests use it.
var PlainBFloat16 = &BFloat16{
	Name: "go", PairColumns: pairColumns, PairRows: pairRows, Gemm: gemmOfPairs, GemmIndirect: gemmOfPairs,
}

// round rounds to the nearest bfloat16, and to an even one in a tie.
func round(x float32) uint32 {
	bits := math.Float32bits(x)
	if math.IsNaN(float64(x)) {
		return bits>>16 | 0x40
	}
	return (bits + 0x7fff + bits>>16&1) >> 16
}

func pair(first, second float32) float32 {
	return math.Float32frombits(round(second)<<16 | round(first))
}

func unpair(p float32) (first, second float32) {
	bits := math.Float32bits(p)
	return math.Float32frombits(bits << 16), math.Float32frombits(bits &^ 0xffff)
}

func pairColumns(to, from []float32) {
	for i := range len(from) / 2 {
		to[i] = pair(from[2*i], from[2*i+1])
	}
}

func pairRows(to, from []float32, rows, stride int) {
	for r := 0; r < rows; r += 2 {
		for c, first := range from[r*stride:][:stride] {
			second := float32(0)
			if r+1 < rows {
				second = from[(r+1)*stride+c]
			}
			to[r/2*stride+c] = pair(first, second)
		}
	}
}

func gemmOfPairs(p *Product) {
	for r := range p.Rows {
		c := p.C[r*p.CRow:][:p.Columns]
		copy(c, p.Start[r*p.StartRow:])
		for d := range p.Depth {
			a0, a1 := unpair(p.left(r, d))
			for i, b := range p.B[d*p.BRow:][:len(c)] {
				b0, b1 := unpair(b)
				c[i] += a1 * b1
				c[i] += a0 * b0
			}
		}
		applyEpilogue(p, r)
	}
}
