package cluster

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// imageColumn is the place of the images among the columns.
var imageColumn = slices.IndexFunc(trajectory.Columns, func(c trajectory.Column) bool { return c.Name == "image" })

// stacks lays out a group's images for sending. A segment's first row goes whole. Of each later row only the newest
// frames go, since the others are in the row before.
type stacks struct{ *preprocess.Pipeline }

func (s stacks) rowBytes() int { return s.Schema.Inputs.PixelBytes() }

func frameBytes(source preprocess.Source) int { return source.To.Size() / source.Stack }

// packedBytes is the size of a segment's images as they are sent.
func (s stacks) packedBytes(rows int) int {
	bytes := min(rows, 1) * s.rowBytes()
	for _, source := range s.Sources {
		bytes += max(rows-1, 0) * frameBytes(source)
	}
	return bytes
}

// pack appends a segment's images.
func (s stacks) pack(packed, images []byte) []byte {
	size := s.rowBytes()
	packed = append(packed, images[:min(size, len(images))]...)
	for at := size; at < len(images); at += size {
		for _, source := range s.Sources {
			end := at + source.To.At + source.To.Size()
			packed = append(packed, images[end-frameBytes(source):end]...)
		}
	}
	return packed
}

// unpack fills in a segment's images, and gives what is left unread.
func (s stacks) unpack(images, packed []byte) []byte {
	size := s.rowBytes()
	packed = packed[copy(images[:min(size, len(images))], packed):]
	for at := size; at < len(images); at += size {
		for _, source := range s.Sources {
			before := images[at-size+source.To.At:][:source.To.Size()]
			stack := images[at+source.To.At:][:source.To.Size()]
			older := copy(stack, before[frameBytes(source):])
			packed = packed[copy(stack[older:], packed):]
		}
	}
	return packed
}
