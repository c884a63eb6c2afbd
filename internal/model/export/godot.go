package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

// The names that the plugin gives to a graph's ports.
const godotOutput, godotStateIn, godotStateOut = "output", "state_ins", "state_outs"

const (
	namePlugin   = "Name the folder of the project that will run it: --plugin PROJECT"
	updatePlugin = "Update the project's addons/godot_rl_agents, which needs no new training. Then: --plugin PROJECT"
)

// writeGodot makes the graph that the Godot RL Agents plugin runs: flat float inputs, and one
// output from which the plugin takes the action itself. Its versions do that in different ways.
func writeGodot(n *network, o Options) (File, error) {
	if err := checkForGodot(n); err != nil {
		return File{}, err
	}
	version, err := findPlugin(n, o)
	if err != nil {
		return File{}, err
	}
	onlyObs := len(n.World.Observation) == 1 && n.World.Observation[0].Name == "obs"
	if !onlyObs && !version.FeedsEveryKey {
		keys := strings.Join(each(n.World.Observation, func(f env.Field) string { return f.Name }), ", ")
		cause := fmt.Sprintf("group %s sees %s, and plugins from before May 2025 feed only the key obs", n.Name, keys)
		return File{}, refuseVersion(version, cause)
	}
	order, err := declaredOrder(n, o, version)
	if err != nil {
		return File{}, err
	}
	heads := godotHeads(n, order)
	audience := "Every version of the plugin reads it."
	layout, err := arrange(heads, slices.Concat(version.Decoders, godotplugin.Released))
	if err != nil || !onlyObs {
		audience = "It is laid out for " + version.Name + ". If you change the plugin, export it again."
		layout, err = arrange(heads, version.Decoders)
	}
	if err != nil {
		return File{}, refuseVersion(version, fmt.Sprintf("group %s: %v", n.Name, err))
	}

	g := &graph{names: names{godotOutput: true, godotStateIn: true, godotStateOut: true}}
	fields := g.feedFromGodot(n)
	scores, continuous := g.forward(n, fields, &onnxMemory{graph: g}, o.Noise)
	output := layout.build(g, n, scores, continuous, o.Noise > 0)
	const meaning = "the heads below, which get_action_space() must declare in this order"
	g.output(output, Port{godotOutput, "float32", []int{batch, len(layout.slots)}, meaning})
	g.Outputs = append(g.Outputs, describeGodotHeads(n, heads, version.Decoders[0])...)
	g.output(godotStateIn, Port{godotStateOut, "float32", []int{batch}, "unused"})
	g.Usage = audience + "\nSet it as the Onnx Model Path of the Sync node, or of an AIController. " +
		"get_obs() must give each input as an array."
	return g.finish(n), nil
}

// checkForGodot refuses what no version of the plugin can run.
func checkForGodot(n *network) error {
	for _, f := range n.World.Observation {
		if f.Kind == env.KindImage || godotplugin.IsCamera(f.Name, f.Shape) {
			return fmt.Errorf("group %s has the camera %s, which Godot's plugin cannot feed: its cameras give text, "+
				"and it passes a model only arrays of floats; the formats gdscript, c and onnx take it", n.Name, f.Name)
		}
	}
	if n.Repeats() {
		return fmt.Errorf("group %s repeats each action, which Godot's plugin cannot carry from step to step; the formats "+
			"gdscript, c and onnx can, or train with action_repeat=1 and set Action Repeat on the Sync node", n.Name)
	}
	if n.Remembers() {
		return fmt.Errorf("group %s has %s, which Godot's plugin cannot carry from step to step; "+
			"the formats gdscript, c and onnx can", n.Name, n.describeCarried())
	}
	keys := slices.Clone(n.Ignored)
	for _, f := range n.World.Observation {
		if f.HasElements() {
			return fmt.Errorf("group %s has the %s %s, which Godot's plugin cannot feed; "+
				"the formats gdscript, c and onnx take it", n.Name, f.Kind, f.Name)
		}
		keys = append(keys, f.Name)
	}
	for _, key := range keys {
		if key == godotOutput || key == godotStateIn || key == godotStateOut {
			return fmt.Errorf("group %s has a field named %s, and Godot's plugin keeps that name for itself",
				n.Name, key)
		}
	}
	return nil
}

func findPlugin(n *network, o Options) (version godotplugin.Version, err error) {
	if o.Plugin != "" {
		version, err = godotplugin.Named(o.Plugin)
	} else {
		game, _ := godotGame(o)
		version, err = godotplugin.OfGame(game, n.Protocol)
	}
	if err != nil {
		err = finding.Refuse(err.Error(), "--plugin takes a project's folder, "+
			"or the date of the version that its copy behaves like: --plugin "+godotplugin.Current)
	}
	return version, err
}

// godotGame gives the path of the game that was trained, and whether it was a Godot game at all.
func godotGame(o Options) (path string, isGodot bool) {
	if path, isGodot = strings.CutPrefix(o.Environment, "godot:"); isGodot {
		return path, true
	}
	return "", false
}

func refuseVersion(v godotplugin.Version, cause string) error {
	if v.Certain || !v.Decoders[0].Logits {
		return finding.Refuse(cause, "That rules out "+v.Name+".", updatePlugin)
	}
	return finding.Refuse(cause, "This export is for "+v.Name+".", namePlugin,
		"Or, if its copy of the plugin is from May 2025 or later: --plugin "+godotplugin.Current)
}

// declaredOrder lists the network's heads as the game declares them, which is how the plugin reads
// them. It is not always the order in which the trainer was told of them.
func declaredOrder(n *network, o Options, v godotplugin.Version) ([]int, error) {
	trained := each(n.Action, func(h env.Head) string { return h.Name })
	declared := v.DeclaredOrder(trained)
	if declared == nil {
		_, isGodot := godotGame(o)
		updated := n.Protocol == godotplugin.OneSpace && v.Decoders[0].Logits
		maybeSorted := (isGodot || o.Environment == "") && n.Protocol != godotplugin.NamedPolicies && (v.MaySort || updated)
		if maybeSorted && len(trained) > 1 && slices.IsSorted(trained) {
			return nil, refuseOrder(n, v, trained)
		}
		declared = trained
	}
	return each(declared, func(name string) int { return slices.Index(trained, name) }), nil
}

func refuseOrder(n *network, v godotplugin.Version, heads []string) error {
	cause := fmt.Sprintf("the order in which the game declares group %s's heads (%s) is not known",
		n.Name, strings.Join(heads, ", "))
	const why = "The plugin reads them in that order, " +
		"and before December 2023 it told the trainer of them in the order of their names."
	if v.Certain {
		return finding.Refuse(cause, why,
			`Write each as "NAME": {...} in get_action_space() itself, and then export with --plugin PROJECT`)
	}
	return finding.Refuse(cause, why, namePlugin)
}

// feedFromGodot adds the graph's inputs, and gives the fields.
func (g *graph) feedFromGodot(n *network) (fields []fieldTensors) {
	for _, f := range n.World.Observation {
		g.input(Port{g.names.claim(f.Name), "float32", []int{batch, f.Size()}, describeField(f)})
		fields = append(fields, fieldTensors{values: f.Name})
	}
	for _, key := range n.Ignored { // ONNX Runtime refuses an input that a graph lacks
		if key != "" && !g.names[key] {
			g.unusedInput(g.names.claim(key))
		}
	}
	g.input(Port{godotStateIn, "float32", []int{batch}, "unused"})
	return fields
}

// unusedInput takes rows of any length. It has a default, since older plugins do not feed it.
func (g *graph) unusedInput(name string) {
	g.constant(name, "float32", appendValues(nil, []float32{0}), []int{1, 1})
	anyShape := message{}.bytes(1, nil).bytes(1, nil)
	tensor := message{}.number(1, elementTypes["float32"]).bytes(2, anyShape)
	g.ports = g.ports.bytes(11, message{}.text(1, name).bytes(2, message{}.bytes(1, tensor)))
	g.Inputs = append(g.Inputs, Port{name, "float32", []int{}, "unused, of any length; may be left out"})
}

func describeGodotHeads(n *network, heads []godotHead, d godotplugin.Decoder) (ports []Port) {
	actionValues, starts := n.actionValues(), headStarts(heads, d)
	for i, h := range heads {
		size, meaning := h.width(d), "-1 to 1"
		if h.options > 0 && d.Logits {
			meaning = "logits"
		} else if h.options > 0 {
			meaning = "the option's number"
		}
		if i > 0 && heads[i-1].head == h.head {
			ports[len(ports)-1].Shape[0] += size
			continue
		}
		if !native(n.Action[h.head], actionValues[h.head]) {
			meaning += ", which the game must turn into " + describeHead(n.Action[h.head])
		}
		meaning = fmt.Sprintf("at %s[%d]; %s", godotOutput, starts[i], meaning)
		ports = append(ports, Port{h.name, "float32", []int{size}, meaning})
	}
	return ports
}

// native says whether the plugin gives a head's very values, as it does for one trained in Godot.
func native(h env.Head, actionValues []actionValue) bool {
	if h.Kind != env.KindContinuous {
		return len(actionValues) == 1 && actionValues[0].Low == 0
	}
	return !slices.ContainsFunc(actionValues, func(o actionValue) bool { return o.Low != -1 || o.High != 1 })
}
