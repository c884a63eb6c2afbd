package kernel

import (
	"math"
	"slices"
)

// Smaller values become zero, so that no product is denormal, which is slow on some processors.
const (
	minInput    = 1e-12
	minGradient = 1e-15
	minMean     = 1e-20
	minSquare   = 1e-34
)

var plain = Set{
	Name: "go", Gemm: gemm, Dots: dots, Transpose: transpose, Gather: gather, Scatter: scatter,
	Tanh: tanh, Exp: exp, Log: log, Add: add, Drain: drain, Polyak: polyak, Normalize: normalize,
	SumAndDot: sumAndDot, Combine: combine, MulAdd: mulAdd,
	GemmIndirect: gemm, Widen: widen, ReLUSlope: reluSlope, Max: maximum, Claim: claim,
	SumSquares: sumSquares, AdamStep: adam, Peak: peak,
}

func gemm(p *Product) {
	for r := range p.Rows {
		c := p.C[r*p.CRow:][:p.Columns]
		copy(c, p.Start[r*p.StartRow:])
		for d := range p.Depth {
			a := p.left(r, d)
			for i, b := range p.B[d*p.BRow:][:len(c)] {
				c[i] += a * b
			}
		}
		applyEpilogue(p, r)
	}
}

// left is a value of A.
func (p *Product) left(row, depth int) float32 {
	if p.RowAt != nil {
		return p.A[p.RowAt[row]+p.DepthAt[depth]]
	}
	return p.A[row*p.ARow+depth*p.ADepth]
}

func widen(to []float32, from []byte, mean []float32, scale float32) {
	for i, v := range from {
		to[i] = (float32(v) - mean[i]) * scale
	}
}

func reluSlope(grad, y []float32) {
	for i := range grad {
		if !(y[i] > 0) {
			grad[i] = 0
		}
	}
}

func maximum(largest, x []float32) {
	for i := range largest {
		largest[i] = max(largest[i], x[i])
	}
}

func claim(left, sum, x, largest []float32) {
	for i := range left {
		if !(x[i] < largest[i]) {
			sum[i] += left[i]
			left[i] = 0
		}
	}
}

func applyEpilogue(p *Product, r int) {
	c := p.C[r*p.CRow:][:p.Columns]
	switch p.Epilogue {
	case Plain:
	case ReLU:
		for i := range c {
			c[i] = max(c[i], 0)
		}
	case TimesTanhSlope:
		for i, y := range p.Aux[r*p.CRow:][:len(c)] {
			c[i] *= 1 - y*y
		}
	case TimesReLUSlope:
		reluSlope(c, p.Aux[r*p.CRow:])
	}
}

func dots(p *Product) {
	for r := range p.Rows {
		for c, sum := range p.Start[:p.Columns] {
			b := p.B[c*p.BRow:][:p.Depth]
			for d, a := range p.A[r*p.ARow:][:len(b)] {
				sum += a * b[d]
			}
			p.C[r*p.CRow+c] = sum
		}
	}
}

func transpose(to, from []float32, rows, columns, toStride, fromStride int) {
	for r := range rows {
		for c, v := range from[r*fromStride:][:columns] {
			to[c*toStride+r] = v
		}
	}
}

func gather(row, table []float32, indices []uint32) {
	for _, code := range indices {
		add(row, table[int(code)*len(row):])
	}
}

func scatter(row, table []float32, indices []uint32) {
	for _, code := range indices {
		add(table[int(code)*len(row):][:len(row)], row)
	}
}

func tanh(x []float32) {
	for i, v := range x {
		x[i] = float32(math.Tanh(float64(v)))
	}
}

func exp(x []float32) {
	for i, v := range x {
		x[i] = 0
		if !(v <= -40) {
			x[i] = float32(math.Exp(float64(min(v, 80))))
		}
	}
}

func log(x []float32) {
	for i, v := range x {
		x[i] = float32(math.Log(float64(v)))
	}
}

func add(sum, x []float32) {
	for i := range sum {
		sum[i] += x[i]
	}
}

func drain(sum, x []float32) {
	add(sum, x)
	clear(x[:len(sum)])
}

func polyak(old, x []float32, share float32) {
	for i := range old {
		old[i] += share * (x[i] - old[i])
	}
}

func normalize(x, mean, scale []float32, limit float32) {
	for row := range slices.Chunk(x, len(mean)) {
		for i, v := range row {
			row[i] = flush(min(max((v-mean[i])*scale[i], -limit), limit), minInput)
		}
	}
}

func sumSquares(x []float32) float64 {
	var sum float32
	for _, v := range x {
		v = flush(v, minGradient)
		sum += v * v
	}
	return float64(sum)
}

func sumAndDot(x, y []float32) (sum, dot float32) {
	for i, v := range x {
		sum += v
		dot += v * y[i]
	}
	return sum, dot
}

func combine(to, x, y []float32, xWeight, yWeight, shift float32) {
	for i := range to {
		to[i] = shift + xWeight*x[i] + yWeight*y[i]
	}
}

func mulAdd(to, x, y, z []float32, floor float32) {
	for i := range to {
		to[i] = max(x[i]*y[i]+z[i], floor)
	}
}

func adam(params, grad, mean, square []float32, s *Step) {
	for i := range params {
		g := flush(s.Clip*grad[i], minGradient)
		mean[i] = flush(s.KeepMean*mean[i]+s.AddMean*g, minMean)
		square[i] = flush(s.KeepSquare*square[i]+s.AddSquare*g*g, minSquare)
		params[i] -= s.Rate * mean[i] / (s.Unbias*float32(math.Sqrt(float64(square[i]))) + s.Epsilon)
	}
}

func peak(rounds int) int {
	var a, b, c, d float32 = 1, 2, 3, 4
	for range rounds {
		a, b, c, d = a*0.5+1, b*0.5+1, c*0.5+1, d*0.5+1
	}
	return rounds * 8 * min(1, int(a+b+c+d)) // using the sums keeps the compiler from dropping them
}

func flush(v, least float32) float32 {
	if -least < v && v < least {
		return 0
	}
	return v
}
