package export_test

import (
	"encoding/binary"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// onnxRuntime runs a graph on flat inputs, and gives the rows of each output.
type onnxRuntime func(graph string, inputs map[string][]float32) map[string][][]float32

func startRuntime(t *testing.T) onnxRuntime {
	var stderr strings.Builder
	cmd := exec.Command(testutil.Python(t), filepath.Join("testdata", "run.py"))
	cmd.Stderr = &stderr
	stdin, replies := must(cmd.StdinPipe()), json.NewDecoder(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = stdin.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v\n%s", err, &stderr)
		}
	})
	return func(graph string, inputs map[string][]float32) (outputs map[string][][]float32) {
		packed := map[string][]byte{}
		for name, values := range inputs {
			packed[name] = must(binary.Append(nil, binary.LittleEndian, values))
		}
		_ = json.NewEncoder(stdin).Encode(map[string]any{"model": graph, "inputs": packed})
		if err := replies.Decode(&outputs); err != nil {
			t.Fatal(err)
		}
		return outputs
	}
}

// feed gives each field's values to the input that the export lists for it.
func feed(p *model.Policy, file export.File, inputs []input) map[string][]float32 {
	tensors := map[string][]float32{}
	for _, in := range inputs {
		ports := file.Inputs
		give := func(port, size int) {
			tensors[ports[port].Name], in.obs = append(tensors[ports[port].Name], in.obs[:size]...), in.obs[size:]
		}
		for _, f := range p.Design.Observation {
			switch {
			case f.Kind == env.KindImage:
				for _, shade := range f.Pixels(in.obs) {
					tensors[ports[0].Name] = append(tensors[ports[0].Name], float32(shade))
				}
				in.obs = in.obs[f.Size():]
			case !f.HasElements():
				give(0, f.Size())
			default:
				give(len(f.Element), 1)
				for i := range f.Most() * len(f.Element) {
					give(i%len(f.Element), f.Element[i%len(f.Element)].Size())
				}
			}
			ports = ports[len(f.Element)+1:]
		}
	}
	return tensors
}

func (run onnxRuntime) act(t *testing.T, p *model.Policy, o export.Options, inputs []input, masked bool) [][]float32 {
	o.Format, o.FileName = export.ONNX, "policy.onnx"
	file, path := write(t, p, o)
	tensors, mask := feed(p, file, inputs), file.Inputs[len(file.Inputs)-1].Name
	for i := 0; masked && i < len(inputs); i++ {
		for _, legal := range inputs[i].legal {
			tensors[mask] = append(tensors[mask], map[bool]float32{true: 1}[legal])
		}
	}
	_, memories := live(t, p, 0, inputs)
	if size := p.Design.Memory; size > 0 {
		tensors["memory"] = memories[:len(memories)-size]
	}
	outputs, actions := run(path, tensors), make([][]float32, len(inputs))
	isClose := func(a, b float32) bool { return max(a-b, b-a) < 1e-4 }
	if !slices.EqualFunc(slices.Concat(outputs["next_memory"]...), memories[p.Design.Memory:], isClose) {
		t.Error("the next memory is not the policy's")
	}
	for _, port := range file.Outputs[:len(p.Design.Action)] {
		for i, row := range outputs[port.Name] {
			actions[i] = append(actions[i], row...)
		}
	}
	return actions
}

func TestONNXActsAsThePolicyDoes(t *testing.T) {
	eachDesign(t, func(t *testing.T, p *model.Policy) {
		run, inputs := startRuntime(t), randomInputs(p, 10_000)
		agree(t, p, inputs, run.act(t, p, export.Options{}, inputs, true))
		agree(t, p, inputs[:1], run.act(t, p, export.Options{Mask: export.MaskRequired}, inputs[:1], true))
		for _, mask := range []string{"", export.MaskOptional, export.MaskNone} {
			if p.Design.Masked {
				break
			}
			agree(t, p, unmasked(inputs[:50]), run.act(t, p, export.Options{Mask: mask}, inputs[:50], false))
		}
		drawAlike(t, p, 0.6, inputs[0], func(inputs []input) [][]float32 {
			return run.act(t, p, export.Options{Noise: 0.6}, inputs, true)
		})
	})
}

func TestONNXNamesItsPorts(t *testing.T) {
	for name, want := range map[string]string{
		"everything": "speed radar height rays mode pair mask stick gear fire lights aim trim",
		"board":      "obs mask action",
		"sets": "ships.offset ships.flag ships.speed ships.count speed radar height rays mode pair " +
			"target target.count memory mask stick gear next_memory",
		"squashed":  "obs obs.count stick trim",
		"reals":     "obs action",
		"odd names": "mask */ #error\n??/\\ Ω é mask_ Ω_ /*",
	} {
		file := must(export.Write(randomPolicy(designs()[name], 1), export.Options{Format: export.ONNX}))
		var got []string
		for _, port := range slices.Concat(file.Inputs, file.Outputs) {
			got = append(got, port.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: the ports are %q; want %q", name, got, want)
		}
	}
}
