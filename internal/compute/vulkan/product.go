package vulkan

import (
	"cmp"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// These mirror the constants of product.glsl and common.glsl.
type form int

const (
	straight form = iota
	bTransposed
	overRows
)

const (
	fromZero = iota
	fromBias
	fromC
)

var (
	activations = map[compute.Activation]int{compute.ReLU: 1, compute.Tanh: 2}
	slopes      = map[compute.Activation]int{compute.ReLU: 3, compute.Tanh: 4}
)

// tile is the part of a product that a workgroup makes, and in fours, the part that a thread does.
type tile struct{ rows, columns, rowQuads, columnQuads int }

var (
	largeTile  = tile{128, 128, 2, 2}
	mediumTile = tile{64, 64, 2, 1}
	smallTile  = tile{32, 32, 1, 1}
	narrowTile = tile{64, 16, 1, 1}
)

const halfProduct = "product_half"

// productShader keeps to float32 where a product is too small to gain, and for the elements of sets, whose extent has no share.
func (p *plan) productShader(over extent, t tile, f form) shader {
	if p.half() && over == p.rows && (t == largeTile || t == mediumTile) {
		return shader{halfProduct, t, f}
	}
	return shader{"product", t, f}
}

func (d *Device) constantsOf(s shader) []uint32 {
	if s.tile == (tile{}) {
		return nil
	}
	common := []uint32{uint32(s.rows + s.columns), uint32(s.rows), uint32(s.columns), uint32(s.form)}
	if m := d.matrices; s.name == halfProduct {
		return append(common, m.Lanes, m.M, m.N, m.K)
	}
	return append(common, uint32(s.rowQuads), uint32(s.columnQuads))
}

func (t tile) count(rows, columns int) int {
	return divideUp(rows, t.rows) * divideUp(columns, t.columns)
}

// tileFor gives the largest tile, which reads memory least, that keeps the card busy.
func (p *plan) tileFor(rows, columns, layers int) tile {
	if columns <= narrowTile.columns {
		return narrowTile
	}
	for _, t := range []tile{largeTile, mediumTile} {
		if 4*min(rows, columns) > 3*t.rows && t.count(rows, columns)*layers >= p.fullCard {
			return t
		}
	}
	return smallTile
}

// product is C = finish(start + A B), on the rows of an extent. B is a matrix of parameters, or that transposed.
type product struct {
	over      extent
	a, c      span
	params    compute.Floats
	b         compute.Matrix
	form      form
	start     int
	bias      compute.Matrix
	finish    int
	slopeAt   span
	phase, of int // with of, only every so many rows, from phase on
}

func (p *plan) multiply(m product) {
	depth, columns, period, aux := m.b.Rows, m.b.Columns, cmp.Or(m.of, 1), m.slopeAt
	if m.form == bTransposed {
		depth, columns = columns, depth
	}
	if m.start == fromBias {
		aux = whole(m.params)
	}
	rows := divideUp(m.over.most-m.phase, period)
	t := p.tileFor(rows, columns, 1)
	p.add(call{
		shader: p.productShader(m.over, t, m.form), over: m.over, reads: spans(m.a, whole(m.params), aux), writes: spans(m.c),
		groups: [3]int{divideUp(columns, t.columns), divideUp(rows, t.rows), 1}, work: 2 * float64(rows) * float64(columns) * float64(depth),
	}, depth, columns, compute.Pad(depth), m.b.Offset, m.b.Stride(), m.bias.Offset, compute.Pad(columns), m.start, m.finish, m.phase, period)
}

// accumulate adds Aᵀ grad to the gradient of a matrix. A matrix has few tiles, so the rows are shared out too.
func (p *plan) accumulate(over extent, to compute.Matrix, a, grad span) {
	if to.Rows == 0 {
		return
	}
	most := divideUp(over.most, 128)
	t := p.tileFor(to.Rows, to.Columns, most)
	layers := min(most, divideUp(2*p.fullCard, t.count(to.Rows, to.Columns)))
	p.add(call{
		shader: p.productShader(over, t, overRows), over: over, reads: spans(a, grad, span{}), writes: spans(p.summand(to, layers)),
		groups: [3]int{divideUp(to.Columns, t.columns), divideUp(to.Rows, t.rows), layers}, work: 2 * float64(over.most) * float64(to.Rows*to.Columns),
	}, to.Rows, to.Columns, compute.Pad(to.Rows), 0, to.Stride(), 0, to.Stride())
}
