package offpolicy

import (
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// centerValues starts every value at the constant that best fits the first transitions. Otherwise the network would
// spend its first thousands of steps on reaching that, and its errors on the way would drown the differences between
// actions. This is reward centring (Naik et al., 2024), done in the bias, so that the targets stay as they are.
func (l *Learner) centerValues(d replay.Draw) error {
	const fewestSteps, rows = 100, 4096
	if l.buffer.Len() < fewestSteps || d.Gamma == 1 { // with no discount, no constant need fit
		return nil
	}
	// The first steps cannot tell how much further than the usual horizon the rewards go on.
	d.Gamma = min(d.Gamma, 0.99)
	var returns, ends float64
	for drawn := 0; drawn < rows; drawn += d.Rows {
		if err := l.drawFromBuffer(d); err != nil {
			return err
		}
		for i, discount := range l.sample.Discount {
			returns += float64(l.sample.Return[i])
			ends += float64(1 - discount)
		}
	}
	l.changeWeights(l.algorithm.Shift, float32(returns/ends))
	l.recovery.Trust()
	return nil
}

// changeWeights does the same to the online network and the target.
func (l *Learner) changeWeights(change func(weights []float32, by float32), by float32) {
	for _, params := range []compute.Floats{l.Params, l.target} {
		weights := compute.Contents(params)
		change(weights, by)
		params.Write(0, weights)
	}
}

// ShiftOutput adds an amount to an output of the network that has some weights.
func (l *Learner) ShiftOutput(weights []float32, output string, amount float32) {
	bias := nn.Row(weights, l.Network().Bias(output), 0)
	for i := range bias {
		bias[i] += amount
	}
}
