package export

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// network is what acting needs of a policy, without padding. Every format is written from it.
type network struct {
	*schema.Schema
	// Values means that the outputs are DQN's values, and noise the chance of a random choice.
	Values bool

	// values holds every block, in the order of a weights file.
	values             []float32
	Limit, Mean, Scale block
	Layers             []layer
	Spread             block
}

// block is a matrix among a network's values, row by row.
type block struct{ At, Rows, Columns int }

type layer struct {
	Weights, Table, Bias block
	Activation           compute.Activation
}

func newNetwork(p *model.Policy) *network {
	n := &network{Schema: p.Schema, Values: p.Design.Kind == model.Values}
	floats := len(n.Inputs.Floats)
	n.Limit, n.Mean, n.Scale = n.addRow([]float32{p.Design.InputLimit}), n.addRow(p.Mean.Data[:floats]), n.addRow(p.Scale.Data[:floats])
	for i, l := range p.Net {
		columns := l.Bias.Columns
		if i == len(p.Net)-1 {
			columns = n.MaskSize + n.Heads.Reals // without a duelling network's value of the state
		}
		matrix := func(m compute.Matrix) block {
			b := block{len(n.values), m.Rows, columns}
			for r := range m.Rows {
				n.values = append(n.values, nn.Row(p.Params.Data, m, r)[:columns]...)
			}
			return b
		}
		n.Layers = append(n.Layers, layer{matrix(l.Weights), matrix(l.Table), matrix(l.Bias), l.Activation})
	}
	var spreads []float32
	for _, logStd := range nn.Row(p.Params.Data, p.LogStd, 0) {
		spreads = append(spreads, float32(math.Exp(min(float64(logStd), 80))))
	}
	n.Spread = n.addRow(spreads)
	return n
}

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
			if o.Low, o.High = h.Bounds(j); h.Kind == env.KindContinuous {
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
