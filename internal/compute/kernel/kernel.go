// Package kernel holds the arithmetic that the CPU back end is made of: assembly for AVX-512,
// AVX2 and NEON, and a plain Go twin of each routine, which runs everywhere else.
//
// Every slice and every row that a kernel writes is a whole number of blocks long, so no
// kernel has a ragged end. A value's result never depends on its neighbours or its position.
package kernel

import (
	"fmt"
	"os"
	"strings"
	"unsafe"
)

//go:generate go run -C generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

// Block is the number of floats that rows are padded to: one cache line.
const Block = 16

// Pad rounds n up to whole blocks.
func Pad(n int) int { return (n + Block - 1) &^ (Block - 1) }

// Aligned makes n zeros that begin on a cache line.
func Aligned(n int) []float32 {
	all := make([]float32, n+Block)
	skip := -int(uintptr(unsafe.Pointer(&all[0]))/4) & (Block - 1)
	return all[skip : skip+n : skip+n]
}

// Set is one implementation of every kernel.
type Set struct {
	Name string
	// trial is for a set whose tests have passed only on an emulator. Choose refuses the set if it fails.
	trial func() error

	Gemm func(p *Product)
	// GemmIndirect is Gemm with an A that RowAt and DepthAt place. It is a convolution, or that one's gradient.
	// The columns are whole blocks, and the only epilogue is ReLU.
	GemmIndirect func(p *Product)
	// Dots is the product for a few columns, each of which is a row of B. The depth is padded with
	// zeros, ADepth is 1, Start is one row, there is no Finish, and C's padding is left alone.
	Dots func(p *Product)
	// Transpose writes to[c*toStride+r] = from[r*fromStride+c]. rows and columns are multiples of 8.
	Transpose func(to, from []float32, rows, columns, toStride, fromStride int)
	// Gather adds to row the table's rows that indices name. Scatter adds row to each of those.
	// The table's rows are as long as row.
	Gather, Scatter func(row, table []float32, indices []uint32)

	Tanh func(x []float32)
	// Exp gives exactly 0 from -40 down, which keeps denormals out, and stops growing at 80.
	Exp func(x []float32)
	// Log is for positive, finite values.
	Log func(x []float32)

	Add func(sum, x []float32)
	// Drain adds x to sum, and zeroes x. Writing to x takes it out of the cache of the core that made it.
	// To write next where another core has only read, that one would wait ten times as long.
	Drain func(sum, x []float32)
	// Polyak moves old toward x by a share of the distance.
	Polyak func(old, x []float32, share float32)
	// Normalize replaces x with (x-mean)*scale, held within ±limit. Its rows are as long as mean.
	Normalize  func(x, mean, scale []float32, limit float32)
	SumSquares func(x []float32) float64
	// SumAndDot gives the sum of x, and its dot product with y.
	SumAndDot func(x, y []float32) (sum, dot float32)
	// Combine sets to = xWeight*x + yWeight*y + shift.
	Combine func(to, x, y []float32, xWeight, yWeight, shift float32)
	// MulAdd sets to = max(x*y + z, floor).
	MulAdd func(to, x, y, z []float32, floor float32)
	// AdamStep takes one step of the optimiser, and updates its running mean and square.
	AdamStep func(params, grad, mean, square []float32, step *Step)

	// Widen sets to = (from-mean)*scale. They may be of any length.
	Widen func(to []float32, from []byte, mean []float32, scale float32)
	// ReLUSlope zeroes grad wherever y is not above 0.
	ReLUSlope func(grad, y []float32)
	// Max raises largest to x.
	Max func(largest, x []float32)
	// Claim is Max's gradient. Wherever x is no less than largest, it moves what is left of the gradient to sum.
	Claim func(left, sum, x, largest []float32)

	// BFloat16 is nil unless the processor multiplies faster in that format.
	BFloat16 *BFloat16

	// Peak does nothing but multiply and add, and returns how many operations that was.
	Peak func(rounds int) (operations int)
}

// Product is C = finish(Start + A B), where C has Rows by Columns values.
// Each sum is taken in order of depth, so a row's result is the same in any batch.
type Product struct {
	Rows, Columns, Depth int

	// A's value for a row and a depth is at row*ARow + depth*ADepth, so it may be transposed.
	A            []float32
	ARow, ADepth int
	// For GemmIndirect it is at RowAt[row] + DepthAt[depth]. The last of each list is its greatest.
	RowAt, DepthAt []int32
	B              []float32
	BRow           int
	// C may be written as far as Pad(Columns), and B, Start and Aux read that far.
	C    []float32
	CRow int
	// Start is C itself to accumulate, or one row, such as a bias, with a StartRow of 0.
	Start    []float32
	StartRow int

	Epilogue Epilogue
	Aux      []float32 // laid out as C is

	tile tile // here because it would escape from the stack
}

// tile is the argument of a product kernel, which overwrites it. Strides are in bytes.
// The generator's tileFields lists the same members.
type tile struct {
	a, b, c, start, aux                *float32
	aRow, aDepth, bRow, cRow, startRow int
	depth, count                       int
	finish                             Epilogue
	ahead                              uintptr
	base                               *float32
	depthAt                            *int32
}

// Epilogue is what a product does to each sum before storing it.
type Epilogue int

// The slopes are those of an activation whose output is in Aux.
const (
	Plain Epilogue = iota
	ReLU
	TimesTanhSlope
	TimesReLUSlope
)

// Step holds the scalars of one step of Adam, of which RMSprop is a case:
//
//	g = Clip*grad
//	mean = KeepMean*mean + AddMean*g
//	square = KeepSquare*square + AddSquare*g*g
//	params -= Rate * mean / (Unbias*sqrt(square) + Epsilon)
type Step struct {
	Clip, KeepMean, AddMean, KeepSquare, AddSquare, Unbias, Epsilon, Rate float32
	// Shared means that other cores have read the parameters, which are then quicker to write past the caches.
	Shared bool
}

// Available lists the sets that this processor can run, fastest first.
func Available() []*Set { return append(assembly(), &plain) }

// Choose returns the fastest set, or the one that SUREFOOT_KERNELS names.
func Choose() (*Set, error) {
	wanted := os.Getenv("SUREFOOT_KERNELS")
	var names []string
	for _, set := range Available() {
		if wanted == "" || strings.EqualFold(wanted, set.Name) {
			if set.trial != nil {
				if err := set.trial(); err != nil {
					return nil, fmt.Errorf("the %s kernels are wrong on this processor (%w); please report that, "+
						"and set SUREFOOT_KERNELS=go to train without them", set.Name, err)
				}
			}
			return set, nil
		}
		names = append(names, set.Name)
	}
	return nil, fmt.Errorf("SUREFOOT_KERNELS is %q, but this processor runs: %s", wanted, strings.Join(names, ", "))
}
