package export_test

import (
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func bounded(f env.Field, low, high float32) env.Field {
	f.Low, f.High = []float32{low}, []float32{high}
	return f
}

// imageDesigns has every step of preparation, every network, and windows that reach past their maps.
func imageDesigns() map[string]model.Design {
	heads := []env.Head{everyChoice[0], stick, everyChoice[1]}
	arcade := design([]env.Field{env.Image("screen", 61, 47, 3)}, heads, compute.ReLU)
	arcade.Images = []preprocess.Image{{Grey: true, Height: 45, Width: 38, Deflicker: true, Stack: 3}}
	arcade.ImageNetwork, arcade.Repeat = nn.Nature, 4

	mixed := designs()["sets"]
	planar := env.Field{Name: "rear", Kind: env.KindImage, Shape: []int{3, 7, 5}, ChannelsFirst: true}
	mixed.Observation = slices.Insert(append([]env.Field{planar}, mixed.Observation...), 3, tiles())
	mixed.Images = []preprocess.Image{
		{ChannelsFirst: true, Height: 7, Width: 5, Deflicker: true, Stack: 1}, {Field: 3, Height: 5, Width: 6, Stack: 2},
	}
	mixed.ImageNetwork, mixed.LayerNorm, mixed.Repeat = nn.Small, true, 3

	depth := design([]env.Field{bounded(env.Floats("depth", 12, 9), -1, 2.5)}, []env.Head{stick}, compute.Tanh, 8)
	depth.Images, depth.ImageNetwork = []preprocess.Image{{Height: 12, Width: 9, Stack: 1}}, nn.Impala

	// With no layers to blur it, one wrong byte shows in the action.
	flat := design([]env.Field{
		{Name: "stacked", Kind: env.KindImage, Shape: []int{2, 5, 7, 4}},
		bounded(env.Floats("shades", 3, 4, 5), 0, 1),
		env.Image("large", 301, 257, 1),
		tiles(),
	}, []env.Head{env.Continuous("turn", -100, 100, 6)}, compute.Tanh)
	flat.Images = []preprocess.Image{
		{Grey: true, Height: 2, Width: 2, Stack: 2},
		{Field: 1, ChannelsFirst: true, Grey: true, Height: 7, Width: 3, Deflicker: true, Stack: 1},
		{Field: 2, Height: 3, Width: 2, Stack: 1},
		{Field: 3, Height: 2, Width: 4, Stack: 1},
	}
	flat.ImageNetwork = nn.Flat

	blind := convolvingFloats()
	blind.Repeat = 5
	return map[string]model.Design{"arcade": arcade, "mixed": mixed, "depth": depth, "flat": flat, "repeat alone": blind}
}

// convolvingFloats is a graph that no setting makes: it has windows and no image, and adds a map to a row.
func convolvingFloats() model.Design {
	d := design([]env.Field{env.Floats("x", 3, 2, 16)}, []env.Head{stick, everyChoice[0]}, compute.Tanh)
	b := nn.NewBuilder(nn.Sizes{Floats: 96})
	window := compute.Window{Height: 3, Width: 2, Channels: 16, Size: 3, Stride: 1, Padding: 1}
	x := b.Node(nn.Node{Op: nn.Conv, Name: "conv", Width: 96, Window: window}, 0)
	x = b.Node(nn.Node{Op: nn.Tanh, Width: 96}, b.Node(nn.Node{Op: nn.Add, Width: 96}, x, 0))
	window = compute.Window{Height: 1, Width: 3, Channels: 32, Size: 2, Stride: 2}
	x = b.Node(nn.Node{Op: nn.MaxPool, Width: 64, Window: window}, x)
	b.Output(model.ActorOutput, b.MLP(model.ActorOutput, x, nn.MLP{}, 6))
	b.Output(model.LogStdOutput, b.Node(nn.Node{Op: nn.Parameter, Name: model.LogStdOutput, Width: 2}))
	b.Output(model.CriticOutput, b.MLP(model.CriticOutput, x, nn.MLP{}, 1))
	d.Graph = b.Graph
	return d
}

// tiles is a grid of categories, whose two channels have different classes.
func tiles() env.Field {
	f := env.Field{Name: "tiles", Kind: env.KindCategories, Shape: []int{5, 6, 2}, Clamp: true}
	f.Low, f.High = slices.Repeat([]float32{0, -1}, 30), slices.Repeat([]float32{2, 3}, 30)
	return f
}

// withImages puts random images among the other fields. Some floats and clamped categories are past their bounds.
func withImages(p *model.Policy, rest []float32, rng *rand.Rand) []float32 {
	for _, s := range p.Pipeline.Sources {
		values := make([]float32, s.Of.Size())
		if s.Of.Kind == env.KindImage {
			brightest := 1 + rng.IntN(256) // or every resized picture would be the same grey
			for i := range s.Of.Pixels(values) {
				s.Of.Pixels(values)[i] = byte(255 - rng.IntN(brightest))
			}
		}
		for i := 0; i < len(values) && s.Of.Kind != env.KindImage; i++ {
			low, high := s.Of.Bounds(i)
			values[i] = low + (high-low)*float32(rng.IntN(600)-45)/510 // half of these lie between two bytes
			if s.Of.Kind == env.KindCategories {
				values[i] = low + float32(rng.IntN(int(high-low)+2))
			}
		}
		rest = slices.Insert(rest, s.At, values...)
	}
	return rest
}

// life has masks that mostly allow everything, so that some actions are repeated in full and some are cut short.
func life(p *model.Policy, steps int) []input {
	inputs := randomInputs(p, steps)
	for i, open := range unmasked(inputs) {
		if i%7 != 2 {
			inputs[i] = open
		}
	}
	return inputs
}

func eachImageDesign(t *testing.T, test func(*testing.T, *model.Policy)) {
	for name, d := range imageDesigns() {
		t.Run(name, func(t *testing.T) { test(t, randomPolicy(d, 1)) })
	}
}

// agreeInLife is agree for a policy whose every answer depends on those before, so that no tie can be excused.
func agreeInLife(t *testing.T, p *model.Policy, inputs []input, got [][]float32) {
	t.Helper()
	want := reference(t, p, 0, inputs)
	isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-4*max(1, math.Abs(float64(b))/10) }
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], isClose) {
			t.Fatalf("step %d: got %v, want %v", i, got[i], want[i])
		}
	}
	if changes := len(slices.CompactFunc(want, slices.Equal)); changes < len(inputs)/10 {
		t.Errorf("the policy changed its action only %d times, so this shows little", changes)
	}
}

func TestCSeesImagesAsThePolicyDoes(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	eachImageDesign(t, func(t *testing.T, p *model.Policy) {
		inputs := life(p, 60)
		agreeInLife(t, p, inputs, buildC(t, p, asC).act(inputs, "0"))
		portable := buildC(t, p, asCPP, slices.Concat(sanitizers, []string{"-DBRAIN_NO_INTRINSICS"})...)
		agreeInLife(t, p, inputs[:10], portable.act(inputs[:10], "0"))
	})
}

func TestCGivesTheSameBitsWithAndWithoutAVX(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	p := randomPolicy(imageDesigns()["depth"], 1)
	inputs := life(p, 20)
	wide, narrow := buildC(t, p, asC).act(inputs, "0"), buildC(t, p, asC, "-DBRAIN_NO_AVX").act(inputs, "0")
	if !slices.EqualFunc(wide, narrow, slices.Equal) {
		t.Errorf("with AVX: %v\nwithout: %v", wide, narrow)
	}
}

func TestThreadsShareTheWorkspacesOfC(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	d := imageDesigns()["arcade"]
	d.ImageNetwork = nn.Flat
	_, header := write(t, randomPolicy(d, 1), export.Options{Format: export.C, FileName: "brain.h"})
	source := filepath.Join("testdata", "threads.cpp")
	program := compile(t, asCPP, "-pthread", "-Wframe-larger-than=4096", "-I", filepath.Dir(header), source)
	if out, err := exec.Command(program).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestCRefusesBadNumbersBesideImagesEvenAsItRepeats(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	d := imageDesigns()["mixed"]
	d.ImageNetwork = nn.Flat
	p, retrained := randomPolicy(d, 2), randomPolicy(d, 1)
	c := buildC(t, p, asC, "-ffast-math")
	weights := save(t, "brain.weights", must(export.Write(retrained, export.Options{Format: export.Weights})).Data)
	ships, grid := p.Pipeline.Sources[0].Of.Size(), p.Pipeline.Sources[1].At
	spoilers := []func(obs []float32){
		func(obs []float32) { obs[grid] = float32(math.NaN()) },
		func(obs []float32) { obs[grid+1] = -2 },
		func(obs []float32) { obs[grid-1] = float32(math.Inf(1)) },
		func(obs []float32) { obs[grid+tiles().Size()] = 0.5 },
		func(obs []float32) { obs[ships] = 6 },
		func(obs []float32) { obs[ships], obs[ships+3] = 1, 3 },
	}
	good := life(p, 8)
	var inputs []input
	for _, in := range good {
		for _, spoil := range spoilers {
			inputs = append(inputs, input{slices.Clone(in.obs), in.legal})
			spoil(inputs[len(inputs)-1].obs)
		}
		inputs = append(inputs, in)
	}
	statuses, actions, _ := c.run(inputs, "0", weights)
	if want := slices.Repeat([]int{1, 2, 1, 2, 10, 2, 0}, len(good)); !slices.Equal(statuses, want) {
		t.Errorf("the statuses are %v; want %v", statuses, want)
	}
	var taken [][]float32
	for step := range slices.Chunk(actions, len(spoilers)+1) {
		taken = append(taken, step[len(spoilers)])
	}
	agreeInLife(t, retrained, good, taken)
}

func TestAFingerprintCoversHowImagesAreRead(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*model.Design){
		"nothing":   func(*model.Design) {},
		"repeat":    func(d *model.Design) { d.Repeat = 2 },
		"deflicker": func(d *model.Design) { d.Images[0].Deflicker = true },
		"size":      func(d *model.Design) { d.Images[0].Height, d.Images[0].Width = 9, 12 },
		"source":    func(d *model.Design) { d.Observation[0].Shape = []int{24, 18} },
		"bounds":    func(d *model.Design) { d.Observation[0].High = []float32{3} },
		"network":   func(d *model.Design) { d.ImageNetwork = nn.Small },
	} {
		d := imageDesigns()["depth"]
		change(&d)
		fingerprint := must(export.Write(model.New(d), export.Options{Format: export.Weights})).Fingerprint
		if other := seen[fingerprint]; other != "" {
			t.Errorf("a change of %s gives the same fingerprint as one of %s", name, other)
		}
		seen[fingerprint] = name
	}
}

// playSideBySide has one batch of agents each meet its own inputs, and feeds each its own memory.
func (run onnxRuntime) playSideBySide(t *testing.T, p *model.Policy, lives [][]input, masked bool) [][][]float32 {
	file, path := write(t, p, export.Options{Format: export.ONNX, FileName: "policy.onnx"})
	actions, memory := make([][][]float32, len(lives)), []float32(nil)
	if i := slices.IndexFunc(file.Inputs, func(port export.Port) bool { return port.Name == "memory" }); i >= 0 {
		memory = make([]float32, len(lives)*file.Inputs[i].Shape[1])
	}
	for step := range lives[0] {
		var batch []input
		var mask []float32
		for _, inputs := range lives {
			batch = append(batch, inputs[step])
			for _, legal := range inputs[step].legal {
				mask = append(mask, map[bool]float32{true: 1}[legal])
			}
		}
		tensors := feed(p, file, batch)
		if masked && len(mask) > 0 {
			tensors["mask"] = mask
		}
		if len(memory) > 0 {
			tensors["memory"] = memory
		}
		outputs := run(path, tensors)
		memory = slices.Concat(outputs["next_memory"]...)
		for agent := range lives {
			var action []float32
			for _, port := range file.Outputs[:len(p.Design.Action)] {
				action = append(action, outputs[port.Name][agent]...)
			}
			actions[agent] = append(actions[agent], action)
		}
	}
	return actions
}

func TestONNXSeesImagesAsThePolicyDoes(t *testing.T) {
	t.Parallel()
	run := startRuntime(t)
	eachImageDesign(t, func(t *testing.T, p *model.Policy) {
		lives := slices.Collect(slices.Chunk(life(p, 48), 24))
		for agent, got := range run.playSideBySide(t, p, lives, true) {
			agreeInLife(t, p, lives[agent], got)
		}
		if p.Design.Repeat > 1 && !p.Design.Masked {
			open := [][]input{unmasked(lives[0][:7]), unmasked(lives[1][:7])}
			agreeInLife(t, p, open[1], run.playSideBySide(t, p, open, false)[1])
		}
	})
}

func TestGodotTakesAGridButNoCameraOrState(t *testing.T) {
	stacked, repeating := imageDesigns()["depth"], imageDesigns()["depth"]
	stacked.Images[0].Stack = 2
	repeating.Repeat = 2
	for want, d := range map[string]model.Design{
		"has the camera screen": imageDesigns()["arcade"], "has earlier frames": stacked, "Action Repeat": repeating,
	} {
		godotRefusal(t, model.New(d), export.Options{Plugin: godotplugin.Current}, want)
	}
	d := design([]env.Field{tiles(), env.Floats("fuel")}, []env.Head{env.Continuous("turn", -1, 1, 2)}, compute.Tanh)
	d.Images, d.ImageNetwork = []preprocess.Image{{Height: 5, Width: 6, Stack: 1}}, nn.Small
	p := randomPolicy(d, 1)
	file, path := write(t, p, export.Options{Format: export.Godot, FileName: "grid.onnx", Plugin: godotplugin.Current})
	inputs := life(p, 20)
	tensors := feed(p, file, inputs)
	tensors["state_ins"] = make([]float32, len(inputs))
	agreeInLife(t, p, inputs, startRuntime(t)(path, tensors)["output"])
}
