package export_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/policy"
)

var (
	everyField = []env.Field{
		env.Floats("speed", 3), env.Categories("radar", 4, 2, 2), env.Floats("height"), env.Floats("rays", 7, 10),
		{Name: "mode", Kind: env.KindCategories, Low: []float32{-1}, High: []float32{1}},
		{Name: "pair", Kind: env.KindCategories, Shape: []int{2}, Low: []float32{5, 0}, High: []float32{6, 8}},
	}
	everyChoice = []env.Head{
		{Name: "gear", Kind: env.KindDiscrete, Low: []float32{-1}, High: []float32{2}},
		env.Binary("fire"),
		env.Binary("lights", 2, 2),
		{Name: "aim", Kind: env.KindDiscrete, Shape: []int{3}, Low: []float32{0, 3, 1}, High: []float32{1, 7, 1}},
	}
	stick = env.Head{
		Name: "stick", Kind: env.KindContinuous, Shape: []int{2}, Low: []float32{-2, 0}, High: []float32{2, 10},
	}
)

func design(fields []env.Field, heads []env.Head, activation compute.Activation, hidden ...int) model.Design {
	group := env.Group{Name: "default", Observation: fields, Action: heads}
	return model.Design{Group: group, Hidden: hidden, Activation: activation, InputLimit: 10}
}

// designs has every kind of field and head, and each branch that an export takes.
func designs() map[string]model.Design {
	dqn := design(everyField, everyChoice, compute.ReLU, 48, 33)
	dqn.Kind, dqn.Duelling = model.Values, true
	dqn.InputLimit = math.MaxFloat32
	odd := design(
		[]env.Field{env.Floats("mask", 2), env.Floats("*/ #error\n??/\\"), env.Floats("Ω"), env.Floats("é")},
		[]env.Head{env.Discrete("Ω", 3), env.Continuous("/*", -1, 1)}, compute.Tanh)
	odd.Name = "*/ {{ \"\n"
	ships := env.Set("ships", 5, env.Floats("offset", 2), env.Categories("flag", 3), env.Floats("speed"))
	setFields := slices.Concat([]env.Field{ships}, everyField, []env.Field{env.Optional("target", env.Floats("at", 3))})
	sets := design(setFields, []env.Head{stick, everyChoice[0]}, compute.ReLU, 20)
	sets.SetHeads, sets.Memory = 3, 9
	sets.Masked = true
	stock := env.Categories("stock", 3, 2)
	stock.Clamp = true
	clamped := design([]env.Field{env.Text("mission"), stock, env.Set("bins", 2, stock)}, everyChoice[:1], compute.Tanh, 9)
	clamped.SetHeads = 1
	trim := env.Continuous("trim", 0, 1)
	squashed := design([]env.Field{env.Set("cards", 3, env.Categories("suit", 4))}, []env.Head{stick, trim}, compute.Tanh)
	squashed.SetHeads = 1
	squashed.Kind, squashed.StdBounds = model.Squashed, [2]float32{0.7, 1.1}
	memory := design([]env.Field{env.Categories("lamp", 3)}, []env.Head{env.Discrete("key", 3)}, compute.ReLU, 8)
	memory.Memory = 33
	normalized := dqn
	normalized.LayerNorm = true
	everyHead := slices.Concat([]env.Head{stick}, everyChoice, []env.Head{trim})
	board := design([]env.Field{env.Categories("pits", 5, 4, 12)}, []env.Head{env.Discrete("move", 40)}, compute.ReLU, 20)
	turn := env.Continuous("turn", -1, 1, 2, 2)
	continuous := design([]env.Field{env.Floats("x", 5)}, []env.Head{turn}, compute.Tanh, 7, 70, 3)
	return map[string]model.Design{
		"layer norm": normalized,
		"residual":   residual(),
		"sets":       sets,
		"squashed":   squashed,
		"memory":     memory,
		"clamped":    clamped,
		"everything": design(everyField, everyHead, compute.Tanh, 64, 64),
		"dqn":        dqn,
		"board":      board,
		"reals":      continuous,
		"odd names":  odd,
	}
}

// residual is a graph that no setting makes, so an export that assumed the usual layers would get it wrong.
func residual() model.Design {
	fields := []env.Field{env.Floats("x", 2), env.Categories("kind", 3), env.Floats("y", 3)}
	d := design(fields, everyChoice[:2], compute.Tanh)
	d.Kind = model.Values
	b := nn.NewBuilder(nn.Sizes{Floats: 5, Categories: 1, Classes: 3})
	floats, _ := b.Encoder("body", nn.Encoder{})
	unit := b.Node(nn.Node{Op: nn.LayerNorm, Name: "unit", Width: 5}, floats)
	sums := b.MLP("first", b.Concat(unit, floats), nn.MLP{}, 35)
	hidden := b.Node(nn.Node{Op: nn.Tanh, Width: 35}, sums)
	branch := b.MLP("branch", hidden, nn.MLP{Hidden: []int{9}, Activation: compute.ReLU}, 35)
	sum := b.Node(nn.Node{Op: nn.Add, Width: 35}, hidden, branch)
	doubled := b.Node(nn.Node{Op: nn.Add, Width: 35}, sum, sum)
	both := b.Node(nn.Node{Op: nn.ReLU, Width: 70}, b.Concat(doubled, sums))
	b.Output(model.ActorOutput, b.MLP("last", both, nn.MLP{}, 6))
	d.Graph = b.Graph
	return d
}

func eachDesign(t *testing.T, test func(*testing.T, *model.Policy)) {
	for name, d := range designs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, randomPolicy(d, 1))
		})
	}
}

func randomPolicy(d model.Design, seed uint64) *model.Policy {
	p, rng := model.New(d), rand.New(rand.NewPCG(seed, 0))
	fill := func(m compute.Matrix, middle, std float64) {
		for r := range m.Rows {
			for c := range m.Columns {
				nn.Row(p.Params.Data, m, r)[c] = float32(middle + std*rng.NormFloat64())
			}
		}
	}
	for _, m := range p.Layout.Matrices() {
		fill(m, 0, 1/math.Sqrt(float64(m.Rows+8)))
	}
	fill(p.LogStd, -1.5, 0.3)
	for _, set := range append([]compute.Set{{Element: p.Schema.Inputs}}, p.Schema.Inputs.Sets...) {
		for i := range set.Element.Floats {
			p.Mean.Data[set.StatsAt+i] = float32(1e4 * rng.NormFloat64())
			p.Scale.Data[set.StatsAt+i] = float32(math.Pow(10, 1-4*rng.Float64()))
		}
	}
	for _, image := range p.Schema.Inputs.Images {
		at := p.Schema.Inputs.ImageStats(image)
		p.Scale.Data[at] *= 1 + rng.Float32()
		for i := range image.Size() {
			p.Mean.Data[at+i] = 128 * rng.Float32()
		}
	}
	return p
}

// input is one decision.
type input struct {
	obs   []float32
	legal []bool
}

// randomInputs has masks that forbid half the options, and some floats past the normaliser's limit.
func randomInputs(p *model.Policy, count int) (inputs []input) {
	s, rng := p.Schema, rand.New(rand.NewPCG(2, 0))
	fill := func(s *schema.Schema, obs []float32, statsAt int) {
		for i, at := range s.Inputs.Floats {
			z := rng.NormFloat64()
			if rng.IntN(50) == 0 {
				z *= 20
			}
			obs[at] = p.Mean.Data[statsAt+i] + float32(z)/p.Scale.Data[statsAt+i]
		}
		for i, c := range s.Inputs.Categories {
			obs[c.At] = s.Classes[i][0] + float32(rng.IntN(int(s.Classes[i][1]-s.Classes[i][0])+1))
			if s.Clamped[i] {
				obs[c.At] *= float32(rng.IntN(1000))
			}
		}
	}
	for range count {
		in := input{obs: make([]float32, s.Inputs.Size)}
		fill(s, in.obs, 0)
		for i, set := range s.Inputs.Sets {
			in.obs[set.At] = float32(rng.IntN(set.MaxElements + 1))
			for place := range set.MaxElements { // those past the count must be ignored
				fill(s.Elements[i], in.obs[set.At+1+place*set.Element.Size:], set.StatsAt)
			}
		}
		for _, options := range s.Heads.Discrete {
			sure := rng.IntN(options)
			for option := range options {
				in.legal = append(in.legal, option == sure || rng.IntN(2) == 0)
			}
		}
		in.obs = withImages(p, in.obs, rng)
		inputs = append(inputs, in)
	}
	return inputs
}

func unmasked(inputs []input) (open []input) {
	for _, in := range inputs {
		open = append(open, input{in.obs, slices.Repeat([]bool{true}, len(in.legal))})
	}
	return open
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func save(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func write(t *testing.T, p *model.Policy, o export.Options) (export.File, string) {
	t.Helper()
	file := must(export.Write(p, o))
	return file, save(t, o.FileName, file.Data)
}

// reference acts through the policy package, as one agent that meets the inputs in turn.
func reference(t *testing.T, p *model.Policy, noise float64, inputs []input) (actions [][]float32) {
	actions, _ = live(t, p, noise, inputs)
	return actions
}

// live also gives the memory before each input, and after the last.
func live(t *testing.T, p *model.Policy, noise float64, inputs []input) (actions [][]float32, memories []float32) {
	t.Helper()
	var file bytes.Buffer
	if err := must(model.NewFile([]*model.Policy{p})).Write(&file); err != nil {
		t.Fatal(err)
	}
	actor := must(must(policy.Parse(file.Bytes())).Actor(""))
	if err := actor.SetNoise(noise, 1); err != nil {
		t.Fatal(err)
	}
	memory := actor.NewMemory()
	for _, in := range inputs {
		memories = append(memories, memory...)
		actions = append(actions, slices.Clone(must(actor.ActWith(memory, in.obs, in.legal))))
	}
	return actions, append(memories, memory...)
}

// agree requires the policy package's actions to within 1e-4, and its choices but for ties.
func agree(t *testing.T, p *model.Policy, inputs []input, got [][]float32) {
	t.Helper()
	if len(got) != len(inputs) {
		t.Fatalf("got %d actions for %d inputs", len(got), len(inputs))
	}
	worst, ties := 0.0, 0
	for i, want := range reference(t, p, 0, inputs) {
		for j := range want {
			gap := math.Abs(float64(got[i][j] - want[j]))
			switch {
			case gap <= 1e-4:
				worst = max(worst, gap)
			case isTie(t, p, inputs[i], j, got[i][j]):
				ties++
			default:
				t.Fatalf("input %d: got %v, want %v", i, got[i], want)
			}
		}
	}
	t.Logf("%d inputs: the largest difference is %.2g, with %d ties", len(inputs), worst, ties)
}

// isTie says whether the policy would make that very choice, were one output larger by 1e-5.
func isTie(t *testing.T, p *model.Policy, in input, at int, choice float32) bool {
	for option := range p.Schema.MaskSize {
		nudged := model.New(p.Design)
		nudged.CopyFrom(p)
		nn.Row(nudged.Params.Data, p.Network.Bias(model.ActorOutput), 0)[option] += 1e-5
		if reference(t, nudged, 0, []input{in})[0][at] == choice {
			return true
		}
	}
	return false
}

const draws = 20_000

// drawAlike requires that actions for one input are legal, and spread as the policy package's are.
func drawAlike(t *testing.T, p *model.Policy, noise float64, in input, act func([]input) [][]float32) {
	t.Helper()
	inputs := slices.Repeat([]input{in}, draws)
	got, want := act(inputs), reference(t, p, noise, inputs)
	for _, action := range got {
		if why := p.Schema.Forbidden(action, inputs[0].legal); why != "" {
			t.Fatal("drew", why)
		}
	}
	for j := range want[0] { // Kolmogorov and Smirnov's test, which chance fails once in 1e10
		var a, b []float32
		for i := range draws {
			a, b = append(a, got[i][j]), append(b, want[i][j])
		}
		slices.Sort(a)
		slices.Sort(b)
		for _, v := range slices.Concat(a, b) {
			belowA, _ := slices.BinarySearch(a, v)
			belowB, _ := slices.BinarySearch(b, v)
			if math.Abs(float64(belowA-belowB)) > 0.035*draws {
				t.Fatalf("value %d of the action was below %v in %d draws; the policy's was in %d", j, v, belowA, belowB)
			}
		}
	}
}
