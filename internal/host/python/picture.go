package python

import (
	"fmt"
	"image"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// picture is what a world's render gave after its latest call.
type picture struct {
	Width, Height int
	Text          string
	Seconds       float64
	Refusal       []string
	pixels        []byte // valid until the next call
}

func (l *link) receivePicture() (p picture, err error) {
	body, err := l.receive(pictureMessage, maxMessage)
	if err != nil {
		return p, err
	}
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%w: %v", errMalformed, problem)
		}
	}()
	c := cursor(body)
	c.json(&p)
	p.pixels = c.take(4 * p.Width * p.Height)
	return p, nil
}

// Render implements render.Renderer, for a worker that was started with Pictures.
func (w *worker) Render() (pixels image.Image, text string, seconds float64, err error) {
	p := w.picture
	if p.Refusal != nil {
		return nil, "", 0, finding.Refuse(p.Refusal[0], p.Refusal[1:]...)
	}
	if len(p.pixels) > 0 {
		pixels = &image.NRGBA{Pix: p.pixels, Stride: 4 * p.Width, Rect: image.Rect(0, 0, p.Width, p.Height)}
	}
	return pixels, p.Text, p.Seconds, nil
}
