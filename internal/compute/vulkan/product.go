package vulkan

import (
	"cmp"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// form says which factor of a product is transposed. The constants below mirror product.glsl and common.glsl.
type form int

const (
	straight form = iota
	bTransposed
	overRows
)

// source says what a product's A is.
type source int

const (
	fromMatrix source = iota
	fromPatches
	fromRaggedPatches
)

const (
	fromZero = iota
	fromBias
	fromC
)

var (
	activations = map[compute.Activation]int{compute.ReLU: 1, compute.Tanh: 2}
	derivatives = map[compute.Activation]int{compute.ReLU: 3, compute.Tanh: 4}
)

// tile is the part of a product that a workgroup computes. The quads are the part of one thread, in units of 4.
type tile struct{ rows, columns, rowQuads, columnQuads int }

var (
	largeTile  = tile{128, 128, 2, 2}
	mediumTile = tile{64, 64, 2, 1}
	tallTile   = tile{128, 32, 2, 1}
	smallTile  = tile{32, 32, 1, 1}
	narrowTile = tile{64, 16, 1, 1}
)

const halfProduct = "product_half"

// productShader keeps to float32 where a product is too small to gain from float16, and for the elements of sets,
// whose extent lacks the 1/rows that the float16 shader needs.
func (p *plan) productShader(over extent, t tile, f form, s source) shader {
	if p.half() && over == p.rows && (t == largeTile || t == mediumTile) {
		return shader{halfProduct, t, f, s}
	}
	return shader{"product", t, f, s}
}

func (d *Device) constantsOf(s shader) []uint32 {
	if s.tile == (tile{}) {
		return nil
	}
	common := []uint32{uint32(s.rows + s.columns), uint32(s.rows), uint32(s.columns), uint32(s.form), uint32(s.source)}
	if m := d.matrices; s.name == halfProduct {
		return append(common, m.Lanes, m.M, m.N, m.K)
	}
	return append(common, uint32(s.rowQuads), uint32(s.columnQuads))
}

func (t tile) count(rows, columns int) int {
	return divideUp(rows, t.rows) * divideUp(columns, t.columns)
}

// tileFor gives the largest tile, which reads memory least, that keeps the GPU busy.
func (p *plan) tileFor(rows, columns, layers int) tile {
	if columns <= narrowTile.columns {
		return narrowTile
	}
	for _, t := range []tile{largeTile, mediumTile} {
		if 4*min(rows, columns) > 3*t.rows && t.count(rows, columns)*layers >= p.fullGPU {
			return t
		}
	}
	return smallTile
}

// product is C = epilogue(start + A B), on the rows of an extent. B is a matrix of parameters, or that transposed.
type product struct {
	over         extent
	a, c         span
	params       compute.Floats
	b            compute.Matrix
	form         form
	start        int
	bias         compute.Matrix
	epilogue     int
	derivativeAt span
	// If period is set, the product takes only every period-th row, from phase on.
	phase, period int
}

func (p *plan) multiply(m product) {
	depth, columns := m.b.Rows, m.b.Columns
	if m.form == bTransposed {
		depth, columns = columns, depth
	}
	aux := m.derivativeAt
	if m.start == fromBias {
		aux = whole(m.params)
	}
	period := cmp.Or(m.period, 1)
	rows := divideUp(m.over.max-m.phase, period)
	t := p.tileFor(rows, columns, 1)
	p.add(call{
		shader: p.productShader(m.over, t, m.form, fromMatrix), over: m.over,
		reads: spans(m.a, whole(m.params), aux), writes: spans(m.c),
		groups: [3]int{divideUp(columns, t.columns), divideUp(rows, t.rows), 1},
		work:   2 * float64(rows) * float64(columns) * float64(depth),
	}, depth, columns, compute.Pad(depth), m.b.Offset, m.b.Stride(), m.bias.Offset,
		compute.Pad(columns), m.start, m.epilogue, m.phase, period)
}

// accumulate adds Aᵀ grad to the gradient of a matrix. A matrix has few tiles, so the rows are shared out too.
func (p *plan) accumulate(over extent, to compute.Matrix, a, grad span) {
	if to.Rows == 0 {
		return
	}
	maxLayers := divideUp(over.max, 128)
	t := p.tileFor(to.Rows, to.Columns, maxLayers)
	layers := min(maxLayers, divideUp(2*p.fullGPU, t.count(to.Rows, to.Columns)))
	p.add(call{
		shader: p.productShader(over, t, overRows, fromMatrix), over: over,
		reads: spans(a, grad, span{}), writes: spans(p.summand(to, layers)),
		groups: [3]int{divideUp(to.Columns, t.columns), divideUp(to.Rows, t.rows), layers},
		work:   2 * float64(over.max) * float64(to.Rows*to.Columns),
	}, to.Rows, to.Columns, compute.Pad(to.Rows), 0, to.Stride(), 0, to.Stride())
}
