package api_test

import (
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/policy"
)

// heap shows a count of up to 9 as one of three categories, and pays for the key of that category.
type heap struct{ count int }

func (*heap) Spaces() ([]env.Field, []env.Head) {
	count := env.Categories("count", 3)
	count.Clamp = true
	return []env.Field{count}, []env.Head{env.Discrete("key", 3)}
}

func (h *heap) Reset(seed uint64) error {
	h.count = int(seed % 10)
	return nil
}

func (h *heap) Observe(obs []float32, _ []bool) { obs[0] = float32(h.count) }

func (h *heap) Step(action []float32) (float64, env.Ending, error) {
	if int(action[0]) == min(h.count, 2) {
		return 1, env.Terminated, nil
	}
	return 0, env.Terminated, nil
}

func TestAGoWorldsClampHoldsInTrainingAndInItsPolicy(t *testing.T) {
	world := register("heap", func() env.Env { return env.OneAgent(&heap{}) })
	result := trained(t, world, surefoot.Settings{"steps": 20_000})
	if score := meanReturn(t, result.Run); score != 1 || len(result.Findings) > 0 {
		t.Errorf("it scores %v, with the findings %v", score, codes(result))
	}
	p, err := policy.Load(result.Run)
	if err != nil {
		t.Fatal(err)
	}
	actor, err := p.Actor("")
	if err != nil {
		t.Fatal(err)
	}
	if action, err := actor.Act([]float32{1000}, nil); err != nil || action[0] != 2 {
		t.Errorf("for 1000 it gave %v, %v", action, err)
	}
}
