package compute

// Function is what a [Primitive] computes. NaN goes through all but OpLess, OpGate and OpArgMax.
// The shader primitives.comp lists them in the same order.
type Function int

// These give each value of Out from the values of A and B in the same place.
const (
	OpCopy Function = iota
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpMin
	OpMax
	OpLess // 1 if A < B, and otherwise 0
	OpGate // A if B > 0, and otherwise 0
	OpExp  // exactly 0 from -40 down, and no greater than at 80
	OpLog  // of positive, finite values
	OpTanh

	// These cut A into segments, and give one value for each.
	OpSegmentSum
	OpSegmentMax
	OpArgMax // the first place in the segment, counted from 0, that has its greatest value
	OpPick   // the value at the place that B gives

	// These take one value of A for each segment, and give the whole segment.
	OpRepeat
	OpScatter // zeros, but for the place that B gives
)

// Primitive is the simple arithmetic that losses and their gradients are made of.
type Primitive struct {
	Function  Function
	A, B, Out Operand
	// Width is the number of values that it writes in each row.
	Width int

	// Segments gives the sizes of the segments, for a function that has them.
	Segments []int
	// Mask, unless none, has a bit for each place in the segments, and at least one set in each segment.
	// The other places are not read, and are written as 0.
	Mask Tensor
}

// Operand is the values of a tensor from At on. With no tensor it is a constant.
type Operand struct {
	Tensor Tensor
	At     int
	// Broadcast means that the value at At stands for every value in the row.
	Broadcast bool

	Constant float32
	// PerRow means that Constant is divided by the number of rows in the run, as the gradient of a mean is.
	PerRow bool
}

func (Primitive) rowOp() {}
