package export

import (
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// network is what acting needs of a policy, without padding. Every format is written from it.
type network struct {
	// Schema is that of the fields that are not Pictures. Its World is that of them all.
	*schema.Schema
	Pipeline *preprocess.Pipeline
	Pictures []picture
	design   model.Design
	// Values means that the outputs are DQN's values, and noise the chance of a random choice.
	Values bool
	// Squashed means that they are SAC's means and log standard deviations. Std then holds the bounds of those.
	Squashed bool
	// Masked means that it must not act without a mask.
	Masked bool

	// nodes are the graph's, by their numbers. Those that acting does not compute are nil.
	nodes []*node
	// values holds every block, in the order of a weights file.
	values []float32
	Limit  block
	Plain  reader
	Std    block
}

// node is one of the graph's, with its tensors.
type node struct {
	nn.Node
	number  int
	tensors []block
	// elements reads the set of an attention node.
	elements reader
}

// reader is the plain fields of an observation or of an element, with their normaliser.
type reader struct {
	*schema.Schema
	Mean, Scale block
}

// block is a matrix among a network's values, row by row.
type block struct{ At, Rows, Columns int }

func newNetwork(p *model.Policy) *network {
	d := p.Design
	n := &network{Schema: p.Schema, design: d, Values: d.Kind == model.Values, Squashed: d.Kind == model.Squashed}
	n.Masked = d.Masked
	n.Pipeline, n.Pictures = p.Pipeline, picturesOf(p.Pipeline)
	for i, needed := range d.Graph.Needed(model.ActorOutput, model.MemoryOutput) {
		n.nodes = append(n.nodes, nil)
		if needed {
			n.nodes[i] = &node{Node: d.Graph.Nodes[i], number: i}
		}
	}
	if out := n.output(); d.Duelling && out.Op == nn.Linear {
		out.Width-- // acting has no use for the value of the state
	}
	n.placeWeights(p)
	return n
}

// placeWeights keeps to the order that shipped C files expect of a weights file: the normaliser, the actor's
// layers, the standard deviations, each set's normaliser and layers, and then the rest.
func (n *network) placeWeights(p *model.Policy) {
	n.Limit = n.addRow([]float32{p.Design.InputLimit})
	n.Plain = n.addReader(p, p.Schema, 0)
	for x := range n.all {
		if strings.HasPrefix(x.Name, model.ActorOutput+".") {
			n.place(p, x)
		}
	}
	stds := each(nn.Row(p.Params.Data, p.LogStd, 0), func(log float32) float32 {
		return float32(math.Exp(min(float64(log), 80)))
	})
	if n.Squashed {
		stds = p.Design.StdBounds[:]
	}
	n.Std = n.addRow(stds)
	for x := range n.all {
		if x.Op == nn.Attention {
			x.elements = n.addReader(p, n.Elements[x.Set], n.Inputs.Sets[x.Set].StatsAt)
			n.place(p, n.nodes[x.Inputs[0]])
			n.place(p, x)
		}
	}
	for x := range n.all {
		n.place(p, x)
	}
}

// place adds a node's tensors to the values, unless they are there.
func (n *network) place(p *model.Policy, x *node) {
	if x.tensors != nil {
		return
	}
	if x.Op == nn.Image { // whose tensors are its normaliser
		at := n.Inputs.ImageStats(n.Inputs.Images[x.Image])
		x.tensors = []block{n.addRow(p.Mean.Data[at:][:x.Width]), n.addRow(p.Scale.Data[at:][:1])}
	}
	for i, m := range p.Network.Matrices[x.number] {
		if x.Op == nn.Attention && i == 2 {
			n.addRow(make([]float32, x.Width)) // the format has room for a bias here
		}
		if x.Op == nn.Linear {
			m.Columns = min(m.Columns, x.Width)
		}
		x.tensors = append(x.tensors, block{At: len(n.values), Rows: m.Rows, Columns: m.Columns})
		for r := range m.Rows {
			n.values = append(n.values, nn.Row(p.Params.Data, p.Network.Matrices[x.number][i], r)[:m.Columns]...)
		}
	}
}

func (n *network) addReader(p *model.Policy, s *schema.Schema, statsAt int) reader {
	floats := len(s.Inputs.Floats)
	r := reader{Schema: s, Mean: n.addRow(p.Mean.Data[statsAt:][:floats])}
	r.Scale = n.addRow(p.Scale.Data[statsAt:][:floats])
	return r
}

// all yields the nodes that acting computes, each after its inputs.
func (n *network) all(yield func(*node) bool) {
	for _, x := range n.nodes {
		if x != nil && !yield(x) {
			return
		}
	}
}

// output is the node that the action is taken from.
func (n *network) output() *node { return n.nodes[n.design.Graph.Outputs[model.ActorOutput]] }

// hasField reports whether any field is so, in an element or not.
func (n *network) hasField(is func(env.Field) bool) bool {
	return slices.ContainsFunc(n.Observation, func(f env.Field) bool {
		return is(f) || slices.ContainsFunc(f.Element, is)
	})
}

// Memory is the number of values that the GRU carries from step to step.
func (n *network) Memory() int { return n.design.Memory }

// Interval is as in the design.
func (n *network) Interval() float32 { return float32(n.design.Interval) }

// Repeats reports whether each action is taken more than once, and Repeat how many times.
func (n *network) Repeats() bool { return n.design.Repeat > 1 }
func (n *network) Repeat() int   { return n.design.Repeat }

// Remembers reports whether an agent carries anything from step to step.
func (n *network) Remembers() bool { return n.Memory() > 0 || n.Repeats() || n.KeepsFrames() }

// rows gives some of a block's.
func (b block) rows(first, count int) block { return block{b.At + first*b.Columns, count, b.Columns} }

func (n *network) addRow(row []float32) block {
	n.values = append(n.values, row...)
	return block{len(n.values) - len(row), 1, len(row)}
}

func (n *network) read(b block) []float32 { return n.values[b.At:][:b.Rows*b.Columns] }

// actionValue is one value of an action.
type actionValue struct {
	// From is its place among the network's outputs. Options is 0 if it is continuous.
	From, Options int
	Low, High     float32
}

// middle and halfRange map -1..1 to the bounds, rounding as schema.ToWorld does.
func (o actionValue) middle() float32    { return o.Low/2 + o.High/2 }
func (o actionValue) halfRange() float32 { return o.High/2 - o.Low/2 }

// actionValues lists the values of each head.
func (n *network) actionValues() [][]actionValue {
	heads := make([][]actionValue, len(n.Action))
	logit, mean := 0, n.MaskSize
	for i, h := range n.Action {
		for j := range h.Size() {
			var o actionValue
			o.Low, o.High = h.Bounds(j)
			if h.Kind == env.KindContinuous {
				o.From, mean = mean, mean+1
			} else {
				o.From, o.Options = logit, int(o.High-o.Low)+1
				logit += o.Options
			}
			heads[i] = append(heads[i], o)
		}
	}
	return heads
}

// each gives one thing of every item.
func each[From, To any](items []From, of func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = of(item)
	}
	return out
}
