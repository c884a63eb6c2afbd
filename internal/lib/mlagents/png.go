package mlagents

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"slices"
)

// A compressed sensor is PNG files end to end. Their channels are counted through all the files, and its mapping gives
// each one's place among the sensor's own, or -1. Those that have the same place are averaged, as for grey.

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	colours      = 3
	// maxSources bounds the files' channels for each of the sensor's.
	maxSources = 4
)

// imageReader decodes compressed sensors, and reuses its memory.
type imageReader struct {
	file    bytes.Reader
	mapping []int
	sources []int    // for each of the sensor's channels
	sums    []uint32 // for each of its bytes
}

// read fills the bytes of an image [H, W, C].
func (r *imageReader) read(pixels []byte, o *observation) error {
	channels, height, width := o.shape[0], o.shape[1], o.shape[2]
	if err := r.readMapping(o.mapping, channels); err != nil {
		return err
	}
	r.sums = append(r.sums[:0], make([]uint32, len(pixels))...)
	data := o.data
	for mapping := r.mapping; len(mapping) > 0; {
		start := bytes.Index(data, []byte(pngSignature))
		if start < 0 {
			return fmt.Errorf("its PNG files have %d channels, and it needs %d", len(r.mapping)-len(mapping), len(r.mapping))
		}
		p, err := r.decode(data[start:], height, width)
		if err != nil {
			return err
		}
		used := min(p.channels, len(mapping))
		r.add(p, mapping[:used], channels)
		data, mapping = data[len(data)-r.file.Len():], mapping[used:]
	}
	for c, sources := range r.sources {
		n := uint32(sources)
		for at := c; at < len(pixels); at += channels {
			pixels[at] = byte((r.sums[at] + n/2) / n)
		}
	}
	return nil
}

// readMapping makes one up for a sensor that has none: grey from the three colours, or else the first channels.
func (r *imageReader) readMapping(given []int, channels int) error {
	r.mapping = append(r.mapping[:0], given...)
	if len(given) == 0 && channels == 1 {
		r.mapping = append(r.mapping, make([]int, colours)...)
	}
	for c := 0; len(given) == 0 && channels > 1 && c < channels; c++ {
		r.mapping = append(r.mapping, c)
	}
	if len(r.mapping) > maxSources*channels {
		return tooMany("entries in its channel mapping", maxSources*channels)
	}
	r.sources = append(r.sources[:0], make([]int, channels)...)
	for _, c := range r.mapping {
		if c < -1 || c >= channels {
			return fmt.Errorf("its channel mapping has %d, and it has %d channels", c, channels)
		}
		if c >= 0 {
			r.sources[c]++
		}
	}
	if c := slices.Index(r.sources, 0); c >= 0 {
		return fmt.Errorf("its channel mapping has nothing for channel %d", c)
	}
	return nil
}

// picture is a decoded file. It has four bytes for each pixel, of which the first so many are its channels.
type picture struct {
	bytes    []byte
	channels int
}

// decode reads one file, and leaves r.file at its end. It looks at the size first, since a small file can be huge.
func (r *imageReader) decode(data []byte, height, width int) (picture, error) {
	r.file.Reset(data)
	size, err := png.DecodeConfig(&r.file)
	if err == nil && (size.Height != height || size.Width != width) {
		return picture{}, fmt.Errorf("its PNG file has height %d and width %d, and its shape has %d and %d",
			size.Height, size.Width, height, width)
	}
	var decoded image.Image
	if err == nil {
		r.file.Reset(data)
		decoded, err = png.Decode(&r.file)
	}
	switch p := decoded.(type) {
	case nil:
		return picture{}, fmt.Errorf("its PNG file is damaged: %w", err)
	case *image.RGBA:
		return picture{p.Pix, colours}, nil
	case *image.NRGBA:
		return picture{p.Pix, colours + 1}, nil
	}
	converted := image.NewRGBA(decoded.Bounds())
	draw.Draw(converted, converted.Rect, decoded, image.Point{}, draw.Src)
	return picture{converted.Pix, colours}, nil
}

func (r *imageReader) add(p picture, mapping []int, channels int) {
	for source, c := range mapping {
		if c < 0 {
			continue
		}
		for from, to := source, c; to < len(r.sums); from, to = from+4, to+channels {
			r.sums[to] += uint32(p.bytes[from])
		}
	}
}
