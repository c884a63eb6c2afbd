//go:build (amd64 || arm64) && !purego

package kernel

import "unsafe"

type (
	normalizeKernel func(x, mean, scale *float32, limit float32, rows, stride int)
	adamKernel      func(params, grad, mean, square []float32, step *[8]float32)
	widenKernel     func(to *float32, from *byte, mean *float32, scale float32, blocks int)
	tileKernels     [3]func(t *[16]uintptr)
	lookupKernel    func(row, table []float32, indices []uint32, stride int)
)

// gemmTiles covers C with panels of columns, and each panel with tiles, largest first.
func gemmTiles(p *Product, set tileSet, lanes, widest int) {
	if p.Rows == 0 {
		return
	}
	columns := (p.Columns + lanes - 1) &^ (lanes - 1)
	aux := p.C
	if p.Epilogue >= TimesTanhSlope {
		aux = p.Aux
	}
	// The assembly checks no bounds.
	last := p.Rows - 1
	_, _ = p.A[last*p.ARow+(p.Depth-1)*p.ADepth], p.B[(p.Depth-1)*p.BRow+columns-1]
	_, _, _ = p.C[last*p.CRow+columns-1], aux[last*p.CRow+columns-1], p.Start[last*p.StartRow+columns-1]

	t := tile{
		aRow: 4 * p.ARow, aDepth: 4 * p.ADepth, bRow: 4 * p.BRow, cRow: 4 * p.CRow, startRow: 4 * p.StartRow,
		depth: p.Depth, finish: p.Epilogue,
	}
	var fetched uintptr
	t.ahead, fetched = weights(p)
	for column, vectors := 0, 0; column < columns; column += vectors * lanes {
		vectors = widest
		if p.Rows*widest < 8 && column+8*lanes <= columns {
			vectors = 8
		}
		for column+vectors*lanes > columns {
			vectors /= 2
		}
		for row := 0; row < p.Rows; {
			rows, count := tallest(p.Rows-row, vectors)
			t.a, t.b, t.start = &p.A[row*p.ARow], &p.B[column], &p.Start[row*p.StartRow+column]
			t.c, t.aux, t.count = &p.C[row*p.CRow+column], &aux[row*p.CRow+column], count
			if args := (*[16]uintptr)(unsafe.Pointer(&t)); t.ahead < fetched && rows == 6 && vectors == widest {
				runFetchingTile(args, set)
			} else {
				runTile(args, set, rows, vectors)
			}
			row += rows * count
		}
	}
}

// indirectTiles holds the kernels for one width of panel: those for the most rows, for 2, and for 1.
type indirectTiles struct {
	columns, tallest int
	kernels          tileKernels
}

// gemmIndirect makes GemmIndirect of the tiles for each width, widest first.
func gemmIndirect(widths ...indirectTiles) func(*Product) {
	return func(p *Product) {
		// The assembly checks no bounds.
		last := p.Rows - 1
		_, _ = p.A[p.RowAt[last]+p.DepthAt[p.Depth-1]], p.B[(p.Depth-1)*p.BRow+p.Columns-1]
		_, _ = p.C[last*p.CRow+p.Columns-1], p.Start[last*p.StartRow+p.Columns-1]

		t := &p.tile
		*t = tile{
			aRow: 4, bRow: 4 * p.BRow, cRow: 4 * p.CRow, startRow: 4 * p.StartRow,
			depth: p.Depth, finish: p.Epilogue, base: &p.A[0], depthAt: &p.DepthAt[0],
		}
		column := 0
		for _, tiles := range widths {
			for ; column+tiles.columns <= p.Columns; column += tiles.columns {
				row := 0
				for i, rows := range [...]int{tiles.tallest, 2, 1} {
					count := (p.Rows - row) / rows
					if count == 0 {
						continue
					}
					t.a, t.b = (*float32)(unsafe.Pointer(&p.RowAt[row])), &p.B[column]
					t.start, t.c = &p.Start[row*p.StartRow+column], &p.C[row*p.CRow+column]
					t.aux, t.count = t.c, count
					tiles.kernels[i]((*[16]uintptr)(unsafe.Pointer(t)))
					row += rows * count
				}
			}
		}
	}
}

// widenBlocks makes Widen of a kernel that takes whole blocks.
func widenBlocks(kernel widenKernel) func(to []float32, from []byte, mean []float32, scale float32) {
	return func(to []float32, from []byte, mean []float32, scale float32) {
		size := len(from)
		if size < Block {
			widen(to, from, mean, scale)
			return
		}
		_, _ = to[size-1], mean[size-1]
		kernel(&to[0], &from[0], &mean[0], scale, size/Block)
		if last := size - Block; size%Block != 0 { // which overlaps the one before
			kernel(&to[last], &from[last], &mean[last], scale, 1)
		}
	}
}

// weights gives the addresses of the matrix that is likely to be out of the cache: a layer's weights, or their
// gradient. Tiles take it a panel at a time, and the processor foresees only what is read in order.
func weights(p *Product) (first, end uintptr) {
	const minFloats = 1 << 14
	matrix, size := p.B, p.Depth*p.BRow
	if p.ADepth > 1 {
		matrix, size = p.C, p.Rows*p.CRow
	}
	if size < minFloats {
		return 0, 0
	}
	first = uintptr(unsafe.Pointer(&matrix[0]))
	return first, first + 4*uintptr(size)
}

// tallest picks the tile for the rows that are left, and how many of it to run.
func tallest(left, vectors int) (rows, count int) {
	switch {
	case vectors == 8:
		return 1, left
	case vectors == 1 && left >= 12:
		return 12, left / 12
	case left == 8: // two tiles of 4 keep the multipliers busier than one of 6 and one of 2
		return 4, 2
	case left >= 6 && left%6 == 2:
		return 6, left/6 - 1
	case left >= 6:
		return 6, left / 6
	case left >= 4:
		return 4, 1
	default:
		return min(left, 2), 1
	}
}

// eachColumn makes Dots of a kernel that gives one column.
func eachColumn(column func(c, a, b *float32, start float32, rows, blocks, aRow, cRow int)) func(*Product) {
	return func(p *Product) {
		depth, last := Pad(p.Depth), p.Rows-1
		_, _, _ = p.A[last*p.ARow+depth-1], p.B[(p.Columns-1)*p.BRow+depth-1], p.C[last*p.CRow+p.Columns-1]
		for c, start := range p.Start[:p.Columns] {
			column(&p.C[c], &p.A[0], &p.B[c*p.BRow], start, p.Rows, depth/Block, p.ARow, p.CRow)
		}
	}
}

// eachBlock makes Normalize of a kernel that takes one block of columns.
func eachBlock(block normalizeKernel) func(x, mean, scale []float32, limit float32) {
	return func(x, mean, scale []float32, limit float32) {
		rows := len(x) / len(mean)
		_ = scale[Pad(len(mean))-1]
		for at := 0; at < len(mean) && rows > 0; at += Block {
			block(&x[at], &mean[at], &scale[at], limit, rows, len(mean))
		}
	}
}

func eitherAdam(own, shared adamKernel) func(params, grad, mean, square []float32, step *Step) {
	return func(params, grad, mean, square []float32, step *Step) {
		kernel := own
		if step.Shared && uintptr(unsafe.Pointer(unsafe.SliceData(params)))%(4*Block) == 0 {
			kernel = shared
		}
		kernel(params, grad, mean, square, (*[8]float32)(unsafe.Pointer(step)))
	}
}

func transposeSquares(to, from []float32, rows, columns, toStride, fromStride int) {
	_, _ = to[(columns-1)*toStride+rows-1], from[(rows-1)*fromStride+columns-1]
	for r := 0; r < rows; r += strip {
		transposeStrip(&to[r], &from[r*fromStride], toStride, fromStride, columns/strip)
	}
}

// lookup covers a row with kernels that hold four blocks of it, or one, in registers.
func lookup(four, one lookupKernel) func(row, table []float32, indices []uint32) {
	return func(row, table []float32, indices []uint32) {
		highest := uint32(0)
		for _, code := range indices {
			highest = max(highest, code)
		}
		_, _ = indices[0], table[(int(highest)+1)*len(row)-1]
		at := 0
		for ; at+4*Block <= len(row); at += 4 * Block {
			four(row[at:], table[at:], indices, len(row))
		}
		for ; at < len(row); at += Block {
			one(row[at:], table[at:], indices, len(row))
		}
	}
}

func total(sums *[Block]float32) float64 {
	sum := 0.0
	for _, v := range sums {
		sum += float64(v)
	}
	return sum
}

// pairwiseSum adds up one block, as a tree, so that few additions wait for each other.
func pairwiseSum(x []float32) float32 {
	_ = x[Block-1]
	low := ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]))
	high := ((x[8] + x[9]) + (x[10] + x[11])) + ((x[12] + x[13]) + (x[14] + x[15]))
	return low + high
}
