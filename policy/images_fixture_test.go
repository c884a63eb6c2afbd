package policy_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/policy"
)

// watcher is a file of format version 2, never to be written again. It sees a camera, which it turns grey, resizes,
// deflickers and stacks, then a grid of categories and a float. It takes each action twice.
const watcher = "testdata/version2-images.safetensors"

func TestVersion2GivesTheSameActionsForImages(t *testing.T) {
	var life []struct {
		fixtureCase
		Camera []byte
	}
	if err := json.Unmarshal(read(t, "testdata/version2-images.json"), &life); err != nil || len(life) == 0 {
		t.Fatal("no cases", err)
	}
	p, err := policy.Load(watcher)
	if err != nil {
		t.Fatal(err)
	}
	a, err := p.Actor("")
	if err != nil {
		t.Fatal(err)
	}
	camera := p.Groups()[0].Observation[0]
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
	for i, c := range life {
		obs := append(make([]float32, camera.Size()), c.Obs...)
		copy(camera.Pixels(obs), c.Camera)
		if got := act(t, a, obs, c.Mask); !slices.EqualFunc(got, c.Action, near) {
			t.Errorf("step %d: got %v, want %v", i, got, c.Action)
		}
	}
}
