package envtest

import (
	"fmt"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	maxSteps = 1000
	// maxRecorded bounds the numbers kept of one episode, for worlds that see a great deal.
	maxRecorded = 1 << 24
)

// script fixes an episode: its seed, its parameters, and how its actions are chosen.
type script struct {
	seed       uint64
	style      style
	parameters map[string]any
}

func (s script) at(step int, err error) error {
	if len(s.parameters) > 0 {
		err = fmt.Errorf("with the parameters %v: %w", s.parameters, err)
	}
	return fmt.Errorf("seed %d with %s actions, step %d: %w", s.seed, s.style, step, err)
}

// player steps one world as the trainer would.
type player struct {
	world     env.Env
	driver    *env.Driver
	spec      env.Spec
	everAsked bool
}

// record plays an episode, and keeps what happened in each step. Step 0 is the reset.
func (p *player) record(s script) ([]stepRecord, error) {
	var episode []stepRecord
	for step, size := 0, 0; step <= maxSteps && size < maxRecorded; step++ {
		m, err := p.advance(s, step)
		if err != nil {
			return nil, s.at(step, err)
		}
		episode = append(episode, m)
		size += m.size()
		if m.over != env.Running {
			break
		}
	}
	return episode, nil
}

// repeat plays an episode from a step on, and reports where it departs from its record.
func (p *player) repeat(s script, want []stepRecord, from int) error {
	for step := from; step < len(want); step++ {
		m, err := p.advance(s, step)
		if err == nil {
			err = m.differsFrom(want[step])
		}
		if err != nil {
			return s.at(step, err)
		}
	}
	return nil
}

func (p *player) advance(s script, step int) (stepRecord, error) {
	if err := p.call(s, step); err != nil {
		return stepRecord{}, err
	}
	m := capture(p.driver, p.spec.State)
	if err := m.check(p.spec.Teams); err != nil {
		return m, err
	}
	asked := 0
	for _, a := range m.agents {
		if err := a.check(); err != nil {
			return m, fmt.Errorf("%s: %w", a.title(), err)
		}
		if a.asked != nil {
			asked++
		}
	}
	if limit := p.spec.MaxAgents; limit > 0 && asked > limit {
		return m, fmt.Errorf("%d agents were asked to act, and the Spec's MaxAgents is %d", asked, limit)
	}
	p.everAsked = p.everAsked || asked > 0
	return m, nil
}

func (p *player) call(s script, step int) error {
	p.driver.SetParameters(s.parameters)
	if step == 0 {
		return attempt("Reset", func() error { return p.world.Reset(s.seed, p.driver.Begin(true)) })
	}
	rng := rand.New(rand.NewPCG(s.seed, uint64(step))) // so that play can begin at any step
	agents, _ := p.driver.Finish()
	for _, a := range agents {
		if a.Asked {
			s.style.act(rng, p.driver.Groups()[a.Group], a.Legal, a.Action)
		}
	}
	return attempt("Step", func() error { return p.world.Step(p.driver.Begin(false)) })
}

type snapshot struct{ world, driver []byte }

func (p *player) save() (s snapshot, err error) {
	if s.driver, err = p.driver.Save(); err != nil {
		return s, err
	}
	err = attempt("Save", func() (err error) {
		s.world, err = p.world.(env.Saver).Save()
		return err
	})
	return s, err
}

func (p *player) load(s snapshot) error {
	if err := p.driver.Load(s.driver); err != nil {
		return err
	}
	return attempt("Load", func() error { return p.world.(env.Saver).Load(s.world) })
}
