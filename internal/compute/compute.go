// Package compute describes the arithmetic of acting and learning, apart from any device.
//
// Data lives in opaque buffers. A [Program] is a list of operations, which package graph derives from a network
// and its loss. A [Device] compiles it once, and runs it many times. Whatever changes between runs is in a buffer.
package compute

import (
	"math"
	"unsafe"
)

// Device holds buffers and runs programs.
type Device interface {
	Floats(n int) Floats
	Uint32s(n int) Uint32s
	// Compile fails if the device cannot run one of the operations, and names it.
	Compile(p *Program) (Executable, error)
}

// Buffer is an array on a device, all zeros at first.
type Buffer[T float32 | uint32] interface {
	Len() int
	// Resize changes the length, and leaves the contents undefined.
	Resize(n int)
	Read(offset int, into []T)
	Write(offset int, values []T)
}

// Floats is a buffer of numbers.
type Floats = Buffer[float32]

// Uint32s is a buffer of indices or bits.
type Uint32s = Buffer[uint32]

// Fill replaces a buffer's contents and length.
func Fill[T float32 | uint32](b Buffer[T], values []T) {
	b.Resize(len(values))
	b.Write(0, values)
}

// Copy is so many values that one buffer has at From, and another wants at To.
type Copy struct{ To, From, Len int }

// Reuser is a buffer on a GPU, which need not be sent the values that another buffer there holds already.
type Reuser[T float32 | uint32] interface {
	// WriteReusing is Write. The copies say which of the values are also in held, in ascending order of To.
	WriteReusing(offset int, values []T, held Buffer[T], copies []Copy)
}

// WriteReusing writes to any buffer, and spares a [Reuser] what it can.
func WriteReusing[T float32 | uint32](b Buffer[T], offset int, values []T, held Buffer[T], copies []Copy) {
	if reuser, ok := b.(Reuser[T]); ok {
		reuser.WriteReusing(offset, values, held, copies)
	} else {
		b.Write(offset, values)
	}
}

// Words views bytes, of which there are a multiple of 4, as the values of a buffer.
func Words(bytes []byte) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/4)
}

// Contents copies a whole buffer.
func Contents[T float32 | uint32](b Buffer[T]) []T {
	values := make([]T, b.Len())
	b.Read(0, values)
	return values
}

// Distance is the norm of the difference between two results, as a share of the second's norm.
// It is NaN or infinite if a value is.
func Distance(got, want []float32) float64 {
	var miss, size float64
	for i, w := range want {
		difference := float64(got[i]) - float64(w)
		miss += difference * difference
		size += float64(w) * float64(w)
	}
	if miss == 0 {
		return 0
	}
	return math.Sqrt(miss / size)
}

// Executable is a compiled program.
type Executable interface {
	// Run runs the program on rows first to first+rows-1, or on those that
	// Program.Order lists there. The result does not depend on how the device shares the work.
	Run(first, rows int) error
}

// Program runs its row operations on every row, and then its update operations once.
type Program struct {
	Rows    []RowOp
	Updates []UpdateOp

	// Order, if set, lists the rows of the data buffers to use.
	Order Uint32s
	// SequenceLength, if over 1, is how many consecutive rows a [GRU] carries its state through.
	SequenceLength int
	// Gradient, if set, gets the gradient of the mean loss over the rows, laid out as the parameters are.
	Gradient Floats
	// Stats, if set, has [StatCount] values. Each run adds its Means to them, and the optimiser its own statistics.
	Stats Floats
	Means []Mean

	// Widths gives each tensor's number of values in a row.
	Widths []int
}

// RowOp is an operation on each row by itself. Buffers of data hold their rows end to end.
type RowOp interface{ rowOp() }

// UpdateOp is an operation on whole buffers.
type UpdateOp interface{ updateOp() }

// Tensor is a value that exists for each row while a program runs. The zero Tensor is none.
type Tensor int

// NewTensor adds a tensor to the program. One of no width is none.
func (p *Program) NewTensor(width int) Tensor {
	if width == 0 {
		return 0
	}
	p.Widths = append(p.Widths, width)
	return Tensor(len(p.Widths))
}

// Width is the number of values that the tensor has in a row.
func (p *Program) Width(t Tensor) int {
	if t == 0 {
		return 0
	}
	return p.Widths[t-1]
}

// Stat is a place in [Program.Stats].
type Stat int

// The optimiser's statistics come first. The rest of the places are for means.
const (
	GradientNormStat Stat = iota
	AppliedStat           // 1 for each step of the optimiser
	SkippedStat           // 1 for each step left out because a mean or the gradient was not finite
	FirstMeanStat

	StatCount = 16
)

// Mean reports the mean, over a run's rows, of a tensor of one value.
type Mean struct {
	Of Tensor
	To Stat
}

// Matrix is a part of a flat buffer of parameters. Its rows are padded with zeros to Stride.
type Matrix struct {
	Offset, Rows, Columns int
}

// Stride is the distance from one row to the next.
func (m Matrix) Stride() int { return Pad(m.Columns) }

// Pad rounds a length up to the unit in which devices work, which is 16 floats, or one cache line.
func Pad(n int) int { return (n + 15) &^ 15 }
