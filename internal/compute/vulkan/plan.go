package vulkan

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// span is a part of a storage, or all of it if words is 0. The zero span is none. A plan finds dependencies by
// comparing spans, so two must be equal or disjoint, unless a barrier separates their calls.
type span struct {
	*storage
	first, words int
}

func whole(buffer any) span { return span{storage: storageOf(buffer)} }

// extent is where a shader finds how many rows there are, with the most that there may be.
type extent struct {
	span
	max int
}

// call is one dispatch of a shader, whose buffers are its extent, its reads and its writes.
type call struct {
	shader
	over          extent
	reads, writes []span
	arguments     [vk.MaxArguments]uint32
	groups        [3]int
	work          float64
	// level counts the barriers before it. Calls of one level may run at once.
	level int
}

// plan is a program's calls, for up to some number of rows.
type plan struct {
	*Device
	program        *compute.Program
	rows           extent
	sequenceLength int
	// mostPlaces is the most rows of a product that one row makes.
	mostPlaces int

	calls, updates []call
	// These are the levels from which each span, or any, may be read and written.
	readable, writable map[span]int
	// floor is the lowest level that a new call may have, and top is one above the highest so far.
	floor, top int

	used      map[*storage]int // words
	constants *storage
	values    []uint32 // of the constants
	tensors   map[compute.Tensor]span
	// saved holds what each operation saves for its backward pass, by its output.
	saved map[compute.Tensor]any

	primitives []compute.Primitive // waiting to be run as one call

	summands       []int // as gather_gradient.comp reads them
	squares, means span
}

func (d *Device) plan(program *compute.Program, rows int) (*plan, error) {
	p := &plan{
		Device:         d,
		program:        program,
		rows:           extent{span{storage: &d.extent}, rows},
		sequenceLength: max(1, program.SequenceLength),
		mostPlaces:     1,
		readable:       map[span]int{},
		writable:       map[span]int{},
		used:           map[*storage]int{},
		constants:      &storage{},
		tensors:        map[compute.Tensor]span{},
		saved:          map[compute.Tensor]any{},
	}
	p.constant([]int{0}) // what a shader reads in place of a buffer that is none
	for _, op := range program.Rows {
		if !p.rowOp(op) {
			return nil, fmt.Errorf("vulkan cannot run %T", op)
		}
	}
	p.flushPrimitives()
	p.floor = p.top
	p.sumUp()
	p.floor = p.top
	rowCalls := len(p.calls)
	for _, op := range program.Updates {
		if !p.updateOp(op) {
			return nil, fmt.Errorf("vulkan cannot run %T", op)
		}
	}
	slices.SortStableFunc(p.calls, func(a, b call) int { return a.level - b.level })
	p.calls, p.updates = p.calls[:rowCalls], p.calls[rowCalls:]
	return p, nil
}

// rowOp knows all but the operations that choose actions from a network's outputs, which the CPU always runs.
func (p *plan) rowOp(op compute.RowOp) (known bool) {
	switch op := op.(type) {
	case compute.Normalize:
		p.normalize(op)
	case compute.Classify:
		p.classify(op)
	case compute.ReadImage:
		p.readImage(op)
	case compute.Load:
		p.load(p.tensor(op.To), whole(op.From), p.width(op.To))
	case compute.LoadBits:
		p.load(p.tensor(op.To), whole(op.From), p.width(op.To))
	case compute.Parameter:
		p.parameter(op)
	case compute.Primitive:
		p.primitive(op)
	default: // these may read what a primitive has written
		p.flushPrimitives()
		return p.layer(op)
	}
	return true
}

func (p *plan) layer(op compute.RowOp) (known bool) {
	switch op := op.(type) {
	case compute.Store:
		p.store(op)
	case compute.Dense:
		p.dense(op)
	case compute.Conv2D:
		p.conv(op)
	case compute.MaxPool:
		p.maxPool(op)
	case compute.LayerNorm:
		p.layerNorm(op)
	case compute.AttentionPool:
		p.attention(op)
	case compute.GRU:
		p.gru(op)
	case compute.Backward:
		return p.backward(op)
	default:
		return false
	}
	return true
}

func (p *plan) backward(back compute.Backward) (known bool) {
	switch op := back.Of.(type) {
	case compute.Dense:
		p.denseBackward(op, back)
	case compute.Conv2D:
		return p.convBackward(op, back)
	case compute.MaxPool:
		p.maxPoolBackward(op, back)
	case compute.LayerNorm:
		p.layerNormBackward(op, back)
	case compute.Parameter:
		p.sumColumns(op.Values, p.tensor(back.OutGrad))
	case compute.AttentionPool:
		p.attentionBackward(op, back)
	case compute.GRU:
		p.gruBackward(op, back)
	default:
		return false
	}
	return true
}

func (p *plan) updateOp(op compute.UpdateOp) (known bool) {
	switch op := op.(type) {
	case compute.Adam:
		p.adam(op)
	case compute.Polyak:
		p.dispatch("polyak", p.rows, op.To.Len(), spans(whole(op.From)), spans(whole(op.To)), op.To.Len(), op.Tau)
	case compute.Clamp:
		p.dispatch("clamp", p.rows, op.Row.Columns, nil, spans(whole(op.Params)),
			op.Row.Offset, op.Row.Columns, op.Low, op.High)
	default:
		return false
	}
	return true
}

// take gives the next words of a storage.
func (p *plan) take(s *storage, words int) span {
	taken := span{s, p.used[s], max(words, 1)}
	p.used[s] += roundUp(taken.words, vk.Alignment)
	return taken
}

// area is room for rows of a width, or none for no width.
func (p *plan) area(over extent, width int) span {
	if width == 0 {
		return span{}
	}
	return p.take(&p.scratch, over.max*compute.Pad(width))
}

func (p *plan) width(t compute.Tensor) int { return p.program.Width(t) }

func (p *plan) tensor(t compute.Tensor) span {
	if _, ok := p.tensors[t]; !ok {
		p.tensors[t] = p.area(p.rows, p.width(t))
	}
	return p.tensors[t]
}

func (p *plan) order() span { return whole(p.program.Order) }

func (p *plan) constant(values []int) span {
	s := p.take(p.constants, len(values))
	p.values = append(p.values, make([]uint32, p.used[p.constants]-s.first)...)
	for i, v := range values {
		p.values[s.first+i] = uint32(v)
	}
	return s
}

func spans(list ...span) []span { return list }

const (
	maxGrid = 65535
	// The cost of a call and of one of its threads, as the operations that a matrix product does in that time.
	callWork, threadWork = 2e7, 200
)

// grid is so many workgroups, folded into rows if need be.
func grid(groups, layers int) [3]int {
	down := divideUp(groups, maxGrid)
	return [3]int{divideUp(groups, max(down, 1)), down, layers}
}

// dispatch calls a shader of 256 threads a workgroup.
func (p *plan) dispatch(name string, over extent, threads int, reads, writes []span, arguments ...any) {
	p.add(call{
		shader: shader{name: name}, over: over, reads: reads, writes: writes,
		groups: grid(divideUp(threads, 256), 1), work: threadWork * float64(threads),
	}, arguments...)
}

// add puts a call at the first level after those that it depends on.
func (p *plan) add(c call, arguments ...any) {
	if c.groups[0] == 0 {
		return
	}
	for i, argument := range arguments {
		switch v := argument.(type) {
		case int:
			c.arguments[i] = uint32(v)
		case float32:
			c.arguments[i] = math.Float32bits(v)
		case bool:
			c.arguments[i] = bit(v)
		default:
			panic(fmt.Sprintf("vulkan: a shader takes no %T", v))
		}
	}
	c.reads = append(spans(c.over.span), c.reads...)
	c.level = p.floor
	c.work += callWork
	for i, s := range c.reads {
		c.level = max(c.level, p.readable[s])
		if s.storage == nil {
			c.reads[i] = span{p.constants, 0, 1}
		}
	}
	for i, s := range c.writes {
		c.level = max(c.level, p.writable[s])
		if s.storage == nil {
			c.writes[i] = p.take(&p.scratch, 1)
		}
	}
	for _, s := range c.reads {
		p.writable[s] = max(p.writable[s], c.level+1)
	}
	for _, s := range c.writes {
		p.readable[s], p.writable[s] = c.level+1, c.level+1
	}
	p.calls = append(p.calls, c)
	p.top = max(p.top, c.level+1)
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

func divideUp(n, unit int) int { return (n + unit - 1) / unit }

func roundUp(n, unit int) int { return divideUp(n, unit) * unit }
