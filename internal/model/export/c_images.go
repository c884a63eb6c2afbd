package export

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
)

//go:embed images.c.tmpl
var cImagesTemplate string

// cLargeMatrix is the weights from which a matrix in a network with images is read as one that the cache cannot hold.
const cLargeMatrix = 1 << 15

func (c *cPass) notePreparation() {
	for _, s := range c.Pictures {
		c.Helpers["quantize"] = c.Helpers["quantize"] || s.IsFloats()
		c.Helpers["resize"] = c.Helpers["resize"] || s.Resizes()
		c.Helpers["classes"] = c.Helpers["classes"] || s.IsCategories()
	}
}

func (c *cPass) image(x *node) cPiece {
	out, image := c.array(x.number, c.lastUse[x.number], x.Width), c.Inputs.Images[x.Image]
	c.Helpers["image"] = true
	c.line("policy_read_image(%s, work->frames + %d, w + %d, w[%d], %d, %d);",
		out, image.At, x.tensors[0].At, x.tensors[1].At, image.Height*image.Width, image.Channels)
	return out
}

// borrow gives one array that holds a node's only input, to be read while the node's result is written elsewhere.
func (c *cPass) borrow(x *node) cPiece {
	if pieces := c.results[x.Inputs[0]]; len(pieces) == 1 && pieces[0].array >= 0 {
		return pieces[0]
	}
	in := c.own(x.number, x.Inputs[0])
	c.busyUntil[in.array] = x.number
	return in
}

func (c *cPass) conv(x *node) cPiece {
	w, in := x.Window, c.borrow(x)
	height, width := w.Reach()
	if height != w.Height || width != w.Width {
		bordered := c.zeros(x.number, x.number, height*width*w.Channels)
		corner, line := (w.Padding*width+w.Padding)*w.Channels, w.Width*w.Channels
		c.line("for (int k = 0; k < %d; k++) memcpy(%s + %d + k * %d, %s + k * %d, sizeof(float) * %d);",
			w.Height, bordered, corner, width*w.Channels, in, line, line)
		in = bordered
	}
	out := c.array(x.number, c.lastUse[x.number], x.Width)
	rows, columns := w.Places()
	c.line(c.widest("convolve")+"(%s, %s, w + %d, w + %d, %d, %d, %d, %d, %d, %d, %d); /* %s */",
		out, in, x.tensors[0].At, x.tensors[1].At,
		width, w.Channels, w.Size, w.Stride, rows, columns, x.Channels(), cRemark(x.Name))
	c.refuseOverflow(out)
	return out
}

func (c *cPass) maxPool(x *node) cPiece {
	w, in := x.Window, c.borrow(x)
	out := c.array(x.number, c.lastUse[x.number], x.Width)
	rows, columns := w.Places()
	c.Helpers["max_pool"] = true
	c.line("policy_max_pool(%s, %s, %d, %d, %d, %d, %d, %d, %d);",
		out, in, w.Height, w.Width, w.Channels, w.Size, w.Stride, rows, columns)
	return out
}

// multiplier names the function that multiplies by some rows of a node's matrix.
func (c *cPass) multiplier(x *node, rows block) string {
	if len(c.Pictures) == 0 || x == c.output() || rows.Rows*rows.Columns < cLargeMatrix {
		return "policy_multiply"
	}
	return c.widest("multiply_sparse")
}

// widest names a product in the widest vectors that the processor has. Only a workspace can remember which those are.
func (c *cPass) widest(product string) string {
	c.Helpers[product] = true
	if len(c.Pictures) == 0 {
		return "policy_four_" + product
	}
	return "POLICY_WIDEST(work, " + product + ")"
}

// RestRuns finds the world's other fields, from At on, and gives each its place among them as Row.
func (c *cFile) RestRuns() (runs []cRun) {
	at, row := 0, 0
	for i, f := range c.World.Observation {
		if !c.isPicture(i) {
			runs = append(runs, cRun{At: at, Count: f.Size(), Row: row})
			row += f.Size()
		}
		at += f.Size()
	}
	return runs
}

// Workspaces is how many the file has unless it is told otherwise. Those of a huge network must still be linkable.
func (c *cFile) Workspaces() int {
	const most, mostBytes = 16, 1 << 28
	bytes := 4*c.World.Inputs.Size + c.Pipeline.FrameBytes
	for _, length := range c.Arrays {
		bytes += 4 * length
	}
	return min(max(mostBytes/bytes, 1), most)
}

// cVector is a type of vector for which the large products are written.
type cVector struct {
	Type, Attribute string
	// Places is at how many places of its window a convolution works at once. Their sums must fit in 16 registers.
	Lanes, Places int
	Helpers       map[string]bool
}

// Four is for every processor.
func (c *cFile) Four() cVector {
	return cVector{Type: c.prefix + "_four", Lanes: 4, Places: 2, Helpers: c.Helpers}
}

// Eight is for AVX.
func (c *cFile) Eight() cVector {
	attribute := strings.ToUpper(c.prefix) + "_AVX "
	return cVector{Type: c.prefix + "_eight", Attribute: attribute, Lanes: 8, Places: 5, Helpers: c.Helpers}
}

// Offsets gives the place of each vector among 16 channels.
func (v cVector) Offsets() (places []int) {
	for at := 0; at < 16; at += v.Lanes {
		places = append(places, at)
	}
	return places
}

// Words gives the bits of a policy_weights as 64-bit numbers, which compile in half the time of floats.
// It is empty unless the network has images, and so is likely to be large.
func (c *cFile) Words() string {
	if len(c.Pictures) == 0 {
		return ""
	}
	values := slices.Concat(c.Numbers, make([]float32, cBlock), []float32{c.Noise, 0, 0})
	if c.Masked {
		values[len(values)-2] = math.Float32frombits(1) // the int needs_mask
	}
	var text []byte
	for i := range len(values) / 2 {
		if i%6 == 0 {
			text = append(text, "\n    "...)
		}
		text = fmt.Appendf(text, "%#x,", uint64(math.Float32bits(values[2*i+1]))<<32|uint64(math.Float32bits(values[2*i])))
	}
	return string(text)
}
