package export

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// picture is a field that the network reads as an image. Package preprocess says what is done to it.
type picture struct {
	preprocess.Source
	// Previous is where an agent's frames hold the observation before, for Deflicker.
	Previous int
}

func picturesOf(p *preprocess.Pipeline) (pictures []picture) {
	previous := p.Schema.Inputs.PixelBytes()
	for _, source := range p.Sources {
		s := picture{Source: source, Previous: previous}
		if s.Deflicker {
			previous += s.FrameSize()
		}
		pictures = append(pictures, s)
	}
	return pictures
}

// IsFloats and IsCategories tell the field's kind, which is otherwise bytes.
func (s picture) IsFloats() bool     { return s.Of.Kind == env.KindFloats }
func (s picture) IsCategories() bool { return s.Of.Kind == env.KindCategories }

// Low and Scale turn a float into a byte.
func (s picture) Low() float32   { return s.Of.Low[0] }
func (s picture) Scale() float32 { return 255 / (s.Of.High[0] - s.Of.Low[0]) }

// Area counts the pixels before resizing.
func (s picture) Area() int { return s.Axes.Height * s.Axes.Width }

// Resizes reports whether the network reads another size than the world gives.
func (s picture) Resizes() bool { return s.Height != s.Axes.Height || s.Width != s.Axes.Width }

// Step is from pixel to pixel among the field's values.
func (s picture) Step() int { return s.Planes[0].Step }

// Gap is from channel to channel among them.
func (s picture) Gap() int {
	gap, _ := s.Axes.Channel(0, 1)
	return gap
}

// FrameSize is the bytes that one observation gives, and Older those of the rest of the stack.
func (s picture) FrameSize() int { return s.To.Size() / s.Stack }
func (s picture) Older() int     { return s.To.Size() - s.FrameSize() }

// KeepsFrames reports whether an agent's earlier frames are ever needed.
func (n *network) KeepsFrames() bool {
	return slices.ContainsFunc(n.Pictures, func(s picture) bool { return s.Stack > 1 || s.Deflicker })
}

// isPicture reports whether a field of the world's observation is read as an image.
func (n *network) isPicture(field int) bool {
	return slices.ContainsFunc(n.Pictures, func(s picture) bool { return s.Field == field })
}

// byteCount is that of a field of bytes.
func byteCount(f env.Field) int {
	a := preprocess.AxesOf(f.Shape, f.ChannelsFirst)
	return a.Frames * a.Height * a.Width * a.Channels
}

func describeBytes(f env.Field) string {
	order := "each pixel's channels side by side"
	if f.ChannelsFirst {
		order = "a plane for each channel"
	}
	if len(f.Shape) == 2 {
		order = "one channel"
	}
	return fmt.Sprintf("a raw image of bytes: rows from the top, with %s", order)
}
