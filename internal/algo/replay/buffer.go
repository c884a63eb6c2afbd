// Package replay is the memory of off-policy algorithms.
//
// It is a ring of rows, one for each observation. A row also holds the action taken there, the
// reward, and which row that agent saw next, so no observation is stored twice however agents'
// steps interleave. A row's next is always written after it, and so outlives it.
package replay

import (
	"math"
	"slices"
	"unsafe"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// A row is words: its link, its reward, the action, the mask, the real inputs, and the
// categories, a byte each. The link is the next row's number, or one of these.
const (
	noStep   = math.MaxUint32     // no action has followed: the row is only bootstrapped from
	lastStep = math.MaxUint32 - 1 // the life terminated

	linkAt, rewardAt, actionAt = 0, 1, 2
)

// chunkWords is about the size of the pieces in which memory is taken, and copied on write.
const chunkWords = 1 << 18

// Buffer holds one group's recent transitions.
type Buffer struct {
	schema                   *schema.Schema
	capacity, chunkRows      int
	maskAt, wideAt, narrowAt int
	rowWords                 int
	wide                     []int      // the inputs that take a word
	narrow                   []smallInt // and those that take a byte

	chunks []chunk
	ledger
	priorities *tree // nil for uniform replay
}

// smallInt is a category with at most 256 classes.
type smallInt struct {
	at  int
	low float32
}

type chunk struct {
	words []uint32
	// reader is a checkpoint that holds these words. Until it is written they must not change.
	reader *safetensors.File
}

type ledger struct {
	Written int64 `json:"written"` // rows, ever
	Steps   int   `json:"steps"`   // rows that hold a transition now
	// Open gives, for each life that goes on, the count of rows before its latest.
	Open        map[uint64]int64 `json:"open"`
	TopPriority float32          `json:"top_priority"`
}

// New makes a buffer, which takes memory only as it fills.
func New(s *schema.Schema, capacity int, prioritised bool) *Buffer {
	b := &Buffer{schema: s, capacity: capacity, wide: slices.Clone(s.Inputs.Floats), ledger: ledger{Open: map[uint64]int64{}, TopPriority: 1}}
	for i, c := range s.Inputs.Categories {
		if low, high := s.Classes[i][0], s.Classes[i][1]; high-low <= math.MaxUint8 {
			b.narrow = append(b.narrow, smallInt{c.At, low})
		} else {
			b.wide = append(b.wide, c.At)
		}
	}
	for _, set := range s.Inputs.Sets {
		for i := range 1 + set.MaxElements*set.Element.Size {
			b.wide = append(b.wide, set.At+i)
		}
	}
	b.maskAt = actionAt + s.Heads.Size()
	b.wideAt = b.maskAt + s.Heads.MaskWords()
	b.narrowAt = b.wideAt + len(b.wide)
	b.rowWords = b.narrowAt + (len(b.narrow)+3)/4
	b.chunkRows = min(max(1, chunkWords/b.rowWords), capacity)
	if prioritised {
		b.priorities = newTree(capacity)
	}
	return b
}

// RowBytes is the memory that a buffer takes for each observation.
func RowBytes(s *schema.Schema) int { return 4 * New(s, 1, false).rowWords }

// Len is the number of transitions that can be drawn.
func (b *Buffer) Len() int { return b.Steps }

func (b *Buffer) rows() int { return int(min(b.Written, int64(b.capacity))) }

func (b *Buffer) row(i int) []uint32 {
	return b.chunks[i/b.chunkRows].words[i%b.chunkRows*b.rowWords:][:b.rowWords]
}

func (b *Buffer) writable(i int) []uint32 {
	if i/b.chunkRows == len(b.chunks) {
		b.chunks = append(b.chunks, chunk{words: make([]uint32, b.chunkRows*b.rowWords)})
	}
	if c := &b.chunks[i/b.chunkRows]; c.reader != nil {
		if !c.reader.Written() {
			c.words = slices.Clone(c.words)
		}
		c.reader = nil
	}
	return b.row(i)
}

func (b *Buffer) bytesOf(row []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(row[b.narrowAt:]))), len(b.narrow))
}

// Add stores a stretch, and joins it to the same life's last.
func (b *Buffer) Add(s *trajectory.Segment) {
	at, open := b.Open[s.Life]
	// The latest row must outlast the writing of the next.
	if !open || s.Age == 0 || at <= b.Written-int64(b.capacity) {
		at = b.observe(s, 0)
	}
	size := b.schema.Heads.Size()
	for t, reward := range s.Reward {
		from, link := int(at%int64(b.capacity)), uint32(lastStep)
		if t+1 < s.Len() || s.Ending != env.Terminated {
			at = b.observe(s, t+1)
			link = uint32(at % int64(b.capacity))
		}
		row := b.writable(from)
		row[linkAt], row[rewardAt] = link, math.Float32bits(reward)
		for i, v := range s.Action[t*size:][:size] {
			row[actionAt+i] = math.Float32bits(v)
		}
		b.Steps++
		b.priorities.set(from, b.TopPriority)
	}
	b.Open[s.Life] = at
	if s.Ending != env.Running {
		delete(b.Open, s.Life)
	}
}

// observe writes a row for the stretch's observation t, over the oldest.
func (b *Buffer) observe(s *trajectory.Segment, t int) int64 {
	i := int(b.Written % int64(b.capacity))
	row := b.writable(i)
	if b.Written >= int64(b.capacity) && row[linkAt] != noStep {
		b.Steps--
		b.priorities.set(i, 0)
	}
	row[linkAt] = noStep
	mask, obs := row[b.maskAt:b.wideAt], s.Obs[t*b.schema.Inputs.Size:]
	copy(mask, s.Mask[t*len(mask):])
	for j, at := range b.wide {
		row[b.wideAt+j] = math.Float32bits(obs[at])
	}
	bytes := b.bytesOf(row)
	for j, c := range b.narrow {
		bytes[j] = byte(obs[c.at] - c.low)
	}
	b.Written++
	return b.Written - 1
}

// read unpacks a row's observation and mask onto the ends of the slices.
func (b *Buffer) read(row []uint32, all []float32, masks []uint32) ([]float32, []uint32) {
	size := b.schema.Inputs.Size
	all = slices.Grow(all, size)[:len(all)+size]
	obs := all[len(all)-size:]
	for j, at := range b.wide {
		obs[at] = math.Float32frombits(row[b.wideAt+j])
	}
	for j, class := range b.bytesOf(row) {
		obs[b.narrow[j].at] = b.narrow[j].low + float32(class)
	}
	return all, append(masks, row[b.maskAt:b.wideAt]...)
}
