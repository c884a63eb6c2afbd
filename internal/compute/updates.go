package compute

// Adam clips the program's gradient to MaxNorm, unless that is 0, and takes a step of Adam.
// It changes nothing if a mean of the program, the gradient or the gradient's square is not finite.
type Adam struct {
	Params, M, V Floats
	// Rate holds the learning rate. BetaPowers holds Beta1 and Beta2 to the power of the steps taken,
	// which begin at 1; zeros turn the correction off, and with a Beta1 of 0 that is RMSprop.
	Rate, BetaPowers               Floats
	Beta1, Beta2, Epsilon, MaxNorm float32
}

// Polyak moves To toward From by the share Tau of the distance.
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

func (Adam) updateOp()   {}
func (Polyak) updateOp() {}
func (Clamp) updateOp()  {}
