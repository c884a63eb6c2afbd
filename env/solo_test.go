package env_test

import (
	"errors"
	"io"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// countdown is truncated when it gets from its seed to 1.
type countdown struct {
	left    uint64
	failure error
}

func (*countdown) Spaces() ([]env.Field, []env.Head) { return cars.Observation, cars.Action }
func (c *countdown) Observe(obs []float32, _ []bool) { obs[0] = float32(c.left) }
func (c *countdown) Close() error                    { return c.failure }

func (c *countdown) Reset(seed uint64) error {
	c.left = seed
	return c.failure
}

func (c *countdown) Step([]float32) (float64, env.Ending, error) {
	c.left--
	if c.left == 1 {
		return 5, env.Truncated, c.failure
	}
	return 2, env.Running, c.failure
}

func TestOneAgent(t *testing.T) {
	world := env.OneAgent(&countdown{})
	if _, saves := world.(env.Saver); saves {
		t.Error("it claims to save a world that cannot")
	}
	d := env.NewDriver(world.Spec())
	if err := world.Reset(3, d.Begin(true)); err != nil || told(d) != " sees 3" {
		t.Fatalf("the reset gave %v and %q", err, told(d))
	}
	for _, want := range []string{" paid 2 sees 2", " paid 5 truncated at 1; over truncated"} {
		if err := world.Step(d.Begin(false)); err != nil || told(d) != want {
			t.Errorf("got %v and %q, want %q", err, told(d), want)
		}
	}
}

func TestOneAgentPassesErrorsOn(t *testing.T) {
	c := &countdown{}
	world := env.OneAgent(c)
	d := env.NewDriver(world.Spec())
	if err := world.Reset(3, d.Begin(true)); err != nil {
		t.Fatal(err)
	}
	c.failure = errors.New("broken")
	for i, err := range []error{world.Step(d.Begin(false)), world.Reset(3, d.Begin(true)), world.(io.Closer).Close()} {
		if !errors.Is(err, c.failure) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}
