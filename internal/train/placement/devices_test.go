package placement_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/gpu"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
)

var brief = settings{
	"steps": 192, "ppo.batch": 64, "ppo.minibatch": 32, "ppo.epochs": 2, "net.hidden": 9, "schedule": "constant",
}

func description(t *testing.T, r surefoot.Result) string {
	t.Helper()
	status, err := rundir.ReadStatus(r.Run)
	must(t, err)
	return status.Machinery
}

func TestAutoLoadsNoDriverForTheUsualShapes(t *testing.T) {
	testutil.Heavy(t)
	placement.ForbidDrivers(t)
	for _, world := range surefoot.Environments() {
		if world.Name == "orchard" { // its convolutions are worth a GPU
			continue
		}
		for algo := range world.Tuned {
			if r, err := attempt(t, world.Name, settings{"algo": algo, "steps": 1600}); err != nil || r.GPU != "" {
				t.Errorf("%s, %s: %v", world.Name, algo, err)
			}
		}
	}
	for _, a := range algorithms {
		s := with(a.settings, settings{"steps": 201})
		if policyOf(t, trained(t, a.world, s)) != policyOf(t, trained(t, a.world, s, onCPU)) {
			t.Errorf("%s: auto's weights are not the CPU's", a.name)
		}
	}
}

func TestAutoTakesOnlyARealGPUThatIsClearlyFaster(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	cpuPolicy := policyOf(t, trained(t, "cartpole", brief, onCPU))
	for share, says := range map[time.Duration]string{
		0: "no GPU found", 900 * time.Millisecond: "is no faster", 500 * time.Millisecond: "learning on",
	} {
		placement.FakeHardware(t, share)
		r, wantGPU := trained(t, "cartpole", brief), says == "learning on"
		placed := (r.GPU != "") == wantGPU && (policyOf(t, r) != cpuPolicy) == wantGPU
		if !strings.Contains(description(t, r), says) || !placed || len(r.Findings) > 0 {
			t.Errorf("with a GPU that takes %v of each second, it says %q: %+v", share, description(t, r), r)
		}
	}
}

func TestAutoTakesOnlyAGPUThatAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	placement.FakeHardware(t, time.Millisecond)
	for _, a := range algorithms[2:] {
		t.Run(a.name, func(t *testing.T) {
			slowUnless(t, a.name, "sac")
			if r := trained(t, a.world, awkward, a.settings); r.GPU == "" || len(r.Findings) > 0 {
				t.Errorf("on a sound GPU: %+v", r)
			}
		})
	}
	placement.Miscompile()
	if r := trained(t, "cartpole", brief); r.GPU != "" || findings(r) != "warning device.unavailable" {
		t.Errorf("on a GPU that is wrong: %+v", r)
	}
}

func TestAResumeKeepsWhatAutoChose(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	const fast, slow = time.Millisecond, time.Minute
	placement.FakeHardware(t, fast)
	gpuRun := trained(t, "cartpole", brief, actingOnCPU)
	placement.FakeHardware(t, slow)
	cpuRun := trained(t, "cartpole", brief)
	if r := resumed(t, gpuRun.Run, settings{"steps": 256}); r.GPU == "" {
		t.Error("it left the GPU")
	}

	placement.FakeHardware(t, 0)
	r := resumed(t, gpuRun.Run, settings{"steps": 320})
	if r.GPU != "" || r.Steps != 320 || findings(r) != "warning device.unavailable" {
		t.Errorf("once the GPU has gone: %+v", r)
	}

	placement.ForbidDrivers(t)
	resumed(t, cpuRun.Run, settings{"steps": 256})
}

func TestAutoSaysWhyItLeftFloat16AndAResumeDoesNotTryAgain(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	if gpus, _ := vulkan.GPUs(); vulkan.Best(gpus).Half {
		t.Skip("this driver has cooperative matrices")
	}
	placement.SetMinOperations(t, 0)
	placement.FakeHardware(t, time.Millisecond)
	r := trained(t, "cartpole", brief, actingOnCPU, settings{"precision": "float16", "steps": 64})
	first := description(t, r)
	second := description(t, resumed(t, r.Run, settings{"steps": 128}))
	if !strings.Contains(first, "in float32, since it has no") || !strings.Contains(second, "as the run began") {
		t.Errorf("it says %q, and then %q", first, second)
	}
}

func TestWithNoDriver(t *testing.T) {
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	earlier := trained(t, "cartpole", brief, onGPU)
	_, err := attempt(t, "cartpole", brief, settings{"device": "vulkan:99"})
	expect(t, err, "no GPU of that number", "vulkan:0 is ")

	for _, variable := range []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES"} {
		t.Setenv(variable, filepath.Join(t.TempDir(), "none.json"))
	}
	t.Setenv("WSL_DISTRO_NAME", "")
	r, err := attempt(t, "cartpole", brief, onGPU)
	if _, refused := errors.AsType[*surefoot.Refusal](err); !refused || r.Run != "" {
		t.Errorf("it was not refused: %+v", r)
	}
	expect(t, err, "no working Vulkan driver", "surefoot doctor", "--set device=cpu")
	if r := trained(t, "cartpole", brief); len(r.Findings) > 0 || !strings.Contains(description(t, r), "no GPU found") {
		t.Errorf("under auto: %+v", r)
	}

	_, err = surefoot.Resume(t.Context(), earlier.Run, settings{"steps": 256}, surefoot.Options{})
	expect(t, err, "no working Vulkan driver")
	_, err = surefoot.Evaluate(t.Context(), earlier.Run, surefoot.EvalOptions{Episodes: 1})
	must(t, err)
	resumed(t, earlier.Run, with(onCPU, settings{"steps": 256}))
}

// failAt makes the nth of some call fail, counting from when the kiosks have taken so many more steps. A count from the
// run's start would not say in which update that is, since the clock and the garbage collector add calls.
func failAt(t *testing.T, steps int64, call string, nth int, result vk.Result) {
	from, calls := kioskSteps.Load()+steps, 0
	vk.Sabotage.Store(new(func(name string) vk.Result {
		if name == call && kioskSteps.Load() >= from {
			calls++
			if calls == nth {
				return result
			}
		}
		return vk.Success
	}))
	t.Cleanup(func() { vk.Sabotage.Store(nil) })
}

func TestAGPUThatFailsLosesNothing(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	placement.FakeHardware(t, time.Millisecond)
	s := with(brief, actingOnCPU, settings{"learning_rate": 0.01})
	want, unlearned := trained(t, "shut", s, onCPU), trained(t, "shut", s, unmoving)
	for _, c := range []struct {
		steps      int64 // of the batch whose update fails
		call       string
		nth        int
		result     vk.Result
		code, says string
	}{
		{128, "vkQueueSubmit", 3, vk.DeviceLost, "device.lost", "VK_ERROR_DEVICE_LOST"},
		{64, "vkAllocateMemory", 15, vk.OutOfDeviceMemory, "device.memory", "too little memory"}, // of at least 19
	} {
		for device, severity := range map[string]string{"vulkan": "fault ", "auto": "warning "} {
			t.Run(c.code+" under "+device, func(t *testing.T) {
				failAt(t, c.steps, c.call, c.nth, c.result)
				r, err := attempt(t, "shut", s, settings{"device": device})
				goesOn := device == "auto"
				steps := map[bool]int64{true: 192, false: c.steps}[goesOn]
				if findings(r) != severity+c.code || r.GPU != "" || (err == nil) != goesOn || r.Steps != steps {
					t.Fatalf("got %+v, %v", r, err)
				}
				expect(t, &r.Findings[0], c.says)
				_, err = surefoot.Explain(c.code)
				must(t, err)
				agree(t, resumed(t, r.Run, nil), want, unlearned)
			})
		}
	}
}

func TestAGPUThatWillNotStartIsRefusedOrPassedOver(t *testing.T) {
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	placement.FakeHardware(t, time.Millisecond)
	failAt(t, 0, "vkAllocateMemory", 2, vk.OutOfDeviceMemory)
	_, err := attempt(t, "cartpole", brief, onGPU)
	expect(t, err, "would not start: too little memory", "--set device=cpu")

	failAt(t, 0, "vkCreateDevice", 1, vk.DeviceLost)
	r, cpuRun := trained(t, "cartpole", brief), trained(t, "cartpole", brief, onCPU)
	if findings(r) != "warning device.unavailable" || policyOf(t, r) != policyOf(t, cpuRun) {
		t.Errorf("under auto: %+v", r)
	}
}

func TestBFloat16IsUsedOnlyWhereItGainsAndTheRunSaysWhich(t *testing.T) {
	for want, kernels := range map[string]*kernel.BFloat16{
		", learning in bfloat16": kernel.PlainBFloat16,
		", learning in float32":  nil,
	} {
		set, c := *kernel.Available()[0], config.Defaults("ppo")
		set.BFloat16, c.Precision = kernels, "bfloat16"
		devices := placement.New(&c, &set, threadpool.New(1, 0), &finding.Log{})
		if got := devices.Describe(); !strings.HasPrefix(got, want) {
			t.Errorf("it says %q, want %q", got, want)
		}
	}
}
