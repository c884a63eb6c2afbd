// Package replay is the replay buffer of the off-policy algorithms.
//
// It is a ring of rows, one for each observation. A row also holds the action taken there, the
// reward, and which row that agent saw next, so no observation is stored twice however agents'
// steps interleave. A row's next is always written after it, and so outlives it.
// Images are kept apart from the rows, compressed, and each of their frames only once.
package replay

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// A row is 32-bit words: a link, and then the columns. The link is the next row's index, or one of these.
const (
	noStep   = math.MaxUint32     // no action has followed: the row is only bootstrapped from
	lastStep = math.MaxUint32 - 1 // the life terminated
)

// The link is a row's first word, and the reward is the first column.
const linkAt, rewardAt = 0, 1

// chunkWords is about the size of the pieces in which memory is taken, and copied on write.
const chunkWords = 1 << 18

// Buffer holds one group's recent transitions.
type Buffer struct {
	layout
	capacity, chunkRows int

	chunks []chunk
	counters
	priorities *sumTree // nil for uniform replay
	images     *images  // nil if there are none
	futures    *futures // nil without hindsight
}

type chunk struct {
	words []uint32
	// reader is a checkpoint that holds these words. Until it is written they must not change.
	reader *safetensors.File
}

type counters struct {
	Written int64 `json:"written"` // rows, ever
	Steps   int   `json:"steps"`   // rows that hold a transition now
	// Open gives, for each life that goes on, the count of rows before its latest.
	Open        map[uint64]int64 `json:"open"`
	TopPriority float32          `json:"top_priority"`
}

// New makes a buffer, which takes memory only as it fills.
func New(s *schema.Schema, capacity int, prioritised bool, pool *threadpool.Pool) *Buffer {
	l := newLayout(s)
	b := &Buffer{
		layout:    l,
		capacity:  capacity,
		chunkRows: min(max(1, chunkWords/l.rowWords), capacity),
		counters:  counters{Open: map[uint64]int64{}, TopPriority: 1},
	}
	if prioritised {
		b.priorities = newSumTree(capacity)
	}
	if len(l.planes) > 0 {
		b.images = newImages(&l, pool)
	}
	return b
}

// RowBytes is the memory that a buffer takes for each observation, apart from the planes of its images.
func RowBytes(s *schema.Schema) int { return 4 * newLayout(s).rowWords }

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

// Add stores a segment, and joins it to the same life's previous one.
func (b *Buffer) Add(s *trajectory.Segment) {
	at, open := b.Open[s.Life]
	// The latest row must outlast the writing of the next.
	if !open || s.Age == 0 || at <= b.Written-int64(b.capacity) {
		at = b.addState(s, 0, nil)
	}
	for t := range s.Len() {
		from, link := int(at%int64(b.capacity)), uint32(lastStep)
		if t+1 < s.Rows() {
			at = b.addState(s, t+1, b.row(from))
			link = uint32(at % int64(b.capacity))
			b.futures.link(from, int(link))
		}
		row := b.writable(from)
		row[linkAt] = link
		b.write(row, b.stepColumns, s, t)
		b.Steps++
		b.priorities.set(from, b.TopPriority)
	}
	b.Open[s.Life] = at
	if s.Ending != env.Running {
		delete(b.Open, s.Life)
	}
}

// addState writes the segment's observation t over the oldest row, given the row of the observation before.
// It returns the count of rows before it.
func (b *Buffer) addState(s *trajectory.Segment, t int, before []uint32) int64 {
	i := int(b.Written % int64(b.capacity))
	row := b.writable(i)
	if b.Written >= int64(b.capacity) && row[linkAt] != noStep {
		b.Steps--
		b.priorities.set(i, 0)
	}
	row[linkAt] = noStep
	b.futures.clear(i)
	b.write(row, b.stateColumns, s, t)
	if b.images != nil {
		if b.Written >= int64(b.capacity) {
			b.images.drop(row)
		}
		b.images.write(row, before, s.Image, t)
	}
	b.Written++
	return b.Written - 1
}
