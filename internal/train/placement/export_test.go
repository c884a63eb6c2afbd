package placement

import (
	"errors"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// FakeHardware has the machine's GPUs count as real ones, which take this long for work that takes the CPU
// a second. With 0, there are none.
func FakeHardware(t *testing.T, share time.Duration) {
	t.Cleanup(func() { listGPUs, benchmark = vulkan.GPUs, algo.Setup.Benchmark })
	FakeActing(t, share)
	listGPUs = func() ([]vulkan.GPU, error) {
		gpus, err := vulkan.GPUs()
		for i := range gpus {
			gpus[i].Kind = vulkan.Discrete
			if share == 0 {
				gpus[i].Kind = vulkan.Software
			}
		}
		return gpus, err
	}
	benchmark = func(s algo.Setup, load algo.Load) (algo.Benchmark, error) {
		load.Rows, load.Gradients = 8, 1
		r, err := s.Benchmark(load)
		r.Time = time.Second
		if onGPU(s) {
			r.Time = share
		}
		return r, err
	}
}

// FakeActing has a GPU take this long over a tick that takes the CPU a second. It gives the latest batch to be timed.
func FakeActing(t *testing.T, share time.Duration) (timed *FirstBatch) {
	t.Cleanup(func() { timeActing = FirstBatch.time })
	timed = &FirstBatch{}
	timeActing = func(f FirstBatch, device model.GPU, processor *cpu.Device) (actingTrial, error) {
		*timed = f
		trial, err := f.time(device, processor)
		trial.time = share
		if _, isCPU := device.(model.Unfailing); isCPU {
			trial.time = time.Second
		}
		return trial, err
	}
	return timed
}

// Misact follows FakeActing, and has the GPU's first output be wrong.
func Misact() {
	sound := timeActing
	timeActing = func(f FirstBatch, device model.GPU, processor *cpu.Device) (actingTrial, error) {
		trial, err := sound(f, device, processor)
		if _, isCPU := device.(model.Unfailing); !isCPU {
			trial.outputs[0]++
		}
		return trial, err
	}
}

func onGPU(s algo.Setup) bool {
	_, is := s.Device.(*gpu)
	return is
}

// Miscompile follows FakeHardware, and has the GPU leave out the second half of a gradient.
func Miscompile() {
	sound := benchmark
	benchmark = func(s algo.Setup, load algo.Load) (algo.Benchmark, error) {
		r, err := sound(s, load)
		if onGPU(s) {
			clear(r.Gradient[len(r.Gradient)/2:])
		}
		return r, err
	}
}

// SetMinOperations lets auto consider the small shapes that a software driver has time for.
func SetMinOperations(t *testing.T, operations float64) {
	usual := minOperationsForGPU
	t.Cleanup(func() { minOperationsForGPU = usual })
	minOperationsForGPU = operations
}

// ForbidDrivers fails the test if they are loaded.
func ForbidDrivers(t *testing.T) {
	t.Cleanup(func() { listGPUs = vulkan.GPUs })
	listGPUs = func() ([]vulkan.GPU, error) {
		t.Error("the drivers were loaded")
		return nil, errors.New("forbidden")
	}
}
