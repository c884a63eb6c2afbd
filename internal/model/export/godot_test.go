package export_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// pluginReader takes an action from a row of "output", as a version of the plugin does.
type pluginReader func(heads []env.Head, row []float32) (action []float32)

func clampAll(row []float32) (clamped []float32) {
	for _, v := range row {
		clamped = append(clamped, min(max(v, -1), 1))
	}
	return clamped
}

func options(h env.Head) int { return int(h.High[0]) + 1 }

// readRounding is the plugin before May 2024.
func readRounding(heads []env.Head, row []float32) (action []float32) {
	row = clampAll(row)
	for _, h := range heads {
		if h.Kind == env.KindDiscrete {
			action, row = append(action, float32(math.Round(float64(row[0])))), row[options(h):]
		} else {
			action, row = append(action, row[:h.Size()]...), row[h.Size():]
		}
	}
	return action
}

// readPacked is a copy with one output for each discrete head, which it gives to choose.
func readPacked(choose func(float32) float32) pluginReader {
	return func(heads []env.Head, row []float32) (action []float32) {
		for _, h := range heads {
			if h.Kind == env.KindDiscrete {
				action = append(action, choose(row[0]))
			} else {
				action = append(action, row[:h.Size()]...)
			}
			row = row[h.Size():]
		}
		return action
	}
}

// readLogits is the plugin since then. Until September 2025, a logit had to beat 0.
func readLogits(toBeat float32) pluginReader {
	return func(heads []env.Head, row []float32) (action []float32) {
		continuous, mixed := 0, false
		for _, h := range heads {
			continuous, mixed = continuous+h.Size(), mixed || h.Kind != env.KindContinuous
		}
		meansOnly := !mixed && continuous == len(row)
		for _, h := range heads {
			if h.Kind == env.KindContinuous {
				action, row = append(action, clampAll(row[:h.Size()])...), row[h.Size():]
				if !meansOnly {
					row = row[h.Size():]
				}
				continue
			}
			largest, choice := toBeat, 0
			for option, logit := range row[:options(h)] {
				if logit > largest {
					largest, choice = logit, option
				}
			}
			action, row = append(action, float32(choice)), row[options(h):]
		}
		return action
	}
}

var (
	laterReaders = []pluginReader{readLogits(0), readLogits(-math.MaxFloat32)}
	allReaders   = append([]pluginReader{readRounding}, laterReaders...)
)

// These stand for the versions of sync.gd, by the lines that tell them apart.
const (
	inOrder      = "func send(dict):\n\tput(JSON.stringify(dict, \"\", false))\n"
	onlyObs      = "func think():\n\tvar action = model.run_inference(\n\t\tseen[\"obs\"], 1.0\n\t)\n"
	everyKey     = "func think():\n\tvar action = model.run_inference(seen, 1.0)\n"
	clamping     = "\taction[\"output\"] = clamp_array(action[\"output\"], -1.0, 1.0)\n"
	extract      = "func _extract_action_dict(action_array):\n"
	roundsFirst  = extract + "\t# not the largest_logit\n\tchoice = round(action_array[index])\n"
	takesLargest = extract + "\tvar largest_logit: float\n"

	sortingSync  = onlyObs + clamping + roundsFirst + "\tindex += size\n"
	roundingSync = inOrder + sortingSync
	logitsSync   = inOrder + onlyObs + takesLargest
	newestSync   = inOrder + everyKey + takesLargest
)

func godotProject(t *testing.T, sync string, scripts ...string) string {
	t.Helper()
	folder := t.TempDir()
	files := map[string]string{"project.godot": "", "addons/godot_rl_agents/sync.gd": sync, ".backup/sync.gd": extract}
	for i, script := range scripts {
		files[fmt.Sprintf("agents/%d.gd", i)] = script
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return folder
}

// godotPolicy has heads such as "c2 d3": two reals, and then a choice of three. Their names are not in order.
func godotPolicy(heads string, fields ...env.Field) *model.Policy {
	var action []env.Head
	for i, word := range strings.Fields(heads) {
		name, size := string(rune('z'-i)), int(word[1]-'0')
		action = append(action,
			map[byte]env.Head{'c': env.Continuous(name, -1, 1, size), 'd': env.Discrete(name, size)}[word[0]])
	}
	if fields == nil {
		fields = []env.Field{env.Floats("obs", 9)}
	}
	return randomPolicy(design(fields, action, compute.Tanh, 16), 1)
}

func (run onnxRuntime) godotOutputs(t *testing.T, p *model.Policy, o export.Options, inputs []input) [][]float32 {
	t.Helper()
	o.Format, o.FileName = export.Godot, "policy.onnx"
	file, path := write(t, p, o)
	tensors := feed(p, file, inputs)
	tensors["state_ins"] = []float32{1}
	outputs := run(path, tensors)
	if len(outputs["state_outs"]) != 1 || tensors[p.Design.Observation[0].Name] == nil {
		t.Fatalf("its ports are %v and %v", file.Inputs, file.Outputs)
	}
	return outputs["output"]
}

func (read pluginReader) all(heads []env.Head, rows [][]float32) (actions [][]float32) {
	for _, row := range rows {
		actions = append(actions, read(heads, row))
	}
	return actions
}

func (run onnxRuntime) agreeInGodot(t *testing.T, p *model.Policy, o export.Options, readers ...pluginReader) {
	t.Helper()
	inputs := unmasked(randomInputs(p, 300))
	rows := run.godotOutputs(t, p, o, inputs)
	for _, read := range readers {
		agree(t, p, inputs, read.all(p.Design.Action, rows))
	}
}

// godotRefusal requires one, and gives its text.
func godotRefusal(t *testing.T, p *model.Policy, o export.Options, want string) string {
	t.Helper()
	o.Format = export.Godot
	_, err := export.Write(p, o)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v; want a refusal with %q", err, want)
	}
	return err.Error()
}

func TestEveryVersionOfGodotsPluginActsAsThePolicyDoesOrIsRefused(t *testing.T) {
	t.Parallel()
	run := startRuntime(t)
	old, later := godotProject(t, roundingSync), godotProject(t, logitsSync)
	// For each, whether a graph exists that suits all versions, and one that suits the old ones.
	for heads, exists := range map[string][2]bool{
		"c2 c1": {true, true}, "d2": {true, true}, "d2 d2 c2": {true, true}, "d1 c1": {true, true},
		"c1 d2 d2": {true, true}, "c2 d2": {true, true}, "c2 d2 d2 d2": {true, true}, "d2 c1 c1": {true, true},
		"c1 d2 c1": {false, true}, "c1 c1 d2": {false, true},
		"d3": {}, "c2 d5 c1 d2": {},
	} {
		t.Log(heads)
		p := godotPolicy(heads)
		run.agreeInGodot(t, p, export.Options{Plugin: later}, laterReaders...)
		if exists[0] {
			run.agreeInGodot(t, p, export.Options{}, allReaders...)
		} else {
			godotRefusal(t, p, export.Options{}, "a plugin of unknown age")
			godotRefusal(t, p, export.Options{Plugin: "2024-04-20"}, "before May 2024")
		}
		if exists[1] {
			run.agreeInGodot(t, p, export.Options{Environment: "godot:" + old}, readRounding)
			run.agreeInGodot(t, p, export.Options{Plugin: "2024-02-01"}, readRounding)
		} else {
			godotRefusal(t, p, export.Options{Environment: "godot:" + old}, "can choose only between two")
		}
	}
}

func TestAGodotExportSuitsAnAlteredPlugin(t *testing.T) {
	t.Parallel()
	run, byOne := startRuntime(t), "\tindex += 1\n"
	unclamped := godotProject(t, inOrder+onlyObs+roundsFirst+byOne)
	run.agreeInGodot(t, godotPolicy("d5 c2 d3"), export.Options{Plugin: unclamped}, readPacked(func(v float32) float32 {
		return float32(math.Round(float64(v)))
	}))
	bySign := godotProject(t, inOrder+onlyObs+extract+"\tchoice = int(action > 0)\n"+byOne)
	for _, heads := range []string{"c1 d2 d2", "d2 d2 c1", "c2 d2"} {
		run.agreeInGodot(t, godotPolicy(heads), export.Options{Plugin: bySign}, readPacked(func(v float32) float32 {
			return map[bool]float32{true: 1}[v > 0]
		}))
	}
}

func TestAGodotExportDrawsAsThePolicyDoes(t *testing.T) {
	t.Parallel()
	run, p := startRuntime(t), godotPolicy("c1 d2 d2")
	in := unmasked(randomInputs(p, 1))[0]
	rows := run.godotOutputs(t, p, export.Options{Noise: 1}, slices.Repeat([]input{in}, draws))
	for _, read := range allReaders {
		drawAlike(t, p, 1, in, func([]input) [][]float32 { return read.all(p.Design.Action, rows) })
	}
	if lead := math.Abs(float64(rows[0][2] - rows[0][3])); lead < 50 {
		t.Errorf("a plugin that draws from the logits could undo the graph's draw, whose lead is %v", lead)
	}
}

func TestTheProtocolTellsOfAPluginThatCannotBeRead(t *testing.T) {
	t.Parallel()
	run, p := startRuntime(t), godotPolicy("c1 d2 c1")
	for _, environment := range []string{"godot:", "godot:" + os.Args[0],
		"godot:" + filepath.Join(t.TempDir(), "moved")} {
		p.Design.Protocol, p.Schema.Protocol = godotplugin.OneSpace, godotplugin.OneSpace
		run.agreeInGodot(t, p, export.Options{Environment: environment}, readRounding)
		p.Design.Protocol, p.Schema.Protocol = godotplugin.NamedPolicies, godotplugin.NamedPolicies
		run.agreeInGodot(t, p, export.Options{Environment: environment}, laterReaders...)
	}
}

// sortedPolicy was trained by a plugin that may have sorted its heads.
func sortedPolicy() *model.Policy {
	d := design([]env.Field{env.Floats("obs", 9)},
		[]env.Head{env.Discrete("jump", 2), env.Continuous("move", -1, 1, 2)}, compute.Tanh, 16)
	d.Protocol = godotplugin.OneSpace
	return randomPolicy(d, 1)
}

const moveThenJump = "func get_action_space():\n\treturn {\n\t\t# \"jump\": {},\n" +
	"\t\t\"move\" : {\"size\": 2},\n\t\tjump = {\"size\": 2},\n\t}\n"

func TestAGodotExportFollowsTheOrderThatTheGameDeclares(t *testing.T) {
	t.Parallel()
	run, p := startRuntime(t), sortedPolicy()
	for sync, read := range map[string]pluginReader{sortingSync: readRounding, newestSync: laterReaders[0]} {
		o := export.Options{Environment: "godot:" + godotProject(t, sync, moveThenJump)}
		run.agreeInGodot(t, p, o, func(heads []env.Head, row []float32) []float32 {
			action := read([]env.Head{heads[1], heads[0]}, row)
			return []float32{action[2], action[0], action[1]}
		})
	}
	run.agreeInGodot(t, p, export.Options{Environment: "godot:" + godotProject(t, roundingSync)}, readRounding)
	run.agreeInGodot(t, p, export.Options{Environment: "gym:Any-v0"}, allReaders...)
	another := "func get_action_space():\n\treturn {\"jump\": {}, \"move\": {}}\n"
	for _, game := range []string{"", godotProject(t, sortingSync), godotProject(t, newestSync),
		godotProject(t, sortingSync, moveThenJump, another)} {
		godotRefusal(t, p, export.Options{Environment: "godot:" + game}, "heads (jump, move) is not known")
	}
}

func TestAGodotExportTakesUndeclaredKeysOrDoesWithout(t *testing.T) {
	t.Parallel()
	d := godotPolicy("c2").Design
	d.Ignored = []string{"debug", "Clip:9"}
	_, path := write(t, randomPolicy(d, 1), export.Options{Format: export.Godot, FileName: "policy.onnx"})
	const feeds = `
import sys, numpy, onnx, onnxruntime
onnx.checker.check_model(sys.argv[1], full_check=True)
session = onnxruntime.InferenceSession(sys.argv[1])
def act(**lengths):
    feed = {key: numpy.ones((1, n), "f") for key, n in lengths.items()}
    return session.run(["output", "state_outs"], {**feed, "state_ins": numpy.ones(1, "f")})[0].tolist()
assert act(obs=9) == act(obs=9, debug=3) == act(obs=9, debug=0, **{"Clip:9": 70})
`
	if out, err := exec.Command(testutil.Python(t), "-c", feeds, path).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTheCuresOfAGodotExportWork(t *testing.T) {
	t.Parallel()
	run, keys := startRuntime(t), godotPolicy("c1 d3", env.Floats("rays", 9), env.Categories("team", 3))
	for _, c := range []struct {
		policy *model.Policy
		o      export.Options
		want   string
	}{
		{keys, export.Options{Environment: "godot:"}, "feed only the key obs"},
		{keys, export.Options{Plugin: godotProject(t, logitsSync)}, "feed only the key obs"},
		{keys, export.Options{Plugin: "2025-04-20"}, "feed only the key obs"},
		{godotPolicy("d3"), export.Options{Environment: "cartpole"}, "z has 3 options"},
		{godotPolicy("d3"), export.Options{Plugin: godotProject(t, roundingSync)}, "Update the project's addons"},
		{keys, export.Options{Plugin: "2022-01-01"}, "could not run a graph"},
		{keys, export.Options{Plugin: "2025-5-6"}, "no such folder"},
		{keys, export.Options{Plugin: os.Args[0]}, "neither a project nor a build"},
		{keys, export.Options{Plugin: godotProject(t, "")}, "has no copy of the plugin"},
		{keys, export.Options{Environment: "godot:" + godotProject(t, extract)}, "a way of its own"},
		{sortedPolicy(), export.Options{Environment: "godot:"}, "is not known"},
		{sortedPolicy(), export.Options{Plugin: godotProject(t, sortingSync)}, `Write each as "NAME": {...}`},
	} {
		cures := regexp.MustCompile(`--plugin (PROJECT|[\d-]+)`).FindAllStringSubmatch(godotRefusal(t, c.policy, c.o,
			c.want), -1)
		if cures == nil {
			t.Errorf("%s has no cure", c.want)
		}
		for _, cure := range cures {
			c.o.Plugin = strings.Replace(cure[1], "PROJECT",
				godotProject(t, newestSync, `func get_action_space(): return {"jump": {}, "move": {}}`), 1)
			run.agreeInGodot(t, c.policy, c.o, laterReaders...)
		}
	}
}

func TestWhatNoGodotPluginCanRunIsRefused(t *testing.T) {
	masked := godotPolicy("d2")
	masked.Design.Masked = true
	for want, p := range map[string]*model.Policy{
		"has memory":             randomPolicy(designs()["memory"], 1),
		"has the set cards":      randomPolicy(designs()["squashed"], 1),
		"has the camera view_2d": godotPolicy("d2", env.Floats("view_2d", 2, 2, 3)),
		"field named output":     godotPolicy("d2", env.Floats("output")),
		"mask":                   masked,
	} {
		godotRefusal(t, p, export.Options{Plugin: godotplugin.Current}, want)
		for _, format := range []string{export.C, export.ONNX} { // to which the refusals point
			write(t, p, export.Options{Format: format, FileName: "policy"})
		}
	}
}
