package sweep

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// event is one line of the journal, which is all that a sweep remembers of its trials.
type event struct {
	Trial int `json:"trial"`
	Stage int `json:"stage"`
	// One of these is set. Retry takes back the outcome that stopped the trial.
	Began   bool     `json:"began,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
	Retry   bool     `json:"retry,omitempty"`
	// Wrote gives the digests of files that the sweep has written, by name, so that an edit can be detected.
	Wrote map[string]string `json:"wrote,omitempty"`
	// Suited gives the defaults that suit some candidates' world.
	Suited *suiting `json:"suited,omitempty"`
}

// noTrial is the trial of an event that is about the whole sweep.
const noTrial = -1

const maxLineBytes = 64 << 20

func digestOf(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// replay skips lines that were only partly written. Their jobs will run again.
func replay(journal []byte, apply func(event)) {
	for line := range bytes.Lines(journal) {
		var e event
		if json.Unmarshal(line, &e) == nil {
			apply(e)
		}
	}
}

// journal has its whole text in memory too, from which the file is made again if it is removed.
type journal struct {
	dir  *rundir.Dir
	text []byte
}

func keepJournal(dir *rundir.Dir, text []byte) *journal {
	j := &journal{dir, text}
	dir.Remember(JournalFile, func(w io.Writer) error { return rundir.Bytes(j.text)(w) })
	return j
}

func (j *journal) append(e event) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if len(j.text) > 0 && j.text[len(j.text)-1] != '\n' { // a partly written line must not corrupt the next
		line = append([]byte{'\n'}, line...)
	}
	return j.use(func(file *os.File) error {
		n, err := file.Write(append(line, '\n'))
		j.text = append(j.text, append(line, '\n')[:n]...)
		return err
	})
}

func (j *journal) sync() error { return j.use((*os.File).Sync) }

// use opens the file anew each time, since an editor may have put another in its place.
func (j *journal) use(act func(*os.File) error) error {
	for {
		root, err := j.dir.Root()
		if err != nil {
			return err
		}
		file, err := root.OpenFile(JournalFile, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			err = cmp.Or(act(file), file.Close())
		} else if os.IsNotExist(err) { // it was removed just now, and Root writes it again
			continue
		}
		return rundir.WriteFailure(filepath.Join(j.dir.Path(), JournalFile), err)
	}
}
