package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
)

// unityVersion is that of the layout, which every ML-Agents package since 2.0 reads.
const unityVersion = 3

// forbidden is the score of an option that the mask forbids. It is finite, since Barracuda multiplies it by 0.
const forbidden = -1e30

// writeUnity makes the model that an ML-Agents agent loads. It has two sets of actions, of which a checkbox on the
// agent picks one: those with the export's noise, and those with none.
func writeUnity(n *network, o Options) (File, error) {
	if err := checkForUnity(n, o); err != nil {
		return File{}, err
	}
	g := &graph{names: names{}, forUnity: true}
	fields, err := g.feedFromUnity(n, o)
	if err != nil {
		return File{}, err
	}
	mask := ""
	if n.MaskSize > 0 {
		mask = "action_masks"
		g.input(Port{mask, "float32", []int{batch, n.MaskSize}, "1 allows an option"})
	}
	carried := &onnxMemory{graph: g, size: n.memorySize()}
	memory := Port{"recurrent_in", "float32", []int{batch, 1, carried.size}, "its " + n.describeCarried()}
	if n.Remembers() {
		carried.input = g.feed(memory, carried.size)
	}

	x := g.run(n, fields, carried)
	own, next := g.decideForUnity(n, x, mask, o.Noise), g.join(carried.decided)
	if n.Repeats() {
		own, next = carried.repeat(n, own, mask)
	}
	best := own
	if o.Noise > 0 {
		best = g.decideForUnity(n, x, mask, 0)
	}

	g.outputConstant("version_number", unityVersion)
	g.outputConstant("memory_size", carried.size)
	g.outputUnityActions(n, own, best)
	if n.Remembers() {
		g.output(g.reshape(next, 1, carried.size), Port{"recurrent_out", "float32", memory.Shape, "for its next decision"})
	}
	g.Usage += "Put it in the project's Assets, and set it as the Model in the agent's Behavior Parameters.\n" +
		"Keep the sensors, and the Decision Period, as they were in training."
	if len(n.Ignored) > 0 {
		g.Usage += "\nBut remove those that only the critic saw: " + strings.Join(n.Ignored, ", ") + "."
	}
	return g.finish(n), nil
}

// checkForUnity refuses what no agent can feed, or read.
func checkForUnity(n *network, o Options) error {
	const otherFormats = "the formats c and onnx take it"
	for _, f := range n.World.Observation {
		isCategories := func(f env.Field) bool { return f.Kind == env.KindCategories }
		switch {
		case isCategories(f) || slices.ContainsFunc(f.Element, isCategories):
			return fmt.Errorf("group %s has categories in its field %s, and Unity's sensors give only floats; %s",
				n.Name, f.Name, otherFormats)
		case len(f.Shape) > 3:
			return fmt.Errorf("group %s has the field %s of shape %v, and Unity's sensors have at most 3 axes; %s",
				n.Name, f.Name, f.Shape, otherFormats)
		}
	}
	for i, values := range n.actionValues() {
		if slices.ContainsFunc(values, func(v actionValue) bool { return v.Options > 0 && v.Low != 0 }) {
			return fmt.Errorf("group %s has the head %s, which is %s, and Unity numbers a branch's options from 0; %s",
				n.Name, n.Action[i].Name, describeHead(n.Action[i]), otherFormats)
		}
	}
	if n.Repeats() && o.Noise > 0 {
		return fmt.Errorf("group %s repeats actions that it draws at random, and Unity's model has no room to hold both "+
			"those and its best ones; export it with --noise 0, or train with action_repeat=1 and a longer Decision Period",
			n.Name)
	}
	return nil
}

// decideForUnity gives each head's action, from the network's output.
func (g *graph) decideForUnity(n *network, x, mask string, noise float32) onnxAction {
	scores, continuous := g.act(n, x, noise)
	if mask != "" {
		scores = g.where(mask, scores, g.scalar(forbidden))
	}
	var heads []string
	for i, values := range n.actionValues() {
		if n.Action[i].Kind == env.KindContinuous {
			heads = append(heads, g.scaleToWorld(n, continuous, values))
			continue
		}
		heads = append(heads, g.join(each(values, func(v actionValue) string {
			return g.opWith("ArgMax", []string{g.slice(scores, v.From, v.Options)}, whole("axis", 1), whole("keepdims", 1))
		})))
	}
	return func(head int) string { return heads[head] }
}

// outputUnityActions puts all the continuous heads in one output, and all the others in a second.
func (g *graph) outputUnityActions(n *network, own, best onnxAction) {
	var continuous, discrete []int
	for i, h := range n.Action {
		if h.Kind == env.KindContinuous {
			continuous = append(continuous, i)
		} else {
			discrete = append(discrete, i)
		}
	}
	outputBoth := func(name, elementType string, heads []int, size int) {
		names := strings.Join(each(heads, func(i int) string { return n.Action[i].Name }), ", ")
		shape := []int{batch, size}
		g.output(g.join(each(heads, own)), Port{name, elementType, shape, names})
		g.output(g.join(each(heads, best)), Port{"deterministic_" + name, elementType, shape, "the same, with no noise"})
	}
	if continuous != nil {
		outputBoth("continuous_actions", "float32", continuous, n.Heads.Continuous)
		g.outputConstant("continuous_action_output_shape", n.Heads.Continuous)
	}
	if discrete != nil {
		branches := n.Heads.Discrete
		outputBoth("discrete_actions", "int64", discrete, len(branches))
		sizes := g.floats(each(branches, func(size int) float32 { return float32(size) }), 1, len(branches))
		g.output(sizes, Port{"discrete_action_output_shape", "float32", []int{1, len(branches)}, fmt.Sprint(branches)})
	}
}

func (g *graph) outputConstant(name string, v int) {
	g.output(g.row([]float32{float32(v)}), Port{name, "float32", []int{1}, fmt.Sprint(v)})
}
