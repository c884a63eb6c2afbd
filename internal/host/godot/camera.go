package godot

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// maxChannels is the most that one of Godot's images has.
const maxChannels = 4

// cameraShape gives height, width, channels, which is the order of a camera's bytes whatever it declares.
// The plugin declares channels, height, width, and at first declared width, height, channels.
func cameraShape(declared []int) []int {
	if declared[0] < declared[2] {
		return []int{declared[1], declared[2], declared[0]}
	}
	return []int{declared[1], declared[0], declared[2]}
}

func cameraImage(name string, declared []int) env.Field {
	if declared[0] < declared[2] && declared[0] > maxChannels { // a script has joined several images
		return env.Field{Name: name, Kind: env.KindImage, Shape: declared, ChannelsFirst: true}
	}
	return env.Field{Name: name, Kind: env.KindImage, Shape: cameraShape(declared)}
}

// hexReader reads the text in which the plugin sends an image. It keeps its buffers from one to the next.
type hexReader struct{ data, fitted []byte }

func (r *hexReader) decode(text value) (err error) {
	if r.data, err = hex.AppendDecode(r.data[:0], text.text()); err != nil {
		return fmt.Errorf("is the text %s, which is neither numbers nor an image in hex", show(text))
	}
	return nil
}

// readImage fills an image's bytes.
func (r *hexReader) readImage(pixels []byte, field env.Field, given value) error {
	if given.kind() != "string" {
		return fmt.Errorf("is %s, and not an image in hex", show(given))
	}
	if err := r.decode(given); err != nil {
		return err
	}
	if data := r.fit(field.Shape, 1); data != nil {
		copy(pixels, data)
		return nil
	}
	if halves := r.fit(field.Shape, 2); halves != nil {
		return shade(pixels, halves)
	}
	return fmt.Errorf("has %d bytes, and an image of shape %v has %d", len(r.data), field.Shape, len(pixels))
}

// appendValues reads an image as real numbers: one for each byte, or for each half-precision float.
func (r *hexReader) appendValues(out []float32, field env.Field, given value) ([]float32, error) {
	if err := r.decode(given); err != nil {
		return out, err
	}
	if halves := r.fit(field.Shape, 2); halves != nil {
		for ; len(halves) > 0; halves = halves[2:] {
			out = append(out, halfToFloat(halves))
		}
		return out, nil
	}
	data := r.fit(field.Shape, 1)
	if data == nil {
		data = r.data // the caller reports its length
	}
	for _, b := range data {
		out = append(out, float32(b))
	}
	return out, nil
}

// opaque is a full alpha, by the bytes in a value.
var opaque = [][]byte{1: {0xff}, 2: {0x00, 0x3c}}

// fit gives the decoded data as an image of a shape, with so many bytes in each value, or nil if it is not one.
// It drops or adds an alpha, since the renderer and not the plugin decides whether there is one.
func (r *hexReader) fit(shape []int, depth int) []byte {
	size := env.Floats("", shape...).Size() * depth
	if len(r.data) == size {
		return r.data
	} else if len(shape) != 3 {
		return nil
	}
	area, rgb, rgba := shape[0]*shape[1], 3*depth, 4*depth
	r.fitted = r.fitted[:0]
	switch {
	case shape[2] == 3 && len(r.data) == area*rgba:
		for at := 0; at < len(r.data); at += rgba {
			r.fitted = append(r.fitted, r.data[at:at+rgb]...)
		}
	case shape[2] == 4 && len(r.data) == area*rgb:
		for at := 0; at < len(r.data); at += rgb {
			r.fitted = append(append(r.fitted, r.data[at:at+rgb]...), opaque[depth]...)
		}
	default:
		return nil
	}
	return r.fitted
}

// shade turns half-precision floats into bytes. As on a screen, 1 is the brightest.
func shade(pixels, halves []byte) error {
	for i := range pixels {
		v := halfToFloat(halves[2*i:])
		if math.IsNaN(float64(v)) {
			return errors.New("is an image of half-precision floats, and has a NaN")
		}
		pixels[i] = byte(min(max(v, 0), 1)*255 + 0.5)
	}
	return nil
}

func halfToFloat(pair []byte) float32 {
	bits := uint32(binary.LittleEndian.Uint16(pair))
	// Shifted into a float32's bits, a half's exponent is too small by 112, unless it is all ones.
	wide := bits&0x8000<<16 | bits&0x7fff<<13
	if bits&0x7c00 == 0x7c00 {
		wide |= 0x7f800000
	}
	return math.Float32frombits(wide) * 0x1p112
}
