package train

import (
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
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

func TestTheWatchdogSeesProgressWithinOneLongPass(t *testing.T) {
	g := env.Group{Observation: []env.Field{env.Image("view", 64, 64, 3)}, Action: []env.Head{env.Binary("fire")}}
	p := model.New(model.Design{
		Group: g, Activation: "relu", ImageNetwork: nn.Impala, Images: preprocess.Choose(g, preprocess.Options{Stack: 1}),
	})
	rt := runner.Runtime{Kernels: kernel.Available()[0], Pool: threadpool.New(1, 0)}
	actor, err := model.NewActorOn(p, cpu.New(rt.Kernels, rt.Pool))
	if err != nil {
		t.Fatal(err)
	}
	for range 64 {
		actor.Add(nil, make([]byte, 64*64*3), []uint32{3}, nil, rand.New(rand.NewPCG(1, 2)))
	}
	work := ownWork{&Trainer{Runtime: rt, groups: &groupSet{devices: &placement.Devices{}}}}
	before := work.Busy().Call
	if err := actor.Run(1); err != nil || work.Busy().Call-before < 4 {
		t.Errorf("one job of %d signs of progress gave %v", work.Busy().Call-before, err)
	}
}
