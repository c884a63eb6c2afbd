package kernel

import "sync"

// AMX multiplies whole tiles of 16 by 16 pairs. So its products are done in strips of two tiles' rows,
// on copies that are padded with zeros.
const (
	tileSize  = 16
	stripSize = 2 * tileSize
)

// stripKernel adds A B to C, for stripSize rows. The depth is in tiles, and the columns are in panels of stripSize.
type stripKernel func(c, a, b []float32, cRow, aRow, bRow, steps, panels int)

// stripRoom holds the padded copies.
type stripRoom struct {
	a, b, c []float32
	finish  Product
}

var stripRooms = sync.Pool{New: func() any { return &stripRoom{} }}

func zeros(room []float32, n int) []float32 {
	if n > cap(room) {
		return Aligned(n)
	}
	clear(room[:n])
	return room[:n]
}

// gemmInStrips makes a Gemm of pairs from a kernel for one strip. The set's own kernels do the rest.
func gemmInStrips(strip stripKernel, set *Set) func(*Product) {
	return func(p *Product) {
		room := stripRooms.Get().(*stripRoom)
		defer stripRooms.Put(room)
		depth, padded := Pad(p.Depth), Pad(p.Columns)
		columns := (p.Columns + stripSize - 1) / stripSize * stripSize
		b, bRow := p.B, p.BRow
		if depth != p.Depth || columns != padded {
			room.b = zeros(room.b, depth*columns)
			for d := range p.Depth {
				copy(room.b[d*columns:], p.B[d*p.BRow:][:padded])
			}
			b, bRow = room.b, columns
		}
		room.c = zeros(room.c, stripSize*columns)
		for first := 0; first < p.Rows; first += stripSize {
			rows := min(stripSize, p.Rows-first)
			room.copyA(set, p, first, rows)
			for r := range rows {
				copy(room.c[r*columns:], p.Start[(first+r)*p.StartRow:][:padded])
			}
			strip(room.c, room.a, b, columns, depth, bRow, depth/tileSize, columns/stripSize)
			room.store(set, p, first, rows)
		}
	}
}

// copyA gives the strip's rows of A, each with its depth side by side.
func (room *stripRoom) copyA(set *Set, p *Product, first, rows int) {
	depth, a := Pad(p.Depth), p.A[first*p.ARow:]
	room.a = zeros(room.a, stripSize*depth)
	switch {
	case p.ADepth == 1:
		for r := range rows {
			copy(room.a[r*depth:], a[r*p.ARow:][:p.Depth])
		}
	case p.ARow == 1 && rows%8 == 0 && p.Depth%8 == 0:
		set.Transpose(room.a, a, p.Depth, rows, depth, p.ADepth)
	default:
		for i := range rows * p.Depth {
			r, d := i%rows, i/rows
			room.a[r*depth+d] = a[r*p.ARow+d*p.ADepth]
		}
	}
}

var zeroFactor = []float32{0}

// store moves the strip's sums to C, by a product that adds nothing and applies the epilogue.
func (room *stripRoom) store(set *Set, p *Product, first, rows int) {
	columns := len(room.c) / stripSize
	room.finish = Product{
		Rows: rows, Columns: p.Columns, Depth: 1, A: zeroFactor, B: p.Start, Start: room.c, StartRow: columns,
		C: p.C[first*p.CRow:], CRow: p.CRow, Epilogue: p.Epilogue,
	}
	if p.Aux != nil {
		room.finish.Aux = p.Aux[first*p.CRow:]
	}
	set.Gemm(&room.finish)
}
