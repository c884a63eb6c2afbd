package graph_test

import (
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

func imageResults(t *testing.T, device compute.Device, build graphtest.Case) (result, gradient []float32) {
	r := graphtest.New(device, 15)
	r.Score(build(r))
	executable, err := device.Compile(r.Program())
	if err == nil {
		err = executable.Run(0, r.Rows)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compute.Contents(r.Watched["result"]), compute.Contents(r.Watched["gradient"])
}

func relativeGap(got, want []float32) float64 {
	var gap, size float64
	for i := range want {
		gap += math.Pow(float64(got[i]-want[i]), 2)
		size += math.Pow(float64(want[i]), 2)
	}
	return math.Sqrt(gap / size)
}

func TestImagesGiveOneAnswerByEveryRoute(t *testing.T) {
	pool := threadpool.New(3, 0)
	defer pool.Close()
	sets := kernel.Available()
	for name, build := range graphtest.ImageCases {
		result, gradient := imageResults(t, cpu.New(sets[0], nil), build)
		if _, shared := imageResults(t, cpu.New(sets[0], pool), build); !slices.Equal(shared, gradient) {
			t.Errorf("%s: three threads give another gradient", name)
		}
		check := func(route string, device compute.Device, tolerance float64) {
			otherResult, otherGradient := imageResults(t, device, build)
			if a, b := relativeGap(otherResult, result), relativeGap(otherGradient, gradient); !(max(a, b) < tolerance) {
				t.Errorf("%s with %s: the result is off by %.2g, and the gradient by %.2g", name, route, a, b)
			}
		}
		for _, set := range sets[1:] {
			check(set.Name, cpu.New(set, nil), 1e-3)
		}
		check("plain bfloat16", cpu.New(sets[0], nil).WithBFloat16(kernel.PlainBFloat16), 0.2)
		if fast := sets[0].BFloat16; fast != nil {
			check(fast.Name, cpu.New(sets[0], pool).WithBFloat16(fast), 0.2)
		}
	}
}
