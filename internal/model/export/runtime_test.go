package export_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/policy"
)

// cppRuntime is the path of testdata/runtime.cpp, which runs policy files through sdk/surefoot/policy.hpp.
// That is no export, but it is held to the same policies.
type cppRuntime string

func TestTheCPPRuntime(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	// Games are built with fast-math, under which a careless check for NaN would vanish.
	args := []string{"-ffast-math", "-I", filepath.Join(testutil.Root(), "sdk"), filepath.Join("testdata", "runtime.cpp")}
	r := cppRuntime(compile(t, asCPP, slices.Concat(sanitizers, args)...))
	t.Run("acts as the policy does", r.actsAsThePolicyDoes)
	t.Run("draws as the policy does", r.drawsAsThePolicyDoes)
	t.Run("builds the layers of version 1", r.buildsTheLayersOfVersion1)
	t.Run("reads every released version", r.readsEveryReleasedVersion)
	t.Run("refuses what the policy refuses", r.refusesWhatThePolicyRefuses)
	t.Run("encodes text", r.encodesText)
	t.Run("explains a bad file", r.explainsABadFile)
	t.Run("survives damage", r.survivesDamage)
}

func TestThePoliciesOfTheseTestsHaveEveryKindOfLayer(t *testing.T) {
	used := map[nn.Op]bool{nn.Action: true} // which only a critic reads
	for _, d := range slices.Concat(slices.Collect(maps.Values(designs())), slices.Collect(maps.Values(imageDesigns()))) {
		g := model.New(d).Design.Graph
		for i, needed := range g.Needed(model.ActorOutput, model.LogStdOutput, model.MemoryOutput) {
			used[g.Nodes[i].Op] = used[g.Nodes[i].Op] || needed
		}
	}
	for _, op := range nn.Ops() {
		if !used[op] {
			t.Errorf("no policy has a %s, so nothing shows that the exports and the C++ runtime can run one", op)
		}
	}
}

func policyBytes(policies ...*model.Policy) []byte {
	var file bytes.Buffer
	if err := must(model.NewFile(policies)).Write(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func (r cppRuntime) act(t *testing.T, p *model.Policy, noise string, inputs []input) [][]float32 {
	t.Helper()
	path := save(t, model.FileName, policyBytes(p))
	return cProgram{t, string(r), p.Schema.Heads.Size()}.act(inputs, "act", path, "", noise)
}

func (r cppRuntime) actsAsThePolicyDoes(t *testing.T) {
	for name, d := range designs() {
		t.Run(name, func(t *testing.T) {
			p := randomPolicy(d, 1)
			inputs := randomInputs(p, 200)
			agree(t, p, inputs, r.act(t, p, "own", inputs))
		})
	}
	eachImageDesign(t, func(t *testing.T, p *model.Policy) {
		inputs := life(p, 24)
		agreeInLife(t, p, inputs, r.act(t, p, "own", inputs))
	})
}

func (r cppRuntime) drawsAsThePolicyDoes(t *testing.T) {
	fields := []env.Field{env.Floats("x")}
	logits := design(fields, []env.Head{stick, everyChoice[0]}, compute.Tanh)
	values := design(fields, everyChoice[:2], compute.Tanh)
	values.Kind = model.Values
	squashed := design(fields, []env.Head{stick}, compute.Tanh)
	squashed.Kind, squashed.StdBounds = model.Squashed, [2]float32{0.5, 0.7}
	for _, d := range []model.Design{logits, values, squashed} {
		p := randomPolicy(d, 1)
		in := unmasked(randomInputs(p, 1))[0]
		if len(in.legal) > 0 {
			in.legal[1] = false
		}
		drawAlike(t, p, 0.4, in, func(inputs []input) [][]float32 { return r.act(t, p, "0.4", inputs) })
	}

	logits.Noise = 1
	p := randomPolicy(logits, 1)
	inputs := randomInputs(p, 20)
	if slices.EqualFunc(r.act(t, p, "own", inputs), r.act(t, p, "own", inputs), slices.Equal) {
		t.Error("two games drew alike from a policy that records that it draws")
	}
	agree(t, p, inputs, r.act(t, p, "0", inputs))
}

// The fixture of version 1 has no sets, memory or squashed actions, which that version allowed.
func (r cppRuntime) buildsTheLayersOfVersion1(t *testing.T) {
	for _, name := range []string{"sets", "squashed", "memory"} {
		p := randomPolicy(designs()[name], 1)
		bare := *p
		bare.Design.Graph = nn.Graph{}
		inputs := randomInputs(p, 30)
		agree(t, p, inputs, r.act(t, &bare, "0", inputs))
	}
}

func fixturePath(name string) string {
	return filepath.Join(testutil.Root(), "policy", "testdata", name)
}

func (r cppRuntime) readsEveryReleasedVersion(t *testing.T) {
	paths := must(filepath.Glob(fixturePath("*.safetensors")))
	if len(paths) < 3 {
		t.Fatal("the fixtures are", paths)
	}
	for _, path := range paths {
		var cases []struct {
			Group       string
			Text        *string
			Camera      []byte
			Obs, Action []float32
			Mask        []bool
		}
		if err := json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, "safetensors")+"json")), &cases); err != nil {
			t.Fatal(err)
		}
		inputs, wanted := map[string][]input{}, map[string][][]float32{}
		for _, c := range cases {
			first := make([]float32, len(c.Camera)/4)
			if c.Text != nil {
				first = r.encode(t, *c.Text)
			} else if c.Camera != nil {
				copy(env.Image("", len(first), 1, 4).Pixels(first), c.Camera)
			}
			inputs[c.Group] = append(inputs[c.Group], input{append(first, c.Obs...), c.Mask})
			wanted[c.Group] = append(wanted[c.Group], c.Action)
		}
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }
		for group, want := range wanted {
			size := len(slices.MaxFunc(inputs[group], func(a, b input) int { return len(a.legal) - len(b.legal) }).legal)
			for i, in := range inputs[group] {
				if in.legal == nil {
					inputs[group][i].legal = slices.Repeat([]bool{true}, size)
				}
			}
			got := cProgram{t, string(r), len(want[0])}.act(inputs[group], "act", path, group, "0")
			if !slices.EqualFunc(slices.Concat(got...), slices.Concat(want...), near) {
				t.Errorf("%s, group %q: got %v, want %v", filepath.Base(path), group, got, want)
			}
		}
	}
}

// Each refusal has Go's own words, and leaves the agent's memory as it was.
func (r cppRuntime) refusesWhatThePolicyRefuses(t *testing.T) {
	d := imageDesigns()["mixed"]
	d.ImageNetwork = nn.Flat
	p := randomPolicy(d, 1)
	ships, grid := p.Pipeline.Sources[0].Of.Size(), p.Pipeline.Sources[1].At
	spoilers := []func(in input){
		func(in input) { in.obs[grid] = float32(math.NaN()) },
		func(in input) { in.obs[grid+1] = -2 },
		func(in input) { in.obs[grid-1] = float32(math.Inf(1)) },
		func(in input) { in.obs[grid+tiles().Size()] = 0.5 },
		func(in input) { in.obs[ships] = 6 },
		func(in input) { in.obs[ships], in.obs[ships+3] = 1, 3 },
		func(in input) { clear(in.legal) },
	}
	native := must(must(policy.Parse(policyBytes(p))).Actor(""))
	good := life(p, 2*len(spoilers))
	var inputs []input
	var want string
	for i, in := range good {
		bad := input{slices.Clone(in.obs), slices.Clone(in.legal)}
		spoilers[i%len(spoilers)](bad)
		inputs = append(inputs, bad, in)
		_, err := native.Act(bad.obs, bad.legal)
		want += strings.NewReplacer("policy: ", "", "NaN", "nan", "+Inf", "inf").Replace(err.Error()) + "\n"
	}
	program, path := cProgram{t, string(r), p.Schema.Heads.Size()}, save(t, model.FileName, policyBytes(p))
	_, actions, said := program.run(inputs, "act", path, "", "0")
	if strings.ReplaceAll(said, "\r", "") != want {
		t.Errorf("it said:\n%s\nwant:\n%s", said, want)
	}
	var taken [][]float32
	for pair := range slices.Chunk(actions, 2) {
		taken = append(taken, pair[1])
	}
	agreeInLife(t, p, good, taken)

	statuses, _, said := program.run([]input{{obs: good[0].obs}}, "unmasked", path, "", "0")
	if statuses[0] == 0 || !strings.Contains(said, "was trained with a mask") {
		t.Errorf("with no mask it said %q", said)
	}

	p = randomPolicy(designs()["dqn"], 1)
	copy(p.Scale.Data, slices.Repeat([]float32{10}, len(p.Schema.Inputs.Floats)))
	huge := randomInputs(p, 1)
	for _, at := range p.Schema.Inputs.Floats {
		huge[0].obs[at] = 3e38
	}
	program.size = p.Schema.Heads.Size()
	_, _, said = program.run(huge, "act", save(t, model.FileName, policyBytes(p)), "", "0")
	if !strings.Contains(said, "overflowed") {
		t.Errorf("for a huge observation it said %q", said)
	}
}

func (r cppRuntime) encode(t *testing.T, text string) []float32 {
	t.Helper()
	values := make([]float32, env.TextSize)
	copy(env.Image("", env.TextSize, 1, 4).Pixels(values), must(exec.Command(string(r), "text", text).Output()))
	return values
}

func (r cppRuntime) encodesText(t *testing.T) {
	for _, text := range []string{"go to the\tred-door 22, go", "é速度😀 a\xff\xe2\x82b\xed\xa0\x80 \xf0"} {
		want := make([]float32, env.TextSize)
		env.EncodeText(want, text)
		if got := r.encode(t, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
