package rollout

import (
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// marathon's episode is a little longer than one may be before it seems endless.
type marathon struct{ step int }

func (*marathon) Spec() env.Spec { return env.Spec{Groups: []env.Group{group}} }

func (m *marathon) Reset(_ uint64, f *env.Frame) error {
	m.step = 0
	f.Ask(f.Join("runner", "g"))
	return nil
}

func (m *marathon) Step(f *env.Frame) error {
	m.step++
	f.Ask(0)
	if m.step == endlessSteps+100 {
		f.Over(env.Terminated)
	}
	return nil
}

func TestTheWarningOfAnEndlessEpisodeWaitsAndIsWithdrawn(t *testing.T) {
	c, _ := collectorFor(t, func() (env.Env, error) { return &marathon{}, nil }, 1, 1, 0)
	c.AllWorlds = 1
	collect := func(steps int64) {
		if err := c.Collect(steps); err != nil {
			t.Fatal(err)
		}
		c.Flush()
	}
	collect(endlessSteps + 50)
	atOnce := len(c.Log.List())
	c.reviewEndless(0)
	later := len(c.Log.List())
	collect(100)
	if atLast := len(c.Log.List()); atOnce != 0 || later != 1 || atLast != 0 {
		t.Errorf("there are %d warnings at once, %d after a wait, and %d once it has ended", atOnce, later, atLast)
	}
}
