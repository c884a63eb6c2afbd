package train

import (
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// opponentPool is a group's opponents in self-play. Place k of the pool holds the policy as it was
// k parts of the way through the run, or the newest such copy until then. Old copies stay, so
// that the learner does not forget how to beat weak and odd play.
type opponentPool struct {
	config  *config.Config
	present *rollout.Controller
	random  policymap.Opponent
	past    []*rollout.Controller
	era     int // counts the changes to past
}

func newOpponentPool(p *model.Policy, c *config.Config) *opponentPool {
	s := &opponentPool{
		config:  c,
		present: policymap.Frozen(policymap.SelfPlay, p),
		random:  policymap.Scripted(policymap.SelfPlay, policymap.Random(0), nil),
	}
	for range c.SelfPlay.Pool {
		s.past = append(s.past, policymap.Frozen(policymap.SelfPlay, model.New(p.Design)))
	}
	s.copyFrom(0)
	return s
}

// pick is a policymap.Opponent.
func (s *opponentPool) pick(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
	draw, c := b.Episode.Named("opponent"), s.config.SelfPlay
	switch share := float64(draw>>32) / (1 << 32); {
	case share < c.Latest:
		return s.present, nil
	case share < c.Latest+c.Random:
		return s.random(b, own)
	}
	return s.past[uint32(draw)%uint32(len(s.past))], nil
}

// advance follows an update that took the run from one count of steps to another.
func (s *opponentPool) advance(from, to int64) {
	part := func(steps int64) int { return int(float64(steps) / float64(s.config.Steps) * float64(len(s.past))) }
	if part(to) > part(from) {
		s.copyFrom(part(from) + 1)
	}
}

func (s *opponentPool) copyFrom(place int) {
	s.era++
	for _, controller := range s.past[min(place, len(s.past)):] {
		controller.Policy.CopyFrom(s.present.Policy)
		controller.Policy.Critic = nil // an opponent only acts
	}
}

func selfPrefix(prefix string, place int) string { return fmt.Sprintf("%sself.%d/", prefix, place) }

func (s *opponentPool) export(file *safetensors.File, prefix string) {
	for place, controller := range s.past {
		controller.Policy.Export(file, selfPrefix(prefix, place))
	}
}

func (s *opponentPool) restore(file *safetensors.File, prefix string) (err error) {
	if !file.Has(selfPrefix(prefix, 0) + "input.mean") { // it had another opponent until now
		s.copyFrom(0)
		return nil
	}
	for place, controller := range s.past {
		err = errors.Join(err, controller.Policy.Import(file, selfPrefix(prefix, place)))
	}
	return err
}
