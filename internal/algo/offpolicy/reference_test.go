package offpolicy_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/dqn"
	"github.com/surefoot-rl/surefoot/internal/algo/offpolicy"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/algo/sac"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// reference is some updates that testdata/reference.py worked out.
type reference struct {
	Algo                 string
	Steps                int
	Settings             config.Settings
	Shapes               map[string][]int
	Before, Batch, After map[string][]float32
	Metrics              map[string]float64
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r reference) learner(t *testing.T, kernels *kernel.Set) (algo.Learner, *offpolicy.Learner) {
	c := config.Defaults(r.Algo)
	must(t, c.Apply(r.Settings).Err())
	c.Normalize = config.Normalize{}
	setup := algo.Setup{Config: &c, Device: cpu.New(kernels, nil), Log: &finding.Log{}}
	setup.Group = env.Group{Name: "g", Observation: []env.Field{env.Floats("x", 3), env.Categories("kind", 4)}}
	if r.Algo == "sac" {
		setup.Group.Action = []env.Head{env.Continuous("reals", -1, 1, 2)}
		l, err := sac.New(setup)
		must(t, err)
		return l, l.Learner
	}
	setup.Group.Action = []env.Head{env.Discrete("choice", 3), env.Binary("button")}
	l, err := dqn.New(setup)
	must(t, err)
	return l, l.Learner
}

func (r reference) weights(t *testing.T, l *offpolicy.Learner, prefix string) []float32 {
	file, flat := safetensors.New("", 1), make([]float32, l.Layout.Size)
	for name, shape := range r.Shapes {
		safetensors.Put(file, name, r.Before[prefix+name], shape...)
	}
	must(t, l.Layout.Import(file, "", flat))
	return flat
}

func (r reference) sample() *replay.Batch {
	b := r.Batch
	masks := func(name string) (bits []uint32) {
		for _, mask := range b[name] {
			bits = append(bits, uint32(mask))
		}
		return bits
	}
	return &replay.Batch{
		Segment: trajectory.Segment{Obs: b["obs"], Mask: masks("mask"), Action: b["action"]},
		Next:    trajectory.Segment{Obs: b["nextObs"], Mask: masks("nextMask")},
		Return:  b["return"], Discount: b["discount"], Weight: b["weight"],
	}
}

func near(t *testing.T, name string, got, want []float32) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) < 2e-5) {
			t.Fatalf("%s[%d] is %v, want %v", name, i, got[i], want[i])
		}
	}
}

func TestUpdatesAgreeWithPyTorch(t *testing.T) {
	var references []reference
	raw, err := os.ReadFile("testdata/reference.json")
	must(t, err)
	must(t, json.Unmarshal(raw, &references))
	for _, r := range references {
		for _, kernels := range kernel.Available() {
			t.Run(r.Algo+"/"+kernels.Name, func(t *testing.T) { r.check(t, kernels) })
		}
	}
}

func (r reference) check(t *testing.T, kernels *kernel.Set) {
	learner, base := r.learner(t, kernels)
	base.Params.Write(0, r.weights(t, base, ""))
	base.SetTarget(r.weights(t, base, "target/"))
	for range r.Steps {
		must(t, base.StepOn(r.sample(), r.Batch["noises"]))
	}

	file := safetensors.New("", 1)
	must(t, learner.Export(file, ""))
	base.Layout.Export(file, "", compute.Contents(base.Params))
	for name, want := range r.After {
		got, err := safetensors.Get[float32](file, name)
		must(t, err)
		near(t, name, got, want)
	}
	near(t, "the errors", compute.Contents(base.Batch.Errors), r.Batch["errors"])
	metrics := learner.Metrics()
	for name, want := range r.Metrics {
		if got, ok := metrics[name]; !ok || !(math.Abs(got-want) < 1e-4) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}
