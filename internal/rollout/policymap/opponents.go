package policymap

import (
	"fmt"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// PerGroup makes an opponent that has one controller for each of the learner's.
func PerGroup(makeRole Opponent) Opponent {
	var controllers sync.Map
	return func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
		controller, ok := controllers.Load(own)
		if !ok {
			made, err := makeRole(b, own)
			if err != nil {
				return nil, err
			}
			controller, _ = controllers.LoadOrStore(own, made)
		}
		return controller.(*rollout.Controller), nil
	}
}

// Scripted is an opponent that is code. It sees what the world gives, with no id added.
// remote is nil if the code runs in this process.
func Scripted(name string, script rollout.Script, remote rollout.Remote) Opponent {
	return PerGroup(func(b rollout.Birth, _ *rollout.Controller) (*rollout.Controller, error) {
		return &rollout.Controller{Name: name, Schema: schema.New(*b.Group), Script: script, Remote: remote}, nil
	})
}

// External is a player inside a game. The game is sent neutral actions, and says what the player did instead.
func External() Opponent {
	neutral := func(s *schema.Schema, turns []env.Turn) (int, error) {
		for _, t := range turns {
			s.Neutral(t.Action, t.Legal)
		}
		return len(turns), nil
	}
	return PerGroup(func(b rollout.Birth, _ *rollout.Controller) (*rollout.Controller, error) {
		return &rollout.Controller{Name: "game", Schema: schema.New(*b.Group), Script: neutral, ExternalActions: true}, nil
	})
}

// Trained is an opponent that plays a run's policies.
func Trained(name string, policies []*model.Policy) Opponent {
	return PerGroup(func(_ rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
		p, err := Choose(policies, own.Schema.World.Group, "the opponent "+name)
		if err != nil {
			return nil, err
		}
		return Frozen(name, p), nil
	})
}

// Mirror is an opponent that plays the learner's own policy as it stands.
func Mirror() Opponent {
	return PerGroup(func(_ rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
		return Frozen("self", own.Policy), nil
	})
}

// Frozen is a controller that plays a policy without learning. It keeps some noise,
// or every game against it would be the same.
func Frozen(name string, p *model.Policy) *rollout.Controller {
	controller := &rollout.Controller{Name: name, Schema: p.Schema, Policy: p, Noise: 1}
	if p.Design.Kind == model.Values {
		controller.Noise = 0.05
	}
	return controller
}

// Function makes a script of a Go opponent.
func Function(play env.Opponent) rollout.Script {
	return func(_ *schema.Schema, turns []env.Turn) (done int, err error) {
		err = host.Protect(func() error {
			for ; done < len(turns); done++ {
				if err := play(turns[done]); err != nil {
					return fmt.Errorf("it returned an error: %w", err)
				}
			}
			return nil
		})
		return done, err
	}
}

// Random is a script that takes any legal action. With the chance extreme, it takes each
// choice's first or last legal option, and each real's bound.
func Random(extreme float64) rollout.Script {
	return func(s *schema.Schema, turns []env.Turn) (int, error) {
		action := make([]float32, 0, 32)
		action = append(action, make([]float32, s.Heads.Size())...)
		allowed := make([]int, 0, 64)
		for _, t := range turns {
			atEdge, legal := t.Rand.Float64() < extreme, t.Legal
			for i := range action {
				share := t.Rand.Float64()
				if atEdge {
					share = float64(t.Rand.IntN(2))
				}
				if i >= len(s.Heads.Discrete) {
					action[i] = float32(2*share - 1)
					continue
				}
				allowed = allowed[:0]
				for option, ok := range legal[:s.Heads.Discrete[i]] {
					if ok {
						allowed = append(allowed, option)
					}
				}
				action[i] = float32(allowed[min(int(share*float64(len(allowed))), len(allowed)-1)])
				legal = legal[s.Heads.Discrete[i]:]
			}
			s.ToWorld(t.Action, action)
		}
		return len(turns), nil
	}
}
