package compute

// Heads describes a distribution over actions. The network's output holds the logits of each
// choice in turn, then the means. An action holds each choice's index, then the real numbers.
type Heads struct {
	Discrete   []int // the number of options in each choice
	Continuous int
}

// Logits is the number of options in all choices together.
func (h Heads) Logits() int {
	n := 0
	for _, options := range h.Discrete {
		n += options
	}
	return n
}

// Size is the number of values in an action.
func (h Heads) Size() int { return len(h.Discrete) + h.Continuous }

// MaskWords is the length of a row's mask, which has one bit for each logit, set if it is legal.
func (h Heads) MaskWords() int { return (h.Logits() + 31) / 32 }

// Distribution is masked categoricals and a diagonal Gaussian, all independent.
type Distribution struct {
	Heads  Heads
	Out    Tensor
	Mask   Uint32s
	Params Floats
	LogStd Matrix
}

// Sample draws an action. Draws is laid out as actions are: a uniform number in [0, 1) for
// each choice, and a standard normal one for each real. Noise holds one scalar, which scales
// the Gaussian's standard deviation and is the choices' temperature: 0 gives the most likely action.
// LogProb is exact when it is 1. Only the CPU runs it.
type Sample struct {
	Distribution
	Draws, Noise    Floats
	Action, LogProb Floats
}

// Greedy takes the legal option of highest value in each choice, or with the chance in Epsilon,
// a random legal one. Out holds the values. The other members are as in [Sample]; LogProb gets
// 0, or NaN if the value is not finite. Only the CPU runs it.
type Greedy struct {
	Heads           Heads
	Out             Tensor
	Mask            Uint32s
	Draws, Epsilon  Floats
	Action, LogProb Floats
}

// MaxLogRatio keeps the probability ratio of an action that has become far likelier from overflowing.
const MaxLogRatio = 20

// ClippedSurrogate is a fast path for the CPU: the policy's part of PPO's loss and its gradient, in one operation.
// Package ppo states that loss in primitives, and tests that the two agree.
type ClippedSurrogate struct {
	Distribution
	Action, OldLogProb, Advantage Floats
	Clip, EntropyWeight           float32 // a Clip of 0 is none
	// Grad gets the gradient with respect to Out.
	Grad Tensor
	// These say where each mean is reported.
	LossStat, EntropyStat, DiscreteEntropyStat, KLStat, ClippedStat Stat
}

func (Sample) rowOp()           {}
func (Greedy) rowOp()           {}
func (ClippedSurrogate) rowOp() {}
