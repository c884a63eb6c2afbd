package compute

// RowOp is an operation on each row by itself. Buffers of data hold their rows end to end.
type RowOp interface{ rowOp() }

// UpdateOp is an operation on whole buffers.
type UpdateOp interface{ closingOp() }

// Inputs says what the values of a raw observation are.
type Inputs struct {
	Size       int        // values in a raw observation
	Floats     []int      // where its real numbers are
	Categories []Category // and its categories
	Classes    int        // the length of all the one-hot vectors together
	Sets       []Set      // whose values are none of these
}

// Category is a whole number at a place in a raw observation. Adding Shift to it gives its
// place among all the classes.
type Category struct{ At, Shift int }

// Encode reads a raw observation. Its real numbers go to Floats as (x-Mean)*Scale, held
// within ±Limit. The classes of its categories go to Codes.
type Encode struct {
	From            Floats
	Inputs          Inputs
	Mean, Scale     Floats // padded
	Limit           float32
	Floats, Indices Tensor
}

// Activation is a layer's nonlinearity.
type Activation string

// The activations.
const (
	Linear Activation = ""
	Tanh   Activation = "tanh"
	ReLU   Activation = "relu"
)

// Layer is Activation(In Weights + the rows of Table that Codes names + Bias).
// Weights is followed by rows of zeros, up to a padded number of rows.
type Layer struct {
	Weights, Embedding, Bias Matrix
	Activation               Activation
}

// Dense applies a layer. Either In or Codes may be none.
type Dense struct {
	Params           Floats
	Layer            Layer
	In, Indices, Out Tensor
}

// DenseGradient is the backward pass of a Dense. OutGrad is the gradient of the loss with
// respect to the layer's sums, before its activation. InGrad, unless none, gets the same for
// the layer below, whose activation is Below. If Frozen, the layer's own weights get no gradient.
type DenseGradient struct {
	Dense
	OutGrad, InGrad Tensor
	Below           Activation
	Frozen          bool
}

// Store writes a tensor to a buffer of data.
type Store struct {
	From Tensor
	To   Floats
}

// MaxAbs writes the size of each row's largest value to a buffer of data, or NaN if any is that.
type MaxAbs struct {
	From Tensor
	To   Floats
}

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
// the Gaussian's spread and is the choices' temperature: 0 gives the most likely action.
// LogProb is exact when it is 1.
type Sample struct {
	Distribution
	Draws, Noise    Floats
	Action, LogProb Floats
}

// Greedy takes the legal option of highest value in each choice, or with the chance in Epsilon,
// a random legal one. Out holds the values. The other members are as in [Sample]; LogProb gets
// 0, or NaN if the value is not finite.
type Greedy struct {
	Heads           Heads
	Out             Tensor
	Mask            Uint32s
	Draws, Epsilon  Floats
	Action, LogProb Floats
}

// QLoss is the weighted Huber loss of the values of the actions taken, against
// Return + Discount * the value of the best legal action in the next state. With several
// choices, each has its own values, and they share the mean of their targets.
type QLoss struct {
	Heads Heads
	// Duelling means that an output ends with the state's value, and that the rest are
	// advantages, measured from their mean over the legal options.
	Duelling bool
	// NextOnline picks the next action, and NextTarget values it. They may be the same.
	Out, NextOnline, NextTarget, Grad Tensor
	Mask, NextMask                    Uint32s
	Action, Return, Discount, Weight  Floats
	// TDError gets the size of each row's error.
	TDError Floats
}

// PolicyLoss is PPO's clipped surrogate, less the entropy bonus. It writes its gradient to Grad,
// and each row's surrogate to Loss, unless that is none.
type PolicyLoss struct {
	Distribution
	Action, OldLogProb, Advantage Floats
	Grad, Loss                    Tensor
	Clip, EntropyWeight           float32 // a Clip of 0 is none
	// Imitate makes the loss minus the log-probability of the action, with the spreads held as they are.
	Imitate bool
}

// ValueLoss is Weight*(Out-Target)². It writes its gradient to Grad, and each row's square to
// Loss, unless that is none.
type ValueLoss struct {
	Out, Grad, Loss Tensor
	Target          Floats
	Weight          float32
}

// Adam clips the program's gradient to MaxNorm, unless that is 0, and takes a step of Adam.
// It changes nothing if the loss, the gradient or the gradient's square is not finite.
type Adam struct {
	Params, M, V Floats
	// Rate holds the learning rate. BetaPowers holds Beta1 and Beta2 to the power of the steps taken,
	// which begin at 1; zeros turn the correction off, and with a Beta1 of 0 that is RMSprop.
	Rate, BetaPowers               Floats
	Beta1, Beta2, Epsilon, MaxNorm float32
}

// Polyak moves To toward From by a share of the distance.
type Polyak struct {
	To, From Floats
	Tau      float32
}

// Clamp holds a row of parameters within bounds.
type Clamp struct {
	Params    Floats
	Row       Matrix
	Low, High float32
}

func (Encode) rowOp()     {}
func (Dense) rowOp()      {}
func (Store) rowOp()      {}
func (MaxAbs) rowOp()     {}
func (Sample) rowOp()     {}
func (PolicyLoss) rowOp() {}
func (Greedy) rowOp()     {}
func (QLoss) rowOp()      {}
func (ValueLoss) rowOp()  {}

func (Adam) closingOp()   {}
func (Polyak) closingOp() {}
func (Clamp) closingOp()  {}
