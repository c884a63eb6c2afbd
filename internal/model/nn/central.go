package nn

import "fmt"

// CentralCritic adds a perceptron with one output, which reads an encoder's features and also the inputs that
// [Sizes.Central] describes. Those have networks of their own for their images and sets. It needs a hidden layer.
func (b *Builder) CentralCritic(name string, features int, e Encoder, m MLP, imageNetwork string) int {
	sizes, prefix, width := *b.sizes.Central, name+".central", m.Hidden[0]
	own := b.inputLayer(name+".0", features, width)
	setName := func(set int) string { return fmt.Sprintf("%s.set.%d", prefix, set) }
	var contexts []int // so that each element is seen as it bears on this agent
	for set := range sizes.Sets {
		contexts = append(contexts, b.context(setName(set), features, e))
	}

	central := &Builder{Graph: b.Graph, sizes: sizes, central: true}
	central.floats = central.Node(Node{Op: Floats, Width: sizes.Floats})
	central.Images(prefix, imageNetwork, m.LayerNorm)
	parts := []int{central.floats}
	for set, context := range contexts {
		parts = append(parts, central.attend(setName(set), set, context, e))
	}
	others := central.inputLayer(prefix+".0", central.Concat(parts...), width)
	b.Graph = central.Graph

	return b.laterLayers(name, b.Node(Node{Op: Add, Width: width}, own, others), m, 1)
}

// isCentralSum reports whether a node is the part of a critic's first layer that reads the central inputs. Its weights
// begin at zero, so that inputs which turn out to be of no use do not drown the agent's own.
func isCentralSum(n Node, critic string) bool { return n.Name == critic+".central.0" }
