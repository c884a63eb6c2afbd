package ppo

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

type reference struct {
	Algo          string
	Settings      config.Settings
	Shapes        map[string][]int
	Before, After map[string][]float32
	Batch         []*rollout.Stretch
	Metrics       map[string]float64
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func references(t *testing.T) (all []reference) {
	raw, err := os.ReadFile("testdata/reference.json")
	must(t, err)
	must(t, json.Unmarshal(raw, &all))
	return all
}

func (r reference) learner(t *testing.T, kernels *kernel.Set) *Learner {
	c := config.Defaults(r.Algo)
	must(t, c.Apply(r.Settings).Err())
	c.Normalize = config.Normalize{}
	l, err := New(algo.Setup{Config: &c, Device: cpu.New(kernels, nil), Log: &finding.Log{}, Group: env.Group{
		Name:        "g",
		Observation: []env.Field{env.Floats("x", 3), env.Categories("kind", 4)},
		Action:      []env.Head{env.Discrete("choice", 3), env.Binary("button"), env.Continuous("reals", -1, 1, 2)},
	}})
	must(t, err)
	file, flat := tensorfile.New("", 1), make([]float32, l.layout.Size)
	for name, values := range r.Before {
		tensorfile.Put(file, name, values, r.Shapes[name]...)
	}
	must(t, l.layout.Import(file, "", flat))
	l.setParams(flat)
	return l
}

func TestAWholeUpdateAgreesWithPyTorch(t *testing.T) {
	for _, r := range references(t) {
		for _, kernels := range kernel.Available() {
			l, file := r.learner(t, kernels), tensorfile.New("", 1)
			must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1}))
			must(t, l.Export(file, ""))
			for name, want := range r.After {
				got, err := tensorfile.Get[float32](file, name)
				must(t, err)
				for i := range want {
					if !(math.Abs(float64(got[i]-want[i])) < 2e-5) {
						t.Fatalf("%s, %s: %s[%d] went from %v to %v, want %v", r.Algo, kernels.Name, name, i, r.Before[name][i], got[i], want[i])
					}
				}
			}
			metrics := l.Metrics()
			for name, want := range r.Metrics {
				if got, ok := metrics[name]; !ok || !(math.Abs(got-want) < 1e-4) {
					t.Errorf("%s, %s: %s is %v, want %v", r.Algo, kernels.Name, name, got, want)
				}
			}
		}
	}
}

func TestAGradientThatIsNotFiniteChangesNothing(t *testing.T) {
	r := references(t)[1]
	l := r.learner(t, kernel.Available()[0])
	before := compute.Contents(l.params)
	r.Batch[0].Reward[3] = 3e38
	fault, _ := errors.AsType[*finding.Finding](l.Learn(r.Batch, algo.Progress{Fullness: 1}))
	if fault == nil || fault.Code != "learner.nonfinite" || !slices.Equal(before, compute.Contents(l.params)) {
		t.Errorf("the fault is %v, or the weights moved", fault)
	}
}

func TestLearningDoesNotAllocate(t *testing.T) {
	r := references(t)[0]
	l := r.learner(t, kernel.Available()[0])
	l.Config.Normalize, l.Config.PPO.Minibatch = config.Normalize{Observations: true, Rewards: true}, 16
	if n := testing.AllocsPerRun(5, func() { must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1})) }); n > 0 {
		t.Errorf("an update allocates %v times", n)
	}
}

func TestGAEReducesToReturnsAndToOneStepErrors(t *testing.T) {
	reward, value, got := []float32{1, 2, 4}, []float64{5, 6, 7}, make([]float64, 3)
	if gae(got, reward, value, 8, 0.5, 1); !slices.Equal(got, []float64{-1, 0, 1}) {
		t.Errorf("with lambda 1: %v", got)
	}
	if gae(got, reward, value, 8, 0.5, 0); !slices.Equal(got, []float64{-1, -0.5, 1}) {
		t.Errorf("with lambda 0: %v", got)
	}
}

func TestAnOffsetIsKeptWhereItPaysForStayingAlive(t *testing.T) {
	life := func(steps int, ending env.Ending) *rollout.Stretch {
		return &rollout.Stretch{Reward: slices.Repeat([]float32{1000, 1001}, steps/2), Ending: ending}
	}
	var o offset
	batch := []*rollout.Stretch{life(10, env.Terminated), life(10, env.Terminated), life(8, env.Running)}
	if o.find(batch); o.Value < 1000 || !o.harmless(batch) {
		t.Errorf("with lives of one length, the offset is %+v", o)
	}
	if o.harmless([]*rollout.Stretch{life(10, env.Truncated)}) {
		t.Error("a life that could have gone on changed nothing")
	}
}
