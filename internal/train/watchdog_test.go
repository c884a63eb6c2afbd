package train

import (
	"testing"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/testutil/gpu"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

func TestTheWatchdogSeesAGPUMakeProgress(t *testing.T) {
	gpu.Require(t)
	rt := runner.Runtime{Kernels: kernel.Available()[0], Pool: threadpool.New(1, 0)}
	setup := algo.Setup{Config: &config.Config{Device: "vulkan"}}
	devices := placement.New(setup.Config, rt.Kernels, rt.Pool, nil)
	if _, err := devices.Place(&setup, algo.Load{}, placement.Choice{}); err != nil {
		t.Fatal(err)
	}
	defer devices.Close()
	work, d := ownWork{&Trainer{Runtime: rt, groups: &groupSet{devices: devices}}}, setup.Device
	polyak := compute.Polyak{To: d.Floats(1), From: d.Floats(1), Tau: 1}
	routine, err := d.Compile(&compute.Program{Updates: []compute.UpdateOp{polyak}})
	for range 5 {
		before := work.Busy()
		for i := 0; i < 10 && err == nil; i++ { // nothing is read, as within PPO's update
			err = routine.Run(0, 0)
		}
		if err != nil || work.Busy() == before {
			t.Fatalf("it saw no progress: %v", err)
		}
	}
}
