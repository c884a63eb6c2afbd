package nn

import (
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
)

// op defines a kind of node.
type op struct {
	// fits reports whether a node is sound, given the widths of its inputs.
	fits func(n Node, inputs []int, sizes Sizes) bool
	// tensors lists its parameters, given the width of its input. It is nil for a kind that has none.
	tensors func(n Node, input int, sizes Sizes) []tensor
	// apply gives its result in a pass. The matrices are the places of its tensors.
	apply func(p *Pass, n Node, inputs []*graph.Value, m []compute.Matrix) *graph.Value
}

// tensor is a matrix of parameters. One with no rows is not stored.
type tensor struct {
	name          string
	rows, columns int
	rowsRead      int // for one row of input
	isVector      bool
}

func matrix(name string, rows, columns int) tensor {
	return tensor{name: name, rows: rows, columns: columns, rowsRead: rows}
}

func vector(name string, length int) tensor {
	return tensor{name: name, rows: 1, columns: length, rowsRead: 1, isVector: true}
}

// table is an embedding, with a row for each class.
func table(name string, sizes Sizes, columns int) tensor {
	return tensor{name: name, rows: sizes.Classes, columns: columns, rowsRead: sizes.Categories}
}

func keepsWidth(n Node, inputs []int, _ Sizes) bool { return len(inputs) == 1 && inputs[0] == n.Width }

// maxWindow bounds the side of a window, and so the work for each weight or value.
const maxWindow = 16

// slides reports whether a node's window fits its input, and gives a whole number of blocks at each position.
func slides(n Node, inputs []int, _ Sizes) bool {
	w := n.Window
	if len(inputs) != 1 || min(w.Height, w.Width, w.Channels, w.Stride, w.Padding+1) < 1 {
		return false
	}
	if w.Size > maxWindow || w.Stride > w.Size || w.Padding > w.Size/2 {
		return false
	}
	values := float64(w.Height) * float64(w.Width) * float64(w.Channels)
	return values == float64(inputs[0]) && n.Width%(w.Positions()*compute.Pad(1)) == 0
}

// Channels counts those of the feature map that a node with a window gives.
func (n Node) Channels() int { return n.Width / n.Window.Positions() }

// Ops lists every kind of node, so that a test can find one that a reader of policy files lacks.
func Ops() []Op { return slices.Sorted(maps.Keys(ops)) }

var ops = map[Op]op{
	Floats: {
		fits: func(n Node, inputs []int, sizes Sizes) bool { return len(inputs) == 0 && n.Width == sizes.Floats },
		apply: func(p *Pass, n Node, _ []*graph.Value, _ []compute.Matrix) *graph.Value {
			return p.observation.of(n).floats
		},
	},
	Image: {
		fits: func(n Node, inputs []int, sizes Sizes) bool {
			return len(inputs) == 0 && n.Image >= 0 && n.Image < len(sizes.Images) && n.Width == sizes.Images[n.Image].Size()
		},
		apply: func(p *Pass, n Node, _ []*graph.Value, _ []compute.Matrix) *graph.Value {
			return p.observation.of(n).images[n.Image]
		},
	},
	Action: {
		fits:  func(n Node, inputs []int, sizes Sizes) bool { return len(inputs) == 0 && n.Width == sizes.Action },
		apply: func(p *Pass, _ Node, _ []*graph.Value, _ []compute.Matrix) *graph.Value { return p.action },
	},
	Parameter: {
		fits:    func(_ Node, inputs []int, _ Sizes) bool { return len(inputs) == 0 },
		tensors: func(n Node, _ int, _ Sizes) []tensor { return []tensor{vector(n.Name, n.Width)} },
		apply: func(p *Pass, n Node, _ []*graph.Value, m []compute.Matrix) *graph.Value {
			return p.layer(n, compute.Parameter{Params: p.params, Values: m[0]}, nil)
		},
	},
	Linear: {
		fits: func(n Node, inputs []int, sizes Sizes) bool {
			return len(inputs) <= 1 && (!n.Table || sizes.Classes > 0)
		},
		tensors: func(n Node, input int, sizes Sizes) []tensor {
			if !n.Table {
				sizes = Sizes{}
			}
			return []tensor{
				matrix(n.Name+".weight", input, n.Width),
				table(n.Name+".table", sizes, n.Width),
				vector(n.Name+".bias", n.Width),
			}
		},
		apply: func(p *Pass, n Node, inputs []*graph.Value, m []compute.Matrix) *graph.Value {
			return p.layer(n, compute.Dense{Params: p.params, Weights: m[0], Embedding: m[1], Bias: m[2]}, inputs)
		},
	},
	Conv: {
		fits: slides,
		tensors: func(n Node, _ int, _ Sizes) []tensor {
			weights := matrix(n.Name+".weight", n.Window.Taps(), n.Channels())
			weights.rowsRead *= n.Window.Positions()
			return []tensor{weights, vector(n.Name+".bias", n.Channels())}
		},
		apply: func(p *Pass, n Node, inputs []*graph.Value, m []compute.Matrix) *graph.Value {
			return p.layer(n, compute.Conv2D{Window: n.Window, Params: p.params, Weights: m[0], Bias: m[1]}, inputs)
		},
	},
	MaxPool: {
		fits: func(n Node, inputs []int, sizes Sizes) bool {
			return slides(n, inputs, sizes) && n.Channels() == n.Window.Channels && n.Window.Padding == 0
		},
		apply: func(_ *Pass, n Node, in []*graph.Value, _ []compute.Matrix) *graph.Value {
			return graph.Apply(graph.Layer{Op: compute.MaxPool{Window: n.Window}, Width: n.Width, In: in[0], Frozen: true})
		},
	},
	LayerNorm: {
		fits: keepsWidth,
		tensors: func(n Node, _ int, _ Sizes) []tensor {
			return []tensor{vector(n.Name+".gain", n.Width), vector(n.Name+".bias", n.Width)}
		},
		apply: func(p *Pass, n Node, inputs []*graph.Value, m []compute.Matrix) *graph.Value {
			return p.layer(n, compute.LayerNorm{Params: p.params, Gain: m[0], Bias: m[1]}, inputs)
		},
	},
	Attention: {
		fits: func(n Node, inputs []int, sizes Sizes) bool {
			hasSet := n.Set >= 0 && n.Set < len(sizes.Sets)
			activates := n.Activation == compute.Tanh || n.Activation == compute.ReLU
			return keepsWidth(n, inputs, sizes) && n.Width%compute.HeadWidth == 0 && hasSet && activates
		},
		tensors: func(n Node, _ int, sizes Sizes) []tensor {
			element := sizes.Sets[n.Set]
			return []tensor{
				matrix(n.Name+".weight", element.Floats, n.Width),
				table(n.Name+".table", element, n.Width),
				matrix(n.Name+".scores", n.Width/compute.HeadWidth, n.Width),
			}
		},
		apply: func(p *Pass, n Node, inputs []*graph.Value, m []compute.Matrix) *graph.Value {
			from := p.observation.of(n).Observations
			return p.layer(n, compute.AttentionPool{
				From: from, Set: from.Inputs.Sets[n.Set], Nonlinearity: n.Activation,
				Params: p.params, Weights: m[0], Embedding: m[1], Scores: m[2],
			}, inputs)
		},
	},
	GRU: {
		fits: func(n Node, inputs []int, _ Sizes) bool { return len(inputs) == 1 && inputs[0] == 3*n.Width },
		tensors: func(n Node, _ int, _ Sizes) []tensor {
			return []tensor{matrix(n.Name+".recurrent", n.Width, 3*n.Width)}
		},
		apply: func(p *Pass, n Node, inputs []*graph.Value, m []compute.Matrix) *graph.Value {
			o := p.observation
			return p.layer(n, compute.GRU{Params: p.params, Weights: m[0], State: o.Memory, Continues: o.Continues}, inputs)
		},
	},
	Tanh: {
		fits:  keepsWidth,
		apply: func(_ *Pass, _ Node, in []*graph.Value, _ []compute.Matrix) *graph.Value { return in[0].Tanh() },
	},
	ReLU: {
		fits:  keepsWidth,
		apply: func(_ *Pass, _ Node, in []*graph.Value, _ []compute.Matrix) *graph.Value { return in[0].ReLU() },
	},
	Concat: {
		fits:  func(n Node, inputs []int, _ Sizes) bool { return len(inputs) > 1 && sum(inputs) == n.Width },
		apply: func(_ *Pass, _ Node, in []*graph.Value, _ []compute.Matrix) *graph.Value { return graph.Concat(in...) },
	},
	Add: {
		fits: func(n Node, inputs []int, _ Sizes) bool {
			return len(inputs) == 2 && inputs[0] == n.Width && inputs[1] == n.Width
		},
		apply: func(_ *Pass, _ Node, in []*graph.Value, _ []compute.Matrix) *graph.Value { return in[0].Add(in[1]) },
	},
}
