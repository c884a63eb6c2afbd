package export

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// writeONNX makes a graph from raw observations to actions in the world's units.
func writeONNX(n *network, o Options) File {
	g := &graph{names: names{}}
	fieldPorts, headPorts := g.claimPorts(n)
	mask := Port{g.names.claim("mask"), "bool", []int{batch, n.MaskSize}, "true allows an option"}

	var fields []string
	for i, p := range fieldPorts {
		g.input(p)
		x := p.Name
		if len(p.Shape) != 2 {
			x = g.reshape(x, n.Observation[i].Size())
		}
		if p.Type != "float32" {
			x = g.cast(x, "float32")
		}
		fields = append(fields, x)
	}
	scores, reals := g.forward(n, fields, o.Noise)
	if n.MaskSize > 0 && o.Mask != MaskNone {
		if o.Mask != MaskRequired { // a constant of an input's name is its default
			mask.Meaning += "; may be left out"
			g.constant(mask.Name, mask.Type, appendValues(nil, slices.Repeat([]bool{true}, n.MaskSize)), []int{1, n.MaskSize})
		}
		g.input(mask)
		scores = g.op("Where", mask.Name, scores, g.scalar(-math.MaxFloat32))
	}
	for i, outlets := range n.outlets() {
		var x string
		if n.Action[i].Kind == env.KindContinuous {
			x = g.scaleToWorld(n, reals, outlets)
		} else {
			x = g.choose(scores, outlets)
		}
		if shape := n.Action[i].Shape; len(shape) != 1 {
			x = g.reshape(x, shape...)
		}
		g.output(x, headPorts[i])
	}
	return g.finish(n.Name)
}

// claimPorts names the fields and heads. Inputs and outputs share one set of names.
func (g *graph) claimPorts(n *network) (fields, heads []Port) {
	for _, f := range n.Observation {
		p := Port{f.Name, "int64", append([]int{batch}, f.Shape...), describeField(f)}
		if len(n.Observation) == 1 {
			p.Name = "obs"
		}
		if f.Kind == env.KindFloats {
			p.Type = "float32"
		}
		p.Name = g.names.claim(p.Name)
		fields = append(fields, p)
	}
	for _, h := range n.Action {
		p := Port{h.Name, "int64", append([]int{batch}, h.Shape...), describeHead(h)}
		if len(n.Action) == 1 {
			p.Name = "action"
		}
		if h.Kind == env.KindContinuous {
			p.Type = "float32"
		}
		p.Name = g.names.claim(p.Name)
		heads = append(heads, p)
	}
	return fields, heads
}

func (g *graph) scaleToWorld(n *network, reals string, outlets []outlet) string {
	if len(outlets) < n.Heads.Reals {
		reals = g.slice(reals, outlets[0].From-n.MaskSize, len(outlets))
	}
	x := g.op("Add", g.op("Mul", reals, g.row(each(outlets, outlet.reach))), g.row(each(outlets, outlet.middle)))
	return g.clamp(x, each(outlets, func(o outlet) float32 { return o.Low }), each(outlets, func(o outlet) float32 { return o.High }))
}

// choose takes all of a head's choices at once. One with fewer options than the rest repeats
// its last, which cannot win, since a tie goes to the first.
func (g *graph) choose(scores string, outlets []outlet) string {
	most := slices.Max(each(outlets, func(o outlet) int { return o.Options }))
	var indices []int
	for _, o := range outlets {
		for option := range most {
			indices = append(indices, o.From+min(option, o.Options-1))
		}
	}
	x := g.opWith("ArgMax", []string{g.columns(scores, indices, len(outlets), most)}, whole("axis", 2), whole("keepdims", 0))
	if slices.ContainsFunc(outlets, func(o outlet) bool { return o.Low != 0 }) {
		x = g.op("Add", x, g.ints(each(outlets, func(o outlet) int { return int(o.Low) }), len(outlets)))
	}
	return x
}
