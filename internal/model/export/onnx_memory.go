package export

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// onnxMemory takes apart the one input in which a graph keeps all that an agent carries from step to step,
// and puts together the next. Each part is added in turn.
type onnxMemory struct {
	*graph
	input string
	size  int
	taken int
	// decided has each part as it is after a decision, and repeated as it is after an action is only repeated.
	decided, repeated []string
}

// memorySize counts each image's earlier frames, the GRU's values, and the repeats left with the action.
func (n *network) memorySize() int {
	size := n.Memory()
	if n.Repeats() {
		size += 1 + n.Heads.Size()
	}
	for _, s := range n.Pictures {
		size += s.Older()
		if s.Deflicker {
			size += s.FrameSize()
		}
	}
	return size
}

// take gives the next part, which is empty if it has no values.
func (m *onnxMemory) take(size int) string {
	m.taken += size
	switch size {
	case 0:
		return ""
	case m.size:
		return m.input
	}
	return m.slice(m.input, m.taken-size, size)
}

func (m *onnxMemory) keep(decided, repeated string) {
	m.decided, m.repeated = append(m.decided, decided), append(m.repeated, repeated)
}

// stack gives the image that the network reads, from the values of its field.
func (m *onnxMemory) stack(s picture, values string) string {
	newest := m.prepare(s, values)
	if s.Deflicker {
		m.keep(newest, newest)
		newest = m.op("Max", newest, m.take(s.FrameSize()))
	}
	if s.Stack == 1 {
		return newest
	}
	older := m.take(s.Older())
	all := m.join([]string{older, newest})
	m.keep(m.slice(all, s.FrameSize(), s.Older()), older)
	return all
}

// onnxAction writes a head of an action, given its number.
type onnxAction func(head int) string

// repeat gives the action to take and the next memory, from the action that was decided on.
// A graph has no branches, so it has decided even if the action before is to be taken again.
func (m *onnxMemory) repeat(n *network, decision onnxAction, mask string) (action onnxAction, next string) {
	left, held := m.take(1), m.take(n.Heads.Size())
	heads, starts := make([]string, len(n.Action)), []int{0}
	for i, h := range n.Action {
		heads[i] = m.cast(decision(i), "float32")
		starts = append(starts, starts[i]+h.Size())
	}
	decided := m.join(heads)
	count := m.op("Add", m.op("Mul", left, m.scalar(0)), m.scalar(float32(n.design.Repeat-1)))
	m.keep(count, m.op("Sub", left, m.scalar(1)))
	m.keep(decided, held)
	repeats := m.greater(left, m.scalar(0.5))
	if mask != "" {
		repeats = m.and(repeats, m.allows(n, mask, held))
	}
	taken := m.where(repeats, held, decided)
	action = func(head int) string {
		x := m.slice(taken, starts[head], n.Action[head].Size())
		if n.Action[head].Kind != env.KindContinuous {
			x = m.cast(x, "int64")
		}
		return x
	}
	return action, m.where(repeats, m.join(m.repeated), m.join(m.decided))
}

// allows says whether a mask allows every choice of an action.
func (g *graph) allows(n *network, mask, action string) string {
	places, options := make([]int, n.MaskSize), make([]float32, n.MaskSize)
	for place, o := range slices.Concat(n.actionValues()...) {
		for option := range o.Options {
			places[o.From+option], options[o.From+option] = place, o.Low+float32(option)
		}
	}
	chosen := g.matches(g.columns(action, places, len(places)), g.row(options))
	broken := g.reshape(g.sum(g.where(mask, g.scalar(0), chosen)), 1)
	return g.less(broken, g.scalar(0.5))
}
