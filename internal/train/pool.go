package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/league"
)

// opponentPool is a group's opponents in self-play: its part of each of the league's past selves.
// It changes only while no world is acting.
type opponentPool struct {
	present *rollout.Controller
	random  policymap.Opponent
	past    []pastSelf
	spare   []*rollout.Controller // the worlds keep what they have built for a controller, so each is used again
	era     int                   // counts the additions to past
}

type pastSelf struct {
	steps int64
	*rollout.Controller
}

func newOpponentPool(p *model.Policy) *opponentPool {
	return &opponentPool{
		present: policymap.Frozen(policymap.SelfPlay, p),
		random:  policymap.Scripted(policymap.SelfPlay, policymap.Random(0), nil),
	}
}

// pick is a policymap.Opponent.
func (s *opponentPool) pick(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
	if b.Rival == league.Random {
		return s.random(b, own)
	}
	for _, self := range s.past {
		if league.Rival(self.steps) == b.Rival {
			return self.Controller, nil
		}
	}
	return s.present, nil
}

// policyOf gives the past self of a step. If there is none yet, the present policy becomes that.
func (s *opponentPool) policyOf(steps int64) *model.Policy {
	if i := slices.IndexFunc(s.past, func(self pastSelf) bool { return self.steps == steps }); i >= 0 {
		return s.past[i].Policy
	}
	if len(s.spare) == 0 {
		s.spare = append(s.spare, policymap.Frozen(policymap.SelfPlay, model.New(s.present.Policy.Design)))
	}
	controller := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	controller.Policy.CopyActor(s.present.Policy)
	s.past = append(s.past, pastSelf{steps, controller})
	s.era++
	return controller.Policy
}

// prune lets go of the past selves that are not wanted.
func (s *opponentPool) prune(wanted func(steps int64) bool) {
	s.past = slices.DeleteFunc(s.past, func(self pastSelf) bool {
		if !wanted(self.steps) {
			s.spare = append(s.spare, self.Controller)
		}
		return !wanted(self.steps)
	})
}

// keep has the pool hold the past selves of just these steps.
func (s *opponentPool) keep(kept []int64) {
	s.prune(func(steps int64) bool { return slices.Contains(kept, steps) })
	for _, steps := range kept {
		s.policyOf(steps)
	}
}

func pastPrefix(prefix string, steps int64) string { return fmt.Sprintf("%spast.%d/", prefix, steps) }

func (s *opponentPool) export(file *safetensors.File, prefix string) {
	for _, self := range s.past {
		self.Policy.Export(file, pastPrefix(prefix, self.steps))
	}
}

// marshal gives the weights of the past selves, by their steps.
func (s *opponentPool) marshal() map[int64][]byte {
	weights := map[int64][]byte{}
	for _, self := range s.past {
		weights[self.steps] = self.Policy.MarshalWeights()
	}
	return weights
}

// unmarshal takes what marshal gave. Of its other past selves, it keeps those that are among the rivals still playing.
func (s *opponentPool) unmarshal(weights map[int64][]byte, playing []int64) (err error) {
	s.prune(func(steps int64) bool { return weights[steps] != nil || slices.Contains(playing, league.Rival(steps)) })
	for steps, numbers := range weights {
		err = errors.Join(err, s.policyOf(steps).UnmarshalWeights(numbers))
	}
	return err
}
