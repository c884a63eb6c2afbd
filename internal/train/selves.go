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

// SelfPlay is the opponent setting that plays a pool of past selves.
const SelfPlay = "self"

// selves is a group's opponents in self-play. Place k of the pool holds the policy as it was
// k parts of the way through the run, or the newest such copy until then. Old selves stay, so
// that the learner does not forget how to beat weak and odd play.
type selves struct {
	config  *config.Config
	present *rollout.Controller
	random  policymap.Opponent
	past    []*rollout.Controller
	era     int // counts the changes to past
}

func newSelves(p *model.Policy, c *config.Config) *selves {
	s := &selves{config: c, present: policymap.Frozen(SelfPlay, p), random: policymap.Scripted(SelfPlay, policymap.Random(0), nil)}
	for range c.SelfPlay.Pool {
		s.past = append(s.past, policymap.Frozen(SelfPlay, model.New(p.Design)))
	}
	s.copyFrom(0)
	return s
}

// pick is a cast.Opponent.
func (s *selves) pick(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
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
func (s *selves) advance(from, to int64) {
	part := func(steps int64) int { return int(float64(steps) / float64(s.config.Steps) * float64(len(s.past))) }
	if part(to) > part(from) {
		s.copyFrom(part(from) + 1)
	}
}

func (s *selves) copyFrom(place int) {
	s.era++
	for _, role := range s.past[min(place, len(s.past)):] {
		role.Policy.CopyFrom(s.present.Policy)
		role.Policy.Critic = nil // a past self only acts
	}
}

func selfPrefix(prefix string, place int) string { return fmt.Sprintf("%sself.%d/", prefix, place) }

func (s *selves) export(file *safetensors.File, prefix string) {
	for place, role := range s.past {
		role.Policy.Export(file, selfPrefix(prefix, place))
	}
}

func (s *selves) restore(file *safetensors.File, prefix string) (err error) {
	if !file.Has(selfPrefix(prefix, 0) + "input.mean") { // it had another opponent until now
		s.copyFrom(0)
		return nil
	}
	for place, role := range s.past {
		err = errors.Join(err, role.Policy.Import(file, selfPrefix(prefix, place)))
	}
	return err
}
