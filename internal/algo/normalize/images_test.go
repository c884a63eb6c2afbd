package normalize

import (
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

func TestEachPixelIsCentredAndEachImageHasOneScale(t *testing.T) {
	lively := compute.Image{Height: 1, Width: 2, Channels: 1}
	still := compute.Image{At: 2, Height: 1, Width: 1, Channels: 1}
	in := compute.Inputs{Floats: []int{0}, Images: []compute.Image{lively, still}}
	mean, scale := make([]float32, in.Stats()), make([]float32, in.Stats())
	var images Images
	images.Update(in, slices.Repeat([]byte{87, 0, 9, 0, 87, 200, 9, 0}, 2000), mean, scale)

	got := slices.Concat(mean[16:19], []float32{1 / scale[16], 1 / scale[18], mean[0], scale[0]})
	for i, want := range []float64{87, 100, 9, 100 / math.Sqrt2, minPixelDeviation, 0, 0} {
		if math.Abs(float64(got[i])-want) > 0.01*want {
			t.Errorf("the means and deviations are %v; number %d should be %v", got, i, want)
		}
	}
}
