package normalize

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Most of a game's picture is often a background that never changes. Left in, it swamps the few pixels that
// move, and kills the first layers' units. So each pixel's own mean is taken from it. The scale is one for the
// whole image, since a pixel that seldom changes must not be magnified.
const (
	// minPixelDeviation, in shades from 0 to 255, bounds the scale.
	minPixelDeviation = 20
	// After the first allImages observations, one in every imageStride is taken in. That is a prime,
	// so that it does not keep to the same worlds.
	allImages, imageStride = 256, 13
)

// Images holds what the normaliser needs of images, beside the means that the policy has.
type Images struct {
	// Seen counts the observations, and Count those that were taken in.
	Seen  int64   `json:"seen"`
	Count float64 `json:"count"`
	// Variances has, for each image, the mean of its pixels' variances.
	Variances []float64 `json:"variances"`
}

// Update takes in the images of some observations, and moves the mean and the scale.
func (im *Images) Update(in compute.Inputs, pixels []byte, mean, scale []float32) {
	im.Center(in, pixels, mean)
	for i, variance := range im.Variances {
		scale[in.ImageStats(in.Images[i])] = float32(1 / max(math.Sqrt(variance), minPixelDeviation))
	}
}

// Center moves only the mean. It is for a learner that replays each image many times. With a larger scale,
// that would learn to know the images by their noise.
func (im *Images) Center(in compute.Inputs, pixels []byte, mean []float32) {
	if len(pixels) == 0 {
		return
	}
	im.Variances = append(im.Variances, make([]float64, len(in.Images)-len(im.Variances))...)
	for row := range slices.Chunk(pixels, in.PixelBytes()) {
		im.Seen++
		if im.Seen > allImages && im.Seen%imageStride != 0 {
			continue
		}
		im.Count++
		for i, image := range in.Images {
			variance := moveMeans(mean[in.ImageStats(image):], row[image.At:][:image.Size()], float32(1/im.Count))
			im.Variances[i] += (variance - im.Variances[i]) / im.Count
		}
	}
}

// moveMeans is a step of Welford's method. It gives the mean over the pixels of what that adds to their squares.
func moveMeans(means []float32, shades []byte, share float32) float64 {
	squares := 0.0
	means = means[:len(shades)]
	for i, shade := range shades {
		gap := float32(shade) - means[i]
		means[i] += share * gap
		squares += float64(gap * gap)
	}
	return float64(1-share) * squares / float64(len(shades))
}

func (im *Images) recall(in compute.Inputs, scale []float32) {
	*im = Images{}
	for _, image := range in.Images {
		im.Seen, im.Count = allImages, RecalledCount
		im.Variances = append(im.Variances, math.Pow(float64(scale[in.ImageStats(image)]), -2))
	}
}
