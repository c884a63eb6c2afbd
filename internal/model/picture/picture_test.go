package picture

import (
	"bytes"
	"image/color"
	"image/png"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

func pipelineOf(f env.Field, o preprocess.Options) (*preprocess.Pipeline, []byte) {
	g := env.Group{Observation: []env.Field{f}}
	o.Grids = true
	p := preprocess.New(g, preprocess.Choose(g, o))
	return p, make([]byte, p.FrameBytes)
}

func TestTheNewestFrameComesFirstInColour(t *testing.T) {
	camera := env.Image("camera", 4, 6, 3)
	p, frames := pipelineOf(camera, preprocess.Options{Stack: 2})
	obs := make([]float32, camera.Size())
	for _, shade := range [][]byte{{1, 2, 3}, {200, 100, 50}} {
		copy(camera.Pixels(obs)[(1*6+5)*3:], shade)
		p.Push(frames, obs, &preprocess.Scratch{})
	}
	tiles, _ := Tiles(&p.Sources[0], frames)
	strip, err := png.Decode(bytes.NewReader(Strip(tiles)))
	if err != nil {
		t.Fatal(err)
	}
	newest, before := color.RGBA{200, 100, 50, 255}, color.RGBA{1, 2, 3, 255}
	if strip.At(5, 1) != newest || strip.At(5, 4+1) != before || strip.Bounds().Dy() != 8 {
		t.Errorf("the strip is %v, with %v and %v", strip.Bounds(), strip.At(5, 1), strip.At(5, 5))
	}
	sheet, err := png.Decode(bytes.NewReader(Sheet(p, frames)))
	if err != nil {
		t.Fatal(err)
	}
	if size := sheet.Bounds().Size(); sheet.At(size.X*11/24, size.Y*3/8) != newest || size.X < usualWidth/2 {
		t.Errorf("the sheet is %v, and lacks the newest frame", size)
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		field   env.Field
		options preprocess.Options
		is      string
		labels  []string // the first few
		omitted int
	}{
		{env.Image("", 210, 160, 3), preprocess.Options{Size: []int{84, 84}, Grey: true, Stack: 3},
			"84x84 grey, 3 frames", []string{"newest", "1 before", "2 before"}, 0},
		{env.Image("", 40, 50, 4), preprocess.Options{Stack: 1}, "40x50 in 4 planes", []string{"", "channel 3"}, 0},
		{env.Floats("", 7, 7, 3).Within(0, 1), preprocess.Options{Stack: 1},
			"7x7 in 3 planes", []string{"channel 0", "channel 1", "channel 2"}, 0},
		{env.Categories("", 40, 6, 6, 2), preprocess.Options{Stack: 1},
			"6x6 in 80 planes", []string{"channel 0, class 0", "channel 0, class 1"}, 16},
		{env.Image("", 8, 8, 3), preprocess.Options{Size: []int{900, 900}, Stack: 2},
			"900x900 colour, 2 frames", []string{"newest"}, 1},
	} {
		p, frames := pipelineOf(c.field, c.options)
		tiles, omitted := Tiles(&p.Sources[0], frames)
		var labels []string
		for _, tile := range tiles[:len(c.labels)] {
			labels = append(labels, tile.Label)
		}
		is, size := Describe(&p.Sources[0]), tiles[0].Image.Rect.Size()
		if is != c.is || !slices.Equal(labels, c.labels) || omitted != c.omitted || size.X*size.Y > maxPixels {
			t.Errorf("%s is described as %s, with %q of size %v, and %d left out", c.is, is, labels, size, omitted)
		}
	}
}
