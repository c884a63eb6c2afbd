package cpu

import (
	"reflect"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// layOutTensors chooses the distance between the rows of each tensor. The kernels need rows of whole blocks.
// A tensor that only primitives and copies touch has no padding, so that a primitive is one short loop.
func (e *executable) layOutTensors() {
	for _, width := range e.program.Widths {
		e.reserve(width)
	}
	for _, op := range e.program.Rows {
		switch op.(type) {
		case compute.Primitive, compute.Load, compute.LoadBits, compute.Store:
		default:
			for _, t := range tensorsOf(op) {
				e.strides[t] = kernel.Pad(e.strides[t])
			}
		}
	}
	e.staggerHidden()
}

// tensorsOf lists the tensors among an operation's members, however deep.
func tensorsOf(op any) (tensors []compute.Tensor) {
	if t, ok := op.(compute.Tensor); ok && t != 0 {
		return []compute.Tensor{t}
	}
	if v := reflect.ValueOf(op); v.Kind() == reflect.Struct {
		for _, field := range v.Fields() {
			tensors = append(tensors, tensorsOf(field.Interface())...)
		}
	}
	return tensors
}

// staggerHidden leaves a gap after each row of a wide hidden layer, and of its gradient. Rows that
// are a large power of two apart compete for the same few places in the cache.
func (e *executable) staggerHidden() {
	activated := map[compute.Tensor]bool{}
	for _, op := range e.program.Rows {
		switch op := op.(type) {
		case compute.Dense:
			if activated[op.In] && e.strides[op.In]%(8*kernel.Block) == 0 {
				e.strides[op.In] += kernel.Block
			}
			activated[op.Out] = op.Activation != compute.Linear
		case compute.LayerNorm:
			activated[op.Out] = true
		case compute.Backward:
			if dense, ok := op.Of.(compute.Dense); ok && op.InGrad != 0 {
				e.strides[op.InGrad] = e.strides[dense.In]
			}
		}
	}
}

// row is one row of a scratch area, with its padding.
func (e *executable) row(b *block, area compute.Tensor, i int) []float32 {
	stride := e.strides[area]
	return b.areas[area][i*stride:][:stride]
}
