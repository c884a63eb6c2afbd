package export

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// writeGodot makes the graph that the Godot RL Agents plugin runs: flat float inputs, and one
// output that holds logits and means, from which the plugin takes the action itself.
func writeGodot(n *network, o Options) (File, error) {
	const output, stateIn, stateOut = "output", "state_ins", "state_outs"
	g := &graph{names: names{output: true, stateIn: true, stateOut: true}}
	if n.Memory() > 0 {
		return File{}, fmt.Errorf("group %s has memory, which Godot's plugin cannot carry from step to step; the formats c and onnx can", n.Name)
	}
	var fields []given
	for _, f := range n.Observation {
		if f.HasElements() {
			return File{}, fmt.Errorf("group %s has the %s %s, which Godot's plugin cannot feed; the formats c and onnx take it", n.Name, f.Kind, f.Name)
		}
		if g.names.claim(f.Name) != f.Name {
			return File{}, fmt.Errorf("group %s has a field named %s, and Godot's plugin keeps that name for itself", n.Name, f.Name)
		}
		g.input(Port{f.Name, "float32", []int{batch, f.Size()}, describeField(f)})
		fields = append(fields, given{values: f.Name})
	}
	g.input(Port{stateIn, "float32", []int{batch}, "unused"})

	scores, reals, _ := g.forward(n, fields, "", o.Noise)
	all := g.join([]string{scores, reals})
	var columns []int
	var layout []Port
	for i, outlets := range n.outlets() {
		h, first := n.Action[i], len(columns)
		for _, o := range outlets {
			for j := range max(o.Options, 1) {
				columns = append(columns, o.From+j)
			}
		}
		meaning := fmt.Sprintf("at %s[%d]; logits", output, first)
		if h.Kind == env.KindContinuous {
			meaning = fmt.Sprintf("at %s[%d]; -1 to 1", output, first)
		}
		if !native(h, outlets) {
			meaning += ", which the game must turn into " + describeHead(h)
		}
		layout = append(layout, Port{h.Name, "float32", []int{len(columns) - first}, meaning})
		if h.Kind == env.KindContinuous && n.MaskSize > 0 { // the plugin then skips as many again
			columns = append(columns, columns[first:]...)
		}
	}
	g.output(g.columns(all, columns, len(columns)), Port{output, "float32", []int{batch, len(columns)}, "the heads below"})
	g.Outputs = append(g.Outputs, layout...)
	g.output(stateIn, Port{stateOut, "float32", []int{batch}, "unused"})
	g.Usage = "Set it as the Onnx Model Path of the Sync node, or of an AIController."
	return g.finish(n.Name), nil
}

// native says whether the plugin gives a head's very values, as it does for one trained in Godot.
func native(h env.Head, outlets []outlet) bool {
	if h.Kind != env.KindContinuous {
		return len(outlets) == 1 && outlets[0].Low == 0
	}
	return !slices.ContainsFunc(outlets, func(o outlet) bool { return o.Low != -1 || o.High != 1 })
}
