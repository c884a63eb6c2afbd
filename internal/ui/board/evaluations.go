package board

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

const maxIndexed = 1000

var evaluated = []byte(`"eval_return"`)

// evaluationIndex knows where the lines with an evaluation are, since a sample would miss most of them.
// It reads each part of a file once.
type evaluationIndex struct {
	mu      sync.Mutex
	offsets []int64
	seen    int
	thinned int // how often every second one has been dropped
	// The file has been read up to scanned, and ended there with tail. If it no longer does, a resume has cut it back.
	scanned int64
	tail    []byte
}

func (x *evaluationIndex) update(ctx context.Context, m *metricsFile) []int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	tail := make([]byte, len(x.tail))
	if _, err := m.file.ReadAt(tail, x.scanned-int64(len(tail))); err != nil || !bytes.Equal(tail, x.tail) {
		x.offsets, x.tail = nil, nil
		x.seen, x.thinned, x.scanned = 0, 0, 0
	}
	for block := make([]byte, min(maxLine, max(0, m.size-x.scanned))); x.scanned < m.size && ctx.Err() == nil; {
		n, _ := m.file.ReadAt(block, x.scanned)
		whole := block[:bytes.LastIndexByte(block[:n], '\n')+1]
		if len(whole) == 0 && n < maxLine {
			break
		} else if len(whole) == 0 {
			whole = block
		}
		at := x.scanned
		for text := range bytes.Lines(whole) {
			if bytes.Contains(text, evaluated) {
				x.add(at)
			}
			at += int64(len(text))
		}
		x.scanned = at
		x.tail = append(x.tail[:0], whole[max(0, len(whole)-256):]...)
	}
	return slices.Clone(x.offsets)
}

func (x *evaluationIndex) add(offset int64) {
	if x.seen%(1<<x.thinned) == 0 {
		x.offsets = append(x.offsets, offset)
	}
	x.seen++
	if len(x.offsets) > maxIndexed {
		kept := x.offsets[:0]
		for i := 0; i < len(x.offsets); i += 2 {
			kept = append(kept, x.offsets[i])
		}
		x.offsets = kept
		x.thinned++
	}
}
