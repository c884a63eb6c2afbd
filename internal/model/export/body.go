package export

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// given is the tensors that hold one field, each a matrix of floats. A set has a row for every
// place in it, in one matrix for each of its element's fields.
type given struct {
	values   string
	count    string
	elements []given
}

// attend sums up a set, as compute.Attend does.
func (g *graph) attend(n *network, s set, plain sight, field given) string {
	most, heads, width := s.MaxElements, s.Scores.Rows, s.Scores.Columns
	places := make([]float32, most)
	for i := range places {
		places[i] = float32(i)
	}
	present := g.op("Less", g.floats(places, most, 1), g.reshape(field.count, 1, 1))
	own := g.affine(n, s.Element, g.see(n, s.Reader, field.elements), "")
	x := g.op("Add", g.reshape(own, most, width), g.reshape(g.affine(n, s.Context, plain, ""), 1, width))
	features := g.op("Where", present, g.op(activations[s.Element.Activation], x), g.scalar(0))

	scores := g.op("MatMul", features, g.op("Transpose", g.matrix(n, s.Scores)))
	scores = g.op("Pad", g.op("Where", present, scores, g.scalar(-1e30)), g.ints([]int{0, 0, 0, 0, 1, 0}, 6))
	weights := g.slice(g.opWith("Softmax", []string{scores}, whole("axis", 1)), 0, most)
	shares := g.op("Mul", g.reshape(weights, most, heads, 1), g.reshape(features, most, heads, compute.HeadWidth))
	return g.reshape(g.sum(shares), width)
}

// recur gives the next memory, as compute.Recur does.
func (g *graph) recur(n *network, gates, memory string) string {
	size, product := n.Recurrent.Rows, g.op("MatMul", memory, g.matrix(n, n.Recurrent))
	both := g.op("Sigmoid", g.slice(g.op("Add", gates, product), 0, 2*size))
	fresh := g.op("Tanh", g.op("Add", g.slice(gates, 2*size, size), g.op("Mul", g.slice(both, 0, size), g.slice(product, 2*size, size))))
	return g.op("Add", fresh, g.op("Mul", g.slice(both, size, size), g.op("Sub", memory, fresh)))
}

// body gives the plain inputs, and what follows them into the first layer. next is the memory after the step.
func (g *graph) body(n *network, fields []given, memory string) (plain sight, features, next string) {
	plain = g.see(n, n.Plain, fields)
	var parts []string
	for i, field := range slices.DeleteFunc(slices.Clone(fields), func(f given) bool { return f.count == "" }) {
		parts = append(parts, g.attend(n, n.Sets[i], plain, field))
	}
	if memory != "" {
		next = g.recur(n, g.affine(n, n.Gates, plain, g.join(parts)), memory)
		parts = append(parts, next)
	}
	return plain, g.join(parts), next
}
