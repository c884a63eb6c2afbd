package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/league"
	"github.com/surefoot-rl/surefoot/internal/train/selection"
)

// matchesToSeat is how many it takes to believe that a group is never on the learner's side.
const matchesToSeat = 20

const seatAdvice = "Leave out the seat setting, so that the learner takes both."

func (t *Trainer) playsItself() bool { return t.config.Opponent == policymap.SelfPlay }

// checkSeat refuses self-play in which one side's group would never learn. Teams may each hold both groups,
// which only play can show.
func checkSeat(c *config.Config, spec env.Spec) error {
	hasTeams := len(spec.Teams) > 1 || len(c.Teams) > 1
	if c.Opponent == policymap.SelfPlay && c.Seat != "either" && len(spec.Groups) == 2 && !hasTeams {
		return finding.Refuse("in self-play between two groups, one would never learn with seat="+c.Seat, seatAdvice)
	}
	return nil
}

// checkSeated is checkSeat for what play has shown.
func (t *Trainer) checkSeated() error {
	for _, g := range t.groups.list() {
		if t.config.Seat != "either" && t.League.Matches() >= matchesToSeat && g.controller.Learns && g.health.Steps == 0 {
			return finding.Refuse(fmt.Sprintf("group %s has not been on the learner's side in %d matches, so with seat=%s "+
				"it would never learn", g.controller.Name, t.League.Matches(), t.config.Seat), seatAdvice)
		}
	}
	return nil
}

// openLeague comes before any match of self-play. A run with no rated past self begins with its present one.
func (t *Trainer) openLeague() {
	if !slices.ContainsFunc(t.League.Selves, func(s league.Self) bool { return s.Rating != nil }) {
		t.League.Add(t.Steps, t.config.SelfPlay.Pool)
	}
	t.syncLeague()
}

// followLeague comes after a batch that began at a step has been learned from.
func (t *Trainer) followLeague(from int64) error {
	results, due := t.collector.Results(), league.Due(t.config, from, t.Steps)
	if !t.playsItself() || len(results) == 0 && !due {
		return nil
	}
	t.League.Observe(t.config, results, t.Steps, t.config.Endless || t.spec().Endless)
	if due {
		t.League.Add(t.Steps, t.config.SelfPlay.Pool)
	}
	if len(t.League.Retired) > 0 {
		t.League.Release(t.collector.Rivals())
	}
	t.syncLeague()
	t.checkRating()
	return t.checkSeated()
}

// syncLeague brings the groups' pools and the odds into line with the league.
func (t *Trainer) syncLeague() {
	t.odds = t.League.Odds(t.config.SelfPlay.Priority)
	t.groups.pastSelves = t.League.Kept()
	for _, g := range t.groups.list() {
		g.pool.keep(t.groups.pastSelves)
	}
}

func (t *Trainer) drawRival(match seeds.Seed) int64 { return t.odds.Draw(t.config, match) }

// pastPolicies gives the past self of a step.
func (t *Trainer) pastPolicies(steps int64) (policies []*model.Policy) {
	for _, g := range t.groups.list() {
		policies = append(policies, g.pool.policyOf(steps))
	}
	return policies
}

// betterPastSelf finds one that should ship in place of the newest policies.
func (t *Trainer) betterPastSelf() (choice selection.Choice, found bool) {
	self, score, found := t.League.Better()
	exploring := slices.ContainsFunc(t.groups.list(), (*group).exploring)
	if !found || exploring || t.config.Eval.Keep == "last" || t.reachedTarget() || !t.Teacher.AtLast() {
		return choice, false
	}
	return selection.Choice{
		Policies: t.pastPolicies(self.Steps), Earlier: true, Steps: self.Steps,
		Evidence: fmt.Sprintf("Its rating was %.0f. The newest policy's is %.0f, and that took only %.0f%% of the points "+
			"in their recent matches.", *self.Rating, t.League.Rating, 100*score),
	}, true
}

// pastFiles gives the policy file of each past self, by its steps. That is nil if it has been written already.
func (t *Trainer) pastFiles() (map[int64]*safetensors.File, error) {
	files, written := map[int64]*safetensors.File{}, t.dir.PastSelves()
	for _, self := range t.League.Selves {
		files[self.Steps] = nil
		if self.Steps < t.pastWritten && slices.Contains(written, self.Steps) {
			continue
		}
		choice := selection.Choice{Policies: t.pastPolicies(self.Steps)}
		file, err := t.policyFile(choice, Training{Steps: self.Steps, PolicySteps: self.Steps})
		if err != nil {
			return nil, err
		}
		files[self.Steps] = file
	}
	t.pastWritten = t.Steps + 1
	return files, nil
}

// restoreLeague reads the weights of the past selves, once the groups have been restored.
// The run was to take so many steps in all.
func (t *Trainer) restoreLeague(checkpoint *safetensors.File, total int64) (err error) {
	if !t.playsItself() {
		t.League = league.League{}
		return nil
	}
	if len(t.League.Selves) == 0 {
		return t.restoreUnrated(checkpoint, total)
	}
	for _, g := range t.groups.list() {
		for _, steps := range t.League.Kept() {
			prefix := pastPrefix(learnerPrefix(g.controller.Name), steps)
			err = errors.Join(err, g.pool.policyOf(steps).Import(checkpoint, prefix))
		}
	}
	return err
}

// restoreUnrated reads a pool as the first release stored it, if there is one. Its place k held the policy of about
// k parts of the way through the run.
func (t *Trainer) restoreUnrated(checkpoint *safetensors.File, total int64) (err error) {
	pool, last := t.config.SelfPlay.Pool, int64(-1)
	for place := range pool {
		steps, found := int64(float64(total)*float64(place)/float64(pool)), false
		for _, g := range t.groups.list() {
			prefix := fmt.Sprintf("%sself.%d/", learnerPrefix(g.controller.Name), place)
			if steps > last && steps < t.Steps && checkpoint.Has(prefix+"input.mean") {
				found = true
				err = errors.Join(err, g.pool.policyOf(steps).Import(checkpoint, prefix))
			}
		}
		if found {
			t.League.Selves = append(t.League.Selves, league.Self{Steps: steps})
			last = steps
		}
	}
	return err
}
