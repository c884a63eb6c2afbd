package policy_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/policy"
)

// FuzzDesigns puts other designs over a policy's tensors. One that loads must be able to act.
func FuzzDesigns(f *testing.F) {
	var files []*safetensors.File
	for i, path := range []string{fixture, watcher} {
		raw, _ := os.ReadFile(path)
		file, err := safetensors.Parse(raw, "policy", 2)
		var designs json.RawMessage
		if err != nil || file.Decode("groups", &designs) != nil {
			f.Fatal("cannot read the fixture", err)
		}
		files = append(files, file)
		f.Add(uint8(i), []byte(designs))
		for _, key := range []string{`"hidden":[`, `"shape":[`, `"height":`, `"stack":`, `"size":`, `"repeat":`} {
			f.Add(uint8(i), bytes.ReplaceAll(designs, []byte(key), []byte(key+"9999999999")))
			f.Add(uint8(i), bytes.Replace(designs, []byte(key), []byte(key+"1"), 1))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, designs []byte) {
		file := files[int(which)%len(files)]
		var altered bytes.Buffer
		if file.Encode("groups", json.RawMessage(designs)) != nil || file.Write(&altered) != nil {
			return
		}
		p, err := policy.Parse(altered.Bytes())
		if err != nil {
			return
		}
		for _, g := range p.Groups() {
			actor, err := p.Actor(g.Name)
			if err != nil {
				t.Fatal(err)
			}
			inputs, _, outputs := g.Sizes()
			for range 2 { // the second may repeat the first
				if action, err := actor.Act(make([]float32, inputs), nil); err == nil && len(action) != outputs {
					t.Errorf("group %s gave %d values for %d", g.Name, len(action), outputs)
				}
			}
		}
	})
}
