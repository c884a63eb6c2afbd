package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

func (r *routine) optimize(op compute.Adam) func() {
	params, mean, square := floats(op.Params), floats(op.M), floats(op.V)
	gradient, rate, bias := floats(r.program.Gradient), floats(op.Rate), floats(op.BetaPowers)
	step := &kernel.Step{KeepMean: op.Beta1, AddMean: 1 - op.Beta1, KeepSquare: op.Beta2, AddSquare: 1 - op.Beta2, Epsilon: op.Epsilon}
	descend := func(_, i int) {
		r.kernels.AdamStep(chunk(params.Data, i), chunk(gradient.Data, i), chunk(mean.Data, i), chunk(square.Data, i), step)
	}
	return func() {
		norm := 0.0
		for _, squares := range r.norms {
			norm += squares
		}
		norm = math.Sqrt(norm)
		if !(norm <= math.MaxFloat32 && math.Abs(r.means) <= math.MaxFloat64) {
			r.report(compute.SkippedStat, 1)
			return
		}
		step.Clip = 1
		if op.MaxNorm > 0 {
			step.Clip = min(1, op.MaxNorm/float32(norm+1e-6))
		}
		for i, beta := range [...]float32{op.Beta1, op.Beta2} {
			bias.Data[i] *= beta
			if bias.Data[i] < 1e-10 {
				bias.Data[i] = 0
			}
		}
		step.Shared = r.team.Size() > 1 && len(r.shards) > 1
		step.Rate = rate.Data[0] / (1 - bias.Data[0])
		step.Unbias = float32(1 / math.Sqrt(float64(1-bias.Data[1])))
		r.team.Run(len(r.norms), descend)
		r.report(compute.GradientNormStat, norm)
		r.report(compute.AppliedStat, 1)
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

func (r *routine) blend(op compute.Polyak) func() {
	to, from := floats(op.To), floats(op.From)
	task := func(_, i int) { r.kernels.Polyak(chunk(to.Data, i), chunk(from.Data, i), op.Tau) }
	if op.Tau == 1 {
		task = func(_, i int) { copy(chunk(to.Data, i), chunk(from.Data, i)) }
	}
	return func() { r.team.Run(chunks(len(to.Data)), task) }
}
