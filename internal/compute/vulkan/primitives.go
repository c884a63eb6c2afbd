package vulkan

import (
	"math"
	"math/bits"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// These mirror primitives.comp.
const (
	primitiveThreads = 64 // in a workgroup

	tensorOperand   = 0
	constantOperand = 1
	perRowOperand   = 2
)

// isWide reports whether a primitive has too many values in a row for one workgroup, as one on a feature map does.
func isWide(op compute.Primitive) bool {
	return len(op.Segments) == 0 && op.Width > 16*primitiveThreads
}

// primitive has one wait for those that follow, unless it is wide enough for a call of its own.
func (p *plan) primitive(op compute.Primitive) {
	if isWide(op) {
		p.flushPrimitives()
		defer p.flushPrimitives()
	}
	p.primitives = append(p.primitives, op)
}

// flushPrimitives runs the waiting primitives as one call, whose shader interprets them. A loss is dozens
// of them, each too small to be worth a call and a barrier of its own.
func (p *plan) flushPrimitives() {
	if len(p.primitives) == 0 {
		return
	}
	var code, ends []int
	widest, work := 1, 0
	for _, op := range p.primitives {
		code = append(code, int(op.Function), op.Width, len(ends), len(op.Segments))
		for _, o := range []compute.Operand{op.Out, op.A, op.B, {Tensor: op.Mask}} {
			code = append(code, p.operand(o)...)
		}
		end := 0
		for _, size := range op.Segments {
			end += size
			ends = append(ends, end)
		}
		widest = max(widest, op.Width)
		work += max(op.Width, end)
	}
	lanes := min(1<<bits.Len(uint(widest-1)), primitiveThreads) // the threads that share a row
	if isWide(p.primitives[0]) {
		lanes = divideUp(widest, 4)
	}

	// The call is given all the tensors, so it runs by itself.
	p.floor = p.top
	p.add(call{
		shader: shader{name: "primitives"}, over: p.rows,
		reads: spans(p.constant(code), p.constant(ends)), writes: spans(p.all(&p.scratch)),
		groups: grid(divideUp(p.rows.max*lanes, primitiveThreads), 1),
		work:   threadWork * float64(p.rows.max) * float64(work),
	}, len(p.primitives), lanes)
	p.floor = p.top
	p.primitives = nil
}

// operand gives the four words of primitives.comp's Operand.
func (p *plan) operand(o compute.Operand) []int {
	if o.Tensor != 0 {
		columnStep := int(bit(!o.Broadcast))
		return []int{tensorOperand, p.tensor(o.Tensor).first + o.At, compute.Pad(p.width(o.Tensor)), columnStep}
	}
	kind := constantOperand
	if o.PerRow {
		kind = perRowOperand
	}
	return []int{kind, int(math.Float32bits(o.Constant)), 0, 0}
}
