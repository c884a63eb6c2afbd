package train

import (
	"context"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
	"github.com/surefoot-rl/surefoot/internal/train/health"
)

// checkHealth follows an update.
func (t *Trainer) checkHealth() {
	standing := t.standing()
	for _, g := range t.groups.list() {
		g.health.Check(t.healthUpdate(g, standing), t.Log)
	}
}

// standing says what the learners have achieved together.
func (t *Trainer) standing() health.Standing {
	improved := t.learnerImproved()
	succeeded := func(g *group) bool { return g.controller.Learns && g.health.Succeeded() }
	learned := slices.ContainsFunc(t.groups.list(), succeeded)
	contest := !t.returnsAreComparable() || t.Rivalry.Found() && t.learnersMayCompete()
	return health.Standing{
		Stuck:     !contest && !improved && !learned || t.ratingIsFlat(),
		Contest:   contest,
		Fruitless: !contest && !learned && !t.reachedTarget(),
		Draws:     t.shipped.draws,
	}
}

func (t *Trainer) healthUpdate(g *group, standing health.Standing) health.Update {
	return health.Update{
		Config:      g.config,
		Controller:  g.controller,
		Diagnostics: g.learner.Diagnostics(),
		Gamma:       g.gamma(),
		RunSteps:    t.Steps,
		Standing:    standing,
	}
}

// diagnose has the last word on a run that has finished, and reports whether it has learned nothing but is too short
// to be judged. No checkpoint holds what it finds, so a run that is taken further is judged as an unbroken one is.
func (t *Trainer) diagnose(ctx context.Context) (tooShort bool) {
	learners := slices.DeleteFunc(slices.Clone(t.groups.list()), func(g *group) bool { return !g.controller.Learns })
	for _, g := range learners {
		g.health.Assess()
	}
	t.concludeRating()
	standing := t.standing()
	conclude := func() {
		for _, g := range learners {
			g.health.Conclude(t.healthUpdate(g, standing), t.Log)
		}
	}
	conclude()
	isFlat := slices.ContainsFunc(t.Log.List(), func(f finding.Finding) bool { return f.Code == health.ReturnFlat })
	if isFlat && t.findLeftover(ctx) {
		conclude()
	}
	return standing.Fruitless && !slices.ContainsFunc(learners, func(g *group) bool { return g.health.LongEnough() })
}

// findLeftover plays one seed twice in new worlds, which shows even state that no observation does.
func (t *Trainer) findLeftover(ctx context.Context) bool {
	if t.openWorlds == nil || t.remote != nil || !t.config.Reseed || t.config.Endless || t.spec().Endless {
		return false
	}
	rt, release, err := t.openWorlds(ctx)
	if err != nil { // the run itself is sound
		return false
	}
	defer release()
	found := eval.Leftover(ctx, t.config, rt)
	if found != nil {
		t.Log.Add(finding.From(*found, "That was tried after training, since the return had not risen."))
	}
	return found != nil
}
