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
type Input struct{ Floats, Indices compute.Tensor }

// InputSize is the size of an Input: its real numbers, and the classes of all its categories.
type InputSize struct{ Floats, Classes int }

func newLayer(l *Layout, prefix string, in InputSize, width int, activation compute.Activation) compute.Layer {
	return compute.Layer{
		Weights:    l.Matrix(prefix+"weight", in.Floats, width),
		Embedding:  l.Matrix(prefix+"table", in.Classes, width),
		Bias:       l.Vector(prefix+"bias", width),
		Activation: activation,
	}
}

// NewMLP adds a network's parameters to the layout.
func NewMLP(l *Layout, name string, in InputSize, hidden []int, outputs int, activation compute.Activation) MLP {
	var net MLP
	for i, width := range append(slices.Clone(hidden), outputs) {
		net, in = append(net, newLayer(l, fmt.Sprintf("%s.%d.", name, i), in, width, activation)), InputSize{Floats: width}
	}
	net[len(hidden)].Activation = compute.Linear
	return net
}

// Last is the layer that gives the output.
func (net MLP) Last() compute.Layer { return net[len(net)-1] }

// ScaleOutput multiplies the output by a factor.
func (net MLP) ScaleOutput(flat []float32, factor float32) {
	last := net.Last()
	for i := last.Weights.Offset; i < last.Bias.Offset+last.Bias.Columns; i++ {
		flat[i] *= factor
	}
}

// Init makes each layer's weights orthogonal, with a gain of √2, or outputGain for the last.
func (net MLP) Init(flat []float32, rng *rand.Rand, outputGain float64) {
	for i, layer := range net {
		gain := math.Sqrt2
		if i == len(net)-1 {
			gain = outputGain
		}
		initMatrices(flat, rng, gain, layer.Weights, layer.Embedding)
		for c := 0; c < layer.Bias.Columns && layer.Activation == compute.ReLU; c++ {
			Row(flat, layer.Bias, 0)[c] = 0.05 // at an input's mean, a unit with no bias would have no gradient
		}
	}
}

// initMatrices makes matrices of one width orthogonal, as if each lay below the one before.
func initMatrices(flat []float32, rng *rand.Rand, gain float64, matrices ...compute.Matrix) {
	rows := 0
	for _, m := range matrices {
		rows += m.Rows
	}
	at, first := orthogonal(rng, rows, matrices[0].Columns), 0
	for _, m := range matrices {
		for r := range m.Rows {
			for c := range m.Columns {
				Row(flat, m, r)[c] = float32(gain * at(first+r, c))
			}
		}
		first += m.Rows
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
		op := compute.Dense{Params: params, Layer: layer, In: in.Floats, Indices: in.Indices, Out: p.NewTensor(layer.Bias.Columns)}
		p.Rows, pass = append(p.Rows, op), append(pass, op)
		in = Input{Floats: op.Out}
	}
	return pass
}

// Out is the network's output.
func (pass Pass) Out() compute.Tensor { return pass[len(pass)-1].Out }

// Backward records the backward pass, from the loss's gradient in the output.
func (pass Pass) Backward(p *compute.Program, grad compute.Tensor) { pass.backward(p, grad, 0, false) }

// BackwardToInput also gives the gradient in the input's floats. If frozen, the weights get none.
func (pass Pass) BackwardToInput(p *compute.Program, grad compute.Tensor, frozen bool) compute.Tensor {
	inGrad := p.NewTensor(p.Width(pass[0].In))
	pass.backward(p, grad, inGrad, frozen)
	return inGrad
}

func (pass Pass) backward(p *compute.Program, grad, inGrad compute.Tensor, frozen bool) {
	for i, dense := range slices.Backward(pass) {
		op := compute.DenseGradient{Dense: dense, OutGrad: grad, InGrad: inGrad, Frozen: frozen}
		if i > 0 {
			op.InGrad, op.Below = p.NewTensor(p.Width(dense.In)), pass[i-1].Layer.Activation
		}
		p.Rows, grad = append(p.Rows, op), op.InGrad
	}
}
