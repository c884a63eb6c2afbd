// Package picture shows people an image as a network gets it.
package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

const (
	// A sheet holds so many tiles, or fewer if they would come to more than so many pixels.
	maxTiles, maxPixels = 64, 1 << 18
	// A PNG for people is enlarged to about this width, and has rows of so many tiles.
	usualWidth, maxColumns = 640, 8
)

// gapColour is one that a black or a white tile stands out from.
var gapColour = color.RGBA{128, 128, 160, 255}

// Tile is one plane of a prepared image, or three that are red, green and blue.
type Tile struct {
	// Label says which it is. It is empty if there is no other.
	Label string
	Image *image.RGBA
}

// Tiles cuts up an image, given an agent's prepared pixels. The newest observation's come first.
// It also counts those that it leaves out.
func Tiles(s *preprocess.Source, pixels []byte) (tiles []Tile, omitted int) {
	area, parts := s.Height*s.Width, partsOf(s)
	room := min(maxTiles, max(maxPixels/area, 1))
	for age := range s.Stack {
		frame := pixels[s.To.At+(s.Stack-1-age)*len(s.Planes)*area:]
		for _, p := range parts[:min(len(parts), room-len(tiles))] {
			planes := frame[p.first*area:][:p.planes*area]
			tiles = append(tiles, Tile{join(ageLabel(age, s.Stack), p.label), paint(planes, s.Height, s.Width)})
		}
	}
	return tiles, s.Stack*len(parts) - len(tiles)
}

// IsColour reports whether an image's first three channels are shown as red, green and blue.
func IsColour(s *preprocess.Source) bool {
	return s.Axes.HasColour() && !s.Grey && (s.Of.Kind == env.KindImage || preprocess.IsPicture(s.Of, s.Image))
}

// part is the planes of one observation that make a tile.
type part struct {
	label         string
	first, planes int
}

func partsOf(s *preprocess.Source) (parts []part) {
	type place struct{ frame, channel int }
	places := map[int]place{}
	for frame := range s.Axes.Frames {
		for channel := range s.Axes.Channels {
			first, _ := s.Axes.Channel(frame, channel)
			places[first] = place{frame, channel}
		}
	}
	for i := 0; i < len(s.Planes); i += parts[len(parts)-1].planes {
		p, at := part{first: i, planes: 1}, places[s.Planes[i].First]
		if s.Axes.Frames > 1 {
			p.label = fmt.Sprint("frame ", at.frame)
		}
		if IsColour(s) && at.channel == 0 {
			p.planes = 3
		} else if s.Axes.Channels > 1 && !s.Grey {
			p.label = join(p.label, fmt.Sprint("channel ", at.channel))
		}
		if s.Of.Kind == env.KindCategories {
			p.label = join(p.label, fmt.Sprint("class ", s.Planes[i].Class))
		}
		parts = append(parts, p)
	}
	return parts
}

func ageLabel(age, stack int) string {
	switch {
	case stack == 1:
		return ""
	case age == 0:
		return "newest"
	}
	return fmt.Sprint(age, " before")
}

func join(label, more string) string { return strings.Trim(label+", "+more, ", ") }

// paint takes one plane or three. It skips pixels of a picture that is too large for a sheet.
func paint(planes []byte, height, width int) *image.RGBA {
	area, step := height*width, 1
	for area > maxPixels*step*step {
		step++
	}
	gap := (len(planes) - area) / 2
	tile := image.NewRGBA(image.Rect(0, 0, (width+step-1)/step, (height+step-1)/step))
	for y := range tile.Rect.Dy() {
		for x := range tile.Rect.Dx() {
			at := (y*width + x) * step
			tile.SetRGBA(x, y, color.RGBA{planes[at], planes[at+gap], planes[at+2*gap], 255})
		}
	}
	return tile
}

// Strip is a PNG of tiles of one size, each below the last, for a program to cut up again.
func Strip(tiles []Tile) []byte {
	size := tiles[0].Image.Rect.Size()
	strip := image.NewRGBA(image.Rect(0, 0, size.X, size.Y*len(tiles)))
	for i, t := range tiles {
		copy(strip.Pix[i*len(t.Image.Pix):], t.Image.Pix)
	}
	return encode(strip)
}

// Sheet is a PNG of an agent's images, each below the last, with their tiles enlarged and set in rows.
func Sheet(p *preprocess.Pipeline, pixels []byte) []byte {
	const gap, maxImages = 4, 8
	var enlarged []*image.RGBA
	var bounds image.Rectangle
	for i := range p.Sources[:min(len(p.Sources), maxImages)] {
		tiles, _ := Tiles(&p.Sources[i], pixels)
		columns, size := min(len(tiles), maxColumns), tiles[0].Image.Rect.Size()
		scale := max(usualWidth/max(max(columns, 2)*size.X, 2*size.Y), 1)
		size, top := size.Mul(scale), max(bounds.Max.Y, gap)
		for n, t := range tiles {
			corner := image.Pt(gap+n%columns*(size.X+gap), top+n/columns*(size.Y+gap))
			enlarged = append(enlarged, enlarge(t.Image, scale, corner))
			bounds = bounds.Union(enlarged[len(enlarged)-1].Rect.Inset(-gap))
		}
	}
	sheet := image.NewRGBA(bounds)
	draw.Draw(sheet, bounds, image.NewUniform(gapColour), image.Point{}, draw.Src)
	for _, tile := range enlarged {
		draw.Draw(sheet, tile.Rect, tile, tile.Rect.Min, draw.Src)
	}
	return encode(sheet)
}

func enlarge(tile *image.RGBA, scale int, corner image.Point) *image.RGBA {
	size := tile.Rect.Size().Mul(scale)
	large := image.NewRGBA(image.Rectangle{corner, corner.Add(size)})
	for y := range size.Y {
		for x := range size.X {
			large.SetRGBA(corner.X+x, corner.Y+y, tile.RGBAAt(x/scale, y/scale))
		}
	}
	return large
}

func encode(picture image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture) // only an empty picture fails
	return out.Bytes()
}

// Describe gives an image's size as the network gets it, as in "84x84 grey, 4 frames". The height is first.
func Describe(s *preprocess.Source) string {
	text, frames := fmt.Sprintf("%dx%d", s.Height, s.Width), s.Stack*s.Axes.Frames
	switch planes := len(s.Planes) / s.Axes.Frames; {
	case IsColour(s) && planes == 3:
		text += " colour"
	case planes > 1:
		text += fmt.Sprintf(" in %d planes", planes)
	default:
		text += " grey"
	}
	if frames > 1 {
		text += fmt.Sprintf(", %d frames", frames)
	}
	return text
}
