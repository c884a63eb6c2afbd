package video

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/image/draw"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host/render"
)

func write(t *testing.T, path string, pictures ...render.Picture) error {
	t.Helper()
	file, err := Create(t.Context(), path)
	if err != nil {
		return err
	}
	defer file.Discard()
	for _, p := range pictures {
		if err := file.Add(p); err != nil {
			return err
		}
	}
	return file.Finish()
}

// watch gives the screen as a GIF leaves it, and its length in hundredths of a second.
func watch(t *testing.T, pictures ...render.Picture) (screen *image.RGBA, ticks int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "new folder", "test.gif")
	if err := write(t, path, pictures...); err != nil {
		t.Fatal(err)
	}
	raw, _ := os.ReadFile(path)
	animation, err := gif.DecodeAll(bytes.NewReader(raw))
	if err != nil || animation.LoopCount != 0 {
		t.Fatalf("it is no GIF that loops: %v", err)
	}
	screen = image.NewRGBA(animation.Image[0].Rect)
	for i, frame := range animation.Image {
		if animation.Delay[i] < minDelay {
			t.Errorf("frame %d lasts %d", i, animation.Delay[i])
		}
		draw.Draw(screen, frame.Rect, frame, frame.Rect.Min, draw.Src)
		ticks += animation.Delay[i]
	}
	return screen, ticks
}

func drawing(seconds float64, shapes ...render.Shape) render.Picture {
	return render.Picture{Seconds: seconds, Bounds: []float32{0, 0, 64, 32}, Shapes: shapes}
}

func dot(x float32) render.Shape {
	return render.Shape{Kind: "circle", Colour: "#ff0000", Points: []float32{x, 24}, Size: 2}
}

func TestShapesAreWhereTheWorldPutThem(t *testing.T) {
	scenery := []render.Shape{
		{Kind: "polygon", Colour: "#00ff00", Points: []float32{-1e9, 4, 1e9, 4, 0, -1e9}},
		{Kind: "line", Colour: "#0000ff80", Points: []float32{10, 10, 30, 10, 30, 16}, Size: 2},
		{Kind: "text", Colour: "no colour", Points: []float32{50, 12}, Size: 12, Text: "\u2588"},
		{Kind: "circle", Colour: env.Red, Points: []float32{3e38, 3e38}, Size: 1e30},
	}
	screen, _ := watch(t, drawing(1, append(scenery, dot(5))...), drawing(1, append(scenery, dot(20))...))
	for at, want := range map[image.Point]color.RGBA{
		{200, 80}: {255, 0, 0, 255}, {50, 80}: {255, 255, 255, 255}, {5, 315}: {0, 255, 0, 255},
		{200, 220}: {127, 127, 255, 255}, {300, 220}: {127, 127, 255, 255}, {500, 200}: {0x1c, 0x20, 0x24, 255},
	} {
		if got := screen.RGBAAt(at.X, at.Y); got != want {
			t.Errorf("at %v: got %v, want %v", at, got, want)
		}
	}
}

func TestAGIFKeepsTheWorldsPace(t *testing.T) {
	for _, rate := range []int{3, 30, 240} {
		var pictures []render.Picture
		for range rate {
			pictures = append(pictures, render.Picture{Seconds: 1 / float64(rate), Bounds: []float32{0, 0, 100, 1}})
		}
		if _, ticks := watch(t, pictures...); ticks < 99 || ticks > 100 {
			t.Errorf("a second at %d pictures a second lasts %d hundredths", rate, ticks)
		}
	}
}

func TestManyColoursAreMatchedClosely(t *testing.T) {
	rainbow := image.NewRGBA(image.Rect(0, 0, 400, 256))
	for i := range 400 * 256 {
		rainbow.SetRGBA(i%400, i/400, color.RGBA{R: uint8(i % 400 * 255 / 399), G: uint8(i / 400), B: 90, A: 255})
	}
	screen, _ := watch(t, render.Picture{Seconds: 1, Pixels: rainbow})
	for i, level := range rainbow.Pix {
		if off := int(screen.Pix[i]) - int(level); max(off, -off) > 24 {
			t.Fatalf("byte %d is off by %d", i, off)
		}
	}
}

func TestOnlyAVideoIsReplaced(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "notes.gif")
	for _, again := range []string{"a new file", "a video"} {
		if err := write(t, path, drawing(1)); err != nil {
			t.Errorf("over %s: %v", again, err)
		}
	}
	_ = os.WriteFile(path, []byte("my notes"), 0o666)
	t.Setenv("PATH", folder)
	for name, want := range map[string]string{
		"notes.gif": "not a video", "notes.gif/a.gif": "cannot write", "a.avi": "must end in", "a.mp4": "needs ffmpeg",
	} {
		err := write(t, filepath.Join(folder, name), drawing(1))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	left, _ := os.ReadDir(folder)
	if kept, _ := os.ReadFile(path); string(kept) != "my notes" || len(left) != 1 {
		t.Errorf("the file holds %q, and the folder %v", kept, left)
	}
}

func TestFFmpegGetsASteadyRate(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("there is no ffmpeg")
	}
	for _, name := range []string{"-a.mp4", "a b.webm"} {
		t.Chdir(t.TempDir())
		for range 2 { // the second replaces the first
			if err := write(t, name, drawing(0.25, dot(5)), drawing(0.5, dot(20))); err != nil {
				t.Fatal(err)
			}
		}
		decode := []string{"-i", "file:" + name, "-f", "rawvideo", "-pix_fmt", "gray", "pipe:1"}
		raw, err := exec.CommandContext(t.Context(), "ffmpeg", decode...).Output()
		const size = 640 * 320
		if err != nil || len(raw) != 15*size || raw[80*640+50] > 128 || raw[14*size+80*640+50] < 128 {
			t.Errorf("%s has %d frames, or the wrong ones: %v", name, len(raw)/size, err)
		}
	}
}
