package export

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

var activations = map[compute.Activation]string{compute.Tanh: "Tanh", compute.ReLU: "Relu"}

// forward runs the network on its fields. It gives the scores, of which each choice takes its
// highest, the reals, on a scale of -1 to 1, and the next memory. Any may be empty.
func (g *graph) forward(n *network, fields []given, memory string, noise float32) (scores, reals, next string) {
	plain, features, next := g.body(n, fields, memory)
	x := g.affine(n, n.Layers[0], plain, features)
	for i, l := range n.Layers {
		if i > 0 {
			x = g.op("Gemm", x, g.matrix(n, l.Weights), g.row(n.read(l.Bias)))
		}
		if l.Activation != compute.Linear {
			x = g.op(activations[l.Activation], x)
		}
	}
	switch {
	case n.Squashed:
		return "", g.squash(n, x, noise), next
	case n.Heads.Continuous == 0:
		scores = x
	case n.MaskSize == 0:
		reals = x
	default:
		scores, reals = g.slice(x, 0, n.MaskSize), g.slice(x, n.MaskSize, n.Heads.Continuous)
	}
	if noise > 0 && scores != "" {
		scores = g.explore(n, scores, noise)
	}
	if noise > 0 && reals != "" {
		spreads := each(n.read(n.Spread), func(spread float32) float32 { return noise * spread })
		reals = g.op("Add", reals, g.op("Mul", g.op("RandomNormalLike", reals), g.row(spreads)))
	}
	return scores, reals, next
}

func (g *graph) squash(n *network, out string, noise float32) string {
	x := g.slice(out, 0, n.Heads.Continuous)
	if bounds := n.read(n.Spread); noise > 0 {
		spreads := g.op("Clip", g.op("Exp", g.slice(out, n.Heads.Continuous, n.Heads.Continuous)), g.scalar(bounds[0]), g.scalar(bounds[1]))
		x = g.op("Add", x, g.op("Mul", g.op("RandomNormalLike", x), g.op("Mul", spreads, g.scalar(noise))))
	}
	return g.op("Tanh", x)
}

func (g *graph) matrix(n *network, b block) string { return g.floats(n.read(b), b.Rows, b.Columns) }

// sight is plain fields as a layer takes them: normalised floats, and rows of its table. Either may be empty.
type sight struct{ floats, indices string }

func (g *graph) see(n *network, r reader, fields []given) (s sight) {
	byKind := map[env.Kind][]string{}
	for i, f := range r.Observation {
		byKind[f.Kind] = append(byKind[f.Kind], fields[i].values)
	}
	if categories := g.join(byKind[env.KindCategories]); categories != "" {
		// A graph cannot report an error, and an index out of range would read another value's row.
		lows, highs := each(r.Classes, func(c [2]float32) float32 { return c[0] }), each(r.Classes, func(c [2]float32) float32 { return c[1] })
		shifts := each(r.Inputs.Categories, func(c compute.Category) int { return c.Shift })
		s.indices = g.op("Add", g.cast(g.clamp(categories, lows, highs), "int64"), g.ints(shifts, len(shifts)))
	}
	if floats := g.join(byKind[env.KindFloats]); floats != "" {
		limit := n.read(n.Limit)[0]
		x := g.op("Mul", g.op("Sub", floats, g.row(n.read(r.Mean))), g.row(n.read(r.Scale)))
		s.floats = g.op("Clip", x, g.scalar(-limit), g.scalar(limit))
	}
	return s
}

// affine gives a layer's sums, from plain inputs and from any features that follow their floats.
func (g *graph) affine(n *network, l layer, s sight, features string) string {
	sum := g.row(n.read(l.Bias))
	if s.indices != "" {
		sum = g.op("Add", g.sum(g.op("Gather", g.matrix(n, l.Table), s.indices)), sum)
	}
	if x := g.join([]string{s.floats, features}); x != "" {
		sum = g.op("Gemm", x, g.matrix(n, l.Weights), sum)
	}
	return sum
}

// explore changes the scores so that the highest legal one is a draw from the policy.
func (g *graph) explore(n *network, scores string, noise float32) string {
	uniform := func() string { // short of 0 and 1, so that its logs are finite
		return g.opWith("RandomUniformLike", []string{scores}, fraction("low", 1e-20), fraction("high", 1-0x1p-22))
	}
	if !n.Values {
		gumbel := g.op("Log", g.op("Neg", g.op("Log", uniform())))
		return g.op("Sub", scores, g.op("Mul", gumbel, g.scalar(noise)))
	}
	var firsts []int // every option reads the draw of its choice's first
	for _, options := range n.Heads.Discrete {
		firsts = append(firsts, slices.Repeat([]int{len(firsts)}, options)...)
	}
	return g.op("Where", g.op("Less", g.columns(uniform(), firsts, len(firsts)), g.scalar(noise)), uniform(), scores)
}
