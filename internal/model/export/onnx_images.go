package export

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// prepare gives the planes of one observation, from its field's values. They are bytes, held exactly in floats.
func (g *graph) prepare(s picture, values string) string {
	a := s.Axes
	switch {
	case s.IsFloats():
		shade := g.op("Mul", g.op("Sub", values, g.scalar(s.Low())), g.scalar(s.Scale()))
		values = g.op("Floor", g.op("Add", g.clip(shade, 0, 255), g.scalar(0.5)))
	case s.IsCategories():
		values = g.clamp(values, s.Of.Low, s.Of.High)
	}
	if !a.ChannelsFirst && a.Channels > 1 {
		values = g.transpose(g.reshape(values, a.Frames, s.Area(), a.Channels), 0, 1, 3, 2)
	}
	switch {
	case s.IsCategories():
		values = g.mark(s, values)
	case s.Grey:
		shares := g.floats([]float32{77, 150, 29, 0}[:a.Channels], a.Channels, 1)
		sums := g.sumAlong(g.op("Mul", g.reshape(values, a.Frames, a.Channels, s.Area()), shares), 2)
		values = g.op("Floor", g.op("Mul", g.op("Add", sums, g.scalar(128)), g.scalar(1.0/256)))
	}
	if s.Resizes() {
		values = g.resize(s, values)
	}
	return g.reshape(values, s.FrameSize())
}

// mark turns planes of categories into a plane for each class.
func (g *graph) mark(s picture, values string) string {
	channels := make([]int, len(s.Planes))
	for i := 1; i < len(channels); i++ {
		channels[i] = channels[i-1]
		if s.Planes[i].First != s.Planes[i-1].First {
			channels[i]++
		}
	}
	classes := each(s.Planes, func(p preprocess.Plane) float32 { return p.Class })
	planes := g.columns(g.reshape(values, s.Axes.Frames*s.Axes.Channels, s.Area()), channels, len(channels))
	return g.op("Mul", g.matches(planes, g.floats(classes, len(classes), 1)), g.scalar(255))
}

// resize works in whole numbers, since the sums for a large picture are past what a float holds exactly.
func (g *graph) resize(s picture, planes string) string {
	if g.forUnity {
		return g.resizeInFloats(s, planes)
	}
	x := g.cast(g.reshape(planes, len(s.Planes), s.Axes.Height, s.Axes.Width), "int64")
	x = g.transpose(g.coverRows(x, preprocess.Covers(s.Axes.Height, s.Height)), 0, 1, 3, 2)
	x = g.transpose(g.coverRows(x, preprocess.Covers(s.Axes.Width, s.Width)), 0, 1, 3, 2)
	return g.cast(g.op("Div", g.op("Add", x, g.ints([]int{s.Area() / 2})), g.ints([]int{s.Area()})), "float32")
}

// resizeInFloats is exact up to 128 by 256 pixels. Past that, a byte may now and then be off by one.
func (g *graph) resizeInFloats(s picture, planes string) string {
	// cover resizes the rows of planes that have so many, and then transposes each plane.
	cover := func(x string, rows, from, to int) string {
		weights := make([]float32, from*to)
		for i, c := range preprocess.Covers(from, to) {
			for j, weight := range c.Weights {
				weights[(c.First+j)*to+i] = float32(weight)
			}
		}
		x = g.op("Gemm", g.reshape(x, from), g.floats(weights, from, to), g.row(make([]float32, to)))
		return g.transpose(g.reshape(x, rows, to), 0, 2, 1)
	}
	x := cover(planes, s.Axes.Height, s.Axes.Width, s.Width)
	x = cover(x, s.Width, s.Axes.Height, s.Height)
	half := float32(s.Area()/2) + 0.5 // the fraction keeps each quotient clear of a whole number
	return g.op("Floor", g.op("Div", g.op("Add", x, g.scalar(half)), g.scalar(float32(s.Area()))))
}

// coverRows gives, for each new row of some planes, the weighted sum of the old rows that it covers.
func (g *graph) coverRows(planes string, covers []preprocess.Cover) string {
	most := slices.Max(each(covers, func(c preprocess.Cover) int { return len(c.Weights) }))
	rows, weights := make([]int, len(covers)*most), make([]int, len(covers)*most)
	for i, c := range covers {
		for j, weight := range c.Weights {
			rows[i*most+j], weights[i*most+j] = c.First+j, int(weight)
		}
	}
	covered := g.opWith("Gather", []string{planes, g.ints(rows, len(covers), most)}, whole("axis", 2))
	return g.sumAlong(g.op("Mul", covered, g.ints(weights, len(covers), most, 1)), 3)
}

// onnxValue is a node's result. ONNX slides its windows over planes, so a feature map stays in that form until
// a node needs it as a row.
type onnxValue struct {
	name string
	// planes is its channels, height and width, or zeros for a row.
	planes [3]int
}

func (g *graph) asRow(v onnxValue) string {
	if v.planes == [3]int{} {
		return v.name
	}
	// Barracuda would take a transpose of all four axes for a sign that the whole model has its channels last.
	channels, area := v.planes[0], v.planes[1]*v.planes[2]
	return g.reshape(g.transpose(g.reshape(v.name, channels, area), 0, 2, 1), channels*area)
}

func (g *graph) asPlanes(v onnxValue, w compute.Window) string {
	if v.planes == [3]int{w.Channels, w.Height, w.Width} {
		return v.name
	}
	return g.transpose(g.reshape(g.asRow(v), w.Height, w.Width, w.Channels), 0, 3, 1, 2)
}

func (p onnxPass) image(x *node) onnxValue {
	image := p.network.Inputs.Images[x.Image]
	planes := [3]int{image.Channels, image.Height, image.Width}
	centered := p.op("Sub", p.reshape(p.images[x.Image], x.Width), p.row(p.read(x.tensors[0])))
	return onnxValue{p.reshape(p.op("Mul", centered, p.row(p.read(x.tensors[1]))), planes[:]...), planes}
}

// slide writes a node that has a window. What ONNX pads a pool with is never the largest.
func (p onnxPass) slide(operator string, x *node, in onnxValue, tensors ...string) onnxValue {
	w := x.Window
	height, width := w.Reach()
	name := p.opWith(operator, append([]string{p.asPlanes(in, w)}, tensors...),
		wholes("kernel_shape", w.Size, w.Size), wholes("strides", w.Stride, w.Stride),
		wholes("pads", w.Padding, w.Padding, height-w.Height-w.Padding, width-w.Width-w.Padding))
	rows, columns := w.Places()
	return onnxValue{name, [3]int{x.Channels(), rows, columns}}
}

func (p onnxPass) conv(x *node, in onnxValue) onnxValue {
	w, outputs := x.Window, x.Channels()
	weights := make([]float32, w.Taps()*outputs)
	for i, weight := range p.read(x.tensors[0]) {
		tap, output := i/outputs, i%outputs
		weights[(output*w.Channels+tap%w.Channels)*w.Size*w.Size+tap/w.Channels] = weight
	}
	return p.slide("Conv", x, in, p.floats(weights, outputs, w.Channels, w.Size, w.Size), p.row(p.read(x.tensors[1])))
}
