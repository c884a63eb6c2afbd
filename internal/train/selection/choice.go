// Package selection chooses the policies that a run ships: the newest or some earlier ones, taking their
// best actions or sampling them. A [History] keeps the best earlier policies during training. At the end,
// a [Selection] races them against the newest by successive halving, within a small budget of steps.
package selection

import (
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// slightShare is the part of a return by which the policies of a sound run may differ.
const slightShare = 0.05

// Choice is the policies to ship.
type Choice struct {
	Policies []*model.Policy
	// Draws means that they sample their actions, and do not take the best.
	Draws bool
	// Earlier means that they are not the newest. Steps is then when the run had them, and Evidence why they won.
	Earlier  bool
	Steps    int64
	Evidence string
	// Slight means that they won by too little for that to be a sign of trouble.
	Slight bool
	// Played means that episodes were played to choose.
	Played bool
}

// Noise is the noise with which one of the policies is to act.
func (c Choice) Noise(p *model.Policy) float32 { return noiseFor(p, c.Draws) }

func noiseFor(p *model.Policy, draws bool) float32 {
	if draws {
		return policymap.Frozen("", p).Noise
	}
	return 0
}

// Choose goes by training's own returns, and plays no episode.
func (h *History) Choose(newest []*model.Policy, allowEarlier bool) Choice {
	return h.selection(newest, allowEarlier).Run()
}

func (s *Selection) choice(e *entrant) Choice {
	c := Choice{Policies: e.policies, Draws: e.draws, Played: len(s.newest.episodes) > 0 || e.draws}
	if e.earlier == nil {
		return c
	}
	c.Earlier, c.Steps = true, e.earlier.Steps
	c.Evidence = fmt.Sprintf("Around then, training's mean return was %s. At the end it was %s.",
		schema.Number(e.earlier.Returns.mean()), schema.Number(s.history.recent().mean()))
	c.Slight = s.lead(e).mean < slightShare*math.Abs(e.earlier.Returns.mean())
	if len(e.episodes) > 0 {
		ahead := differences(e, s.newest)
		c.Evidence += fmt.Sprintf("\nOver %v more episodes each, its mean return then led the newest policy's by %s.",
			ahead.Count, schema.Number(ahead.Mean()))
	}
	return c
}
