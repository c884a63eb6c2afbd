package nn

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
)

var halfLogTwoPi = math.Log(2*math.Pi) / 2

// Distribution is a policy's actions in one state: masked categoricals and a diagonal Gaussian, all independent.
type Distribution struct {
	heads   compute.Heads
	choices graph.Choices
	// logProbs are those of the options. It is nil with no choice, as mean and logStd are with no continuous action.
	logProbs, mean, logStd *graph.Value
}

// NewDistribution reads a network's output as each choice's logits, and then the means.
func NewDistribution(heads compute.Heads, out, logStd *graph.Value, masks compute.Uint32s) Distribution {
	d := Distribution{heads: heads, choices: graph.NewChoices(heads, masks)}
	if len(heads.Discrete) > 0 {
		d.logProbs = d.choices.LogSoftmax(out.Slice(0, heads.Logits()))
	}
	if heads.Continuous > 0 {
		d.mean, d.logStd = out.Slice(heads.Logits(), heads.Continuous), logStd
	}
	return d
}

// LogProb is log π(action).
func (d Distribution) LogProb(action *graph.Value) *graph.Value {
	var terms []*graph.Value
	choices := len(d.heads.Discrete)
	if d.logProbs != nil {
		terms = append(terms, d.choices.Pick(d.logProbs, action.Slice(0, choices)))
	}
	if d.mean != nil {
		z := action.Slice(choices, d.heads.Continuous).Sub(d.mean).Div(d.logStd.Exp())
		terms = append(terms, normalLogDensity(z, d.logStd))
	}
	return graph.Concat(terms...).Sum()
}

// Entropy gives that of the whole distribution, and that of its discrete part.
func (d Distribution) Entropy() (all, discrete *graph.Value) {
	discrete = graph.Const(0)
	if d.logProbs != nil {
		discrete = d.choices.Sum(d.logProbs.Exp().Mul(d.logProbs)).Sum().Neg()
	}
	if d.mean == nil {
		return discrete, discrete
	}
	return discrete.Add(d.logStd.Plus(0.5 + halfLogTwoPi).Sum()), discrete
}

// normalLogDensity is that of a Gaussian, z standard deviations from its mean.
func normalLogDensity(z, logStd *graph.Value) *graph.Value {
	return z.Square().Scale(-0.5).Sub(logStd).Plus(-halfLogTwoPi)
}

// TanhNormal draws action = tanh(mean + std * z) from a squashed Gaussian, given a standard normal z.
// The network's output holds the means, and then the logs of the standard deviations, which are held within bounds.
func TanhNormal(out, z *graph.Value, stdBounds [2]float32) (action, logProb *graph.Value) {
	size := z.Width()
	low, high := math.Log(float64(stdBounds[0])), math.Log(float64(stdBounds[1]))
	logStd := out.Slice(size, size).Bound(low, high)
	u := out.Slice(0, size).Add(logStd.Exp().Mul(z))

	// log(1 - tanh²u) = 2 (log 2 - |u| - log(1 + exp(-2|u|))). The left side would round to log 0 near a bound.
	far := u.Abs()
	logSlope := far.Add(far.Scale(-2).Exp().Plus(1).Log()).Plus(-math.Ln2).Scale(-2)
	logProb = normalLogDensity(z, logStd).Sub(logSlope).Sum()
	return u.Tanh(), logProb.Named("the log-probability of the policy's action")
}
