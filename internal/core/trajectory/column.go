package trajectory

import (
	"slices"
	"unsafe"

	"github.com/surefoot-rl/surefoot/env"
)

// Column describes one slice of a Segment, and gives access to it whatever its element type.
type Column struct {
	Name string
	// Width is the number of elements in a row.
	Width func(Shape) int
	// Bootstrap columns have one more row than there are steps, unless the life terminated. That row
	// is the state to bootstrap from, and the first row of the life's next segment.
	Bootstrap bool
	// OnPolicy columns describe the weights that acted, so replay buffers leave them out.
	OnPolicy bool

	values interface {
		elementSize() int
		bytes(s *Segment) []byte
		resize(s *Segment, elements int)
	}
}

// field finds a column's slice in a segment.
type field[T float32 | uint32 | byte] func(*Segment) *[]T

func (f field[T]) elementSize() int { return int(unsafe.Sizeof(T(0))) }

func (f field[T]) bytes(s *Segment) []byte {
	values := *f(s)
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*f.elementSize())
}

func (f field[T]) resize(s *Segment, elements int) {
	values := f(s)
	*values = slices.Grow(*values, max(0, elements-len(*values)))[:elements]
}

// RowBytes is the size of one row.
func (c *Column) RowBytes(shape Shape) int { return c.Width(shape) * c.values.elementSize() }

// Rows is how many rows the column has in a segment with these steps and this ending.
func (c *Column) Rows(steps int, ending env.Ending) int {
	if c.Bootstrap && ending != env.Terminated {
		return steps + 1
	}
	return steps
}

// Bytes is the column's own memory, not a copy.
func (c *Column) Bytes(s *Segment) []byte { return c.values.bytes(s) }

// Resize sets the number of rows, and returns Bytes. Added rows may hold old values.
func (c *Column) Resize(s *Segment, shape Shape, rows int) []byte {
	c.values.resize(s, rows*c.Width(shape))
	return c.values.bytes(s)
}

// Clear empties every column, and keeps its memory for reuse.
func (s *Segment) Clear() {
	for i := range Columns {
		Columns[i].values.resize(s, 0)
	}
}

// Fits reports whether every column has the size that the segment's steps call for.
func (s *Segment) Fits(shape Shape) bool {
	return !slices.ContainsFunc(Columns, func(c Column) bool {
		return len(c.Bytes(s)) != c.Rows(s.Len(), s.Ending)*c.RowBytes(shape)
	})
}

// Truncate keeps the first steps, and the observation after them as the bootstrap row.
func (s *Segment) Truncate(shape Shape, steps int) {
	for _, c := range Columns {
		c.Resize(s, shape, c.Rows(steps, env.Running))
	}
}

// Continue makes the bootstrap row of a life's previous segment the first row of s, which is empty.
func (s *Segment) Continue(shape Shape, previous *Segment) {
	for _, c := range Columns {
		if c.Bootstrap {
			copy(c.Resize(s, shape, 1), c.Bytes(previous)[previous.Len()*c.RowBytes(shape):])
		}
	}
}

// TakeLast moves the last step of a life that has ended into s, which is empty. The earlier steps then run on to it.
func (s *Segment) TakeLast(shape Shape, ended *Segment) {
	earlier := ended.Len() - 1
	for _, c := range Columns {
		copy(c.Resize(s, shape, c.Rows(1, ended.Ending)), c.Bytes(ended)[earlier*c.RowBytes(shape):])
	}
	ended.Truncate(shape, earlier)
	s.Ending, ended.Ending = ended.Ending, env.Running
}

// BootstrapFrom makes a segment that terminated go on to the first row of the same agent's next life.
func (s *Segment) BootstrapFrom(shape Shape, next *Segment) {
	steps := s.Len()
	for _, c := range Columns {
		if c.Bootstrap {
			copy(c.Resize(s, shape, steps+1)[steps*c.RowBytes(shape):], c.Bytes(next))
		}
	}
	s.Ending = env.Truncated
}

// Concat fills s with the segments of a batch, end to end. Every column gets a row for each
// observation, so that one index serves them all; a bootstrap row's action and reward mean nothing.
func (s *Segment) Concat(shape Shape, batch []*Segment) {
	rows := 0
	for _, part := range batch {
		rows += part.Rows()
	}
	for _, c := range Columns {
		free, rowBytes := c.Resize(s, shape, rows), c.RowBytes(shape)
		for _, part := range batch {
			copy(free, c.Bytes(part))
			free = free[part.Rows()*rowBytes:]
		}
	}
}
