package placement_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/beacon"
	"github.com/surefoot-rl/surefoot/internal/testutil/gpu"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
)

func init() { surefoot.Register(beacon.Definition) }

var actingOnCPU = settings{"act_on_gpu": "off"}

// rivalry has images, a set, masks, memory, self-play and overlap.
var rivalry = settings{
	"env.agents": 2, "env.extras": true, "opponent": "self", "overlap": true, "net.memory": 3, "ppo.window": 2,
	"worlds": 3, "steps": 60, "ppo.batch": 12, "ppo.epochs": 1, "net.hidden": 9, "net.set_heads": 1,
	"net.encoder": "none", "schedule": "constant", "eval.keep": "last",
}

func TestActingOnAGPUAgreesWithTheCPUAndRepeats(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	got := trained(t, "beacon", rivalry, onGPU)
	if !got.ActsOnGPU || len(got.Findings) > 0 || !strings.Contains(description(t, got), "acting there too") {
		t.Fatalf("it says %q: %+v", description(t, got), got)
	}
	agree(t, got, trained(t, "beacon", rivalry, onCPU), trained(t, "beacon", rivalry, unmoving))

	options := surefoot.Options{Out: filepath.Join(t.TempDir(), "run")}
	c, err := surefoot.NewConfig("beacon", with(rivalry, onGPU, settings{"threads": 2}))
	must(t, err)
	paused, _ := surefoot.Train(train.PauseAt(t.Context(), 36), c, options)
	if paused.Steps != 36 {
		t.Fatalf("it did not pause: %+v", paused)
	}
	if policyOf(t, resumed(t, paused.Run, settings{"threads": 3})) != policyOf(t, got) {
		t.Error("other threads and a resume gave other weights")
	}
}

func TestAutoActsOnlyOnAGPUThatIsRightAndFarFaster(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	placement.FakeHardware(t, time.Millisecond)
	s, more := with(brief, settings{"steps": 128}), settings{"steps": 192}
	timed := placement.FakeActing(t, 400*time.Millisecond)
	fast := trained(t, "cartpole", s)
	if !fast.ActsOnGPU || timed.Steps != 64 || timed.Ticks != 4 {
		t.Errorf("it timed %d steps in %d ticks, and gave %+v", timed.Steps, timed.Ticks, fast)
	}
	if r := trained(t, "cartpole", s, actingOnCPU); r.GPU == "" || r.ActsOnGPU {
		t.Errorf("when told not to: %+v", r)
	}

	placement.FakeActing(t, 600*time.Millisecond)
	slow := trained(t, "cartpole", s)
	if slow.GPU == "" || slow.ActsOnGPU || !resumed(t, fast.Run, more).ActsOnGPU {
		t.Errorf("a slow GPU acts, or a resume has left one: %+v", slow)
	}
	if !resumed(t, slow.Run, with(more, settings{"act_on_gpu": "on"})).ActsOnGPU {
		t.Error("it does not act there when told to")
	}

	placement.FakeActing(t, time.Millisecond)
	placement.Misact()
	if r := trained(t, "cartpole", s); r.ActsOnGPU || findings(r) != "warning device.unavailable" {
		t.Errorf("on a GPU that is wrong: %+v", r)
	}
}

// failAfterActingBegins counts submissions from the opening of a second device, which itself fails with 0.
// Each of a brief run's four ticks makes two.
func failAfterActingBegins(t *testing.T, nth int) {
	devices, submissions := 0, 0
	vk.Sabotage.Store(new(func(call string) vk.Result {
		switch {
		case call == "vkCreateCommandPool":
			devices++
		case call == "vkQueueSubmit" && devices == 2:
			submissions++
		default:
			return vk.Success
		}
		if devices == 2 && submissions == nth {
			return vk.DeviceLost
		}
		return vk.Success
	}))
	t.Cleanup(func() { vk.Sabotage.Store(nil) })
}

func TestAGPUThatFailsAsItActsLosesNothing(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	s := with(brief, settings{"learning_rate": 0.01})
	want, unlearned := trained(t, "cartpole", s, onCPU), trained(t, "cartpole", s, unmoving)
	for when, submissions := range map[string]int{"as acting begins": 0, "in a tick": 3, "in the next update": 11} {
		failAfterActingBegins(t, submissions)
		r, _ := attempt(t, "cartpole", s, onGPU)
		if findings(r) != "fault device.lost" || r.Steps != 128 || r.ActsOnGPU {
			t.Fatalf("with a failure %s: %+v", when, r)
		}
		agree(t, resumed(t, r.Run, onCPU), want, unlearned)
	}
}
