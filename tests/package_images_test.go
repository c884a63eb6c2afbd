package tests

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/policy"
)

// goStep is what package policy did with a made-up observation. Pixels is empty if it repeated its action.
type goStep struct {
	Obs    map[string][]float32 `json:"obs"`
	Mask   []bool               `json:"mask"`
	Pixels []byte               `json:"pixels"`
	Action []float32            `json:"action"`
}

// madeUpObservation gives one as Go packs it, and as a number for each value of each field.
func madeUpObservation(g env.Group, rng *rand.Rand) (obs []float32, byName map[string][]float32) {
	byName = map[string][]float32{}
	for _, f := range g.Observation {
		values := make([]float32, f.Size())
		if f.Kind == env.KindImage {
			for i := range f.Pixels(values) {
				f.Pixels(values)[i] = byte(rng.IntN(256))
				byName[f.Name] = append(byName[f.Name], float32(f.Pixels(values)[i]))
			}
		} else {
			for i := range values {
				low, high := f.Bounds(i)
				values[i] = low + (high-low)*(1.2*rng.Float32()-0.1) // some are out of bounds
				if f.Kind == env.KindCategories {
					values[i] = low + float32(rng.IntN(int(high-low)+1))
				}
			}
			byName[f.Name] = values
		}
		obs = append(obs, values...)
	}
	return obs, byName
}

func goLife(t *testing.T, run string, rng *rand.Rand) (life []goStep) {
	t.Helper()
	p, err := policy.Load(run)
	if err != nil {
		t.Fatal(err)
	}
	actor, _ := p.Actor("")
	policies, _ := model.ReadFile(filepath.Join(run, model.FileName))
	pipeline, scratch := policies[0].Pipeline, &preprocess.Scratch{}
	frames := make([]byte, pipeline.FrameBytes)
	for i := range 8 {
		obs, byName := madeUpObservation(p.Groups()[0], rng)
		step := goStep{Obs: byName, Mask: []bool{true, true, true}}
		step.Mask[rng.IntN(3)] = false
		action, err := actor.Act(obs, step.Mask)
		if err != nil {
			t.Fatal(err)
		}
		step.Action = slices.Clone(action)
		if i > 0 && slices.Equal(action, life[i-1].Action) {
			pipeline.Skip(frames, obs, scratch)
		} else {
			pipeline.Push(frames, obs, scratch)
			step.Pixels = slices.Clone(pipeline.Pixels(frames))
		}
		life = append(life, step)
	}
	return life
}

func TestThePythonPackageActsOnImagesAsGoDoes(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{
		"as they are": {"net.layer_norm=true"},
		"prepared": {
			"image.size=[21,29]", "image.grey=true", "image.stack=3", "image.deflicker=true", "action_repeat=3", "net.memory=4",
		},
		"impala": {"net.encoder=impala", "image.size=[16,9]", "image.stack=2"},
	}, func(t *testing.T, settings []string) {
		settings = append(settings, "steps=16", "ppo.batch=16", "ppo.epochs=1", "learning_rate=1e-4", "eval.keep=last")
		run, rng := train(t, "pictured.py:Gallery", settings...).finished().Run, rand.New(rand.NewPCG(1, 2))
		lives, _ := json.Marshal([][]goStep{goLife(t, run, rng), goLife(t, run, rng), goLife(t, run, rng)})
		file := filepath.Join(t.TempDir(), "lives.json")
		if err := os.WriteFile(file, lives, 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), testutil.Python(t), "-B", "testdata/acts_as_go.py", run, file)
		command.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(testutil.Root(), "python", "src"))
		if out, err := command.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
}
