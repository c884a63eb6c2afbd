package vulkan

import (
	"errors"
	"math"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open gives the best GPU, under one of the validation layer's checks.
func open(t *testing.T, check string) *Device { return openWith(t, check, Options{}) }

func openWith(t *testing.T, check string, o Options) *Device {
	t.Setenv(CheckVariable, check)
	t.Setenv("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1") // without which newer layers pass over shaders
	gpus, err := GPUs()
	if errors.Is(err, ErrLeftOut) {
		t.Skip(err)
	} else if err != nil {
		testutil.Lacks(t, "a Vulkan driver: "+err.Error())
	}
	d, err := Open(Best(gpus), o)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	if o.Half != NoHalf && Best(gpus).Half {
		must(t, d.WhyNotHalf())
		d.forgetRecordings()
		clear(d.pipelines) // so that they are those that the test has used
	}
	return d
}

func sabotage(t *testing.T, f func(call string) vk.Result) {
	vk.Sabotage.Store(&f)
	t.Cleanup(func() { vk.Sabotage.Store(nil) })
}

const skipped = graphtest.Skipped

// run gives what a program watches. Nothing may depend on what another executable has left on the GPU.
func run(t *testing.T, device compute.Device, rows int, build graphtest.Builder) map[string][]float32 {
	results, err := graphtest.Results(device, rows, build, func() {
		d, ok := device.(*Device)
		if !ok {
			return
		}
		for _, s := range []*storage{&d.scratch, &d.parts, &d.runMeans} {
			if s.Len > 0 {
				d.touch(s).transfers.Fill(s.Range(0, s.Len), math.Float32bits(float32(math.NaN())))
			}
		}
	})
	must(t, err)
	return results
}

func processor() compute.Device { return cpu.New(kernel.Available()[0], nil) }

func agree(t *testing.T, d *Device, rows int, build graphtest.Builder) {
	t.Helper()
	want, got := run(t, processor(), rows, build), run(t, d, rows, build)
	must(t, d.Err())
	tolerance := map[bool]float64{false: 1e-4, true: 2e-3}[d.half()]
	for name := range want {
		var miss, size float64
		for i, w := range want[name] {
			miss, size = miss+math.Pow(float64(got[name][i]-w), 2), size+float64(w)*float64(w)
		}
		if !(miss <= tolerance*tolerance*size) || size == 0 && name != "stats" && name != "gradient" {
			t.Errorf("on %d rows, %s is off by %.2g, and its norm is %.2g", rows, name, math.Sqrt(miss), math.Sqrt(size))
		}
	}
}
