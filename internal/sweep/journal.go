package sweep

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// event is one line of the journal, which is all that a sweep remembers of its trials.
type event struct {
	Trial int `json:"trial"`
	Stage int `json:"stage"`
	// One of these is set. Retry takes back the outcome that stopped the trial.
	Began   bool     `json:"began,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
	Retry   bool     `json:"retry,omitempty"`
}

const maxLineBytes = 64 << 20

// readJournal passes over lines that are torn. The jobs that they told of are given again.
func readJournal(path string, apply func(event)) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) == nil {
			apply(e)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	return nil
}

type journal struct{ file *os.File }

func openJournal(path string) (journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return journal{}, err
	}
	last := []byte{'\n'}
	if size, _ := file.Seek(0, io.SeekEnd); size > 0 {
		_, _ = file.ReadAt(last, size-1)
	}
	if last[0] != '\n' { // a torn line must not spoil the next
		if _, err := file.WriteString("\n"); err != nil {
			return journal{}, errors.Join(err, file.Close())
		}
	}
	return journal{file}, nil
}

func (j journal) append(e event) error { return json.NewEncoder(j.file).Encode(e) }

func (j journal) close() error { return cmp.Or(j.file.Sync(), j.file.Close()) }
