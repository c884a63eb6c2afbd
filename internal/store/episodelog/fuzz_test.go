package episodelog_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// FuzzReport changes a report's description of its episode, and keeps its tensors.
// One that is accepted must have a digest for each step.
func FuzzReport(f *testing.F) {
	raw, _ := os.ReadFile(filepath.Join("..", "..", "..", "tests", "api", "testdata", "v1-report", episodelog.FileName))
	file, err := safetensors.Parse(raw, "report", 1)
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
		r, err := episodelog.Parse(altered.Bytes())
		if err == nil && r.Log.Missing == "" && r.Log.Last-r.Log.First > int64(len(r.Log.Digests)) {
			t.Errorf("it took %+v", r.Log)
		}
	})
}
