package board

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

const mostSparse = 1000

var evaluated = []byte(`"eval_return"`)

// sparse knows where the lines with an evaluation are, since a sample would miss most of them.
// It reads each part of a file once.
type sparse struct {
	mu      sync.Mutex
	offsets []int64
	seen    int
	thinned int // how often every second one has been dropped
	// The file has been read up to scanned, and ended there with seal. If it no longer does, a resume has cut it back.
	scanned int64
	seal    []byte
}

func (s *sparse) update(ctx context.Context, m *metrics) []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	seal := make([]byte, len(s.seal))
	if _, err := m.file.ReadAt(seal, s.scanned-int64(len(seal))); err != nil || !bytes.Equal(seal, s.seal) {
		s.offsets, s.seen, s.thinned, s.scanned, s.seal = nil, 0, 0, 0, nil
	}
	for block := make([]byte, min(maxLine, max(0, m.size-s.scanned))); s.scanned < m.size && ctx.Err() == nil; {
		n, _ := m.file.ReadAt(block, s.scanned)
		whole := block[:bytes.LastIndexByte(block[:n], '\n')+1]
		if len(whole) == 0 && n < maxLine {
			break
		} else if len(whole) == 0 {
			whole = block
		}
		at := s.scanned
		for text := range bytes.Lines(whole) {
			if bytes.Contains(text, evaluated) {
				s.add(at)
			}
			at += int64(len(text))
		}
		s.scanned, s.seal = at, append(s.seal[:0], whole[max(0, len(whole)-256):]...)
	}
	return slices.Clone(s.offsets)
}

func (s *sparse) add(offset int64) {
	if s.seen%(1<<s.thinned) == 0 {
		s.offsets = append(s.offsets, offset)
	}
	s.seen++
	if len(s.offsets) > mostSparse {
		kept := s.offsets[:0]
		for i := 0; i < len(s.offsets); i += 2 {
			kept = append(kept, s.offsets[i])
		}
		s.offsets, s.thinned = kept, s.thinned+1
	}
}
