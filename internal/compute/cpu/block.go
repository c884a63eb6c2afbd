package cpu

import (
	"slices"
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// block is the rows that a thread is working on, and its memory for them.
type block struct {
	rows  []uint32 // their numbers in the data buffers
	areas [][]float32
	sets  []elements
	// totals is where the sums go.
	*totals

	numbers []uint32
	product kernel.Product // here because it would escape from the stack
	// derived holds the thread's own forms of the weights, and derivedIn the run in which each was made.
	derived   [][]float32
	derivedIn []int
	scratch   [][]float32
}

// derived is another form of a matrix of weights, such as its transpose. Each thread makes its own,
// once in a run, since that costs less than fetching another core's.
type derived struct {
	key  any
	size int
	make func(b *block, to []float32)
}

// newBlock has room for so many rows, in the areas for which has is true.
func (e *executable) newBlock(rows int, has func(area compute.Tensor) bool) *block {
	b := &block{sets: make([]elements, e.sets), numbers: make([]uint32, rows), areas: make([][]float32, len(e.strides))}
	for area, stride := range e.strides {
		if has(compute.Tensor(area)) {
			b.areas[area] = e.arena.floats(kernel.Pad(rows)*stride + kernel.Block) // a kernel may read past the last row
		}
	}
	b.derived, b.derivedIn = make([][]float32, len(e.derived)), make([]int, len(e.derived))
	b.scratch = make([][]float32, len(e.scratchSizes))
	return b
}

// reserveScratch gives every block so many floats, however many rows it has. They are zeros at first.
func (e *executable) reserveScratch(size int) int {
	e.scratchSizes = append(e.scratchSizes, size)
	return len(e.scratchSizes) - 1
}

func (e *executable) scratch(b *block, i int) []float32 {
	if b.scratch[i] == nil {
		b.scratch[i] = e.arena.floats(e.scratchSizes[i])
	}
	return b.scratch[i]
}

// take points the block at so many of the run's rows, from a place on.
func (e *executable) take(b *block, at, count int) {
	e.beat()
	if order := uint32s(e.program.Order); order != nil {
		b.rows = order.Data[e.first+at:][:count]
		return
	}
	b.rows = b.numbers[:count]
	for i := range b.rows {
		b.rows[i] = uint32(e.first + at + i)
	}
}

// uint32s views an area as the integers that it holds.
func (b *block) uint32s(t compute.Tensor) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b.areas[t][0])), len(b.areas[t]))
}

// derive gives the number of a derived matrix, which it adds unless there is one with the same key.
func (e *executable) derive(d derived) int {
	if known := slices.IndexFunc(e.derived, func(other derived) bool { return other.key == d.key }); known >= 0 {
		return known
	}
	e.derived = append(e.derived, d)
	return len(e.derived) - 1
}

// weights gives a derived matrix, as the weights are in this run.
func (e *executable) weights(b *block, i int) []float32 {
	if b.derivedIn[i] != e.run {
		if b.derived[i] == nil {
			b.derived[i] = e.arena.floats(e.derived[i].size)
		}
		e.derived[i].make(b, b.derived[i])
		b.derivedIn[i] = e.run
	}
	return b.derived[i]
}

// transposed derives the transpose of a matrix, with its rows a stride apart.
func (e *executable) transposed(buffer compute.Floats, m compute.Matrix, stride int) int {
	params := floats(buffer)
	return e.derive(derived{key: [...]any{"transposed", params, m, stride}, size: m.Stride() * stride,
		make: func(_ *block, to []float32) {
			e.kernels.Transpose(to, params.Data[m.Offset:], kernel.Pad(m.Rows), (m.Columns+7)&^7, stride, m.Stride())
		}})
}
