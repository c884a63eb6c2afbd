package placement_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/gpu"
)

var onCPU, onGPU = settings{"device": "cpu"}, settings{"device": "vulkan"}

// learned reads the weights, targets and moments in a run's newest checkpoint.
func learned(t *testing.T, r surefoot.Result) map[string][]float32 {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(r.Run, "checkpoints", "*"))
	raw, err := os.ReadFile(slices.Max(files))
	must(t, err)
	var header map[string]struct {
		Dtype   string
		Offsets [2]int `json:"data_offsets"`
	}
	end, tensors := 8+binary.LittleEndian.Uint64(raw), map[string][]float32{}
	must(t, json.Unmarshal(raw[8:end], &header))
	for name, entry := range header {
		if entry.Dtype == "F32" && !strings.Contains(name, "/replay/") && !strings.HasSuffix(name, "/fresh") {
			tensors[name] = make([]float32, (entry.Offsets[1]-entry.Offsets[0])/4)
			_, err := binary.Decode(raw[end:][entry.Offsets[0]:], binary.LittleEndian, tensors[name])
			must(t, err)
		}
	}
	return tensors
}

// distance takes a missing tensor for zeros.
func distance(a, b []float32) (d float64) {
	b = append(b, make([]float32, len(a)-len(b))...)
	for i := range a {
		d = math.Hypot(d, float64(a[i]-b[i]))
	}
	return d
}

// agree holds each tensor within 1e-4 of its norm, and all the weights within that much of how far they have moved.
func agree(t *testing.T, got, want, unlearned surefoot.Result) {
	t.Helper()
	ours, start := learned(t, got), learned(t, unlearned)
	var worst, miss, moved float64
	for name, values := range learned(t, want) {
		off := distance(values, ours[name])
		if !(off <= 1e-4*distance(values, nil)) {
			t.Errorf("%s is off by %.2g, and its norm is %.2g", name, off, distance(values, nil))
		} else if off > 0 {
			worst = max(worst, off/distance(values, nil))
		}
		if !strings.Contains(name, "/optimizer/") {
			miss, moved = math.Hypot(miss, off), math.Hypot(moved, distance(values, start[name]))
		}
	}
	t.Logf("the worst tensor is off by %.1e, and the step by %.1e", worst, miss/moved)
	if !(miss < 1e-4*moved) {
		t.Errorf("the weights moved by %.2g, and are off by %.2g", moved, miss)
	}
}

var (
	awkward = settings{
		"worlds": 3, "steps": 201, "net.hidden": "33,17", "net.set_heads": 2,
		"learning_rate": 3e-3, "schedule": "constant",
	}
	ppo = settings{"ppo.batch": 201, "ppo.minibatch": 67, "ppo.epochs": 2}
	a2c = settings{"algo": "a2c", "ppo.batch": 201}
	dqn = settings{
		"algo": "dqn", "dqn.batch": 71, "dqn.burn_in": 0, "dqn.learn_every": 201,
		"dqn.sync_every": 1, "dqn.tau": 0.3, "dqn.prioritised": true,
	}
	pqn    = settings{"algo": "pqn", "pqn.batch": 201, "pqn.minibatch": 67, "pqn.epochs": 2}
	sac    = settings{"algo": "sac", "sac.batch": 71, "sac.burn_in": 0, "sac.learn_every": 201}
	memory = settings{"net.memory": 9, "ppo.window": 7}
)

var algorithms = []struct {
	name, world string
	settings
}{
	{"ppo", "mixed", ppo},
	{"ppo with memory", "mixed", with(ppo, memory)},
	{"ppo with layer norm", "mixed", with(ppo, settings{"net.layer_norm": true})},
	{"a2c with memory", "mixed", with(a2c, memory)},
	{"dqn", "choices", dqn},
	{"pqn", "choices", pqn},
	{"sac", "reals", sac},
	{"sac with layer norm", "reals", with(sac, settings{"net.layer_norm": true})},
}

// slowUnless leaves out of CI all but some algorithms. [TestAWholeUpdateAgreesWithTheCPU] runs them all there.
func slowUnless(t *testing.T, name string, inCI ...string) {
	t.Helper()
	if !slices.Contains(inCI, name) {
		testutil.Slow(t)
	}
}

// A message from the validation layer fails the GPU, and so would stop these runs.
func TestAWholeUpdateAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	for _, a := range algorithms {
		t.Run(a.name, func(t *testing.T) {
			s := with(awkward, a.settings)
			got, want := trained(t, a.world, s, onGPU), trained(t, a.world, s, onCPU)
			if got.GPU == "" || want.GPU != "" || len(got.Findings) > 0 || policyOf(t, got) == policyOf(t, want) {
				t.Errorf("it did not learn on the GPU: %+v", got)
			}
			agree(t, got, want, trained(t, a.world, s, onCPU, settings{"learning_rate": 0}))
		})
	}
}

func TestACentralCriticAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	s := with(awkward, ppo, settings{"critic.team": "on", "env.swing": 1})
	got, want := trained(t, "market", s, onGPU), trained(t, "market", s, onCPU)
	if got.GPU == "" {
		t.Errorf("it did not learn on the GPU: %+v", got)
	}
	agree(t, got, want, trained(t, "market", s, onCPU, settings{"learning_rate": 0}))
}

func TestACheckpointMovesBetweenDevices(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	for _, a := range algorithms[2:] {
		t.Run(a.name, func(t *testing.T) {
			slowUnless(t, a.name, "dqn")
			s, again := with(awkward, a.settings), settings{"steps": 402}
			want := resumed(t, trained(t, a.world, s, onCPU).Run, again)
			unlearned := trained(t, a.world, s, onCPU, settings{"learning_rate": 0})
			for _, route := range [][2]settings{{onCPU, onGPU}, {onGPU, onCPU}} {
				first := trained(t, a.world, s, route[0])
				second := resumed(t, first.Run, with(again, route[1]))
				agree(t, second, want, unlearned)
				if (first.GPU == "") == (second.GPU == "") {
					t.Errorf("it went from %q to %q", first.GPU, second.GPU)
				}
			}
		})
	}
}

func TestOnOneGPUNeitherThreadsNorAResumeChangeABit(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	s := with(onGPU, brief, settings{"ppo.batch": 96, "ppo.minibatch": 40})
	unbroken := trained(t, "pendulum", s, settings{"steps": 288})
	broken := trained(t, "pendulum", s, settings{"steps": 96})
	if policyOf(t, resumed(t, broken.Run, settings{"steps": 288, "threads": 3})) != policyOf(t, unbroken) {
		t.Error("the weights differ")
	}
}

func TestImitationAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	file := filepath.Join(t.TempDir(), "play.sfrec")
	c, err := surefoot.NewConfig("mixed", nil)
	must(t, err)
	_, err = surefoot.Record(t.Context(), c, surefoot.RecordOptions{Out: file, By: "random", Episodes: 10})
	must(t, err)
	imitate := func(s settings) surefoot.Result {
		s = with(s, settings{"imitate.epochs": 2, "imitate.held_out": 0, "net.hidden": "33,17", "net.set_heads": 2})
		options := surefoot.Options{Out: filepath.Join(t.TempDir(), "run")}
		r, err := surefoot.Imitate(t.Context(), []string{file}, s, options)
		must(t, err)
		return r
	}
	got := imitate(onGPU)
	agree(t, got, imitate(onCPU), imitate(settings{"learning_rate": 0}))
	if got.GPU == "" {
		t.Error("it did not learn on the GPU")
	}
}

func TestAnUpdateThatIsNotFiniteIsNeverApplied(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	for _, a := range algorithms {
		if a.settings["net.layer_norm"] != nil { // its variance overflows as it acts, before any update
			continue
		}
		t.Run(a.name, func(t *testing.T) {
			slowUnless(t, a.name, "ppo", "dqn", "sac")
			s := with(awkward, a.settings, settings{
				"normalize.observations": false, "net.activation": "relu", "dqn.batch": 300, "sac.batch": 300,
				"net.layer_norm": false,
			})
			got, want := trained(t, "spiked-"+a.world, s, onGPU), trained(t, "spiked-"+a.world, s, onCPU)
			last := len(got.Findings) - 1
			faulted := strings.HasSuffix(findings(got), "fault learner.nonfinite")
			if got.GPU == "" || findings(got) != findings(want) || !faulted {
				t.Fatalf("it found %q, and the CPU %q", findings(got), findings(want))
			}
			expect(t, &got.Findings[last], "prices[1], at 1e+30")
			if policyOf(t, got) != policyOf(t, trained(t, "spiked-"+a.world, s, onCPU, settings{"learning_rate": 0})) {
				t.Error("the weights changed")
			}
		})
	}
}

func TestHalfPrecisionIsNearTheCPUOrRefused(t *testing.T) {
	gpu.Require(t)
	s := settings{"algo": "a2c", "steps": 2048, "ppo.batch": 2048, "net.hidden": "256,256", "precision": "float16"}
	got, err := attempt(t, "cartpole", s, onGPU)
	if gpus, _ := vulkan.GPUs(); !vulkan.Best(gpus).Half {
		expect(t, err, "no cooperative matrices", "--set precision=float32")
		return
	}
	must(t, err)
	ours, worst := learned(t, got), 0.0
	for name, want := range learned(t, trained(t, "cartpole", s, onCPU)) {
		if size := distance(want, nil); size > 0 {
			worst = max(worst, distance(want, ours[name])/size)
		}
	}
	t.Logf("the worst tensor is off by %.1e", worst)
	if !(1e-5 < worst && worst < 1e-2) || !strings.Contains(description(t, got), "in float16") {
		t.Errorf("the worst tensor is off by %.1e, with %s", worst, description(t, got))
	}
}
