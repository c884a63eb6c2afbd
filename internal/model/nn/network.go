package nn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
)

// Network is a graph whose parameters have their places in a flat buffer.
type Network struct {
	Graph
	Layout Layout
	// Matrices has the places of each node's tensors, in the order in which [ops] lists them.
	Matrices [][]compute.Matrix
}

// NewNetwork lays out the nodes that each list of outputs depends on, one list after another.
// So the parameters for the first lists are where they would be without the rest.
func NewNetwork(g Graph, sizes Sizes, outputs ...[]string) *Network {
	net := &Network{Graph: g, Matrices: make([][]compute.Matrix, len(g.Nodes))}
	for _, list := range outputs {
		for i, needed := range g.Needed(list...) {
			if !needed || net.Matrices[i] != nil {
				continue
			}
			for _, t := range g.tensorsOf(g.Nodes[i], sizes) {
				net.Matrices[i] = append(net.Matrices[i], net.Layout.add(t))
			}
		}
	}
	return net
}

// Bias is the vector that is added last in an output, or that is the output. It is empty if there is no such output.
func (net *Network) Bias(output string) compute.Matrix {
	node, ok := net.Outputs[output]
	if !ok || net.Matrices[node] == nil {
		return compute.Matrix{}
	}
	return net.Matrices[node][len(net.Matrices[node])-1]
}

// ScaleOutput multiplies an output by a factor. Its last layer must be linear.
func (net *Network) ScaleOutput(flat []float32, output string, factor float32) {
	for _, m := range net.Matrices[net.Outputs[output]] {
		values := flat[m.Offset:][:m.Rows*m.Stride()]
		for i := range values {
			values[i] *= factor
		}
	}
}

// Source is the buffers that a network reads. Memory and Continues are as in compute.GRU.
type Source struct {
	compute.Observations
	Memory    compute.Floats
	Continues compute.Uint32s
}

// Observation is a source as values. The passes that share one read it only once.
type Observation struct {
	Source
	// Central is a central critic's inputs, for the same rows. It is nil if the network reads none.
	Central *Observation

	floats, indices *graph.Value
	images          []*graph.Value
}

// of gives what a node reads.
func (o *Observation) of(n Node) *Observation {
	if n.Central {
		return o.Central
	}
	return o
}

// Observe reads a source.
func Observe(s Source) *Observation {
	floats := graph.Input(len(s.Inputs.Floats), func(to compute.Tensor) compute.RowOp {
		return compute.Normalize{From: s.Observations, To: to}
	})
	indices := graph.Input(len(s.Inputs.Categories), func(to compute.Tensor) compute.RowOp {
		return compute.Classify{From: s.Observations, To: to}
	})
	o := &Observation{Source: s, floats: floats.Named("the input to layer 1"), indices: indices}
	for _, image := range s.Inputs.Images {
		o.images = append(o.images, graph.Input(image.Size(), func(to compute.Tensor) compute.RowOp {
			return compute.ReadImage{From: s.Observations, Image: image, To: to}
		}))
	}
	return o
}

// Pass is a network with some weights, applied to an observation. Its outputs share the nodes that they have in common.
type Pass struct {
	net         *Network
	params      compute.Floats
	observation *Observation
	action      *graph.Value
	frozen      bool
	title       string // of the weights, for messages
	values      []*graph.Value
}

// Apply begins a pass whose weights learn from any loss of its outputs.
func (net *Network) Apply(params compute.Floats, o *Observation) *Pass {
	return &Pass{net: net, params: params, observation: o, values: make([]*graph.Value, len(net.Nodes))}
}

// ApplyTarget begins a pass of a target network, whose weights do not learn.
func (net *Network) ApplyTarget(params compute.Floats, o *Observation) *Pass {
	p := net.Apply(params, o).Frozen()
	p.title = "target "
	return p
}

// Frozen gives the same pass with weights that do not learn. A gradient still goes through it to the action.
func (p *Pass) Frozen() *Pass {
	frozen := *p
	frozen.frozen = true
	frozen.values = make([]*graph.Value, len(p.values))
	for i, v := range p.values {
		if v != nil {
			frozen.values[i] = v.StopGradient()
		}
	}
	return &frozen
}

// Holding gives the same pass, in which the weights that an output depends on do not learn.
func (p *Pass) Holding(output string) *Pass {
	held := p.Frozen()
	held.Output(output)
	held.frozen = p.frozen
	return held
}

// WithAction gives the pass for a critic that reads an action. It shares whatever has been computed without one.
func (p *Pass) WithAction(action *graph.Value) *Pass {
	with := *p
	with.action = action
	with.values = slices.Clone(p.values)
	for i, n := range p.net.Nodes {
		if n.Op == Action || slices.ContainsFunc(n.Inputs, func(input int) bool { return with.values[input] == nil }) {
			with.values[i] = nil
		}
	}
	return &with
}

// Output gives one of the graph's outputs.
func (p *Pass) Output(name string) *graph.Value { return p.value(p.net.Outputs[name]) }

func (p *Pass) value(node int) *graph.Value {
	if p.values[node] == nil {
		n := p.net.Nodes[node]
		inputs := make([]*graph.Value, len(n.Inputs))
		for i, input := range n.Inputs {
			inputs[i] = p.value(input)
		}
		p.values[node] = ops[n.Op].apply(p, n, inputs, p.net.Matrices[node])
	}
	return p.values[node]
}

func (p *Pass) layer(n Node, op compute.Layer, inputs []*graph.Value) *graph.Value {
	layer := graph.Layer{Op: op, Width: n.Width, Frozen: p.frozen}
	if len(inputs) > 0 {
		layer.In = inputs[0]
	}
	if n.Op == Linear && n.Table {
		layer.Indices = p.observation.of(n).indices
	}
	return graph.Apply(layer).Named(p.describe(n))
}

// describe names a node's result for a message.
func (p *Pass) describe(n Node) string {
	network, place, _ := strings.Cut(n.Name, ".")
	if number, err := strconv.Atoi(place); err == nil {
		return fmt.Sprintf("the output of layer %d in the %s%s network", number+1, p.title, network)
	}
	return fmt.Sprintf("the output of the %s%s layer %s", p.title, n.Op, n.Name)
}
