package export

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// network is what acting needs of a policy, without padding. Every format is written from it.
type network struct {
	*schema.Schema
	// Values means that the outputs are DQN's values, and noise the chance of a random choice.
	Values bool
	// Squashed means that they are SAC's means and logs of spreads. Spread then holds the least and the most.
	Squashed bool
	// Masked means that it must not act without a mask.
	Masked bool

	// values holds every block, in the order of a weights file.
	values []float32
	Limit  block
	Plain  reader
	Layers []layer
	Spread block
	Sets   []set
	// Gates and Recurrent are the memory's, if there is one.
	Gates     layer
	Recurrent block
}

// reader is the plain fields of an observation or of an element, with their normaliser.
type reader struct {
	*schema.Schema
	Mean, Scale block
}

// set is the attention on one. Its Element layer has a bias of zeros.
type set struct {
	compute.Set
	Reader           reader
	Context, Element layer
	Scores           block
}

// block is a matrix among a network's values, row by row.
type block struct{ At, Rows, Columns int }

type layer struct {
	Weights, Table, Bias block
	Activation           compute.Activation
}

func newNetwork(p *model.Policy) *network {
	n := &network{Schema: p.Schema, Values: p.Design.Kind == model.Values, Squashed: p.Design.Kind == model.Squashed}
	n.Masked = p.Design.Masked
	addReader := func(s *schema.Schema, at int) reader {
		floats := len(s.Inputs.Floats)
		return reader{s, n.addRow(p.Mean.Data[at:][:floats]), n.addRow(p.Scale.Data[at:][:floats])}
	}
	addMatrix := func(m compute.Matrix, columns int) block {
		b := block{len(n.values), m.Rows, columns}
		for r := range m.Rows {
			n.values = append(n.values, nn.Row(p.Params.Data, m, r)[:columns]...)
		}
		return b
	}
	addLayer := func(l compute.Layer, columns int) layer {
		return layer{addMatrix(l.Weights, columns), addMatrix(l.Embedding, columns), addMatrix(l.Bias, columns), l.Activation}
	}
	n.Limit, n.Plain = n.addRow([]float32{p.Design.InputLimit}), addReader(p.Schema, 0)
	for i, l := range p.Net {
		columns := l.Bias.Columns
		if i == len(p.Net)-1 && p.Design.Duelling {
			columns-- // acting has no use for the value of the state
		}
		n.Layers = append(n.Layers, addLayer(l, columns))
	}
	spreads := each(nn.Row(p.Params.Data, p.LogStd, 0), func(log float32) float32 { return float32(math.Exp(min(float64(log), 80))) })
	if n.Squashed {
		spreads = p.Design.Spread[:]
	}
	n.Spread = n.addRow(spreads)
	for i, s := range p.Encoder.Sets {
		in, width := n.Inputs.Sets[i], s.Scores.Columns
		n.Sets = append(n.Sets, set{
			in, addReader(n.Elements[i], in.StatsAt), addLayer(s.Context, width),
			layer{addMatrix(s.Weights, width), addMatrix(s.Embedding, width), n.addRow(make([]float32, width)), s.Activation}, addMatrix(s.Scores, width),
		})
	}
	if size := p.Encoder.Memory(); size > 0 {
		n.Gates, n.Recurrent = addLayer(p.Encoder.Gates, 3*size), addMatrix(p.Encoder.Recurrent, 3*size)
	}
	return n
}

// hasField reports whether any field is so, in an element or not.
func (n *network) hasField(is func(env.Field) bool) bool {
	return slices.ContainsFunc(n.Observation, func(f env.Field) bool {
		return is(f) || slices.ContainsFunc(f.Element, is)
	})
}

// Memory is the number of values that an agent carries from step to step.
func (n *network) Memory() int { return n.Recurrent.Rows }

// rows gives some of a block's.
func (b block) rows(first, count int) block { return block{b.At + first*b.Columns, count, b.Columns} }

func (n *network) addRow(row []float32) block {
	n.values = append(n.values, row...)
	return block{len(n.values) - len(row), 1, len(row)}
}

func (n *network) read(b block) []float32 { return n.values[b.At:][:b.Rows*b.Columns] }

// outlet is one value of an action.
type outlet struct {
	// From is its place among the network's outputs. Options is 0 if it is continuous.
	From, Options int
	Low, High     float32
}

// middle and reach map -1..1 to the bounds, rounding as schema.ToWorld does.
func (o outlet) middle() float32 { return o.Low/2 + o.High/2 }
func (o outlet) reach() float32  { return o.High/2 - o.Low/2 }

// outlets lists the values of each head.
func (n *network) outlets() [][]outlet {
	heads := make([][]outlet, len(n.Action))
	logit, mean := 0, n.MaskSize
	for i, h := range n.Action {
		for j := range h.Size() {
			var o outlet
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
