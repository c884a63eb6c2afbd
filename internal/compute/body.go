package compute

// Set is a field of up to Most like elements. In a raw observation their count is at At, and
// they follow it, with room for Most.
type Set struct {
	At, MaxElements int
	Element         Inputs
	// StatsAt is where the elements' real numbers have their mean and scale. It is padded.
	StatsAt int
}

// Present gives the values of an observation's elements. The count must be valid.
func (s Set) Present(obs []float32) []float32 { return obs[s.At+1:][:int(obs[s.At])*s.Element.Size] }

// Stats is the padded length of the means, and of the scales: the plain inputs', then each set's.
func (in Inputs) Stats() int {
	if len(in.Sets) == 0 {
		return Pad(len(in.Floats))
	}
	last := in.Sets[len(in.Sets)-1]
	return last.StatsAt + Pad(len(last.Element.Floats))
}

// HeadWidth is how many of a set's features one head of attention pools.
const HeadWidth = 16

// Attention is the parameters that sum up a set. Scores has a row for each head.
type Attention struct {
	Weights, Embedding, Scores Matrix
	Activation                 Activation
}

// AttentionPool sums up a set, whatever the order of its elements. Each element is read as [Encode]
// reads an observation, and gets the features Activation(Context + its inputs' Weights and Table).
// Each head scores these, and pools its own share of them by the softmax of the scores and a 0.
// That 0 stands for no element, so an empty set gives zeros.
type AttentionPool struct {
	From        Floats
	Size        int // of a raw observation
	Set         Set
	Mean, Scale Floats
	Limit       float32
	Params      Floats
	Attention
	Context, Out Tensor
}

// AttentionPoolGradient is the backward pass of an Attend in the same program.
type AttentionPoolGradient struct {
	AttentionPool
	OutGrad, ContextGrad Tensor
}

// GRU is a step of a GRU (Cho et al., 2014). With h the memory before a row, and [r z n] the
// three thirds of Gates and of u = h Weights:
//
//	reset = sigmoid(Gates.r + u.r)
//	keep  = sigmoid(Gates.z + u.z)
//	Out   = keep*h + (1-keep)*tanh(Gates.n + reset*u.n)
//
// h is the row's own in Memory, but for a row that is Linked and does not begin one of the
// program's windows. There it is the Out of the row before.
type GRU struct {
	Params     Floats
	Weights    Matrix
	Memory     Floats
	Continues  Uint32s
	Gates, Out Tensor
}

// GRUGradient is the backward pass of a Recur in the same program, through each window. It changes OutGrad.
type GRUGradient struct {
	GRU
	OutGrad, GatesGrad Tensor
}

// Copy copies some of a tensor's values to another, or adds them to it.
type Copy struct {
	From, To            Tensor
	FromAt, ToAt, Width int
	Add                 bool
}

// Load reads a tensor from a buffer of data.
type Load struct {
	From Floats
	To   Tensor
}

func (AttentionPool) rowOp() {}
func (GRU) rowOp()           {}
func (Copy) rowOp()          {}
func (Load) rowOp()          {}
