package tape_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/tape"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

// FuzzReport puts other accounts of an episode over a report's tensors. One that is accepted must have a digest for each step.
func FuzzReport(f *testing.F) {
	raw, _ := os.ReadFile(filepath.Join("..", "..", "testdata", "v1-report", tape.FileName))
	file, err := tensorfile.Parse(raw, "report", 1)
	var episode json.RawMessage
	if err != nil || file.Decode("tape", &episode) != nil {
		f.Fatal("cannot read the fixture", err)
	}
	f.Add([]byte(episode))
	f.Fuzz(func(t *testing.T, episode []byte) {
		var altered bytes.Buffer
		if file.Encode("tape", json.RawMessage(episode)) != nil || file.Write(&altered) != nil {
			return
		}
		if r, err := tape.Parse(altered.Bytes()); err == nil && r.Tape.Missing == "" && r.Tape.Last-r.Tape.First > int64(len(r.Tape.Digests)) {
			t.Errorf("it took %+v", r.Tape)
		}
	})
}
