package policy_test

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/policy"
)

// courier is a file of format version 2, never to be written again. It needs a mask, draws its actions, and
// has a critic. It sees a text, two clamped categories, one that is not, and a set of clamped ones.
const courier = "testdata/version2.safetensors"

func courierActor(t *testing.T) *policy.Actor {
	t.Helper()
	p, err := policy.Load(courier)
	if err != nil {
		t.Fatal(err)
	}
	a, err := p.Actor("")
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func courierSees(text string, rest ...float32) []float32 {
	obs := make([]float32, env.TextSize)
	env.EncodeText(obs, text)
	return append(obs, rest...)
}

var everyMove = []bool{true, true, true, true}

func TestVersion2GivesTheSameBestActions(t *testing.T) {
	var all []struct {
		fixtureCase
		Text string
	}
	if err := json.Unmarshal(read(t, "testdata/version2.json"), &all); err != nil || len(all) == 0 {
		t.Fatal("no cases", err)
	}
	a := courierActor(t)
	if err := a.SetNoise(0, 1); err != nil {
		t.Fatal(err)
	}
	for i, c := range all {
		if got := act(t, a, courierSees(c.Text, c.Obs...), c.Mask); !slices.Equal(got, c.Action) {
			t.Errorf("case %d: got %v, want %v", i, got, c.Action)
		}
	}
}

func TestAPolicyThatDrawsDoesSoUnaskedAndNoTwoActorsAlike(t *testing.T) {
	play := func(a *policy.Actor) (actions []float32) {
		for range 200 {
			actions = append(actions, act(t, a, courierSees("", 0, 0, 0, 0, 0, 0), everyMove)...)
		}
		return actions
	}
	a := courierActor(t)
	first := play(a)
	if a.Noise() != 1 || slices.Min(first) == slices.Max(first) || slices.Equal(first, play(courierActor(t))) {
		t.Errorf("with a noise of %v it took %v, or another actor took the same", a.Noise(), first)
	}
}

func TestAPolicyThatNeedsAMaskRefusesToActWithoutOne(t *testing.T) {
	a := courierActor(t)
	_, err := a.Act(courierSees("", 0, 0, 0, 0, 0, 0), nil)
	wantError(t, err, "was trained with a mask")
	if !a.NeedsMask() || actor(t, "player").NeedsMask() {
		t.Error("NeedsMask is wrong")
	}
}

func TestOnlyClampedCategoriesTakeGreaterNumbers(t *testing.T) {
	a := courierActor(t)
	obs := courierSees("", 2.5, 3e38, 1, 2, 7, 0)
	act(t, a, obs, everyMove)
	if !slices.Equal(obs, courierSees("", 2.5, 3e38, 1, 2, 7, 0)) {
		t.Error("Act changed its observation")
	}
	if n := testing.AllocsPerRun(10, func() { _, _ = a.Act(obs, everyMove) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	for want, rest := range map[string][]float32{
		"stock[0] is -1":   {-1, 0, 0, 0, 0, 0},
		"stock[1] is 1.5":  {0, 1.5, 0, 0, 0, 0},
		"stock[0] is +Inf": {float32(math.Inf(1)), 0, 0, 0, 0, 0},
		"door is 2":        {0, 0, 2, 0, 0, 0},
		"boxes.count is 9": {0, 0, 0, 9, 0, 0},
	} {
		_, err := a.Act(courierSees("", rest...), everyMove)
		wantError(t, err, want)
	}
}

func TestRefusesNewKeysThatMakeNoSense(t *testing.T) {
	for _, c := range []struct{ document, old, new, want string }{
		{"groups", `"noise":1`, `"noise":-1`, "from 0 to 100"},
		{"groups", `"kind":"discrete"`, `"kind":"continuous"`, "needs a mask, but"},
		{"groups", `"text":true`, `"clamp":true`, "can be clamped"},
		{"groups", `"shape":[128]`, `"shape":[2,64]`, "a text is"},
		{"courier/critic", `"scale":2`, `"scale":2,"gamma":7`, "units"},
	} {
		file, err := safetensors.Parse(read(t, courier), "policy", 2)
		var document json.RawMessage
		if err != nil || file.Decode(c.document, &document) != nil {
			t.Fatal("cannot read the fixture", err)
		}
		document = bytes.Replace(document, []byte(c.old), []byte(c.new), 1)
		var altered bytes.Buffer
		if file.Encode(c.document, document) != nil || file.Write(&altered) != nil {
			t.Fatal("cannot alter the fixture")
		}
		_, err = policy.Parse(altered.Bytes())
		wantError(t, err, c.want)
	}
}
