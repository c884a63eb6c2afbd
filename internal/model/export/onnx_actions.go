package export

import "slices"

// forward runs the network on its fields. It gives the scores, of which each choice takes its
// highest, and the continuous actions, on a scale of -1 to 1. Either may be empty.
func (g *graph) forward(n *network, fields []fieldTensors, m *onnxMemory, noise float32) (scores, continuous string) {
	return g.act(n, g.run(n, fields, m), noise)
}

// act is the part of forward that follows the network's output.
func (g *graph) act(n *network, x string, noise float32) (scores, continuous string) {
	switch {
	case n.Squashed:
		return "", g.squash(n, x, noise)
	case n.MaskSize == n.output().Width:
		scores = x
	case n.MaskSize == 0:
		continuous = x
	case n.Heads.Continuous == 0:
		scores = g.slice(x, 0, n.MaskSize)
	default:
		scores, continuous = g.slice(x, 0, n.MaskSize), g.slice(x, n.MaskSize, n.Heads.Continuous)
	}
	if noise > 0 && scores != "" {
		scores = g.explore(n, scores, noise)
	}
	if noise > 0 && continuous != "" {
		stds := each(n.read(n.Std), func(std float32) float32 { return noise * std })
		continuous = g.op("Add", continuous, g.op("Mul", g.op("RandomNormalLike", continuous), g.row(stds)))
	}
	return scores, continuous
}

func (g *graph) squash(n *network, out string, noise float32) string {
	size := n.Heads.Continuous
	x := g.slice(out, 0, size)
	if bounds := n.read(n.Std); noise > 0 {
		stds := g.clip(g.op("Exp", g.slice(out, size, size)), bounds[0], bounds[1])
		x = g.op("Add", x, g.op("Mul", g.op("RandomNormalLike", x), g.op("Mul", stds, g.scalar(noise))))
	}
	return g.op("Tanh", x)
}

// explore changes the scores so that the highest legal one is a draw from the policy.
func (g *graph) explore(n *network, scores string, noise float32) string {
	uniform := func(like string) string { // short of 0 and 1, so that its logs are finite
		return g.opWith("RandomUniformLike", []string{like}, fraction("low", 1e-20), fraction("high", 1-0x1p-22))
	}
	if !n.Values {
		gumbel := g.op("Log", g.op("Neg", g.op("Log", uniform(scores))))
		return g.op("Sub", scores, g.op("Mul", gumbel, g.scalar(noise)))
	}
	var firsts []int // every option reads the draw of its choice's first
	for _, options := range n.Heads.Discrete {
		firsts = append(firsts, slices.Repeat([]int{len(firsts)}, options)...)
	}
	draws := uniform(g.join([]string{scores, scores})) // in Barracuda, two operators would draw the same numbers
	explores := g.less(g.columns(draws, firsts, len(firsts)), g.scalar(noise))
	return g.where(explores, g.slice(draws, n.MaskSize, n.MaskSize), scores)
}
