// Package preprocess turns the pictures and grids that a world gives into the images that a network reads.
// Its arithmetic is exact, so that every export can give the same bytes.
//
// For each field that a policy reads as an image:
//
//  1. Each channel becomes a plane of bytes. Bytes stay as they are. A float becomes
//     floor((x - low) * (255 / (high - low)) + 0.5), in float32, held within 0 to 255. A channel of categories becomes
//     a plane for each class, which is 255 where the class is and 0 elsewhere.
//  2. With Grey, the planes R, G and B of each frame become (77 R + 150 G + 29 B + 128) >> 8. Any alpha is dropped.
//  3. Each plane is resized. A new pixel is the mean of the area that it covers, with halves rounded up.
//  4. With Deflicker, each byte becomes the larger of itself and that from the observation before.
//  5. The planes follow those of the agent's Stack-1 decisions before. At its birth, those are zeros.
package preprocess

import (
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Image says how a policy reads one field as an image. The policy file stores it.
type Image struct {
	// Field is its number in the observation.
	Field int `json:"field"`
	// ChannelsFirst is as in [env.Field].
	ChannelsFirst bool `json:"channels_first,omitempty"`
	Grey          bool `json:"grey,omitempty"`
	// Height and Width are those after resizing.
	Height    int  `json:"height"`
	Width     int  `json:"width"`
	Deflicker bool `json:"deflicker,omitempty"`
	Stack     int  `json:"stack"`
}

// The limits on a prepared image.
const (
	MaxSide  = 4096
	MaxStack = 64
	MaxBytes = 1 << 24
)

// Axes is the shape of a field that is read as an image. Frames counts those that the world itself has stacked.
type Axes struct {
	Frames, Height, Width, Channels int
	ChannelsFirst                   bool
}

// AxesOf reads a shape of 2 to 4 axes.
func AxesOf(shape []int, channelsFirst bool) Axes {
	a := Axes{Frames: 1, ChannelsFirst: channelsFirst}
	if len(shape) == 4 {
		a.Frames, shape = shape[0], shape[1:]
	}
	switch {
	case len(shape) == 2:
		a.Height, a.Width, a.Channels = shape[0], shape[1], 1
	case channelsFirst:
		a.Channels, a.Height, a.Width = shape[0], shape[1], shape[2]
	default:
		a.Height, a.Width, a.Channels = shape[0], shape[1], shape[2]
	}
	return a
}

// Channel gives where a channel of a frame begins among the field's values, and the step from pixel to pixel.
func (a Axes) Channel(frame, channel int) (first, step int) {
	area := a.Height * a.Width
	if a.ChannelsFirst {
		return (frame*a.Channels + channel) * area, 1
	}
	return frame*a.Channels*area + channel, a.Channels
}

// HasColour reports whether the channels can be red, green and blue, perhaps with alpha.
func (a Axes) HasColour() bool { return a.Channels == 3 || a.Channels == 4 && !a.ChannelsFirst }

// Plane says where one plane of a prepared observation comes from.
type Plane struct {
	// First and Step are as [Axes.Channel] gives them. With Grey, they are those of red.
	First, Step int
	// Class, for categories, is the value that the plane marks.
	Class float32
}

// Planes lists those that one observation of the field gives.
func (im Image) Planes(f env.Field) (planes []Plane) {
	im.eachChannel(f, func(first, step int, low, high float32) {
		for class := int(low); class <= int(high); class++ {
			planes = append(planes, Plane{first, step, float32(class)})
		}
	})
	return planes
}

// eachChannel visits those that are kept. For categories, low and high are the channel's least and greatest class.
func (im Image) eachChannel(f env.Field, visit func(first, step int, low, high float32)) {
	a := AxesOf(f.Shape, im.ChannelsFirst)
	for frame := range a.Frames {
		for channel := 0; channel < a.Channels && (channel == 0 || !im.Grey); channel++ {
			first, step := a.Channel(frame, channel)
			var low, high float32
			if f.Kind == env.KindCategories {
				low, high = math.MaxFloat32, -math.MaxFloat32
				for i := range a.Height * a.Width {
					least, greatest := f.Bounds(first + i*step)
					low, high = min(low, least), max(high, greatest)
				}
			}
			visit(first, step, low, high)
		}
	}
}

// channels counts those of the image that the network gets.
func (im Image) channels(f env.Field) (planes int) {
	im.eachChannel(f, func(_, _ int, low, high float32) { planes += int(high-low) + 1 })
	return planes * im.Stack
}

// Layout places a group's images, one after another.
func Layout(g env.Group, images []Image) (places []compute.Image) {
	at := 0
	for _, im := range images {
		place := compute.Image{At: at, Height: im.Height, Width: im.Width, Channels: im.channels(g.Observation[im.Field])}
		places = append(places, place)
		at += place.Size()
	}
	return places
}

// Rest is the group without the fields that are read as images.
func Rest(g env.Group, images []Image) env.Group {
	all := g.Observation
	g.Observation = nil
	for i, f := range all {
		if len(images) > 0 && images[0].Field == i {
			images = images[1:]
			continue
		}
		g.Observation = append(g.Observation, f)
	}
	return g
}

// Check refuses images that do not suit a valid group, or are past a limit.
func Check(g env.Group, images []Image) error {
	bytes := 0.0
	for i, im := range images {
		if im.Field < 0 || im.Field >= len(g.Observation) || i > 0 && im.Field <= images[i-1].Field {
			return fmt.Errorf("image %d is of field %d, which does not exist or is out of order", i, im.Field)
		}
		f := g.Observation[im.Field]
		if !im.suits(f) {
			return fmt.Errorf("field %s, of kind %s and shape %v, cannot be read as the image %+v", f.Name, f.Kind, f.Shape, im)
		}
		bytes += float64(im.Height*im.Width) * float64(im.channels(f))
	}
	if bytes > MaxBytes {
		return fmt.Errorf("its images would take %.0f bytes for each observation; the limit is %d", bytes, MaxBytes)
	}
	for _, f := range Rest(g, images).Observation {
		if f.Kind == env.KindImage {
			return fmt.Errorf("it does not say how to read the image %s", f.Name)
		}
	}
	return nil
}

func (im Image) suits(f env.Field) bool {
	if len(f.Shape) < 2 || len(f.Shape) > 4 || min(im.Height, im.Width, im.Stack) < 1 {
		return false
	}
	if max(im.Height, im.Width) > MaxSide || im.Stack > MaxStack {
		return false
	}
	if im.Grey && !AxesOf(f.Shape, im.ChannelsFirst).HasColour() {
		return false
	}
	switch f.Kind {
	case env.KindImage:
		return im.ChannelsFirst == f.ChannelsFirst
	case env.KindFloats:
		_, _, bounded := commonBounds(f)
		return bounded
	case env.KindCategories:
		return !im.Grey
	default:
		return false
	}
}

// commonBounds gives the bounds that all of a field's values share, if they do share finite ones.
func commonBounds(f env.Field) (low, high float32, ok bool) {
	if len(f.Low) == 0 || len(f.High) == 0 {
		return 0, 0, false
	}
	low, high = f.Bounds(0)
	for i := range max(len(f.Low), len(f.High)) {
		if otherLow, otherHigh := f.Bounds(i); otherLow != low || otherHigh != high {
			return 0, 0, false
		}
	}
	return low, high, high-low >= 1e-9 && high-low <= 1e9
}
