package env

import "io"

// Solo is a world with one agent, in the shape that Gymnasium gives one. [OneAgent] makes
// an [Env] of it. It may also implement [Saver], [Parameterized] and [io.Closer].
type Solo interface {
	Spaces() ([]Field, []Head)
	Reset(seed uint64) error
	Step(action []float32) (reward float64, end Ending, err error)
	// Observe is called after every Reset and Step. It gets obs all zeros, and legal all true.
	Observe(obs []float32, legal []bool)
}

// OneAgent adapts a world with one agent, who belongs to [DefaultGroup].
func OneAgent(world Solo) Env {
	if saver, ok := world.(Saver); ok {
		return savingSolo{solo{world}, saver}
	}
	return solo{world}
}

type solo struct{ world Solo }

type savingSolo struct {
	solo
	Saver
}

func (s solo) Spec() Spec {
	fields, heads := s.world.Spaces()
	return Spec{Groups: []Group{{Name: DefaultGroup, Observation: fields, Action: heads}}, MaxAgents: 1, Alone: true}
}

func (s solo) Reset(seed uint64, f *Frame) error {
	if world, ok := s.world.(Parameterized); ok {
		if err := world.SetParameters(f.Parameters()); err != nil {
			return err
		}
	}
	if err := s.world.Reset(seed); err != nil {
		return err
	}
	s.world.Observe(f.Ask(f.Join("", DefaultGroup)))
	return nil
}

func (s solo) Step(f *Frame) error {
	reward, end, err := s.world.Step(f.Action(0))
	if err != nil {
		return err
	}
	f.Reward(0, reward)
	if end == Running {
		s.world.Observe(f.Ask(0))
		return nil
	}
	s.world.Observe(f.End(0, end))
	f.Over(end)
	return nil
}

func (s solo) Close() error {
	if closer, ok := s.world.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
