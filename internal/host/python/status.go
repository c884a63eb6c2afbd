package python

import (
	"encoding/binary"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// status is a file that a worker memory-maps and writes to, so it survives a crash and can be read during a hang.
// status.py gives its layout.
type status struct{ file *os.File }

const callAt, wantStackAt, spentAt, stacksAt = 0, 4, 8, 16

func newStatus() (status, error) {
	file, err := os.CreateTemp("", "surefoot-status-")
	if err != nil {
		return status{}, err
	}
	s := status{file}
	if err := file.Truncate(stacksAt); err != nil {
		s.close()
		return status{}, err
	}
	return s, nil
}

// unlink removes the file's name, on systems that allow that for an open file, so that nothing is left if the trainer
// dies.
func (s status) unlink() { _ = os.Remove(s.file.Name()) }

func (s status) close() {
	_ = s.file.Close()
	s.unlink()
}

func (s status) read(at int64) uint64 {
	var word [8]byte
	_, _ = s.file.ReadAt(word[:], at)
	return binary.LittleEndian.Uint64(word[:])
}

// call is the index of the world or the turn that the worker is in, or -1.
func (s status) call() int { return int(uint32(s.read(callAt))) - 1 }

func (s status) spent() time.Duration {
	return time.Duration(math.Float64frombits(s.read(spentAt)) * float64(time.Second))
}

// stack has the worker write where its threads are, which it can do even from within native code.
func (s status) stack(pid int) string {
	const timeout, maxBytes = 2 * time.Second, 1 << 20
	_, _ = s.file.WriteAt([]byte{1}, wantStackAt)
	askForStack(pid)
	var dump []byte
	for began := time.Now(); time.Since(began) < timeout; {
		time.Sleep(stackTime)
		now, _ := io.ReadAll(io.NewSectionReader(s.file, stacksAt, maxBytes))
		if len(now) > 0 && len(now) == len(dump) {
			break
		}
		dump = now
	}
	return userStack(string(dump))
}

var escapedLetter = regexp.MustCompile(`\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})`)

// unescape restores the letters beyond ASCII in faulthandler's lines. It escapes no backslash, so
// a folder on Windows that is named like such a letter, \xe9, is shown as one.
func unescape(dump string) string {
	return escapedLetter.ReplaceAllStringFunc(dump, func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:], 16, 32)
		return string(rune(code))
	})
}

// userStack picks the user's calls out of faulthandler's dump: first the main thread's, then the others'.
func userStack(dump string) string {
	const maxLines = 40
	if last := strings.LastIndex(dump, "Timeout ("); last >= 0 {
		dump = dump[last:]
	}
	var main, others []string
	for thread := range strings.SplitSeq(dump, "\n\n") {
		var calls []string
		for line := range strings.Lines(thread) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, `File "`) && !hasAnyPrefix(line, `File "<s`, `File "<frozen`) {
				calls = append(calls, "  "+unescape(line))
			}
		}
		switch {
		case calls == nil || strings.Contains(thread, "<surefoot>/status.py"):
		case strings.Contains(thread, "<surefoot>/boot.py") || len(calls) > maxLines:
			main = append([]string{"It is in (innermost call first):"}, calls[:min(len(calls), maxLines)]...)
		case len(others) < maxLines:
			others = append(append(others, "Another of its threads is in:"), calls[:min(len(calls), 4)]...)
		}
	}
	if main == nil {
		main = []string{"Its process gave no stack of your code: it may be stopped, or waiting for the system."}
	}
	return strings.Join(append(main, others...), "\n")
}
