package replay

import (
	"math"
	"slices"
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// layout says where in a row each column is stored.
type layout struct {
	shape    trajectory.Shape
	rowWords int
	// State columns are those with a bootstrap row, such as the observation. Step columns are the others.
	stateColumns, stepColumns []column

	// The observation is packed: first the inputs that take a word, and then those that take a byte.
	wide   []int
	narrow []smallInt

	// The images are kept apart. The row has a reference to each of their planes, from the word refsAt on.
	planes []span
	refsAt int
}

// column starts at a word of the row.
type column struct {
	*trajectory.Column
	at, bytes int
	packed    bool
}

// smallInt is a category with at most 256 classes.
type smallInt struct {
	at  int
	low float32
}

func newLayout(s *schema.Schema) layout {
	l := layout{shape: s.Shape(0), rowWords: linkAt + 1, wide: slices.Clone(s.Inputs.Floats)}
	for i, c := range s.Inputs.Categories {
		if low, high := s.Classes[i][0], s.Classes[i][1]; high-low <= math.MaxUint8 {
			l.narrow = append(l.narrow, smallInt{c.At, low})
		} else {
			l.wide = append(l.wide, c.At)
		}
	}
	for _, set := range s.Inputs.Sets {
		for i := range 1 + set.MaxElements*set.Element.Size {
			l.wide = append(l.wide, set.At+i)
		}
	}
	for i := range trajectory.Columns {
		l.addColumn(&trajectory.Columns[i])
	}
	l.planes, l.refsAt = planesOf(s.Inputs.Images), l.rowWords
	l.rowWords += refWords * len(l.planes)
	return l
}

func (l *layout) addColumn(source *trajectory.Column) {
	c := column{Column: source, at: l.rowWords, bytes: source.RowBytes(l.shape), packed: source.Name == "obs"}
	if c.OnPolicy || c.bytes == 0 || c.Name == "image" {
		return
	}
	if c.packed {
		c.bytes = 4*len(l.wide) + len(l.narrow)
	}
	l.rowWords += (c.bytes + 3) / 4
	if c.Bootstrap {
		l.stateColumns = append(l.stateColumns, c)
	} else {
		l.stepColumns = append(l.stepColumns, c)
	}
}

// in is the column's part of a row.
func (c *column) in(row []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&row[c.at])), c.bytes)
}

// write copies row t of some of a segment's columns into a row of the buffer.
func (l *layout) write(row []uint32, columns []column, s *trajectory.Segment, t int) {
	for i := range columns {
		if c := &columns[i]; c.packed {
			l.packObs(c, row, s.Obs[t*l.shape.Obs:])
		} else {
			copy(c.in(row), c.Bytes(s)[t*c.bytes:])
		}
	}
}

// read fills some of a segment's columns with rows of the buffer.
func (l *layout) read(s *trajectory.Segment, columns []column, rows [][]uint32) {
	for i := range columns {
		c := &columns[i]
		out := c.Resize(s, l.shape, len(rows))
		for t, row := range rows {
			if c.packed {
				l.unpackObs(c, row, s.Obs[t*l.shape.Obs:])
			} else {
				copy(out[t*c.bytes:], c.in(row))
			}
		}
	}
}

func (l *layout) packObs(c *column, row []uint32, obs []float32) {
	words, bytes := row[c.at:], c.in(row)[4*len(l.wide):]
	for j, at := range l.wide {
		words[j] = math.Float32bits(obs[at])
	}
	for j, input := range l.narrow {
		bytes[j] = byte(obs[input.at] - input.low)
	}
}

func (l *layout) unpackObs(c *column, row []uint32, obs []float32) {
	words, bytes := row[c.at:], c.in(row)[4*len(l.wide):]
	for j, at := range l.wide {
		obs[at] = math.Float32frombits(words[j])
	}
	for j, input := range l.narrow {
		obs[input.at] = input.low + float32(bytes[j])
	}
}

// packedInput is where a row keeps one value of its observation: in a word, or for a smallInt in a byte.
type packedInput struct {
	index  int
	isByte bool
	low    float32
}

func (l *layout) findInput(at int) packedInput {
	first := l.stateColumns[slices.IndexFunc(l.stateColumns, func(c column) bool { return c.packed })].at
	if j := slices.Index(l.wide, at); j >= 0 {
		return packedInput{index: first + j}
	}
	j := slices.IndexFunc(l.narrow, func(input smallInt) bool { return input.at == at })
	return packedInput{index: 4*(first+len(l.wide)) + j, isByte: true, low: l.narrow[j].low}
}

func (p packedInput) read(row []uint32) float32 {
	if !p.isByte {
		return math.Float32frombits(row[p.index])
	}
	return p.low + float32(unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), 4*len(row))[p.index])
}
