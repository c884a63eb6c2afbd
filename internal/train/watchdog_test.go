package train

import (
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/team"
)

func TestTheWatchdogSeesACardGetOn(t *testing.T) {
	NeedVulkan(t)
	m := Machinery{Kernels: kernel.Available()[0], Team: team.New(1, 0)}
	work := ownWork{&Trainer{Machinery: m, roster: &roster{devices: newDevices(&config.Config{Device: "vulkan"}, m)}}}
	c, err := work.roster.devices.demand()
	if err != nil {
		t.Fatal(err)
	}
	defer work.roster.devices.close()
	routine, err := c.Compile(&compute.Program{Closing: []compute.ClosingOp{compute.Blend{To: c.Floats(1), From: c.Floats(1), Share: 1}}})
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
