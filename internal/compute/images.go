package compute

// Image is a place in a row of [Observations.Pixels]. It holds a plane of bytes for each channel, one after another.
type Image struct {
	At                      int // in bytes
	Height, Width, Channels int
}

// Size is the number of its bytes.
func (im Image) Size() int { return im.Height * im.Width * im.Channels }

// ReadImage reads an image as a feature map. A byte is read as (byte-Mean)*Scale; see [Inputs.ImageStats].
// A feature map is a tensor of rows from the top, with each position's channels side by side.
type ReadImage struct {
	From  Observations
	Image Image
	To    Tensor
}

// Window is a square that slides over a feature map.
type Window struct {
	// Height, Width and Channels are those of the map.
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`

	Size   int `json:"size"`
	Stride int `json:"stride"`
	// Padding is the zeros on each side of the map. The window's last place may reach further, to the right
	// and below, so that no part of the map is left unseen.
	Padding int `json:"padding,omitempty"`
}

// Places counts the window's places, down and across.
func (w Window) Places() (rows, columns int) {
	along := func(length int) int { return (max(length+2*w.Padding-w.Size, 0)+w.Stride-1)/w.Stride + 1 }
	return along(w.Height), along(w.Width)
}

// Positions counts all of them.
func (w Window) Positions() int {
	rows, columns := w.Places()
	return rows * columns
}

// Reach is the size of all that the window covers: the map, its padding, and whatever its last places overhang.
func (w Window) Reach() (height, width int) {
	rows, columns := w.Places()
	return (rows-1)*w.Stride + w.Size, (columns-1)*w.Stride + w.Size
}

// Taps counts the values under the window.
func (w Window) Taps() int { return w.Size * w.Size * w.Channels }

// Conv2D gives a feature map: for each place of the window, the values under it times Weights, plus Bias.
// Weights has a row for each tap, in the order of a feature map. Its columns are a multiple of 16.
// The only activation that it takes is ReLU.
type Conv2D struct {
	Ports
	Window        Window
	Params        Floats
	Weights, Bias Matrix
}

// MaxPool gives a feature map: each channel's largest value under each place of the window, which has no Padding.
// The channels are a multiple of 16. In a tie, the gradient goes to the first.
type MaxPool struct {
	Ports
	Window Window
}

// Connect implements [Layer].
func (op Conv2D) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

// Connect implements [Layer].
func (op MaxPool) Connect(p Ports) Layer {
	op.Ports = p
	return op
}

func (ReadImage) rowOp() {}
