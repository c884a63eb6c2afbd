// Package video writes a world's pictures to a file: a GIF by itself, and other formats through ffmpeg.
// It holds only a frame or two in memory.
package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/render"
)

// encoder writes frames of one size in some format.
type encoder interface {
	// add shows a frame for so long. It does not keep the frame.
	add(frame *image.RGBA, seconds float64) error
	// close must be called once, and completes the file.
	close() error
}

// File is a video that is being written. Until it is finished, any file of its name stays as it was.
// Any goroutine may call its methods.
type File struct {
	ctx           context.Context
	path, partial string

	mu      sync.Mutex
	encoder encoder     // nil once it is closed
	frame   *image.RGBA // the first picture decides its size
	painter painter
}

// Create begins a video, in the format that the end of its name asks for.
func Create(ctx context.Context, path string) (*File, error) {
	format := strings.ToLower(filepath.Ext(path))
	if format != ".gif" && ffmpegFormats[format] == nil {
		return nil, finding.Refuse("cannot write a video to " + path + ": its name must end in .gif, .mp4 or .webm")
	}
	if err := checkReplaceable(path); err != nil {
		return nil, err
	}
	f := &File{ctx: ctx, path: path, partial: fmt.Sprintf("%s.partial-%d", path, os.Getpid())}
	var err error
	if format != ".gif" {
		if f.encoder, err = newFFmpeg(ctx, format, f.partial); err != nil {
			return nil, err
		}
	}
	out, err := createWithFolder(f.partial)
	if err != nil {
		return nil, finding.Refuse(f.failure(err).Error())
	}
	if format == ".gif" {
		f.encoder = &gifEncoder{out: out}
		return f, nil
	}
	return f, out.Close() // ffmpeg opens it by name
}

func createWithFolder(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.Create(path)
}

// checkReplaceable refuses a path that holds anything but a video or an empty file.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil // any error but a missing file comes again when the file is created
	}
	refusal := finding.Refuse(path+" exists and is not a video, so it was left as it is",
		"Give the video another name.")
	if !info.Mode().IsRegular() {
		return refusal
	}
	file, err := os.Open(path)
	if err != nil {
		return finding.Refuse(err.Error())
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil {
		return finding.Refuse(err.Error())
	}
	videos := []string{"image/gif", "video/mp4", "video/webm"}
	if len(start) > 0 && !slices.Contains(videos, http.DetectContentType(start)) {
		return refusal
	}
	return nil
}

// Add shows a picture for its time.
func (f *File) Add(p render.Picture) error {
	if p.Pixels == nil && p.Bounds == nil {
		return finding.Refuse("this world shows itself only as text, so there is no video to make",
			`A Python world needs a render() that returns an array when render_mode is "rgb_array".`,
			"A Go world needs the method Draw(env.Canvas).")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.encoder == nil {
		return fs.ErrClosed
	}
	if f.frame == nil {
		f.frame = image.NewRGBA(frameFor(p))
	}
	f.painter.paint(f.frame, p)
	return f.failure(f.encoder.add(f.frame, p.Seconds))
}

// Finish completes the video, and gives it its name.
func (f *File) Finish() error {
	if err := f.close(); err != nil {
		return f.failure(err)
	}
	if err := checkReplaceable(f.path); err != nil { // a file may have appeared since Create
		return err
	}
	return f.failure(robustio.Rename(f.partial, f.path))
}

// Discard removes a video that has not been finished.
func (f *File) Discard() {
	_ = f.close() // nothing of it is wanted
	_ = os.Remove(f.partial)
}

func (f *File) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	encoder := f.encoder
	if encoder == nil {
		return nil
	}
	f.encoder = nil
	return encoder.close()
}

// failure explains an error of writing, which may be nil.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // without the partial file's name
	}
	return cmp.Or(f.ctx.Err(), fmt.Errorf("cannot write %s: %w", f.path, err))
}
