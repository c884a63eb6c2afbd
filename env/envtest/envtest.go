// Package envtest checks, from an ordinary Go test, that a world keeps the contract of
// package env.
//
//	func TestMaze(t *testing.T) {
//		envtest.Check(t, func() (env.Env, error) { return newMaze(), nil })
//	}
package envtest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// Check plays eight episodes of up to 1,000 steps, with random and with extreme legal actions.
// It fails the test at the first of these, and names the seed, step, agent and field:
//
//   - a Spec that is invalid, or that differs between copies of the world
//   - an error or a panic
//   - an observation or a state that is not finite, outside its bounds, or none of its categories
//   - a reward that is not finite
//   - a team that is not among the Spec's, if it has any
//   - a mask that leaves no choice
//   - more agents asked in one step than MaxAgents, or none ever
//   - a seed that does not repeat, on another copy or after other episodes
//   - for an [env.Saver], an episode that goes on differently after Save, or after Load
//
// newEnv is called many times, and must make a separate world each time.
func Check(t testing.TB, newEnv func() (env.Env, error)) {
	t.Helper()
	CheckParameters(t, newEnv)
}

// CheckParameters is [Check] with no parameters, and then with each of these sets of them. A value is an int,
// a float64, a bool or a string. It also fails the test if the world never reads one, or if one outlasts its episode.
func CheckParameters(t testing.TB, newEnv func() (env.Env, error), sets ...map[string]any) {
	t.Helper()
	c := checker{newEnv: newEnv}
	if err := c.run(sets); err != nil {
		t.Errorf("envtest: %v", err)
	}
}

var scripts = []script{
	{seed: 1, style: random}, {seed: 2, style: random}, {seed: 3, style: random},
	{seed: 0, style: random}, {seed: 1<<64 - 1, style: random},
	{seed: 4, style: lowest}, {seed: 5, style: highest}, {seed: 6, style: extreme},
}

type checker struct {
	newEnv func() (env.Env, error)
	spec   *env.Spec
}

func (c *checker) run(sets []map[string]any) error {
	return c.withPlayer(func(reused *player) error {
		if _, err := reused.record(script{seed: 7, style: random}); err != nil {
			return err
		}
		// The episodes without parameters come last, to meet whatever the others have left behind.
		for _, parameters := range append(slices.Clone(sets), nil) {
			if err := c.tryAll(parameters, reused); err != nil {
				return err
			}
		}
		if !reused.everAsked {
			return errors.New("no agent was ever asked to act")
		}
		return nil
	})
}

func (c *checker) tryAll(parameters map[string]any, reused *player) error {
	for _, s := range scripts {
		s.parameters = parameters
		if err := c.try(s, reused); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if asked := reused.driver.AskedFor(); !slices.Contains(asked, name) {
			return fmt.Errorf("the world never read the parameter %q; it asked for %q", name, asked)
		}
	}
	return nil
}

// try records an episode on a new world, and requires the same of a second copy of the world,
// of one that has played other episodes, and of one that is saved and loaded.
func (c *checker) try(s script, reused *player) error {
	var want []stepRecord
	err := c.withPlayer(func(p *player) (err error) {
		want, err = p.record(s)
		return err
	})
	if err != nil {
		return err
	}
	if err := c.withPlayer(func(p *player) error { return p.repeat(s, want, 0) }); err != nil {
		return fmt.Errorf("playing the same seed and actions on a second copy of the world: %w", err)
	}
	if err := reused.repeat(s, want, 0); err != nil {
		return fmt.Errorf("playing the same seed and actions after other episodes: %w", err)
	}
	if _, saves := reused.world.(env.Saver); !saves {
		return nil
	}
	last := len(want) - 1
	for _, step := range []int{0, last / 2, last - 1} {
		if step < 0 || step >= last {
			continue
		}
		if err := c.trySaving(s, want, step, reused); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) trySaving(s script, want []stepRecord, step int, original *player) error {
	if err := original.repeat(s, want[:step+1], 0); err != nil {
		return fmt.Errorf("playing the same seed and actions after other episodes: %w", err)
	}
	saved, err := original.save()
	if err == nil {
		err = original.repeat(s, want, step+1)
	}
	if err != nil {
		return fmt.Errorf("going on from a Save at step %d: %w", step, err)
	}
	return c.withPlayer(func(p *player) error {
		err := p.load(saved)
		if err == nil {
			err = p.repeat(s, want, step+1)
		}
		if err != nil {
			return fmt.Errorf("going on from a Load of what was saved at step %d: %w", step, err)
		}
		return nil
	})
}

// withPlayer lends a new world, and closes it afterwards.
func (c *checker) withPlayer(use func(*player) error) (err error) {
	var world env.Env
	if err := attempt("making the world", func() (err error) {
		if world, err = c.newEnv(); err == nil && world == nil {
			err = errors.New("it is nil")
		}
		return err
	}); err != nil {
		return err
	}
	if closer, ok := world.(io.Closer); ok {
		defer func() {
			if closing := attempt("Close", closer.Close); err == nil {
				err = closing
			}
		}()
	}
	if err := attempt("Spec", func() error { return c.checkSpec(world.Spec()) }); err != nil {
		return err
	}
	return use(&player{world: world, driver: env.NewDriver(*c.spec), spec: *c.spec})
}

func (c *checker) checkSpec(spec env.Spec) error {
	if c.spec == nil {
		c.spec = &spec
		return spec.Validate()
	}
	if !reflect.DeepEqual(spec, *c.spec) {
		return fmt.Errorf("one copy of the world gave %+v, and another %+v", *c.spec, spec)
	}
	return nil
}

// attempt calls the world's own code, and names the call in any error or panic.
func attempt(call string, do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked: %v\n%s", call, cause, debug.Stack())
		}
	}()
	if err := do(); err != nil {
		return fmt.Errorf("%s: %w", call, err)
	}
	return nil
}
