package nn

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// None stands for a node that would have no width, such as the floats of an observation that has only categories.
const None = -1

// Builder makes a graph. A node is known by its number.
type Builder struct {
	Graph
	sizes   Sizes
	floats  int  // with the features of any images
	central bool // its nodes read a central critic's inputs
}

// NewBuilder begins a graph for a group of these sizes.
func NewBuilder(sizes Sizes) *Builder {
	b := &Builder{Graph: Graph{Outputs: map[string]int{}}, sizes: sizes}
	b.floats = b.Node(Node{Op: Floats, Width: sizes.Floats})
	return b
}

// Node adds a node, without those of its inputs that are None.
func (b *Builder) Node(n Node, inputs ...int) int {
	if n.Width == 0 {
		return None
	}
	n.Central = b.central
	for _, input := range inputs {
		if input != None {
			n.Inputs = append(n.Inputs, input)
		}
	}
	b.Nodes = append(b.Nodes, n)
	return len(b.Nodes) - 1
}

// Output names a node's result.
func (b *Builder) Output(name string, node int) {
	if node != None {
		b.Outputs[name] = node
	}
}

// Concat puts results end to end.
func (b *Builder) Concat(parts ...int) int {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part int) bool { return part == None })
	if len(parts) == 1 {
		return parts[0]
	}
	return b.Node(Node{Op: Concat, Width: sum(b.inputWidths(Node{Inputs: parts}))}, parts...)
}

// inputLayer is a linear layer that reads the observation's categories as well as x.
func (b *Builder) inputLayer(name string, x, width int) int {
	return b.Node(Node{Op: Linear, Name: name, Width: width, Table: b.sizes.Classes > 0}, x)
}

// Encoder describes the part of a network that turns an observation into a row of features.
type Encoder struct {
	// SetHeads is the heads of attention on each set, and Memory the size of the GRU, or 0 for none.
	SetHeads, Memory int
	Activation       compute.Activation
}

// Encoder adds the features, which are the observation's floats, then a summary of each set, and then a memory
// of all these. Its categories are not among them: the layers that read the features read those from tables.
func (b *Builder) Encoder(name string, e Encoder) (features, memory int) {
	parts := []int{b.floats}
	for set := range b.sizes.Sets {
		setName := fmt.Sprintf("%s.set.%d", name, set)
		parts = append(parts, b.attend(setName, set, b.context(setName, b.floats, e), e))
	}
	features = b.Concat(parts...)
	gates := b.inputLayer(name+".memory", features, 3*e.Memory)
	memory = b.Node(Node{Op: GRU, Name: name + ".memory", Width: e.Memory}, gates)
	return b.Concat(features, memory), memory
}

// context is what attention on a set knows besides its elements.
func (b *Builder) context(setName string, x int, e Encoder) int {
	return b.inputLayer(setName+".context", x, e.SetHeads*compute.HeadWidth)
}

func (b *Builder) attend(setName string, set, context int, e Encoder) int {
	width := e.SetHeads * compute.HeadWidth
	return b.Node(Node{Op: Attention, Name: setName, Width: width, Set: set, Activation: e.Activation}, context)
}

// MLP describes a multilayer perceptron.
type MLP struct {
	Hidden     []int
	Activation compute.Activation
	// LayerNorm normalises each hidden layer, before its activation.
	LayerNorm bool
}

// MLP adds one that reads an encoder's features, and whose last layer is linear.
func (b *Builder) MLP(name string, x int, m MLP, outputs int) int {
	first := append(slices.Clone(m.Hidden), outputs)[0]
	return b.laterLayers(name, b.inputLayer(name+".0", x, first), m, outputs)
}

// laterLayers adds all of a perceptron that follows the sums of its first layer.
func (b *Builder) laterLayers(name string, x int, m MLP, outputs int) int {
	widths := append(slices.Clone(m.Hidden), outputs)
	for i, width := range m.Hidden {
		if m.LayerNorm {
			x = b.Node(Node{Op: LayerNorm, Name: fmt.Sprintf("%s.%d.norm", name, i), Width: width}, x)
		}
		x = b.Node(Node{Op: Op(m.Activation), Width: width}, x)
		x = b.Node(Node{Op: Linear, Name: fmt.Sprintf("%s.%d", name, i+1), Width: widths[i+1]}, x)
	}
	return x
}
