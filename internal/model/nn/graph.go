// Package nn states a group's networks once, as a graph of layers that the policy file stores.
// Acting, learning on any device, and every export are derived from that graph.
package nn

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Op is a kind of node.
type Op string

// The kinds of node. [ops] defines them.
const (
	Floats    Op = "floats"     // the observation's real numbers, normalised
	Image     Op = "image"      // one of the observation's images, as compute.ReadImage
	Action    Op = "action"     // a continuous action, for a critic
	Parameter Op = "parameter"  // learned values that depend on no input
	Linear    Op = "linear"     // as compute.Dense
	Conv      Op = "conv"       // as compute.Conv2D
	MaxPool   Op = "max_pool"   // as compute.MaxPool
	LayerNorm Op = "layer_norm" // as compute.LayerNorm
	Attention Op = "attention"  // as compute.AttentionPool; its input is the context
	GRU       Op = "gru"        // as compute.GRU; its input is the sums for the three gates
	Tanh      Op = "tanh"
	ReLU      Op = "relu"
	Concat    Op = "concat"
	Add       Op = "add"
)

// Graph is a group's networks, without their weights.
type Graph struct {
	// Nodes each come after their inputs.
	Nodes []Node `json:"nodes"`
	// Outputs gives the number of the node that each name stands for.
	Outputs map[string]int `json:"outputs"`
}

// Node is one operation. Its result is a row of Width numbers.
type Node struct {
	Op     Op    `json:"op"`
	Inputs []int `json:"inputs,omitempty"`
	Width  int   `json:"width"`
	// Name, for a node that has parameters, is how the names of its tensors begin.
	Name string `json:"name,omitempty"`
	// Table, for Linear, adds a learned row for each of the observation's categories.
	Table bool `json:"table,omitempty"`
	// Set and Activation, for Attention, are the number of its set, and what makes an element's features.
	Set        int                `json:"set,omitempty"`
	Activation compute.Activation `json:"activation,omitempty"`
	// Image, for Image, is its number. Window is for Conv and MaxPool.
	Image  int            `json:"image,omitempty"`
	Window compute.Window `json:"window,omitzero"`
	// Central means that its floats, categories, set or image are among a central critic's inputs, and not in the
	// observation. No file holds such a node.
	Central bool `json:"-"`
}

// Sizes is what a graph needs to know of a group's observations and actions.
type Sizes struct {
	// Floats counts the real numbers, and Classes all the classes of the Categories together.
	Floats, Categories, Classes int
	// Sets has the sizes of each set's elements.
	Sets   []Sizes
	Images []compute.Image
	// Action counts the continuous values of an action.
	Action int
	// Central is the sizes of a central critic's inputs, if there are any.
	Central *Sizes
}

// of gives the sizes of what a node reads.
func (s Sizes) of(n Node) Sizes {
	if n.Central {
		return *s.Central
	}
	return s
}

// The limits on a graph.
const (
	MaxNodes = 1 << 19
	MaxDepth = 1 << 10 // the most nodes on any path
	MaxWidth = 1 << 26
)

// Check refuses a graph that is past a limit, or whose nodes do not fit each other or the sizes.
// Nothing else may be done with a graph from a file until it has passed.
func (g Graph) Check(sizes Sizes) error {
	if len(g.Nodes) > MaxNodes {
		return fmt.Errorf("it has %d nodes; the limit is %d", len(g.Nodes), MaxNodes)
	}
	depths := make([]int, len(g.Nodes))
	tensors := map[string]bool{}
	for i, n := range g.Nodes {
		if err := g.checkNode(i, sizes); err != nil {
			return fmt.Errorf("node %d (%q) %w", i, n.Op, err)
		}
		for _, input := range n.Inputs {
			depths[i] = max(depths[i], depths[input]+1)
		}
		if depths[i] >= MaxDepth {
			return fmt.Errorf("it is more than %d nodes deep", MaxDepth)
		}
		for _, t := range g.tensorsOf(n, sizes) {
			if tensors[t.name] {
				return fmt.Errorf("it has two tensors named %q", t.name)
			}
			tensors[t.name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.Outputs)) {
		if node := g.Outputs[name]; node < 0 || node >= len(g.Nodes) {
			return fmt.Errorf("its output %q is node %d, which does not exist", name, node)
		}
	}
	return nil
}

func (g Graph) checkNode(i int, sizes Sizes) error {
	n := g.Nodes[i]
	op, known := ops[n.Op]
	switch {
	case !known:
		return errors.New("is of a kind that needs a newer Surefoot")
	case n.Width < 1 || n.Width > MaxWidth:
		return fmt.Errorf("has a width of %d; it must be from 1 to %d", n.Width, MaxWidth)
	case slices.ContainsFunc(n.Inputs, func(input int) bool { return input < 0 || input >= i }):
		return fmt.Errorf("has the inputs %v, which must all be earlier nodes", n.Inputs)
	case op.tensors != nil && n.Name == "":
		return errors.New("has parameters, and no name")
	case !op.fits(n, g.inputWidths(n), sizes.of(n)):
		return fmt.Errorf("has a width of %d, which does not fit its inputs or the group's fields", n.Width)
	}
	return nil
}

func (g Graph) inputWidths(n Node) []int {
	widths := make([]int, len(n.Inputs))
	for i, input := range n.Inputs {
		widths[i] = g.Nodes[input].Width
	}
	return widths
}

func (g Graph) tensorsOf(n Node, sizes Sizes) []tensor {
	if tensors := ops[n.Op].tensors; tensors != nil {
		return tensors(n, sum(g.inputWidths(n)), sizes.of(n))
	}
	return nil
}

// Width is that of an output, or 0 if there is none of that name.
func (g Graph) Width(output string) int {
	if node, ok := g.Outputs[output]; ok {
		return g.Nodes[node].Width
	}
	return 0
}

// Needed says of each node whether any of these outputs depends on it.
func (g Graph) Needed(outputs ...string) []bool {
	needed := make([]bool, len(g.Nodes))
	for _, output := range outputs {
		if node, ok := g.Outputs[output]; ok {
			needed[node] = true
		}
	}
	for i, n := range slices.Backward(g.Nodes) {
		for _, input := range n.Inputs {
			needed[input] = needed[input] || needed[i]
		}
	}
	return needed
}

// Cost is the size of some of a graph. It is counted without making the network, which may be far too large.
type Cost struct {
	Weights float64
	// Products counts the weights that one row meets: a category reads only one row of a table,
	// and a convolution reads its matrix at every position.
	Products float64
	// Values counts the results of the nodes for one row, with their padding.
	Values float64
}

// Cost is that of the nodes that the outputs depend on.
func (g Graph) Cost(sizes Sizes, outputs ...string) (cost Cost) {
	for i, needed := range g.Needed(outputs...) {
		if !needed {
			continue
		}
		cost.Values += float64(compute.Pad(g.Nodes[i].Width))
		for _, t := range g.tensorsOf(g.Nodes[i], sizes) {
			cost.Weights += float64(t.rows) * float64(t.columns)
			cost.Products += float64(t.rowsRead) * float64(t.columns)
		}
	}
	return cost
}

func sum(values []int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}
