package python

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// gridSide is as in grids.py.
const gridSide = 5

// MayChangeKind reports whether a field that a worker gives under net.encoder=none may otherwise be an image or
// categories. That also depends on the type of its space, which a field does not record.
func MayChangeKind(f env.Field) bool {
	if f.Kind != env.KindFloats || len(f.Shape) < 2 || len(f.Shape) > 4 || len(f.Low) == 0 {
		return false
	}
	axes := preprocess.AxesOf(f.Shape, preprocess.GuessChannelsFirst(f.Shape))
	low, high := slices.Min(f.Low), slices.Max(f.High)
	isFlags := low == 0 && high == 1 && len(f.Shape) > 2
	return min(axes.Height, axes.Width) >= gridSide && high-low <= 255 && !isFlags
}
