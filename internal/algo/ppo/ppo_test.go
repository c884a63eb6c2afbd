package ppo

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

type reference struct {
	Algo          string
	Settings      config.Settings
	Shapes        map[string][]int
	Before, After map[string][]float32
	Batch         []*trajectory.Segment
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
	group := env.Group{
		Name:        "g",
		Observation: []env.Field{env.Floats("x", 3), env.Categories("kind", 4)},
		Action:      []env.Head{env.Discrete("choice", 3), env.Binary("button"), env.Continuous("reals", -1, 1, 2)},
	}
	l, err := New(algo.Setup{
		Config:   &c,
		Group:    group,
		Schedule: new(algo.NewSchedule(c.Steps)),
		Device:   cpu.New(kernels, nil),
		Log:      &finding.Log{},
	})
	must(t, err)
	file, flat := safetensors.New("", 1), make([]float32, l.Layout.Size)
	for name, values := range r.Before {
		safetensors.Put(file, name, values, r.Shapes[name]...)
	}
	must(t, l.Layout.Import(file, "", flat))
	l.setParams(flat)
	return l
}

func TestAWholeUpdateAgreesWithPyTorch(t *testing.T) {
	for _, r := range references(t) {
		for _, kernels := range kernel.Available() {
			t.Run(r.Algo+"/"+kernels.Name+"/fused", func(t *testing.T) { r.check(t, kernels, true) })
			t.Run(r.Algo+"/"+kernels.Name+"/plain", func(t *testing.T) { r.check(t, kernels, false) })
		}
	}
}

func (r reference) check(t *testing.T, kernels *kernel.Set, fused bool) {
	l, file := r.learner(t, kernels), safetensors.New("", 1)
	must(t, l.compile(fused))
	must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1}))
	must(t, l.Export(file, ""))
	for name, want := range r.After {
		got, err := safetensors.Get[float32](file, name)
		must(t, err)
		for i := range want {
			if !(math.Abs(float64(got[i]-want[i])) < 2e-5) {
				t.Fatalf("%s[%d] went from %v to %v, want %v", name, i, r.Before[name][i], got[i], want[i])
			}
		}
	}
	metrics := l.Metrics()
	for name, want := range r.Metrics {
		if got, ok := metrics[name]; !ok || !(math.Abs(got-want) < 1e-4) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

// The old log-probabilities are moved so far that some ratios are clipped, and some pass the limit on their logs.
func TestTheFusedLossAgreesWithThePlainOne(t *testing.T) {
	results := map[bool][]float32{}
	for _, fused := range []bool{false, true} {
		r := references(t)[0]
		for i := range r.Batch[0].LogProb {
			r.Batch[0].LogProb[i] += []float32{0, 0.5, -0.5, 30, -30}[i%5]
		}
		l := r.learner(t, kernel.Available()[0])
		l.Config.PPO.Epochs, l.Minibatch = 2, 16
		must(t, l.compile(fused))
		must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1}))
		results[fused] = append(compute.Contents(l.Params), float32(l.Diagnostics().ChoiceEntropy))
		metrics := l.Metrics()
		for _, name := range slices.Sorted(maps.Keys(metrics)) {
			results[fused] = append(results[fused], float32(metrics[name]))
		}
	}
	for i, want := range results[false] {
		if got := results[true][i]; !(math.Abs(float64(got-want)) <= 1e-4*max(1, math.Abs(float64(want)))) {
			t.Errorf("value %d is %v when fused, and %v when plain", i, got, want)
		}
	}
}

func TestAnUpdateThatIsNotFiniteChangesNothing(t *testing.T) {
	for cause, spoil := range map[string]func(*Learner, *trajectory.Segment){
		"a gradient": func(_ *Learner, s *trajectory.Segment) { s.Reward[0] = 3e38 },
		"a loss alone": func(l *Learner, s *trajectory.Segment) {
			l.Config.PPO.ValueWeight = 0
			l.Config.PPO.NormalizeAdvantages = true
			s.Reward[0] = 1e30
			must(t, l.compile(true))
		},
		"a NaN": func(_ *Learner, s *trajectory.Segment) { s.LogProb[0] = float32(math.NaN()) },
	} {
		for _, kernels := range kernel.Available() {
			for _, r := range references(t) {
				l := r.learner(t, kernels)
				l.Minibatch, l.Config.Guard.OnFault = 2, "contain" // so that sound steps come before the bad one
				must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1}))
				before := saved(t, l)
				r.Batch[0].Agent = "car_17"
				spoil(l, r.Batch[0])
				must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1}))
				found := l.Log.List()
				blamed := len(found) == 1 && strings.Contains(found[0].Message, "agent car_17, decision 1 of")
				if !blamed || !bytes.Equal(before, saved(t, l)) {
					t.Errorf("%s, %s, %s: the findings are %v, or the learner changed", cause, r.Algo, kernels.Name, found)
				}
			}
		}
	}
}

// saved is the weights and the optimiser's state.
func saved(t *testing.T, l *Learner) []byte {
	var out bytes.Buffer
	file := safetensors.New("", 1)
	l.Layout.Export(file, "", compute.Contents(l.Params))
	l.Optimizer.Export(file, "optimizer/")
	l.Policy().Export(file, "policy/")
	must(t, file.Write(&out))
	return out.Bytes()
}

// A transition that is open at a checkpoint was drawn under the noise from before the resume.
func TestActionsDrawnUnderOtherNoiseGiveAFiniteUpdate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	anyNoise := func() float64 { return min(max(math.Pow(10, -5+8*rng.Float64()), 1e-4), 100) }
	for _, r := range references(t) {
		for range 100 {
			l := r.learner(t, kernel.Available()[0])
			then, now := anyNoise(), anyNoise()
			gain := float32(math.Pow(10, 2*rng.Float64()))
			l.Config.Noise.Min, l.Config.Noise.Max = now, now
			l.Config.Guard.OnFault = "stop"
			flat := compute.Contents(l.Params)
			for i := range flat {
				flat[i] *= gain
			}
			l.setParams(flat)
			actor, err := model.NewActor(l.Policy(), kernel.Available()[0])
			must(t, err)
			for _, s := range r.Batch {
				for i := range s.Len() {
					actor.Add(s.Obs[4*i:][:4], nil, s.Mask[i:][:1], nil, rng)
					must(t, actor.Run(float32(then/now)))
					action, logProb, _ := actor.Result(0)
					copy(s.Action[4*i:], action)
					s.LogProb[i] = logProb - float32(2*math.Log(then/now))
				}
			}
			if err := l.Learn(r.Batch, algo.Progress{Fullness: 1}); err != nil {
				t.Fatalf("%s, from noise %v to %v, with weights times %v: %v", r.Algo, then, now, gain, err)
			}
		}
	}
}

func TestLearningDoesNotAllocate(t *testing.T) {
	r := references(t)[0]
	l := r.learner(t, kernel.Available()[0])
	l.Config.Normalize, l.Minibatch = config.Normalize{Observations: true, Rewards: true}, 16
	if n := testing.AllocsPerRun(5, func() { must(t, l.Learn(r.Batch, algo.Progress{Fullness: 1})) }); n > 0 {
		t.Errorf("an update allocates %v times", n)
	}
}

func TestGAEReducesToReturnsAndToOneStepErrors(t *testing.T) {
	reward, value := []float32{1, 2, 4}, []float64{5, 6, 7}
	got := make([]float64, 3)
	gae(got, reward, value, 8, 0.5, 1)
	if !slices.Equal(got, []float64{-1, 0, 1}) {
		t.Errorf("with lambda 1: %v", got)
	}
	gae(got, reward, value, 8, 0.5, 0)
	if !slices.Equal(got, []float64{-1, -0.5, 1}) {
		t.Errorf("with lambda 0: %v", got)
	}
}
