package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Init draws the first weights of the nodes whose names begin with a network's. The matrices are orthogonal,
// with a gain that suits what reads each: outputGain for an output, and √2 before an activation.
func (net *Network) Init(flat []float32, rng *rand.Rand, network string, outputGain float64) {
	readers := make([]Op, len(net.Nodes))
	for _, n := range net.Nodes {
		for _, input := range n.Inputs {
			readers[input] = n.Op
		}
	}
	for i, n := range net.Nodes { // two linear layers that are added up are one layer
		for _, input := range n.Inputs {
			if n.Op == Add && net.Nodes[input].Op == Linear {
				readers[input] = readers[i]
			}
		}
	}
	for i, n := range net.Nodes {
		if !strings.HasPrefix(n.Name, network+".") {
			continue
		}
		switch m := net.Matrices[i]; n.Op {
		case Linear:
			if !isCentralSum(n, network) {
				initLinear(flat, rng, m, readers[i], outputGain)
			}
		case Conv:
			initConv(flat, rng, m[0], readers[i])
		case LayerNorm:
			fill(Row(flat, m[0], 0), 1)
		case Attention: // which begins nearly even
			initMatrices(flat, rng, 2*math.Sqrt2, m[0], m[1])
			initMatrices(flat, rng, 0.1, m[2])
		case GRU:
			initMatrices(flat, rng, math.Sqrt(3), m[0])
		}
	}
}

func initLinear(flat []float32, rng *rand.Rand, m []compute.Matrix, reader Op, outputGain float64) {
	gain, bias := math.Sqrt2, Row(flat, m[2], 0)
	switch reader {
	case "":
		gain = outputGain
	case ReLU: // at an input's mean, a unit with no bias would have no gradient
		fill(bias, 0.05)
	case LayerNorm: // with no bias, every multiple of an input would be normalised to the same
		for i := range bias {
			bias[i] = float32(gain * rng.NormFloat64() / math.Sqrt(float64(max(len(bias), m[0].Rows+m[1].Rows))))
		}
	case Attention:
		gain = 0.5
	case GRU: // whose second gate leans toward keeping the memory
		gain = math.Sqrt(3)
		fill(bias[len(bias)/3:][:len(bias)/3], 1)
	}
	initMatrices(flat, rng, gain, m[0], m[1])
}

func initConv(flat []float32, rng *rand.Rand, weights compute.Matrix, reader Op) {
	gain := math.Sqrt2
	if reader == Add || reader == MaxPool { // or the values would grow with every residual block
		gain = 0.5
	}
	initMatrices(flat, rng, gain, weights)
}

func fill(values []float32, v float32) { copy(values, slices.Repeat([]float32{v}, len(values))) }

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
