package compute

// Inputs says what the values of a raw observation are.
type Inputs struct {
	Size       int        // values in a raw observation
	Floats     []int      // where its real numbers are
	Categories []Category // and its categories
	Classes    int        // the length of all the one-hot vectors together
	Sets       []Set      // whose values are none of these
	Images     []Image    // which are kept apart from the raw observation
}

// PixelBytes is the room for an observation's images. It is a multiple of 4.
func (in Inputs) PixelBytes() int {
	if len(in.Images) == 0 {
		return 0
	}
	last := in.Images[len(in.Images)-1]
	return (last.At + last.Size() + 3) &^ 3
}

// Stats is the padded length of the normaliser's means, and of its scales: the plain inputs', each set's,
// and each image's.
func (in Inputs) Stats() int { return Pad(in.ImageStats(Image{At: in.PixelBytes()})) }

// ImageStats is where an image has a mean for each of its bytes, and one scale.
func (in Inputs) ImageStats(im Image) int {
	at := Pad(len(in.Floats))
	if len(in.Sets) > 0 {
		last := in.Sets[len(in.Sets)-1]
		at = last.StatsAt + Pad(len(last.Element.Floats))
	}
	return at + im.At
}

// Category is a whole number at a place in a raw observation. Adding Shift to it gives its
// place among all the classes.
type Category struct{ At, Shift int }

// Set is a field with a varying number of like elements. In a raw observation their count is at At,
// and they follow it, with room for MaxElements.
type Set struct {
	At, MaxElements int
	Element         Inputs
	// StatsAt is where the elements' real numbers have their mean and scale. It is padded.
	StatsAt int
}

// Present gives the values of an observation's elements. The count must be valid.
func (s Set) Present(obs []float32) []float32 { return obs[s.At+1:][:int(obs[s.At])*s.Element.Size] }

// Observations is a buffer of raw observations, with their normaliser.
// A real number x is read as (x-Mean)*Scale, clipped to ±Limit.
type Observations struct {
	Inputs      Inputs
	Raw         Floats
	Pixels      Uint32s // four bytes in each, with the first in the lowest bits
	Mean, Scale Floats  // padded
	Limit       float32
}

// Normalize reads the real numbers of an observation.
type Normalize struct {
	From Observations
	To   Tensor
}

// Classify reads the categories of an observation, each as the integer that is its place among all the classes.
type Classify struct {
	From Observations
	To   Tensor
}

// Load reads a tensor from a buffer of data.
type Load struct {
	From Floats
	To   Tensor
}

// LoadBits reads a tensor of packed bits, such as a mask, from a buffer of data.
type LoadBits struct {
	From Uint32s
	To   Tensor
}

// Store writes a tensor to a buffer of data.
type Store struct {
	From Tensor
	To   Floats
}

func (Normalize) rowOp() {}
func (Classify) rowOp()  {}
func (Load) rowOp()      {}
func (LoadBits) rowOp()  {}
func (Store) rowOp()     {}
