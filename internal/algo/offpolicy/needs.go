package offpolicy

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// Needs is the memory that an algorithm will take, given its kind of policy.
func (s Settings) Needs(setup algo.Setup, kind string) ([]algo.Need, error) {
	needs, err := setup.NetworkNeeds(kind, s.Section+".batch", s.Batch)
	if err != nil {
		return nil, err
	}
	// Each transition of a batch has two observations, held here and on the device. The CPU reads images in place.
	sizes := setup.RowSizes()
	batch := algo.NeedOf("batch", s.Section+".batch", int64(s.Batch), 2*float64(2*4*sizes.Obs+sizes.Pixels))

	pipeline := preprocess.New(setup.Group, algo.Images(setup.Config, setup.Group))
	rowBytes := replay.RowBytes(pipeline.Schema)
	for _, source := range pipeline.Sources {
		rowBytes += newFrameBytes(source)
	}
	if setup.GoalRewards != nil {
		rowBytes += replay.HindsightRowBytes
	}
	rows := min(int64(s.Buffer), setup.Config.Steps)
	return append(needs, batch, algo.NeedOf("replay buffer", s.Section+".buffer", rows, float64(rowBytes))), nil
}

// newFrameBytes is what each step adds to an image's stack. How well a picture will compress cannot be known,
// so it is counted whole. The planes of a grid of categories are nearly all zeros, and count as a byte for each cell.
func newFrameBytes(s preprocess.Source) int {
	planes := len(s.Planes) / s.Axes.Frames
	switch {
	case s.Of.Kind == env.KindCategories:
		planes = s.Axes.Channels
	case s.Axes.HasColour() || !preprocess.IsPicture(s.Of, s.Image):
	case planes%3 == 0: // a picture's other channels are taken for frames that the world has stacked
		planes = 3
	default:
		planes = 1
	}
	return planes * s.Height * s.Width
}
