package board_test

import (
	"bytes"
	"image/color"
	"image/png"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestAPythonWorldIsSeenThroughItsRender(t *testing.T) {
	python := testutil.Python(t)
	file := filepath.Join(testutil.Root(), "internal", "ui", "board", "testdata", "drawn.py")
	third := func(t *testing.T, environment string) frame {
		t.Parallel()
		if !strings.HasPrefix(environment, "gym:") {
			environment = file + ":" + environment
		}
		s := newSite(t)
		s.train("a", environment, surefoot.Settings{"steps": 1, "worlds": 1, "python.executable": python})
		frames := s.watch(3)
		return frames[len(frames)-1]
	}
	for name, want := range map[string]render.Picture{
		"Typed":   {Text: "ansi 2", Seconds: 0.5},
		"wrapped": {Text: "ansi 2", Seconds: 0.5},
		"Old":     {Text: "ansi 2", Seconds: 0.5},
		"Printed": {Text: "age 2\n", Seconds: 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			if f := third(t, name); !reflect.DeepEqual(f.Picture, want) {
				t.Errorf("got %+v", f)
			}
		})
	}
	for name, want := range map[string]struct {
		width  int
		corner uint8
	}{"gym:CartPole-v1": {600, 255}, "vector": {600, 255}, "Grey": {5, 102}} {
		t.Run(strings.TrimPrefix(name, "gym:"), func(t *testing.T) {
			f := third(t, name)
			picture, err := png.Decode(bytes.NewReader(f.PNG))
			corner := color.RGBA{R: want.corner, G: want.corner, B: want.corner, A: 255}
			if err != nil || picture.Bounds().Dx() != want.width || picture.At(0, 0) != corner {
				t.Errorf("got %v, %q", err, f.Error)
			}
		})
	}
	for name, want := range map[string]string{
		"Blind":  "does not draw itself",
		"Raises": "render raised ValueError: no paint",
		"Odd":    "which is no picture",
		"Dies":   "status 7 in render",
	} {
		t.Run(name, func(t *testing.T) {
			if f := third(t, name); !strings.Contains(f.Error, want) {
				t.Errorf("got %+v", f)
			}
		})
	}
}
