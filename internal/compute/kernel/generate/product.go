package main

import (
	"fmt"
	"slices"
)

// tileFields mirrors the kernel package's tile struct, whose members are all one word.
var tileFields = []string{
	"a", "b", "c", "start", "aux",
	"aRow", "aDepth", "bRow", "cRow", "startRow", "depth", "count", "finish", "ahead",
	"base", "depthAt",
}

// tileField gives a member's offset.
func tileField(name string) int {
	i := slices.Index(tileFields, name)
	if i < 0 {
		panic(name)
	}
	return 8 * i
}

// tileMoves are made only when another tile follows, so that no pointer is left past its slice.
var tileMoves = []struct{ pointer, stride string }{{"a", "aRow"}, {"c", "cRow"}, {"aux", "cRow"}, {"start", "startRow"}}

// tile is some rows of a panel of the result, whose sums are held in registers.
type tile interface {
	// eachRow visits the tile's place in one of the matrices.
	eachRow(matrix, stride string, rows int, body func(r int, row memory))
	// accumulate adds the products to the sums, in order of depth.
	// If fetching, it also asks the cache for what "ahead" points to, and moves that on by a byte for each column.
	accumulate(sums [][]vector, fetching bool)
	// accumulateIndirect is the same where "a" points to the rows' offsets from "base", and "depthAt" to the depth's.
	accumulateIndirect(sums [][]vector)
	// finish emits a choice among the ways, in the order of the kernel package's Finish after Plain.
	finish(ways ...finish)
}

type finish struct {
	name string
	emit func()
}

func (w writer) products() {
	for _, vectors := range w.size.panels {
		for _, rows := range []int{6, 4, 2, 1} {
			w.product(rows, vectors, "")
		}
	}
	w.product(12, 1, "") // one vector needs this many rows to hide the latency of a multiply-add
	w.product(1, 8, "")  // and one row this many vectors
	if w.size.fetches {
		w.product(6, w.size.panels[0], fetching)
	}
	for _, vectors := range w.size.panels {
		if vectors*w.size.lanes < block {
			continue
		}
		tallest := 6
		if vectors == 1 {
			tallest = 8 // each row takes a register for its address
		}
		for _, rows := range []int{tallest, 2, 1} {
			w.product(rows, vectors, indirect)
		}
	}
}

// The variants of a product.
const fetching, indirect = "Fetching", "Indirect"

func (w writer) product(rows, vectors int, variant string) {
	defer w.function(fmt.Sprintf("product%dx%d%s", rows, vectors, variant), "func(t *[16]uintptr)")()
	w.eachTile(rows, func(t tile) {
		sums := make([][]vector, rows)
		eachSum := func(matrix, stride string, visit func(r, v int, at operand)) {
			t.eachRow(matrix, stride, rows, func(r int, row memory) {
				for v := range vectors {
					visit(r, v, row(v*w.size.bytes()))
				}
			})
		}
		eachSum("start", "startRow", func(r, _ int, at operand) { sums[r] = append(sums[r], w.load(at)) })
		ways := []finish{
			{"relu", func() {
				zero := w.zero()
				for _, sum := range slices.Concat(sums...) {
					w.atLeast(sum, zero)
				}
			}},
			{"tanh_slope", func() {
				one := w.load(constant(1))
				eachSum("aux", "cRow", func(r, v int, at operand) {
					y := w.load(at)
					w.apply(multiply, sums[r][v], sums[r][v], w.minusProduct(one, y, y))
				})
			}},
			{"relu_slope", func() {
				zero := w.zero()
				eachSum("aux", "cRow", func(r, v int, at operand) { w.keepWhere(sums[r][v], w.load(at), greater, zero) })
			}},
		}
		if variant == indirect {
			t.accumulateIndirect(sums)
			ways = ways[:1]
		} else {
			t.accumulate(sums, variant == fetching)
		}
		t.finish(ways...)
		eachSum("c", "cRow", func(r, v int, at operand) { w.store(at, sums[r][v]) })
	})
}

// dots gives one column of a product: each row of A times one row of B, and then start. Each lane
// of a block has a sum of its own, and those are added in halves.
func (w writer) dots() {
	defer w.function("dots", "func(c, a, b *float32, start float32, rows, blocks, aRow, cRow int)")()
	to, row, column, start := w.cursor("c"), w.cursor("a"), w.cursor("b"), w.scalar("start")
	w.repeat("rows", func() {
		sums, left, right := w.zeroBlock(), row.copy(), column.copy()
		w.repeat("blocks", func() {
			for i, x := range w.loadBlock(left.at) {
				w.addProduct(sums[i], x, right.at(i*w.size.bytes()))
			}
			left.skip(4 * block)
			right.skip(4 * block)
		})
		for half := len(sums) / 2; half > 0; half /= 2 {
			for i, sum := range sums[:half] {
				w.apply(add, sum, sum, sums[half+i])
			}
		}
		w.fold(sums[0])
		w.apply(add, sums[0], sums[0], start)
		w.storeFirst(to.at(0), sums[0])
		row.step("aRow")
		to.step("cRow")
	})
}

// lookups are the product with a one-hot row, and its gradient.
func (w writer) lookups() {
	const signature = "func(row, table []float32, indices []uint32, stride int)"
	bytes := w.size.bytes()
	for _, blocks := range []int{4, 1} {
		held := make([]vector, blocks*block/w.size.lanes)
		hold := func() memory {
			row := w.slice("row")
			for v := range held {
				held[v] = w.load(row(v * bytes))
			}
			return row
		}

		end := w.function(fmt.Sprintf("gather%d", blocks), signature)
		row := hold()
		w.eachIndex(func(from memory) {
			for v, sum := range held {
				w.apply(add, sum, sum, from(v*bytes))
			}
		})
		for v, sum := range held {
			w.store(row(v*bytes), sum)
		}
		end()

		end = w.function(fmt.Sprintf("scatter%d", blocks), signature)
		hold()
		w.eachIndex(func(to memory) {
			for v, addend := range held {
				sum := w.vector()
				w.apply(add, sum, addend, to(v*bytes))
				w.store(to(v*bytes), sum)
			}
		})
		end()
	}
}
