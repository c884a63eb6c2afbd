package export

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

var activations = map[compute.Activation]string{compute.Tanh: "Tanh", compute.ReLU: "Relu"}

// forward runs the network on its fields, each a matrix of floats. It gives the scores, of which
// each choice takes its highest, and the reals, on a scale of -1 to 1. Either may be empty.
func (g *graph) forward(n *network, fields []string, noise float32) (scores, reals string) {
	x := g.firstLayer(n, fields)
	for i, l := range n.Layers {
		if i > 0 {
			x = g.op("Gemm", x, g.matrix(n, l.Weights), g.row(n.read(l.Bias)))
		}
		if l.Activation != compute.Linear {
			x = g.op(activations[l.Activation], x)
		}
	}
	switch {
	case n.Heads.Reals == 0:
		scores = x
	case n.MaskSize == 0:
		reals = x
	default:
		scores, reals = g.slice(x, 0, n.MaskSize), g.slice(x, n.MaskSize, n.Heads.Reals)
	}
	if noise > 0 && scores != "" {
		scores = g.explore(n, scores, noise)
	}
	if noise > 0 && reals != "" {
		spreads := each(n.read(n.Spread), func(spread float32) float32 { return noise * spread })
		reals = g.op("Add", reals, g.op("Mul", g.op("RandomNormalLike", reals), g.row(spreads)))
	}
	return scores, reals
}

func (g *graph) matrix(n *network, b block) string { return g.floats(n.read(b), b.Rows, b.Columns) }

func (g *graph) firstLayer(n *network, fields []string) string {
	var floats, categories []string
	for i, f := range n.Observation {
		if f.Kind == env.KindFloats {
			floats = append(floats, fields[i])
		} else {
			categories = append(categories, fields[i])
		}
	}
	first := n.Layers[0]
	sum := g.row(n.read(first.Bias))
	if categories != nil {
		// A graph cannot report an error, and an index out of range would read another value's row.
		lows, highs := each(n.Classes, func(c [2]float32) float32 { return c[0] }), each(n.Classes, func(c [2]float32) float32 { return c[1] })
		shifts := each(n.Inputs.Categories, func(c compute.Category) int { return c.Shift })
		indices := g.op("Add", g.cast(g.clamp(g.join(categories), lows, highs), "int64"), g.ints(shifts, len(shifts)))
		rows := g.op("Gather", g.matrix(n, first.Table), indices)
		sum = g.op("Add", g.opWith("ReduceSum", []string{rows, g.ints([]int{1}, 1)}, whole("keepdims", 0)), sum)
	}
	if floats != nil {
		limit := n.read(n.Limit)[0]
		x := g.op("Mul", g.op("Sub", g.join(floats), g.row(n.read(n.Mean))), g.row(n.read(n.Scale)))
		sum = g.op("Gemm", g.op("Clip", x, g.scalar(-limit), g.scalar(limit)), g.matrix(n, first.Weights), sum)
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
	for _, options := range n.Heads.Choices {
		firsts = append(firsts, slices.Repeat([]int{len(firsts)}, options)...)
	}
	return g.op("Where", g.op("Less", g.columns(uniform(), firsts, len(firsts)), g.scalar(noise)), uniform(), scores)
}
