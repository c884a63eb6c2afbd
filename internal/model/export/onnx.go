package export

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// writeONNX makes a graph from raw observations to actions in the world's units.
func writeONNX(n *network, o Options) File {
	g := &graph{names: names{}}
	fieldPorts, headPorts := g.claimFields(n), g.claimHeads(n)
	mask := Port{g.names.claim("mask"), "bool", []int{batch, n.MaskSize}, "true allows an option"}
	var memory, nextMemory Port
	if n.Remembers() {
		memory = Port{g.names.claim("memory"), "float32", []int{batch, n.memorySize()}, "zeros at an agent's birth"}
		nextMemory = Port{g.names.claim("next_memory"), "float32", memory.Shape, "the memory for its next step"}
	}
	if n.Repeats() || n.KeepsFrames() {
		memory.Meaning += "; it holds its " + n.describeCarried()
	}

	fields := make([]fieldTensors, len(fieldPorts))
	for i, f := range n.World.Observation {
		if f.Kind == env.KindImage {
			fields[i].values = g.feed(fieldPorts[i][0], byteCount(f))
			continue
		}
		if !f.HasElements() {
			fields[i].values = g.feed(fieldPorts[i][0], f.Size())
			continue
		}
		for j, part := range f.Element {
			fields[i].elements = append(fields[i].elements, fieldTensors{values: g.feed(fieldPorts[i][j], part.Size())})
		}
		fields[i].present = g.firstPlaces(g.feed(fieldPorts[i][len(f.Element)], 1), f.Most())
	}
	carried := &onnxMemory{graph: g, input: memory.Name, size: n.memorySize()}
	scores, continuous := g.forward(n, fields, carried, o.Noise)
	if n.Remembers() {
		g.input(memory)
	}
	if n.MaskSize == 0 || o.Mask == MaskNone {
		mask.Name = ""
	} else {
		if o.Mask != MaskRequired && !n.Masked { // a constant of an input's name is its default
			mask.Meaning += "; may be left out"
			g.constant(mask.Name, mask.Type, appendValues(nil, slices.Repeat([]bool{true}, n.MaskSize)), []int{1, n.MaskSize})
		}
		if n.Masked {
			mask.Meaning += "; training had it, so it must be given"
		}
		g.input(mask)
		scores = g.where(mask.Name, scores, g.scalar(-math.MaxFloat32))
	}
	heads := n.actionValues()
	head := func(i int) string {
		if n.Action[i].Kind == env.KindContinuous {
			return g.scaleToWorld(n, continuous, heads[i])
		}
		return g.choose(scores, heads[i])
	}
	next := ""
	if n.Repeats() {
		head, next = carried.repeat(n, head, mask.Name)
		g.Usage = n.describeRepeat() + "."
	}
	for i, h := range n.Action {
		x := head(i)
		if len(h.Shape) != 1 {
			x = g.reshape(x, h.Shape...)
		}
		g.output(x, headPorts[i])
	}
	if n.Remembers() && !n.Repeats() {
		next = g.join(carried.decided)
	}
	if n.Remembers() {
		g.output(next, nextMemory)
	}
	return g.finish(n)
}

// firstPlaces says which of a set's places are present, from its count.
func (g *graph) firstPlaces(count string, room int) string {
	places := make([]float32, room)
	for i := range places {
		places[i] = float32(i)
	}
	return g.reshape(g.less(g.row(places), count), 1)
}

// feed adds an input, and gives it as rows of so many floats.
func (g *graph) feed(p Port, size int) string {
	g.input(p)
	x := p.Name
	if len(p.Shape) != 2 || p.Shape[1] != size {
		x = g.reshape(x, size)
	}
	if p.Type != "float32" {
		x = g.cast(x, "float32")
	}
	return x
}

// claimFields gives each field's ports. A set has one for each field of its element, and then its
// count. Inputs and outputs share one set of names.
func (g *graph) claimFields(n *network) (ports [][]Port) {
	claim := func(name string, f env.Field, outer ...int) Port {
		p := Port{g.names.claim(name), "int64", slices.Concat([]int{batch}, outer, f.Shape), describeField(f)}
		switch f.Kind {
		case env.KindFloats:
			p.Type = "float32"
		case env.KindImage:
			p.Type = "uint8"
		}
		if f.Text {
			p.Meaning = textRecipe
		}
		return p
	}
	for _, f := range n.World.Observation {
		if len(n.World.Observation) == 1 {
			f.Name = "obs"
		}
		if !f.HasElements() {
			ports = append(ports, []Port{claim(f.Name, f)})
			continue
		}
		own := each(f.Element, func(part env.Field) Port {
			if len(f.Element) == 1 {
				return claim(f.Name, part, f.Shape...)
			}
			return claim(f.Name+"."+part.Name, part, f.Shape...)
		})
		meaning := fmt.Sprintf("how many are present, from 0 to %d; the rest are ignored", f.Most())
		ports = append(ports, append(own, Port{g.names.claim(f.Name + ".count"), "int64", []int{batch}, meaning}))
	}
	return ports
}

func (g *graph) claimHeads(n *network) (heads []Port) {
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
	return heads
}

func (g *graph) scaleToWorld(n *network, continuous string, actionValues []actionValue) string {
	if len(actionValues) < n.Heads.Continuous {
		continuous = g.slice(continuous, actionValues[0].From-n.MaskSize, len(actionValues))
	}
	scaled := g.op("Mul", continuous, g.row(each(actionValues, actionValue.halfRange)))
	x := g.op("Add", scaled, g.row(each(actionValues, actionValue.middle)))
	lows := each(actionValues, func(o actionValue) float32 { return o.Low })
	highs := each(actionValues, func(o actionValue) float32 { return o.High })
	return g.clamp(x, lows, highs)
}

// choose takes all of a head's choices at once. One with fewer options than the rest repeats
// its last, which cannot win, since a tie goes to the first.
func (g *graph) choose(scores string, actionValues []actionValue) string {
	maxOptions := slices.Max(each(actionValues, func(o actionValue) int { return o.Options }))
	var indices []int
	for _, o := range actionValues {
		for option := range maxOptions {
			indices = append(indices, o.From+min(option, o.Options-1))
		}
	}
	table := g.columns(scores, indices, len(actionValues), maxOptions)
	x := g.opWith("ArgMax", []string{table}, whole("axis", 2), whole("keepdims", 0))
	if slices.ContainsFunc(actionValues, func(o actionValue) bool { return o.Low != 0 }) {
		x = g.op("Add", x, g.ints(each(actionValues, func(o actionValue) int { return int(o.Low) }), len(actionValues)))
	}
	return x
}
