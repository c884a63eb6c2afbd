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
	raw, _ := os.ReadFile("testdata/version1.safetensors")
	file, err := safetensors.Parse(raw, "policy", 1)
	var designs json.RawMessage
	if err != nil || file.Decode("groups", &designs) != nil {
		f.Fatal("cannot read the fixture", err)
	}
	f.Add([]byte(designs))
	f.Add(bytes.ReplaceAll(designs, []byte(`"hidden":[`), []byte(`"hidden":[9999999999,`)))
	f.Fuzz(func(t *testing.T, designs []byte) {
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
			if action, err := actor.Act(make([]float32, inputs), nil); err == nil && len(action) != outputs {
				t.Errorf("group %s gave %d values for %d", g.Name, len(action), outputs)
			}
		}
	})
}
