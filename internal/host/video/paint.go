package video

import (
	"cmp"
	"encoding/hex"
	"image"
	"image/color"
	"math"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/vector"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host/render"
)

// The longer side of a frame, in pixels: of shapes, and the bounds for an image.
const (
	shapesSide       = 640
	minSide, maxSide = 320, 800
)

// namedColours match the board's light theme.
var namedColours = map[env.Colour]string{
	env.Ink: "#1c2024", env.Grey: "#63696f", env.Faint: "#e9e9e4",
	env.Blue: "#2b6be4", env.Orange: "#e8690f", env.Green: "#187a43", env.Red: "#c62a33",
}

// frameFor is the size for a video that begins with a picture. Its sides are even, as codecs need.
func frameFor(p render.Picture) image.Rectangle {
	width, height := extent(p)
	longer := max(width, height)
	scale := shapesSide / longer
	if p.Pixels != nil { // a small image is scaled by a whole number, to keep its pixels square
		scale = min(math.Ceil(minSide/longer), maxSide/longer)
	}
	even := func(side float64) int { return max(2, (int(math.Round(side*scale))+1)&^1) }
	return image.Rect(0, 0, even(width), even(height))
}

// extent is a picture's size, in its own units.
func extent(p render.Picture) (width, height float64) {
	if p.Pixels != nil {
		return float64(p.Pixels.Bounds().Dx()), float64(p.Pixels.Bounds().Dy())
	}
	return float64(p.Bounds[2]) - float64(p.Bounds[0]), float64(p.Bounds[3]) - float64(p.Bounds[1])
}

// painter paints pictures as the board does.
type painter struct {
	rasterizer   vector.Rasterizer
	textRenderer textRenderer
}

// paint fits a picture in the middle of a frame.
func (p *painter) paint(frame *image.RGBA, picture render.Picture) {
	draw.Draw(frame, frame.Rect, image.White, image.Point{}, draw.Src)
	width, height := extent(picture)
	size := point{float64(frame.Rect.Dx()), float64(frame.Rect.Dy())}
	scale := min(size.x/width, size.y/height)
	if picture.Pixels != nil {
		paintImage(frame, picture.Pixels, scale)
		return
	}
	middle := point{float64(picture.Bounds[0]) + width/2, float64(picture.Bounds[1]) + height/2}
	for _, shape := range picture.Shapes {
		var points []point
		for i := 0; i < len(shape.Points); i += 2 {
			x, y := float64(shape.Points[i])-middle.x, float64(shape.Points[i+1])-middle.y
			points = append(points, point{size.x/2 + scale*x, size.y/2 - scale*y})
		}
		p.fill(frame, p.outline(shape, points, scale*float64(shape.Size)), colourOf(shape.Colour))
	}
}

func paintImage(frame *image.RGBA, pixels image.Image, scale float64) {
	from := pixels.Bounds()
	size := image.Pt(int(math.Round(scale*float64(from.Dx()))), int(math.Round(scale*float64(from.Dy()))))
	to := image.Rectangle{Max: size}.Add(frame.Rect.Max.Sub(size).Div(2))
	switch {
	case size == from.Size():
		draw.Draw(frame, to, pixels, from.Min, draw.Over)
	case scale > 1:
		draw.NearestNeighbor.Scale(frame, to, pixels, from, draw.Over, nil)
	default:
		draw.ApproxBiLinear.Scale(frame, to, pixels, from, draw.Over, nil)
	}
}

// outline gives the polygons that cover a shape, whose points and size are in pixels.
func (p *painter) outline(shape render.Shape, points []point, size float64) []polygon {
	switch shape.Kind {
	case "line":
		return stroke(points, max(size, 1))
	case "circle":
		return []polygon{disc(points[0], size)}
	case "text":
		return p.textRenderer.write(shape.Text, points[0], size)
	}
	return []polygon{points}
}

// fill paints what some polygons cover. It works within their bounds, since most shapes are small.
func (p *painter) fill(frame *image.RGBA, polygons []polygon, colour color.Color) {
	var area image.Rectangle
	for i := range polygons {
		polygons[i] = polygons[i].clip(frame.Rect.Max)
		for _, corner := range polygons[i] {
			area = area.Union(image.Rect(int(corner.x), int(corner.y), int(corner.x)+1, int(corner.y)+1))
		}
	}
	area = area.Intersect(frame.Rect)
	if area.Empty() {
		return
	}
	p.rasterizer.Reset(area.Dx(), area.Dy())
	for _, corners := range polygons {
		to := p.rasterizer.MoveTo
		for _, corner := range corners {
			to(float32(corner.x-float64(area.Min.X)), float32(corner.y-float64(area.Min.Y)))
			to = p.rasterizer.LineTo
		}
		p.rasterizer.ClosePath()
	}
	p.rasterizer.Draw(frame, area, image.NewUniform(colour), image.Point{})
}

// colourOf gives ink for a colour that it cannot read.
func colourOf(name env.Colour) color.Color {
	digits, isHex := strings.CutPrefix(cmp.Or(namedColours[name], string(name)), "#")
	levels, err := hex.DecodeString(digits + "ff")
	if !isHex || err != nil || len(levels) != 4 && len(levels) != 5 {
		return colourOf(env.Ink)
	}
	return color.NRGBA{R: levels[0], G: levels[1], B: levels[2], A: levels[3]}
}
