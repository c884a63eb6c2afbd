package compute

// Layer is a row operation for which each device has a hand-written [Backward] pass. Most have parameters.
type Layer interface {
	RowOp
	// Connect gives a copy of the layer that reads and writes these tensors.
	Connect(Ports) Layer
}

// Ports is a layer's tensors. In is none for a layer that has no input.
type Ports struct {
	In, Indices, Out Tensor
	// Activation is applied to Out. Only [Dense], [Conv2D] and [LayerNorm] take one.
	Activation Activation
}

// Activation is a nonlinearity.
type Activation string

// The activations.
const (
	Linear Activation = ""
	Tanh   Activation = "tanh"
	ReLU   Activation = "relu"
)

// Backward is the backward pass of a layer that is earlier in the same program.
type Backward struct {
	Of Layer
	// OutGrad is the gradient of the loss with respect to the layer's output, before any activation.
	// InGrad gets the gradient with respect to its input. A [Dense] or a [Conv2D] may leave that out.
	OutGrad, InGrad Tensor
	// Below, for those two, is the activation that made the input. InGrad is then taken back through that too.
	// For a Conv2D it can only be ReLU.
	Below Activation
	// Frozen means that the layer's own parameters get no gradient.
	Frozen bool
}

// Dense gives In Weights + Bias, plus the rows of Embedding that Indices names.
// Weights is followed by rows of zeros, up to a padded number of rows.
type Dense struct {
	Ports
	Params                   Floats
	Weights, Embedding, Bias Matrix
}

// LayerNormEpsilon is added to a variance before its square root is taken.
const LayerNormEpsilon = 1e-5

// LayerNorm gives Gain * (In - mean) / sqrt(variance + [LayerNormEpsilon]) + Bias,
// with the mean and variance of each row's own values (Ba et al., 2016). If the variance overflows, it gives NaN.
type LayerNorm struct {
	Ports
	Params     Floats
	Gain, Bias Matrix
}

// Parameter gives every row the same learned values.
type Parameter struct {
	Ports
	Params Floats
	Values Matrix
}

// HeadWidth is how many of a set's features one head of attention pools.
const HeadWidth = 16

// AttentionPool summarises a set, whatever the order of its elements. Each element is read as an observation is,
// and gets the features Nonlinearity(In + its floats times Weights + its rows of Embedding).
// Each head scores these with its row of Scores, and pools its own share of them by the softmax of the scores and a 0.
// That 0 stands for no element, so an empty set gives zeros.
type AttentionPool struct {
	Ports
	From                       Observations
	Set                        Set
	Params                     Floats
	Weights, Embedding, Scores Matrix
	Nonlinearity               Activation
}

// GRU is a step of a gated recurrent unit (Cho et al., 2014). With h the state before a row, and [r z n] the
// three thirds of In and of u = h Weights:
//
//	reset = sigmoid(In.r + u.r)
//	keep  = sigmoid(In.z + u.z)
//	Out   = keep*h + (1-keep)*tanh(In.n + reset*u.n)
//
// h is the Out of the row before if Continues is set for the row, and the row does not begin one of the
// program's sequences. Otherwise it is the row's own in State. The backward pass overwrites its OutGrad.
type GRU struct {
	Ports
	Params    Floats
	Weights   Matrix
	State     Floats
	Continues Uint32s
}

// Connect implements [Layer].
func (op Dense) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

// Connect implements [Layer].
func (op LayerNorm) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

// Connect implements [Layer].
func (op Parameter) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

// Connect implements [Layer].
func (op AttentionPool) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

// Connect implements [Layer].
func (op GRU) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

func (Ports) rowOp()    {}
func (Backward) rowOp() {}
