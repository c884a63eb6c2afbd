package train

import (
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

func TestTheWatchdogSeesACardGetOn(t *testing.T) {
	NeedVulkan(t)
	m := Runtime{Kernels: kernel.Available()[0], Pool: threadpool.New(1, 0)}
	work := ownWork{&Trainer{Runtime: m, roster: &roster{devices: newDevices(&config.Config{Device: "vulkan"}, m)}}}
	c, err := work.roster.devices.demand()
	if err != nil {
		t.Fatal(err)
	}
	defer work.roster.devices.close()
	routine, err := c.Compile(&compute.Program{Updates: []compute.UpdateOp{compute.Polyak{To: c.Floats(1), From: c.Floats(1), Tau: 1}}})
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
