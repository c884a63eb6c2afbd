// Package graphtest builds graphs on random data that is the same on any device. [Cases] has one for every operation,
// which the tests check by finite differences on the CPU, and against the CPU on a GPU.
package graphtest

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Rig is a graph under construction, with its data.
type Rig struct {
	graph.Graph
	Device compute.Device
	Rand   *rand.Rand
	// Rows is how many the data buffers hold.
	Rows int

	Layout nn.Layout
	Params compute.Floats
	// Watched holds the buffers that a test compares.
	Watched map[string]compute.Floats
}

// New makes an empty one.
func New(device compute.Device, rows int) *Rig {
	return &Rig{
		Device: device, Rand: rand.New(rand.NewPCG(1, 2)), Rows: rows,
		Params: device.Floats(0), Watched: map[string]compute.Floats{},
	}
}

// Fill makes a buffer of n values.
func Fill[T float32 | uint32](buffer compute.Buffer[T], n int, value func(i int) T) compute.Buffer[T] {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	compute.Fill(buffer, values)
	return buffer
}

// Normal makes a buffer of n standard normal values.
func (r *Rig) Normal(n int) compute.Floats {
	return Fill(r.Device.Floats(0), n, func(int) float32 { return float32(r.Rand.NormFloat64()) })
}

// Data is random, and has no gradient.
func (r *Rig) Data(width int) *graph.Value { return graph.Load(r.Normal(r.Rows*width), width) }

// Variable is random, with a gradient that goes to parameters of its own.
func (r *Rig) Variable(width int) *graph.Value {
	shift := compute.Parameter{Params: r.Params, Values: r.Layout.Vector("", width)}
	return r.Data(width).Add(graph.Apply(graph.Layer{Op: shift, Width: width}))
}

// Actions gives random masks, and random actions that they allow.
func (r *Rig) Actions(h compute.Heads) (compute.Uint32s, *graph.Value) {
	masks := make([]uint32, r.Rows*h.MaskWords())
	var actions []float32
	for row := range r.Rows {
		at := 0
		for _, options := range h.Discrete {
			taken := r.Rand.IntN(options)
			for j := range options {
				if j == taken || r.Rand.IntN(2) == 0 {
					masks[row*h.MaskWords()+at/32] |= 1 << (at % 32)
				}
				at++
			}
			actions = append(actions, float32(taken))
		}
		for range h.Continuous {
			actions = append(actions, float32(r.Rand.NormFloat64()))
		}
	}
	sentMasks, sentActions := r.Device.Uint32s(0), r.Device.Floats(0)
	compute.Fill(sentMasks, masks)
	compute.Fill(sentActions, actions)
	return sentMasks, graph.Load(sentActions, h.Size())
}

// Observe gives every value 0, 1 or 2, which any count, category or float of the inputs here may be.
func (r *Rig) Observe(in compute.Inputs, memory int) *nn.Observation {
	d := r.Device
	raw := Fill(d.Floats(0), r.Rows*in.Size, func(int) float32 { return float32(r.Rand.IntN(3)) })
	mean, scale := r.Normal(in.Stats()), r.Normal(in.Stats())
	for _, set := range append([]compute.Set{{Element: in}}, in.Sets...) { // the padding must stay zero
		floats := len(set.Element.Floats)
		scale.Write(set.StatsAt+floats, make([]float32, compute.Pad(floats)-floats))
	}
	for _, image := range in.Images {
		shades := make([]float32, image.Size())
		for i := range shades {
			shades[i] = 100 * r.Rand.Float32()
		}
		mean.Write(in.ImageStats(image), shades)
		scale.Write(in.ImageStats(image), []float32{0.004 + 0.002*r.Rand.Float32()})
	}
	pixels := Fill(d.Uint32s(0), r.Rows*in.PixelBytes()/4, func(int) uint32 { return r.Rand.Uint32() })
	return nn.Observe(nn.Source{
		Observations: compute.Observations{Inputs: in, Raw: raw, Pixels: pixels, Mean: mean, Scale: scale, Limit: 1.5},
		Memory:       r.Normal(r.Rows * memory),
		Continues:    Fill(d.Uint32s(0), r.Rows, func(int) uint32 { return uint32(min(r.Rand.IntN(6), 1)) }),
	})
}

// Network lays out a graph's outputs. It must come before any Variable.
func (r *Rig) Network(g nn.Graph, in compute.Inputs, action int) *nn.Network {
	sizes := SizesOf(in)
	sizes.Action = action
	net := nn.NewNetwork(g, sizes, slices.Collect(maps.Keys(g.Outputs)))
	r.Layout = net.Layout.Clone()
	return net
}

// SizesOf counts some inputs.
func SizesOf(in compute.Inputs) nn.Sizes {
	sizes := nn.Sizes{Floats: len(in.Floats), Categories: len(in.Categories), Classes: in.Classes, Images: in.Images}
	for _, set := range in.Sets {
		sizes.Sets = append(sizes.Sets, SizesOf(set.Element))
	}
	return sizes
}

// Shuffle has the rows taken in a random order.
func (r *Rig) Shuffle() {
	order := r.Rand.Perm(r.Rows)
	r.Order = Fill(r.Device.Uint32s(0), r.Rows, func(i int) uint32 { return uint32(order[i]) })
}

// Watch adds a buffer to those that are compared.
func (r *Rig) Watch(name string, b compute.Floats) compute.Floats {
	r.Watched[name] = b
	return b
}

// LossStat is where the loss is reported.
const LossStat = compute.FirstMeanStat

// Score watches a value, and makes the loss a random weighting of its numbers.
func (r *Rig) Score(x *graph.Value) {
	r.Store(x, r.Watch("result", r.Device.Floats(r.Rows*x.Width())))
	loss := x.Mul(r.Data(x.Width()).Plus(0.5)).Sum()
	r.Report(loss, LossStat)
	r.Minimize(loss)
}

// Program gives the parameters random values, and derives the program, with buffers for its gradient and statistics.
func (r *Rig) Program() *compute.Program {
	flat := make([]float32, r.Layout.Size)
	for _, m := range r.Layout.Matrices() {
		for i := range m.Rows * m.Columns {
			nn.Row(flat, m, i/m.Columns)[i%m.Columns] = float32(r.Rand.NormFloat64() / math.Sqrt(float64(m.Rows+3)))
		}
	}
	compute.Fill(r.Params, flat)
	p := r.Graph.Program()
	p.Gradient = r.Watch("gradient", r.Device.Floats(len(flat)))
	p.Stats = r.Watch("stats", r.Device.Floats(compute.StatCount))
	return p
}
