package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

func (e *executable) adam(op compute.Adam) func() {
	params, gradient := floats(op.Params), floats(e.program.Gradient)
	m, v := floats(op.M), floats(op.V)
	rate, betaPowers := floats(op.Rate), floats(op.BetaPowers)
	step := &kernel.Step{
		KeepMean: op.Beta1, AddMean: 1 - op.Beta1, KeepSquare: op.Beta2, AddSquare: 1 - op.Beta2, Epsilon: op.Epsilon,
	}
	// Each thread takes the pieces whose gradients it has just made.
	task := func(_, i int) {
		p := e.pieces[i].span
		e.kernels.AdamStep(p.of(params.Data), p.of(gradient.Data), p.of(m.Data), p.of(v.Data), step)
	}
	return func() {
		squares := 0.0
		for i := range e.pieces {
			squares += e.pieces[i].squares
		}
		norm := math.Sqrt(squares)
		if !(norm <= math.MaxFloat32 && math.Abs(e.means) <= math.MaxFloat64) {
			e.report(compute.SkippedStat, 1)
			return
		}
		step.Clip = 1
		if op.MaxNorm > 0 {
			step.Clip = min(1, op.MaxNorm/float32(norm+1e-6))
		}
		powers := betaPowers.Data
		for i, beta := range [...]float32{op.Beta1, op.Beta2} {
			powers[i] *= beta
			if powers[i] < 1e-10 {
				powers[i] = 0
			}
		}
		step.Shared = e.running != nil && e.active > len(e.running)
		step.Rate = rate.Data[0] / (1 - powers[0])
		step.Unbias = float32(1 / math.Sqrt(float64(1-powers[1])))
		e.pool.RunOn(e.active, len(e.pieces), task)
		e.report(compute.GradientNormStat, norm)
		e.report(compute.AppliedStat, 1)
	}
}

func clamp(op compute.Clamp) func() {
	params := floats(op.Params)
	return func() {
		row := params.Data[op.Row.Offset:][:op.Row.Columns]
		for i, v := range row {
			row[i] = min(max(v, op.Low), op.High)
		}
	}
}

func (e *executable) polyak(op compute.Polyak) func() {
	to, from := floats(op.To), floats(op.From)
	task := func(_, i int) {
		s := span{i * pieceFloats, min(len(to.Data), (i+1)*pieceFloats)}
		if op.Tau == 1 {
			copy(s.of(to.Data), s.of(from.Data))
		} else {
			e.kernels.Polyak(s.of(to.Data), s.of(from.Data), op.Tau)
		}
	}
	return func() {
		pieces := (len(to.Data) + pieceFloats - 1) / pieceFloats
		e.pool.RunOn(pieces/4, pieces, task)
	}
}
