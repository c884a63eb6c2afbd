package video

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"os/exec"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
)

// ffmpegFormats holds each format's options. The codec is ffmpeg's own choice, since builds differ.
// WebM's is very slow unless it is hurried.
var ffmpegFormats = map[string][]string{
	".mp4":  {"-f", "mp4", "-movflags", "+faststart"},
	".webm": {"-f", "webm", "-deadline", "realtime", "-cpu-used", "8", "-crf", "24", "-b:v", "2M"},
}

// Players expect a steady rate of frames within these bounds, so pictures are repeated or left out to suit.
const minRate, maxRate = 20, 60

// ffmpeg pipes frames to that program, which starts at the first.
type ffmpeg struct {
	command *exec.Cmd
	output  []string      // the last of its arguments
	process *proc.Process // nil unless it runs

	rate, seconds float64
	frames        int
}

func newFFmpeg(ctx context.Context, format, path string) (*ffmpeg, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return nil, finding.Refuse(fmt.Sprintf("a %s video needs ffmpeg, which is not on the PATH", format),
			"Install it, or end the video's name in .gif, which needs nothing.")
	}
	output := slices.Concat([]string{"-pix_fmt", "yuv420p"}, ffmpegFormats[format], []string{"-y", "file:" + path})
	return &ffmpeg{command: exec.CommandContext(ctx, program), output: output}, nil
}

func (f *ffmpeg) start(size image.Point, seconds float64) error {
	f.rate = min(math.Ceil(minRate*seconds-1e-9)/seconds, maxRate)
	f.command.Args = slices.Concat(f.command.Args, []string{
		"-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgba", "-video_size", fmt.Sprintf("%dx%d", size.X, size.Y),
		"-framerate", fmt.Sprint(float32(f.rate)), "-i", "pipe:0",
	}, f.output)
	var err error
	f.process, err = proc.Start(f.command, proc.Options{PipeStdin: true})
	return err
}

func (f *ffmpeg) add(frame *image.RGBA, seconds float64) error {
	if f.process == nil {
		if err := f.start(frame.Rect.Size(), seconds); err != nil {
			return err
		}
	}
	f.seconds += seconds
	for due := max(1, int(math.Round(f.seconds*f.rate))); f.frames < due; f.frames++ {
		if _, err := f.process.Stdin.Write(frame.Pix); err != nil {
			return cmp.Or(f.close(), err) // its own output says more than a broken pipe
		}
	}
	return nil
}

func (f *ffmpeg) close() error {
	p := f.process
	if p == nil {
		return nil
	}
	f.process = nil
	_ = p.Stdin.Close()
	<-p.Exited()
	if !p.Succeeded() {
		return fmt.Errorf("ffmpeg failed: it %s\n%s", p.HowItEnded(), p.LastOutput())
	}
	return nil
}
