package cluster_test

import (
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// seesaw pays for a key other than the last, and shows nothing. Any fixed choice gets 0, and a coin 4.5.
type seesaw struct{ last, age float32 }

func (*seesaw) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("nothing")}, []env.Head{env.Discrete("key", 2)}
}

func (s *seesaw) Reset(uint64) error {
	*s = seesaw{}
	return nil
}

func (*seesaw) Observe([]float32, []bool) {}

func (s *seesaw) Step(action []float32) (reward float64, end env.Ending, _ error) {
	if s.age > 0 && action[0] != s.last {
		reward = 1
	}
	s.last, s.age = action[0], s.age+1
	if s.age == 10 {
		end = env.Terminated
	}
	return reward, end, nil
}

func init() {
	surefoot.Register(env.Definition{
		Name: "seesaw",
		New:  func(env.Options) (env.Env, error) { return env.OneAgent(&seesaw{}), nil },
	})
}

func TestThePolicyToShipIsChosenOnTheWorkers(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"steps": 30_000, "ppo.batch": 2000, "learning_rate": 1e-3}
	n := begin(t, nodes(2), "seesaw", settings).ended("finished")
	if n.Shipped == nil || !n.Shipped.Draws || n.Steps > 31_000 {
		t.Errorf("after %d steps it ships %+v", n.Steps, n.Shipped)
	}
}
