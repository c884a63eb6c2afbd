package board

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"slices"
	"sort"
)

// metricsFile reads a file's lines at any offset, and never the whole file.
type metricsFile struct {
	file *os.File
	size int64
	// window holds the bytes from windowAt.
	window   []byte
	windowAt int64
}

func openMetrics(path string) (*metricsFile, error) {
	s := stampOf(path)
	if s == (stamp{}) {
		return nil, fs.ErrNotExist
	}
	file, err := os.Open(path)
	return &metricsFile{file: file, size: s.size}, err
}

func (m *metricsFile) close() { _ = m.file.Close() }

// upToNewline gives the bytes from an offset to the next newline. They are valid until the next call.
// If there is none in reach, next is where the search ended.
func (m *metricsFile) upToNewline(at int64) (text []byte, next int64, whole bool) {
	for want := 2048; ; want *= 4 {
		if held := at - m.windowAt; held >= 0 && held <= int64(len(m.window)) {
			rest := m.window[held:]
			if end := bytes.IndexByte(rest, '\n'); end >= 0 {
				return rest[:end], at + int64(end) + 1, true
			}
			next = at + int64(len(rest))
			if next >= m.size || len(rest) >= maxLine {
				return nil, next, false
			}
		}
		m.window = slices.Grow(m.window[:0], min(want, maxLine))[:max(0, min(int64(want), maxLine, m.size-at))]
		n, err := m.file.ReadAt(m.window, at)
		m.window = m.window[:n]
		m.windowAt = at
		if err != nil || n == 0 { // a resume has cut it short
			m.size = min(m.size, at+int64(n))
		}
	}
}

// from gives the first valid line that begins at an offset or a little after it, and where the next begins.
// If there is none, that is where the search ended.
func (m *metricsFile) from(at int64) (l *line, next int64) {
	const tries = 4
	begun := at == 0
	next = at
	if !begun {
		_, next, begun = m.upToNewline(at - 1)
	}
	for try := 0; try < tries && begun && l == nil; try++ {
		var text []byte
		if text, next, begun = m.upToNewline(next); begun {
			l = parseLine(text)
		}
	}
	return l, next
}

// last gives the last valid line, if one is near the end, and where it ends.
func (m *metricsFile) last() (l *line, end int64) {
	for reach := int64(2048); reach <= 8*maxLine; reach *= 4 {
		from := max(0, m.size-reach)
		tail, _ := io.ReadAll(io.NewSectionReader(m.file, from, m.size-from))
		for end := bytes.LastIndexByte(tail, '\n'); end >= 0; {
			start := bytes.LastIndexByte(tail[:end], '\n')
			if (start >= 0 || from == 0) && end-start <= maxLine {
				if l = parseLine(tail[start+1 : end]); l != nil {
					return l, from + int64(end) + 1
				}
			}
			end = start
		}
		if from == 0 {
			break
		}
	}
	return nil, 0
}

// seek finds the offset from which lines are past some point. Steps and seconds only grow.
func (m *metricsFile) seek(past func(*line) bool) int64 {
	return int64(sort.Search(int(m.size), func(at int) bool {
		for next, tries := int64(at), 0; next < m.size && tries < 16; tries++ {
			l, after := m.from(next)
			if l != nil {
				return past(l)
			}
			next = max(after, next+1)
		}
		return true
	}))
}

func lastLine(path string) *line {
	m, err := openMetrics(path)
	if err != nil {
		return nil
	}
	defer m.close()
	l, _ := m.last()
	return l
}
