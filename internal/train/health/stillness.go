package health

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// After this many steps, only one segment of each batch is looked at.
const closeWatch = 100_000

// stillness follows which of an observation's values stay the same within a life.
type stillness struct {
	// Still lists the places of those that have never changed, and StillAtFirst of those that never have on
	// a life's first step.
	Still        []int `json:"still"`
	StillAtFirst []int `json:"still_at_first"`
	// ImagesMoved and ImagesMovedAtFirst are the converse, for all the images together.
	ImagesMoved        bool `json:"images_moved"`
	ImagesMovedAtFirst bool `json:"images_moved_at_first"`
	HasImages          bool `json:"has_images"`
	// Low and High bound each value over one Agent's first observations, so that they leave out who is who.
	// They are nil before the first.
	Agent string    `json:"agent"`
	Low   []float32 `json:"low"`
	High  []float32 `json:"high"`
	// Steps counts those that had a next observation.
	Steps int64 `json:"steps"`
}

func (st *stillness) add(batch []*trajectory.Segment, spaces *schema.Schema) {
	if st.Steps >= closeWatch {
		batch = batch[:min(1, len(batch))]
	}
	size := spaces.Inputs.Size
	for _, s := range batch {
		if s.Len() == 0 {
			continue
		}
		if st.Low == nil {
			st.begin(s, spaces)
		}
		if s.Age == 0 && s.Agent == st.Agent {
			for _, i := range st.StillAtFirst {
				st.Low[i], st.High[i] = min(st.Low[i], s.Obs[i]), max(st.High[i], s.Obs[i])
			}
		}
		rows := s.Rows()
		st.Steps += int64(rows - 1)
		st.Still = keepStill(st.Still, s.Obs[:rows*size], size)
		st.ImagesMoved = st.ImagesMoved || st.HasImages && imagesDiffer(s, rows, spaces)
		if s.Age == 0 && rows > 1 {
			st.StillAtFirst = keepStill(st.StillAtFirst, s.Obs[:2*size], size)
			st.ImagesMovedAtFirst = st.ImagesMovedAtFirst || st.HasImages && imagesDiffer(s, 2, spaces)
		}
	}
}

func (st *stillness) begin(s *trajectory.Segment, spaces *schema.Schema) {
	st.Still, st.StillAtFirst = numbers(spaces), numbers(spaces)
	st.Low, st.High = make([]float32, spaces.Inputs.Size), make([]float32, spaces.Inputs.Size)
	for _, i := range st.Still {
		st.Low[i], st.High[i] = math.MaxFloat32, -math.MaxFloat32
	}
	st.Agent = s.Agent
	st.HasImages = len(s.Image) > 0 || len(spaces.Numbers) > 1
}

// numbers lists the places in an observation that are not part of an image.
func numbers(spaces *schema.Schema) (places []int) {
	for _, span := range spaces.Numbers {
		for i := span.First; i < span.End; i++ {
			places = append(places, i)
		}
	}
	return places
}

// keepStill drops the places at which any of some observations differs from the first.
func keepStill(places []int, obs []float32, size int) []int {
	return slices.DeleteFunc(places, func(i int) bool {
		for at := i + size; at < len(obs); at += size {
			if obs[at] != obs[i] {
				return true
			}
		}
		return false
	})
}

// imagesDiffer looks at a segment's first rows. A policy's images are in a column of their own, and a script's
// are between the numbers.
func imagesDiffer(s *trajectory.Segment, rows int, spaces *schema.Schema) bool {
	width := len(s.Image) / s.Rows()
	if !bytes.Equal(s.Image[width:rows*width], s.Image[:(rows-1)*width]) {
		return true
	}
	for n := 1; n < len(spaces.Numbers); n++ {
		first, end := spaces.Numbers[n-1].End, spaces.Numbers[n].First
		for row := 1; row < rows; row++ {
			if !bytes.Equal(guard.Bits(s.Obs[first:end]), guard.Bits(s.Obs[row*spaces.Inputs.Size:][first:end])) {
				return true
			}
		}
	}
	return false
}

// telling keeps those of some still values that differ from one life to another.
func (st *stillness) telling(places []int) []int {
	return slices.DeleteFunc(slices.Clone(places), func(i int) bool { return st.Low[i] >= st.High[i] })
}

// frozen reports whether no part of the observation has ever changed within a life.
func (st *stillness) frozen(spaces *schema.Schema) bool {
	return st.Steps > 0 && len(st.Still) == len(numbers(spaces)) && !st.ImagesMoved
}

// blank reports whether the observation is one number that is always the same, as in a world with nothing to show.
func (st *stillness) blank(spaces *schema.Schema) bool {
	return st.frozen(spaces) && len(st.Still) == 1 && len(st.telling(st.Still)) == 0 && !st.HasImages
}

// lags reports whether the observation changes, but never on a life's first step.
func (st *stillness) lags(spaces *schema.Schema) bool {
	stillAtFirst := len(st.StillAtFirst) == len(numbers(spaces)) && !st.ImagesMovedAtFirst
	return st.Steps > 0 && stillAtFirst && !st.frozen(spaces)
}

// valueNames lists some values for a message.
func valueNames(spaces *schema.Schema, places []int) string {
	const most = 6
	var names []string
	for _, i := range places[:min(len(places), most)] {
		names = append(names, spaces.InputName(i))
	}
	if len(places) > most {
		names = append(names, fmt.Sprintf("and %d more", len(places)-most))
	}
	return strings.Join(names, ", ")
}
