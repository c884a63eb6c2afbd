package placement_test

import (
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/gpu"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
)

var (
	glimpse    = settings{"worlds": 2, "steps": 72, "net.hidden": 9, "image.stack": 2, "schedule": "constant"}
	glimpsePPO = with(glimpse, settings{"ppo.batch": 24, "ppo.minibatch": 12, "ppo.epochs": 2})
	unmoving   = with(onCPU, settings{"learning_rate": 0})
)

func TestARunOnImagesAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	for _, c := range []struct {
		name, world string
		settings
	}{
		{"ppo", "kiosk", glimpsePPO},
		{"dqn", "kiosk", settings{"algo": "dqn", "dqn.batch": 12, "dqn.burn_in": 0, "dqn.learn_every": 24}},
		{"sac", "stroll", settings{"algo": "sac", "sac.batch": 12, "sac.burn_in": 0, "sac.learn_every": 24}},
	} {
		t.Run(c.name, func(t *testing.T) {
			slowUnless(t, c.name, "ppo", "dqn")
			s := with(glimpse, c.settings)
			got, want := trained(t, c.world, s, onGPU), trained(t, c.world, s, onCPU)
			if got.GPU == "" || len(got.Findings) > 0 || policyOf(t, got) == policyOf(t, want) {
				t.Errorf("it did not learn on the GPU: %+v", got)
			}
			agree(t, got, want, trained(t, c.world, s, unmoving))
		})
	}
}

func TestTheCPUTakesOverABatchOfImages(t *testing.T) {
	testutil.Heavy(t)
	gpu.Require(t)
	placement.SetMinOperations(t, 0)
	placement.FakeHardware(t, 0)
	want := trained(t, "kiosk", glimpsePPO)
	if want.GPU != "" || !strings.Contains(description(t, want), "no GPU found") {
		t.Errorf("with only a software driver: %+v", want)
	}

	placement.FakeHardware(t, time.Millisecond)
	failAt(t, 48, "vkQueueSubmit", 3, vk.DeviceLost)
	got := trained(t, "kiosk", glimpsePPO, actingOnCPU)
	if findings(got) != "warning device.lost" {
		t.Fatalf("on a GPU that fails: %+v", got)
	}
	agree(t, got, want, trained(t, "kiosk", glimpsePPO, unmoving))
}

func TestAutoCountsATrunkOnceAndKeepsItsTrialShort(t *testing.T) {
	setup := func(encoder string) algo.Setup {
		c := config.Defaults("ppo")
		c.Net.Encoder, c.Net.Hidden, c.Image.Stack = encoder, nil, 4
		screen, keys := env.Image("screen", 84, 84, 1), env.Discrete("key", 6)
		return algo.Setup{Config: &c, Group: env.Group{Observation: []env.Field{screen}, Action: []env.Head{keys}}}
	}
	load := algo.Load{Rows: 256, Networks: 2, Gradients: 4}
	const products = 20*20*256*32 + 9*9*512*64 + 7*7*576*64 + 3136*512
	if share := setup("nature").Operations(load) / (6 * 256 * products); share < 1 || share > 1.01 {
		t.Errorf("it counts %.2f times the operations in the trunk", share)
	}
	for _, encoder := range []string{"small", "nature", "impala"} {
		trial := setup(encoder).Trial(load)
		if work := float64(trial.Gradients) * setup(encoder).Operations(trial); work < 4e9 || work > 2e10 {
			t.Errorf("%s: the trial is %+v, which is %.2g operations", encoder, trial, work)
		}
	}
}
