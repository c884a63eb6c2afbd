package python

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestTheWorkerEncodesTextAsGoDoes(t *testing.T) {
	t.Parallel()
	texts := []string{
		"", " ", "go to the red ball", "Go, go;GO!\tnow\r\n", "拿起 红球 é\u00a0x\u2028🙂", "a_b-c 3.14 ٣\f\v\x00",
		strings.Repeat("again and ", 500),
	}
	const script = `import json, sys
from surefoot_worker import text
sys.stdout.buffer.write(b"".join(map(text.encode, json.loads(sys.stdin.buffer.read()))))`
	input, _ := json.Marshal(texts)
	python := exec.CommandContext(t.Context(), testutil.Python(t), "-B", "-c", script)
	python.Stdin = bytes.NewReader(input)
	out, err := python.Output()
	got := decode[float32](out)
	if err != nil || len(got) != len(texts)*env.TextSize {
		t.Fatalf("the worker gave %d values: %v", len(got), err)
	}
	want := make([]float32, env.TextSize)
	for i, text := range texts {
		env.EncodeText(want, text)
		if own := got[i*env.TextSize:][:env.TextSize]; !slices.Equal(own, want) {
			t.Errorf("%.40q is\n%v in the worker, and\n%v in Go", text, own, want)
		}
	}
}
