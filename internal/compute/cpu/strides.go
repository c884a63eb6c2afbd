package cpu

import (
	"reflect"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// layOutTensors chooses the distance between the rows of each tensor. The kernels need rows of whole blocks.
// A tensor that only primitives and copies touch has no padding, so that a primitive is one short loop.
func (r *routine) layOutTensors() {
	for _, width := range r.program.Widths {
		r.reserve(width)
	}
	for _, op := range r.program.Rows {
		switch op.(type) {
		case compute.Primitive, compute.Load, compute.LoadBits, compute.Store:
		default:
			r.padTensorsOf(reflect.ValueOf(op))
		}
	}
	r.staggerHidden()
}

func (r *routine) padTensorsOf(v reflect.Value) {
	switch member := v.Interface().(type) {
	case compute.Tensor:
		r.scratch[member] = kernel.Pad(r.scratch[member])
	default:
		if v.Kind() == reflect.Struct {
			for _, field := range v.Fields() {
				r.padTensorsOf(field)
			}
		}
	}
}

// staggerHidden leaves a gap after each row of a wide hidden layer, and of its gradient. Rows that
// are a large power of two apart compete for the same few places in the cache.
func (r *routine) staggerHidden() {
	activated := map[compute.Tensor]bool{}
	for _, op := range r.program.Rows {
		switch op := op.(type) {
		case compute.Dense:
			if activated[op.In] && r.scratch[op.In]%(8*kernel.Block) == 0 {
				r.scratch[op.In] += kernel.Block
			}
			activated[op.Out] = op.Activation != compute.Linear
		case compute.LayerNorm:
			activated[op.Out] = true
		case compute.Backward:
			if dense, ok := op.Of.(compute.Dense); ok && op.InGrad != 0 {
				r.scratch[op.InGrad] = r.scratch[dense.In]
			}
		}
	}
}

// row is one row of a scratch area, with its padding.
func (r *routine) row(b *block, area compute.Tensor, i int) []float32 {
	stride := r.scratch[area]
	return b.areas[area][i*stride:][:stride]
}
