package preprocess

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// Options are the settings for a group's images.
type Options struct {
	// Size is a height and a width, or empty to shrink only a picture that is large.
	Size            []int
	Grey, Deflicker bool
	Stack           int
	// Grids means that fields of floats or categories are read as images too, if they look like one.
	Grids bool
}

const (
	// A grid has at least minSide cells each way. One with pictureSide is a picture.
	minSide, pictureSide = 5, 32
	// A picture of more than maxArea is shrunk to about usualArea.
	maxArea, usualArea = 96 * 96, 84 * 84
	// maxColours is red, green, blue and alpha.
	maxColours = 4
	// Floats that are more oblong than this are taken for a table.
	maxAspect = 2
	// maxPlanes is the most that a grid of categories may need.
	maxPlanes = 256
)

// Choose says which of a group's fields to read as images, and how.
func Choose(g env.Group, o Options) (images []Image) {
	for i, f := range g.Observation {
		im := Image{Field: i, ChannelsFirst: f.ChannelsFirst, Deflicker: o.Deflicker, Stack: o.Stack}
		if f.Kind != env.KindImage {
			im.ChannelsFirst = GuessChannelsFirst(f.Shape)
			if !o.Grids || !isGrid(f, im.ChannelsFirst) {
				continue
			}
		}
		axes := AxesOf(f.Shape, im.ChannelsFirst)
		im.Height, im.Width = axes.Height, axes.Width
		if f.Kind == env.KindImage || IsPicture(f, im) {
			im.Grey = o.Grey && axes.HasColour()
			// Floats that may be a matrix or a map, whose every cell counts, are resized only if that is asked for.
			if len(o.Size) > 0 || f.Kind == env.KindImage || f.High[0] == 255 || axes.HasColour() {
				im.Height, im.Width = o.resized(axes)
			}
		}
		images = append(images, im)
	}
	return images
}

// IsPicture tells a picture from a small grid, or one of categories.
func IsPicture(f env.Field, im Image) bool {
	axes := AxesOf(f.Shape, im.ChannelsFirst)
	return f.Kind != env.KindCategories && min(axes.Height, axes.Width) >= pictureSide
}

func (o Options) resized(a Axes) (height, width int) {
	if len(o.Size) == 2 {
		return o.Size[0], o.Size[1]
	}
	if a.Height*a.Width <= maxArea {
		return a.Height, a.Width
	}
	scale := math.Sqrt(usualArea / float64(a.Height*a.Width))
	shrink := func(side int) int { return min(max(int(math.Round(scale*float64(side))), 1), MaxSide) }
	return shrink(a.Height), shrink(a.Width)
}

// GuessChannelsFirst reads a shape's last three axes. If only the first or only the last is as short as a colour's,
// that is the channels. Otherwise they are the one that leaves the squarer grid.
func GuessChannelsFirst(shape []int) bool {
	if len(shape) < 3 {
		return false
	}
	first, middle, last := shape[len(shape)-3], shape[len(shape)-2], shape[len(shape)-1]
	if (first <= maxColours) != (last <= maxColours) {
		return first <= maxColours
	}
	return aspect(middle, last) < aspect(first, middle)
}

func aspect(a, b int) float64 { return float64(max(a, b)) / float64(min(a, b)) }

// isGrid reports whether a field's values seem to be laid out in space.
func isGrid(f env.Field, channelsFirst bool) bool {
	if len(f.Shape) < 2 || len(f.Shape) > 4 {
		return false
	}
	axes := AxesOf(f.Shape, channelsFirst)
	side := min(axes.Height, axes.Width)
	switch f.Kind {
	case env.KindCategories:
		return side >= minSide && Image{ChannelsFirst: channelsFirst, Stack: 1}.channels(f) <= maxPlanes
	case env.KindFloats: // with two short axes, that is more often a table of vehicles or of rays
		low, high, bounded := commonBounds(f)
		isShade := bounded && low == 0 && (high == 1 || high == 255)
		isShade = isShade && (high == 255 || aspect(axes.Height, axes.Width) <= maxAspect)
		return isShade && (side >= pictureSide || side >= minSide && len(f.Shape) > 2 && high == 1)
	default:
		return false
	}
}
