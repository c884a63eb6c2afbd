package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// MLP is a stack of dense layers, of which the last is linear.
type MLP []compute.Layer

// Input is what a network reads: real numbers, and the classes of categories.
type Input struct{ Floats, Codes compute.Tensor }

// NewMLP adds a network's parameters to the layout.
func NewMLP(l *Layout, name string, in compute.Inputs, hidden []int, outputs int, activation compute.Activation) MLP {
	var net MLP
	floats, classes := len(in.Floats), in.Classes
	for i, width := range append(slices.Clone(hidden), outputs) {
		prefix := fmt.Sprintf("%s.%d.", name, i)
		net = append(net, compute.Layer{
			Weights:    l.Matrix(prefix+"weight", floats, width),
			Table:      l.Matrix(prefix+"table", classes, width),
			Bias:       l.Vector(prefix+"bias", width),
			Activation: activation,
		})
		floats, classes = width, 0
	}
	net[len(hidden)].Activation = compute.Linear
	return net
}

// Init makes each layer's weights orthogonal, with a gain of √2, or outputGain for the last.
func (net MLP) Init(flat []float32, rng *rand.Rand, outputGain float64) {
	for i, layer := range net {
		gain := math.Sqrt2
		if i == len(net)-1 {
			gain = outputGain
		}
		at := orthogonal(rng, layer.Weights.Rows+layer.Table.Rows, layer.Bias.Columns)
		for c := 0; c < layer.Bias.Columns && layer.Activation == compute.ReLU; c++ {
			Row(flat, layer.Bias, 0)[c] = 0.05 // at an input's mean, a unit with no bias would have no gradient
		}
		first := 0
		for _, m := range []compute.Matrix{layer.Weights, layer.Table} {
			for r := range m.Rows {
				for c := range m.Columns {
					Row(flat, m, r)[c] = float32(gain * at(first+r, c))
				}
			}
			first += m.Rows
		}
	}
}

// orthogonal draws a matrix whose rows, or columns if they are fewer, are orthonormal. Past 1024
// by 1024 that would take minutes, so they are orthonormal in blocks, and nearly so across them.
func orthogonal(rng *rand.Rand, rows, columns int) (at func(r, c int) float64) {
	block := max(16, 1<<30/max(1, rows*columns))
	basis := make([][]float64, min(rows, columns))
	for i := range basis {
		v := make([]float64, max(rows, columns))
		for j := range v {
			v[j] = rng.NormFloat64()
		}
		for _, u := range basis[i-i%block : i] { // Gram-Schmidt
			along := dot(u, v)
			for j := range v {
				v[j] -= along * u[j]
			}
		}
		length := math.Sqrt(dot(v, v))
		for j := range v {
			v[j] /= length
		}
		basis[i] = v
	}
	if rows <= columns {
		return func(r, c int) float64 { return basis[r][c] }
	}
	return func(r, c int) float64 { return basis[c][r] }
}

func dot(u, v []float64) (sum float64) {
	for i := range u {
		sum += u[i] * v[i]
	}
	return sum
}

// Pass is a recorded forward pass.
type Pass []compute.Dense

// Forward records the network's forward pass.
func (net MLP) Forward(p *compute.Program, params compute.Floats, in Input) Pass {
	var pass Pass
	for _, layer := range net {
		op := compute.Dense{Params: params, Layer: layer, In: in.Floats, Codes: in.Codes, Out: p.NewTensor(layer.Bias.Columns)}
		p.Rows, pass = append(p.Rows, op), append(pass, op)
		in = Input{Floats: op.Out}
	}
	return pass
}

// Out is the network's output.
func (pass Pass) Out() compute.Tensor { return pass[len(pass)-1].Out }

// Backward records the backward pass, from the loss's gradient in the output.
func (pass Pass) Backward(p *compute.Program, grad compute.Tensor) {
	for i, dense := range slices.Backward(pass) {
		op := compute.DenseGradient{Dense: dense, OutGrad: grad}
		if i > 0 {
			op.InGrad, op.Below = p.NewTensor(p.Width(dense.In)), pass[i-1].Layer.Activation
		}
		p.Rows, grad = append(p.Rows, op), op.InGrad
	}
}
