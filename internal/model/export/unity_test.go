package export_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

var (
	vectorSensor = mlagents.Sensor{Name: "vector", Shape: []int{8}}
	raySensor    = mlagents.Sensor{Name: "rays", Shape: []int{21}}
	bufferSensor = mlagents.Sensor{Name: "buffer", Shape: []int{5, 3}, Buffer: true}
	tableSensor  = mlagents.Sensor{Name: "table", Shape: []int{2, 4}}
	cameraSensor = mlagents.Sensor{Name: "camera", Shape: []int{3, 14, 11}, PNG: true}
	gridSensor   = mlagents.Sensor{Name: "grid", Shape: []int{2, 7, 6}}

	mixedActions = mlagents.ActionSpec{Continuous: 2, Branches: []int{2, 3}}
)

func behaviour(actions mlagents.ActionSpec, sensors ...mlagents.Sensor) model.Design {
	d := design(nil, nil, compute.Tanh, 24, 16)
	d.Group = mlagents.Group("Walker", sensors, actions)
	d.Protocol = mlagents.WithSentis
	d.Images = preprocess.Choose(d.Group, preprocess.Options{Stack: 1, Grids: true})
	if d.Images != nil {
		d.ImageNetwork = nn.Small
	}
	if slices.ContainsFunc(d.Observation, env.Field.HasElements) {
		d.SetHeads = 2
	}
	return d
}

// unityDesigns has every kind of sensor, of action and of network.
func unityDesigns() map[string]model.Design {
	dqn := behaviour(mlagents.ActionSpec{Branches: []int{3, 5, 1}}, raySensor, vectorSensor)
	dqn.Kind, dqn.Duelling, dqn.LayerNorm, dqn.Activation = model.Values, true, true, compute.ReLU
	sac := behaviour(mlagents.ActionSpec{Continuous: 3}, vectorSensor)
	sac.Kind, sac.StdBounds = model.Squashed, [2]float32{0.7, 1.1}
	memory := behaviour(mixedActions, vectorSensor)
	memory.Memory, memory.Masked = 9, true
	oldBuffer := behaviour(mixedActions, tableSensor, bufferSensor)
	oldBuffer.Protocol = mlagents.WithBarracuda
	impala := behaviour(mlagents.ActionSpec{Continuous: 1}, cameraSensor)
	impala.ImageNetwork = nn.Impala
	frames := behaviour(mixedActions, cameraSensor, vectorSensor)
	frames.Images = []preprocess.Image{{Grey: true, Height: 9, Width: 8, Deflicker: true, Stack: 2}}
	frames.Memory, frames.Repeat = 5, 3
	foreign := design([]env.Field{env.Floats("fuel"), env.Optional("target", env.Floats("at", 2), env.Floats("size"))},
		[]env.Head{env.Binary("lights", 2), stick, env.Continuous("trim", 0, 1)}, compute.ReLU, 8)
	foreign.SetHeads, foreign.Protocol = 1, mlagents.WithBarracuda
	return map[string]model.Design{
		"continuous": behaviour(mlagents.ActionSpec{Continuous: 2}, vectorSensor),
		"one branch": behaviour(mlagents.ActionSpec{Branches: []int{4}}, vectorSensor),
		"buffer":     behaviour(mixedActions, bufferSensor, tableSensor, vectorSensor),
		"cameras":    behaviour(mixedActions, cameraSensor, gridSensor, raySensor),
		"dqn":        dqn, "sac": sac, "memory": memory, "old buffer": oldBuffer, "impala": impala, "frames": frames,
		"foreign": foreign,
	}
}

// sensorValues gives a field as its sensor fills a model's input.
func sensorValues(f env.Field, obs []float32, protocol string) (values []float32) {
	rows := f.Shape
	switch {
	case f.Kind == env.KindImage:
		for channel := range f.Shape[2] {
			for pixel := range f.Shape[0] * f.Shape[1] {
				values = append(values, float32(f.Pixels(obs)[pixel*f.Shape[2]+channel])/255)
			}
		}
	case f.HasElements():
		rows, values = []int{f.Most(), f.ElementSize()}, make([]float32, f.Size()-1)
		copy(values, obs[1:][:int(obs[0])*f.ElementSize()])
	default:
		values = obs[:f.Size()]
	}
	if len(rows) != 2 || protocol != mlagents.WithBarracuda {
		return values
	}
	// Barracuda takes what was written end to end as having the first axis last.
	seen := make([]float32, len(values))
	for i, v := range values {
		seen[i%rows[0]*rows[1]+i/rows[0]] = v
	}
	return seen
}

func unityInputs(p *model.Policy, inputs []input) map[string][]float32 {
	tensors := map[string][]float32{}
	for _, in := range inputs {
		for i, f := range p.Design.Observation {
			name := fmt.Sprint("obs_", i)
			tensors[name] = append(tensors[name], sensorValues(f, in.obs, p.Design.Protocol)...)
			in.obs = in.obs[f.Size():]
		}
		for _, legal := range in.legal {
			tensors["action_masks"] = append(tensors["action_masks"], map[bool]float32{true: 1}[legal])
		}
	}
	return tensors
}

// unityActions puts the heads back in their order, from the outputs whose names have a prefix.
func unityActions(p *model.Policy, outputs map[string][][]float32, prefix string, row int) (action []float32) {
	taken := map[string]int{}
	for _, h := range p.Design.Action {
		name := prefix + "discrete_actions"
		if h.Kind == env.KindContinuous {
			name = prefix + "continuous_actions"
		}
		action = append(action, outputs[name][row][taken[name]:][:h.Size()]...)
		taken[name] += h.Size()
	}
	return action
}

// decideInUnity makes one decision for each of some agents, and moves on their memory.
func (run onnxRuntime) decideInUnity(
	p *model.Policy, file export.File, path string, inputs []input, memory *[]float32,
) (own, best [][]float32) {
	tensors := unityInputs(p, inputs)
	if last := file.Inputs[len(file.Inputs)-1]; last.Name == "recurrent_in" {
		tensors[last.Name] = append(*memory, make([]float32, len(inputs)*last.Shape[2]-len(*memory))...)
	}
	outputs := run(path, tensors)
	*memory = slices.Concat(outputs["recurrent_out"]...)
	for i := range inputs {
		own = append(own, unityActions(p, outputs, "", i))
		best = append(best, unityActions(p, outputs, "deterministic_", i))
	}
	return own, best
}

func TestUnityActsAsThePolicyDoes(t *testing.T) {
	t.Parallel()
	run := startRuntime(t)
	for name, d := range unityDesigns() {
		t.Run(name, func(t *testing.T) {
			p := randomPolicy(d, 1)
			lives := slices.Collect(slices.Chunk(life(p, 90), 30))
			for _, noise := range []float32{0, 0.6} {
				if noise > 0 && d.Repeat > 1 {
					continue
				}
				file, path := write(t, p, export.Options{Format: export.Unity, FileName: "agent.onnx", Noise: noise})
				var memory []float32
				got := make([][][]float32, len(lives))
				for step := range lives[0] {
					inputs := []input{lives[0][step], lives[1][step], lives[2][step]}
					own, best := run.decideInUnity(p, file, path, inputs, &memory)
					if noise == 0 && !slices.EqualFunc(own, best, slices.Equal) {
						t.Fatalf("with no noise, it gave both %v and %v", own, best)
					}
					for agent := range lives {
						got[agent] = append(got[agent], best[agent])
					}
				}
				for agent := range lives {
					agreeInLife(t, p, lives[agent], got[agent])
				}
			}
		})
	}
}

func TestUnityDrawsAsThePolicyDoes(t *testing.T) {
	t.Parallel()
	run := startRuntime(t)
	for _, d := range []model.Design{behaviour(mixedActions, vectorSensor), unityDesigns()["dqn"], unityDesigns()["sac"]} {
		p := randomPolicy(d, 1)
		file, path := write(t, p, export.Options{Format: export.Unity, FileName: "agent.onnx", Noise: 0.6})
		drawAlike(t, p, 0.6, randomInputs(p, 1)[0], func(inputs []input) [][]float32 {
			own, _ := run.decideInUnity(p, file, path, inputs, new([]float32))
			return own
		})
	}
}

func TestUnityHasTheLayoutOfMLAgents(t *testing.T) {
	t.Parallel()
	d := behaviour(mixedActions, bufferSensor, cameraSensor, vectorSensor)
	d.Memory, d.Interval = 7, 0.1
	p := randomPolicy(d, 1)
	file, path := write(t, p, export.Options{Format: export.Unity, FileName: "agent.onnx"})
	var got []string
	for _, port := range slices.Concat(file.Inputs, file.Outputs) {
		got = append(got, fmt.Sprint(port.Name, " ", port.Type, port.Shape))
	}
	want := []string{
		"obs_0 float32[-1 5 3]", "obs_1 float32[-1 3 14 11]", "obs_2 float32[-1 8]", "action_masks float32[-1 5]",
		"recurrent_in float32[-1 1 7]", "version_number float32[1]", "memory_size float32[1]",
		"continuous_actions float32[-1 2]", "deterministic_continuous_actions float32[-1 2]",
		"continuous_action_output_shape float32[1]", "discrete_actions int64[-1 2]",
		"deterministic_discrete_actions int64[-1 2]", "discrete_action_output_shape float32[1 2]",
		"recurrent_out float32[-1 1 7]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the ports are %q; want %q", got, want)
	}
	if entry := submessages(file.Data, 14); file.Interval != 0.1 || string(submessages(entry[0], 2)[0]) != "0.1" {
		t.Errorf("the interval is %v, and the metadata %q", file.Interval, entry)
	}

	zeros := map[string][]float32{} // as the game gives it once, to read the constants
	for _, port := range file.Inputs {
		size := 1
		for _, axis := range port.Shape[1:] {
			size *= axis
		}
		zeros[port.Name] = make([]float32, size)
	}
	outputs := startRuntime(t)(path, zeros)
	constants := fmt.Sprint(outputs["version_number"], outputs["memory_size"],
		outputs["continuous_action_output_shape"], outputs["discrete_action_output_shape"])
	if constants != "[[3]] [[7]] [[2]] [[2 3]]" {
		t.Errorf("the constants are %s", constants)
	}
}

// submessages gives the values of one of a protobuf message's fields of bytes.
func submessages(message []byte, field protowire.Number) (values [][]byte) {
	for len(message) > 0 {
		number, _, size := protowire.ConsumeField(message)
		if number == field {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			values = append(values, value)
		}
		message = message[size:]
	}
	return values
}

// Each of these is in the manuals' lists of supported operators, both of Sentis 2.1 and of Barracuda 2.0 and 3.0.
const importedByUnity = "Abs Add ArgMax Cast Clip Concat Conv Div Exp Floor Gather Gemm Greater Identity Less Log " +
	"MatMul Max MaxPool Min Mul Neg RandomNormalLike RandomUniformLike ReduceMax ReduceSum Relu Reshape Sigmoid Slice " +
	"Softmax Sqrt Sub Tanh Transpose"

func TestUnityUsesOnlyOperatorsThatItImports(t *testing.T) {
	used := map[string]bool{}
	for name, d := range unityDesigns() {
		o := export.Options{Format: export.Unity, Noise: 1}
		if d.Repeat > 1 {
			o.Noise = 0
		}
		file := must(export.Write(randomPolicy(d, 1), o))
		for _, node := range submessages(submessages(file.Data, 7)[0], 1) {
			used[string(submessages(node, 4)[0])] = true
		}
		if opset := submessages(file.Data, 8)[0]; opset[len(opset)-1] != 9 {
			t.Errorf("%s is of opset %d", name, opset[len(opset)-1])
		}
	}
	if got := strings.Join(slices.Sorted(maps.Keys(used)), " "); got != importedByUnity {
		t.Errorf("it uses\n%s\nand not\n%s", got, importedByUnity)
	}
}

func TestUnityRefusesWhatItCannotRun(t *testing.T) {
	unknownPackage := unityDesigns()["buffer"]
	unknownPackage.Protocol = mlagents.Protocol
	plain := func(f env.Field, h env.Head) model.Design { return design([]env.Field{f}, []env.Head{h}, compute.Tanh) }
	for want, test := range map[string]struct {
		model.Design
		export.Options
	}{
		"categories in its field pits":  {Design: designs()["board"]},
		"categories in its field cards": {Design: designs()["squashed"]},
		"at most 3 axes":                {Design: plain(env.Floats("x", 2, 2, 2, 2), stick)},
		"options from 0":                {Design: plain(env.Floats("x"), everyChoice[0])},
		"--plugin 3.0.0":                {Design: unknownPackage},
		"not a version":                 {unknownPackage, export.Options{Plugin: "latest"}},
		"--noise 0":                     {unityDesigns()["frames"], export.Options{Noise: 1}},
	} {
		test.Format = export.Unity
		if _, err := export.Write(model.New(test.Design), test.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestUnityIsLaidOutForThePackageThatIsNamed(t *testing.T) {
	trainedOn := func(protocol, plugin string) string {
		d := unityDesigns()["buffer"]
		d.Protocol = protocol
		return string(must(export.Write(randomPolicy(d, 1), export.Options{Format: export.Unity, Plugin: plugin})).Data)
	}
	old, current := trainedOn(mlagents.WithBarracuda, ""), trainedOn(mlagents.WithSentis, "")
	forOld, forCurrent := trainedOn(mlagents.WithSentis, "2.3.0-exp.3"), trainedOn(mlagents.Protocol, "4")
	if old == current || forOld != old || forCurrent != current {
		t.Error("--plugin does not choose the layout")
	}
}
