package compute

// TanhNormal draws from a squashed Gaussian: Action = tanh(mean + Noise*spread*Draws). Out holds the
// means, and then the logs of the spreads, which are held from Low to High. Noise holds one
// scalar, and is 1 if it is nil. LogProb is exact when that is 1, and is finite at the bounds.
type TanhNormal struct {
	Out             Tensor
	Draws, Noise    Floats
	Low, High       float32
	Action, LogProb Tensor
}

// Temperature is the weight of entropy against reward. Its log is a parameter.
type Temperature struct {
	Params Floats
	Log    Matrix
}

// SoftQLoss is half the squared error of each of two critics, against
// Return + Discount * (the lesser of Next - the temperature * NextLogProb).
type SoftQLoss struct {
	Temperature
	Out, Next, Grad  [2]Tensor
	NextLogProb      Tensor
	Return, Discount Floats
}

// MinQLoss is minus the lesser of two critics' values.
type MinQLoss struct {
	Out, Grad [2]Tensor
}

// TanhNormalGradient is the backward pass of a Squash, from ActionGrad and from one more loss: the
// temperature times LogProb. The temperature's own gradient draws the entropy toward TargetEntropy.
type TanhNormalGradient struct {
	TanhNormal
	Temperature
	ActionGrad, Grad Tensor
	TargetEntropy    float32
}

func (TanhNormal) rowOp() {}
func (SoftQLoss) rowOp()  {}
func (MinQLoss) rowOp()   {}
