package explore

import (
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

const (
	// maxAxes is the most axes of the grid. More real inputs than this are mixed at random into so many.
	maxAxes = 6
	// firstCells is about how many cells of the grid the first policy reaches.
	firstCells = 256
	// An image of up to exactPlaces is a grid of codes, in which every value matters. A larger one is seen as
	// blocks by blocks, each in one of so many shades.
	exactPlaces, blocks, shades = 400, 8, 8
)

// cells describes an observation by a few discrete features, so that visits can be counted. Each category is one,
// as is each set's size and each part of an image. The real numbers together are one: their box in a grid.
type cells struct {
	// Origin and Scale place each real input on the grid.
	Origin []float64 `json:"origin"`
	Scale  []float64 `json:"scale"`

	mixing [][maxAxes]float64 // each input's part in each axis
}

// fitCells suits the grid to how far each input moves in a batch.
func fitCells(batch []*trajectory.Segment, in compute.Inputs) *cells {
	c := &cells{Origin: make([]float64, len(in.Floats)), Scale: make([]float64, len(in.Floats))}
	const spreads = 4 // that most values lie within
	perSpread := math.Pow(firstCells, 1/float64(min(max(len(in.Floats), 2), maxAxes))) / spreads
	var values []float64
	for i, at := range in.Floats {
		values = values[:0]
		for _, s := range batch {
			for row := range s.Len() {
				values = append(values, float64(s.Obs[row*in.Size+at]))
			}
		}
		mean, spread := moments(values)
		if spread == 0 { // it has yet to move, so any ordinary move should be seen
			spread = 1.0 / spreads
		}
		c.Origin[i], c.Scale[i] = mean, perSpread/spread
	}
	return c
}

func moments(x []float64) (mean, spread float64) {
	for _, v := range x {
		mean += v
	}
	mean /= float64(len(x))
	for _, v := range x {
		spread += (v - mean) * (v - mean)
	}
	return mean, math.Sqrt(spread / float64(len(x)))
}

// newMixing is the same in every run, so a checkpoint need not hold it.
func newMixing(inputs int) [][maxAxes]float64 {
	mixing, rng := make([][maxAxes]float64, inputs), rand.New(rand.NewPCG(1, 1))
	for i := range mixing {
		if inputs <= maxAxes {
			mixing[i][i] = 1
			continue
		}
		for axis := range maxAxes {
			mixing[i][axis] = rng.NormFloat64() / math.Sqrt(float64(inputs))
		}
	}
	return mixing
}

// appendFeatures gives a hash for each feature of one of a segment's observations.
func (c *cells) appendFeatures(features []uint64, s *trajectory.Segment, row int, in compute.Inputs) []uint64 {
	obs := s.Obs[row*in.Size:][:in.Size]
	features = append(features, c.box(obs, in))
	for _, category := range in.Categories {
		features = append(features, mix(uint64(category.At)<<32, uint64(int64(obs[category.At]))))
	}
	for _, set := range in.Sets {
		features = append(features, mix(uint64(set.At)<<32, uint64(obs[set.At])))
	}
	for _, im := range in.Images {
		pixels, origin := s.Image[row*in.PixelBytes()+im.At:][:im.Size()], in.Size+im.At
		if im.Height*im.Width <= exactPlaces {
			features = appendCodes(features, origin, pixels)
		} else {
			features = appendBlocks(features, origin, pixels, im)
		}
	}
	return features
}

func (c *cells) box(obs []float32, in compute.Inputs) (hash uint64) {
	if c.mixing == nil {
		c.mixing = newMixing(len(in.Floats))
	}
	var place [maxAxes]float64
	for i, at := range in.Floats {
		x := (float64(obs[at]) - c.Origin[i]) * c.Scale[i]
		for axis, part := range &c.mixing[i] {
			place[axis] += part * x
		}
	}
	for _, x := range place {
		hash = mix(hash, math.Float64bits(math.Floor(x+0.5)))
	}
	return hash
}

func appendCodes(features []uint64, origin int, codes []byte) []uint64 {
	for i, code := range codes {
		if code != 0 {
			features = append(features, mix(uint64(origin+i)<<32, uint64(code)))
		}
	}
	return features
}

func appendBlocks(features []uint64, origin int, pixels []byte, im compute.Image) []uint64 {
	var sums [blocks * blocks]int
	for line := range im.Channels * im.Height {
		row, band := pixels[line*im.Width:][:im.Width], sums[line%im.Height*blocks/im.Height*blocks:]
		for block := range blocks {
			for _, value := range row[block*im.Width/blocks : (block+1)*im.Width/blocks] {
				band[block] += int(value)
			}
		}
	}
	brightest := 256 * len(pixels) / len(sums)
	for i, sum := range sums {
		features = append(features, mix(uint64(origin+i)<<32, uint64(sum*shades/brightest)))
	}
	return features
}

// mix adds a value to a hash.
func mix(hash, value uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	hash = (hash + value + 1) * golden
	hash = (hash ^ hash>>32) * golden
	return hash ^ hash>>29
}
