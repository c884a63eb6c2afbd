package inputstats

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/picture"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// maxImages is the most of a group's images that are shown.
const maxImages = 8

// keepImages takes those of the last step of a batch's longest segment, which is the likeliest to have a full stack.
func (s *Sample) keepImages(batch []*trajectory.Segment) {
	size := s.schema.Inputs.PixelBytes()
	if size == 0 || len(batch) == 0 {
		return
	}
	longest := slices.MaxFunc(batch, func(a, b *trajectory.Segment) int { return a.Len() - b.Len() })
	if longest.Len() > 0 {
		s.pixels = append(s.pixels[:0], longest.Image[(longest.Len()-1)*size:][:size]...)
		s.drawn = nil
	}
}

// images draws those that were kept, once.
func (s *Sample) images() []rundir.ImageView {
	if s.drawn != nil || s.pixels == nil {
		return s.drawn
	}
	for i := range s.pipeline.Sources[:min(len(s.pipeline.Sources), maxImages)] {
		source := &s.pipeline.Sources[i]
		tiles, omitted := picture.Tiles(source, s.pixels)
		own := s.pixels[source.To.At:][:source.To.Size()]
		newest := own[len(own)-len(own)/source.Stack:]
		view := rundir.ImageView{
			Name: source.Of.Name, Shape: source.Of.Shape, Prepared: picture.Describe(source),
			Min: slices.Min(newest), Max: slices.Max(newest), Omitted: omitted, PNG: picture.Strip(tiles),
		}
		for _, t := range tiles {
			view.Labels = append(view.Labels, t.Label)
		}
		s.drawn = append(s.drawn, view)
	}
	return s.drawn
}
