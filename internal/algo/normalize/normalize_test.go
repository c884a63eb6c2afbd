package normalize

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

func TestObservationsInAnyUnitsWithAnOutlier(t *testing.T) {
	for _, c := range []struct {
		offset, std  float64
		outlierBatch int
	}{{0, 1, 0}, {0, 1, 3}, {1e6, 1, 0}, {-3e7, 50, 1}, {0, 1e-9, 0}, {0, 1e25, 2}} {
		var o Observations
		rng := rand.New(rand.NewPCG(1, 2))
		mean, scale := []float32{0}, []float32{1}
		for batch := range 5 {
			obs := make([]float32, 2000)
			for i := range obs {
				obs[i] = float32(c.offset + c.std*rng.NormFloat64())
			}
			if batch == c.outlierBatch {
				obs[0] = 3e38
			}
			o.Update(threadpool.New(1, 0), compute.Inputs{Size: 1, Floats: []int{0}}, obs, mean, scale)
		}
		if math.Abs(float64(mean[0])-c.offset) > 0.1*c.std || math.Abs(float64(scale[0])*c.std-1) > 0.05 {
			t.Errorf("%+v: mean %v, std %v", c, mean[0], 1/scale[0])
		}
	}
}

func TestARealShiftIsFollowedAndAConstantIsLeftAlone(t *testing.T) {
	var o Observations
	mean, scale := []float32{0, 0}, []float32{1, 1}
	for batch := range 40 {
		level := float32(min(batch/10, 1)) * 1e4
		obs := slices.Repeat([]float32{level, 7, level + 1, 7}, 50)
		o.Update(threadpool.New(1, 0), compute.Inputs{Size: 2, Floats: []int{0, 1}}, obs, mean, scale)
	}
	if z := (1e4 - mean[0]) * scale[0]; z > 2 || mean[1] != 7 || scale[1] != 1 {
		t.Errorf("the new level is %v deviations out; the constant has mean %v and scale %v", z, mean[1], scale[1])
	}
}

func TestTheRewardLimitIgnoresZerosAndRareOutliers(t *testing.T) {
	var r Rewards
	r.Add(make([]float32, 1000))
	if r.Limit() != 0 {
		t.Errorf("with only zeros, the limit is %v", r.Limit())
	}
	r.Add(append(slices.Repeat([]float32{-0.6, 1}, 100), 1e30, -1e30))
	if r.Unit() != 1 || r.Limit() != 512 {
		t.Errorf("the unit is %v and the limit %v", r.Unit(), r.Limit())
	}
	r.Add([]float32{5000, 1e6})
	if r.Unit() != 1 || r.Limit() != 8192 {
		t.Errorf("with one prize, the unit is %v and the limit %v", r.Unit(), r.Limit())
	}
	r.Add(slices.Repeat([]float32{1}, 10_000))
	r.Add(slices.Repeat([]float32{1e6, 1e30}, 100))
	if r.Unit() != 1<<16 || r.Limit() != 1<<20 {
		t.Errorf("with a recurring prize, the unit is %v and the limit %v", r.Unit(), r.Limit())
	}
}
