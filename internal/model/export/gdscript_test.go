package export_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// gdStep is a call of an Actor's act(), as testdata/godot/addons/act.gd reads it.
type gdStep struct {
	Obs map[string]any
	// Literals are further entries of the observation, which JSON cannot hold, as var_to_str() writes them.
	Literals map[string]string
	Mask     any
	Forget   bool
	Times    int
}

type gdAnswer struct {
	Action map[string]any
	Error  string
}

type gdLife struct {
	Script string
	Steps  []gdStep
	check  func([]gdAnswer)
}

// gdProject gathers lives, to play them all in one start of the engine.
type gdProject struct {
	t              *testing.T
	engine, folder string
	lives          []gdLife
}

func newGDProject(t *testing.T) *gdProject {
	g := &gdProject{t: t, engine: testutil.Godot(t), folder: t.TempDir()}
	t.Parallel()
	if err := os.CopyFS(g.folder, os.DirFS(filepath.Join("testdata", "godot"))); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g *gdProject) put(name string, data []byte) {
	if err := os.WriteFile(filepath.Join(g.folder, name), data, 0o666); err != nil {
		g.t.Fatal(err)
	}
}

// add has every second script saved with Windows' line endings, as a checkout may do.
func (g *gdProject) add(
	name string, p *model.Policy, noise float32, steps []gdStep, check func(*testing.T, []gdAnswer),
) {
	script := strings.ReplaceAll(name, " ", "_") + ".gd"
	source := must(export.Write(p, export.Options{Format: export.GDScript, FileName: script, Noise: noise})).Data
	if len(g.lives)%2 == 1 {
		source = bytes.ReplaceAll(source, []byte("\n"), []byte("\r\n"))
	}
	g.put(script, source)
	g.lives = append(g.lives, gdLife{script, steps, func(answers []gdAnswer) {
		g.t.Run(name, func(t *testing.T) { check(t, answers) })
	}})
}

func (g *gdProject) run(script string) (printed string) {
	cmd := exec.Command(g.engine, "--headless", "--path", g.folder, "--script", script,
		"--fixed-fps", "60", "--quit-after", "100")
	out, err := cmd.CombinedOutput()
	if err != nil {
		g.t.Fatalf("%v\n%.4000s", err, out)
	}
	return string(out)
}

func (g *gdProject) play() {
	g.put("lives.json", must(json.Marshal(g.lives)))
	if printed := g.run("addons/act.gd"); strings.Contains(printed, "ERROR") {
		g.t.Fatalf("%.4000s", printed)
	}
	var answers [][]gdAnswer
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(g.folder, "answers.json"))), &answers); err != nil {
		g.t.Fatal(err)
	}
	for i, life := range g.lives {
		life.check(answers[i])
	}
}

// dictionary gives a flat observation as a game would.
func dictionary(fields []env.Field, obs []float32) map[string]any {
	entries := map[string]any{}
	for _, f := range fields {
		values := obs[:f.Size()]
		obs = obs[f.Size():]
		switch {
		case f.HasElements():
			elements := []any{}
			for i := range int(values[0]) {
				elements = append(elements, dictionary(f.Element, values[1+i*f.ElementSize():]))
			}
			entries[f.Name] = elements
			if f.Kind == env.KindOptional {
				entries[f.Name] = append(elements, nil)[0]
			}
		case f.Kind == env.KindImage:
			entries[f.Name] = hex.EncodeToString(f.Pixels(values))
		case len(f.Shape) == 0:
			entries[f.Name] = values[0]
		case len(f.Shape) == 2:
			entries[f.Name] = slices.Collect(slices.Chunk(values, f.Shape[1]))
		default:
			entries[f.Name] = values
		}
	}
	return entries
}

func gdSteps(p *model.Policy, inputs []input) (steps []gdStep) {
	for _, in := range inputs {
		steps = append(steps, gdStep{Obs: dictionary(p.Schema.World.Observation, in.obs), Mask: in.legal})
	}
	return steps
}

// flatActions requires an array for each head that has a shape, and a number for each that has none.
func flatActions(t *testing.T, p *model.Policy, answers []gdAnswer) (actions [][]float32) {
	t.Helper()
	for _, answer := range answers {
		if answer.Error != "" || len(answer.Action) != len(p.Design.Action) {
			t.Fatalf("got %+v", answer)
		}
		var action []float32
		for _, h := range p.Design.Action {
			values := []any{answer.Action[h.Name]}
			if len(h.Shape) > 0 {
				values = values[0].([]any)
			}
			for _, v := range values {
				action = append(action, float32(v.(float64)))
			}
		}
		actions = append(actions, action)
	}
	return actions
}

func TestGDScriptActsAsThePolicyDoes(t *testing.T) {
	g := newGDProject(t)
	all := designs()
	hostile := design([]env.Field{env.Floats(`"""`), env.Floats("\\\r\nquit()"), env.Floats("%s\u202e\u2028🚪")},
		[]env.Head{env.Discrete(`", quit(), "`, 3)}, compute.Tanh)
	hostile.Name = "\nfunc _init(): OS.crash('')"
	all["hostile names"] = hostile
	for name, d := range all {
		p := randomPolicy(d, 1)
		inputs := randomInputs(p, 200)
		g.add(name, p, 0, gdSteps(p, inputs), func(t *testing.T, answers []gdAnswer) {
			agree(t, p, inputs, flatActions(t, p, answers))
		})
	}
	for name, d := range imageDesigns() {
		p := randomPolicy(d, 1)
		inputs := life(p, 10)
		steps := gdSteps(p, slices.Concat(inputs[6:], inputs))
		steps[4].Forget = true
		g.add(name, p, 0, steps, func(t *testing.T, answers []gdAnswer) {
			agreeInLife(t, p, inputs, flatActions(t, p, answers[4:]))
		})
	}
	g.play()
}

func TestGDScriptDrawsAsThePolicyDoes(t *testing.T) {
	g := newGDProject(t)
	fields := []env.Field{env.Floats("x")}
	mixed := design(fields, []env.Head{stick, everyChoice[0]}, compute.Tanh)
	values := design(fields, everyChoice[:1], compute.Tanh)
	values.Kind = model.Values
	squashed := design(fields, []env.Head{stick}, compute.Tanh)
	squashed.Kind, squashed.StdBounds = model.Squashed, [2]float32{0.7, 1.1}
	for name, d := range map[string]model.Design{"mixed": mixed, "values": values, "squashed": squashed} {
		const noise = 0.5
		p := randomPolicy(d, 1)
		in := input{p.Mean.Data[:1], []bool{true, true, false, true}[:p.Schema.MaskSize]}
		steps := gdSteps(p, []input{in})
		steps[0].Times = draws
		g.add(name, p, noise, steps, func(t *testing.T, answers []gdAnswer) {
			drawAlike(t, p, noise, in, func([]input) [][]float32 { return flatActions(t, p, answers) })
		})
	}
	g.play()
}

func TestGDScriptReadsWhatAGameGives(t *testing.T) {
	g := newGDProject(t)
	fields := []env.Field{
		env.Image("eye", 1, 2, 3), env.Text("mission"), env.Floats("raw_2d", 1, 1, 4), env.Floats("x", 3),
	}
	d := design(fields, []env.Head{env.Continuous("turn", -100, 100, 3)}, compute.Tanh)
	d.Images, d.ImageNetwork = []preprocess.Image{{Height: 1, Width: 2, Stack: 1}}, nn.Flat
	p := randomPolicy(d, 1)
	for i := range p.Schema.Inputs.Floats { // so that no input is past the normaliser's limit
		p.Mean.Data[i], p.Scale.Data[i] = 0, 0.03
	}
	const text = " Go\tLEFT,then 2x\r\n赤い鍵 öffne 🚪\u00a0"
	obs := slices.Concat(make([]float32, 2+env.TextSize), []float32{9, 8, 7, 255, 1, 0, 2})
	copy(fields[0].Pixels(obs[:2]), []byte{0, 255, 128, 255, 0, 64})
	env.EncodeText(obs[2:][:env.TextSize], text)
	var steps []gdStep
	for _, literals := range []map[string]string{
		nil,
		{"eye": "PackedByteArray(0, 255, 128, 255, 0, 64)", "x": "PackedFloat32Array(1, 0, 2)"},
		{"eye": `"00ff8001ff004002"`, "x": "[true, false, PackedInt32Array(2)]"},
		{"eye": `"00bc00400038003c00000034"`, "raw_2d": `"090807"`},
		{"raw_2d": `"090807ff"`, "unknown": "Vector2(1, 2)"},
	} {
		step := gdStep{Obs: dictionary(fields, obs), Literals: literals}
		step.Obs["mission"] = text
		steps = append(steps, step)
	}
	g.add("forms", p, 0, steps, func(t *testing.T, answers []gdAnswer) {
		agreeInLife(t, p, slices.Repeat([]input{{obs: obs}}, len(steps)), flatActions(t, p, answers))
	})
	g.play()
}

func TestGDScriptRefusesBadInputAndIsUnchangedByIt(t *testing.T) {
	g := newGDProject(t)
	d := imageDesigns()["mixed"]
	d.ImageNetwork = nn.Flat
	p := randomPolicy(d, 1)
	ship := `{"offset": [0, 0], "flag": 1, "speed": 0}`
	type spoiler struct {
		key, literal string
		mask         any
		want         string
	}
	open := slices.Repeat([]bool{true}, p.Schema.MaskSize)
	spoilers := []spoiler{
		{"speed", "null", open, "observation speed is missing"},
		{"speed", "[1, 2]", open, "speed has 2 values, and had 3 in training"},
		{"speed", "Vector3(1, 2, 3)", open, "speed must be a number or an array of numbers"},
		{"speed", `[1, "2", 3]`, open, "speed must be a number or an array of numbers"},
		{"height", "nan", open, "height holds NaN or infinity"},
		{"height", "1e39", open, "height holds NaN or infinity"},
		{"mode", "2", open, "mode holds 2.0, which is none of its categories"},
		{"mode", "0.5", open, "none of its categories"},
		{"rear", `"00ff"`, open, "rear must be an image of 105 bytes, and has 2"},
		{"ships", "[" + strings.Repeat(ship+", ", 5) + ship + "]", open, "at most 5 dictionaries"},
		{"ships", "[3]", open, "an element of observation ships is not a dictionary"},
		{"ships", `[{"offset": [0, 0], "flag": 3, "speed": 0}]`, open, "ships.flag holds 3.0"},
		{"target", "{}", open, "target.at is missing"},
		{"other", "0", nil, "cannot act without one"},
		{"other", "0", open[1:], "the mask must have 4 entries"},
		{"other", "0", []int{0, 1, 2, 3}, "each true or false"},
		{"action_mask", "[0, 0, 0, 0]", nil, "the mask forbids every option of gear"},
	}
	good := life(p, 5)
	var steps []gdStep
	for _, step := range gdSteps(p, good) {
		for _, s := range spoilers {
			steps = append(steps, gdStep{Obs: step.Obs, Literals: map[string]string{s.key: s.literal}, Mask: s.mask})
		}
		steps = append(steps, step)
	}
	g.add("spoilt", p, 0, steps, func(t *testing.T, answers []gdAnswer) {
		var taken []gdAnswer
		for step := range slices.Chunk(answers, len(spoilers)+1) {
			for i, s := range spoilers {
				if len(step[i].Action) > 0 || !strings.Contains(step[i].Error, s.want) {
					t.Fatalf("got %+v; want %q", step[i], s.want)
				}
			}
			taken = append(taken, step[len(spoilers)])
		}
		agreeInLife(t, p, good, flatActions(t, p, taken))
	})

	unbounded := randomPolicy(designs()["layer norm"], 1)
	huge := gdSteps(unbounded, randomInputs(unbounded, 1))
	huge[0].Obs = maps.Clone(huge[0].Obs)
	huge[0].Obs["rays"] = slices.Repeat([]float32{3e38}, 70)
	g.add("overflow", unbounded, 0, huge, func(t *testing.T, answers []gdAnswer) {
		if len(answers[0].Action) > 0 || !strings.Contains(answers[0].Error, "overflowed") {
			t.Errorf("got %+v", answers[0])
		}
	})
	g.play()
}

func TestTheGDScriptNodeFollowsItsControllers(t *testing.T) {
	g := newGDProject(t)
	p := chooser(false)
	nn.Row(p.Params.Data, p.Network.Bias(model.ActorOutput), 0)[2] = 100
	p.Design.Interval = 0.1
	g.put("policy.gd", must(export.Write(p, export.Options{Format: export.GDScript})).Data)
	printed := g.run("addons/node.gd")
	for _, want := range []string{
		"plain was told [1:model 1:2 5:2 9:2]",
		"brief was told [1:model 1:cleared 1:2 5:cleared 5:2 9:cleared 9:2]",
		"late was told [3:model 3:2 7:2 11:2]",
		"benched was told [1:model 1:2 5:0 9:2]",
		"human was told [1:human 5:cleared 9:model 9:2]",
		"other was told []",
		"broken was told [1:model]",
		"observation lamp is missing",
		"ERROR",
		"Action Repeat is 4.0, and was 6.00 in training",
	} {
		if strings.Count(printed, want) != 1 {
			t.Fatalf("want %q once in:\n%s", want, printed)
		}
	}
}

func TestGDScriptSaysWhenANetworkIsTooSlow(t *testing.T) {
	d := design([]env.Field{env.Image("screen", 84, 84, 3)}, everyChoice[:1], compute.ReLU)
	d.Images = []preprocess.Image{{Height: 84, Width: 84, Stack: 1}}
	for network, want := range map[string]string{nn.Small: "is large for GDScript", nn.Impala: "--format c"} {
		d.ImageNetwork = network
		file, err := export.Write(model.New(d), export.Options{Format: export.GDScript})
		if said := fmt.Sprint(file.Usage, err); !strings.Contains(said, want) {
			t.Errorf("%s: got %q; want %q", network, said, want)
		}
	}
}

func TestAGDScriptExportIsKnownUntilItIsAddedTo(t *testing.T) {
	source := string(must(export.Write(chooser(false), export.Options{Format: export.GDScript})).Data)
	for text, want := range map[string]bool{
		source: true, strings.ReplaceAll(source, "\n", "\r\n"): true,
		source + "func mine(): pass\n": false, "class_name Mine\n" + source: false,
	} {
		if got := must(export.IsExport(strings.NewReader(text))); got != want {
			t.Errorf("got %v for %.20q...%q", got, text, text[len(text)-20:])
		}
	}
}
