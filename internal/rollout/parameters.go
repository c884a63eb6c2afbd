package rollout

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// An endless world would keep its first parameters for ever. So if they are random, it is reset once a cohort of its
// lives has ended. A life joins the cohort by its birth alone, so that long lives count as often as short ones.
const (
	// In training, the cohort is the lives that begin within so many steps.
	cohortSteps = 500
	// The lives that are scored come from so many cohorts.
	scoredCohorts = 10
)

// Training warns of a parameter that no world has read, after so many resets or so many calls to one world.
const unreadResets, unreadCalls = 100, 1000

// SetStage has new episodes draw their parameters at a stage. No world may be acting meanwhile.
func (c *Collector) SetStage(stage curriculum.Stage) {
	c.stage, c.random = stage, c.Parameters.IsRandom(stage)
}

func (w *world) drawParameters(stage curriculum.Stage) {
	values, origin := w.worker.Parameters.Draw(stage, seeds.Seed(w.Seed))
	w.stage, w.origin = stage, origin
	w.Driver.SetParameters(values)
}

// needsNewParameters reports whether the episode is to be given up, since it would keep its parameters for too long.
func (w *world) needsNewParameters() bool {
	c := w.worker
	toLast := c.stage.Levels == nil && w.stage.Levels != nil // training is over, and policies are being compared
	if toLast || c.Endless && c.stage.Supersedes(w.stage) {
		return true
	}
	living := func(l life) bool { return l.controller != nil && !l.Extra && !l.Spoiled }
	unpaid := func(d *departure) bool { return d.Held && d.Counted }
	return w.cohortIsFull() && !slices.ContainsFunc(w.lives, living) && !slices.ContainsFunc(w.departed, unpaid)
}

func (w *world) cohortIsFull() bool {
	switch c := w.worker; {
	case !c.Endless || !c.random:
		return false
	case c.Lives > 0:
		return w.cohort*scoredCohorts >= c.Lives
	default:
		return w.Step >= cohortSteps && c.MaxEpisodeSteps == 0
	}
}

// enrol counts a birth. If the world's first lives are being scored, an Extra one takes none of their numbers.
func (w *world) enrol(l *life) {
	l.Extra = w.cohortIsFull()
	if l.Extra && w.worker.Lives > 0 {
		l.Number = math.MaxInt64
		return
	}
	w.births++
	w.cohort++
}

// nameParameters adds to a fault the values that its episode had.
func (c *Collector) nameParameters(f *finding.Finding, episode *episodelog.Log) {
	if episode != nil && len(c.Parameters) > 0 {
		values, _ := c.Parameters.Draw(episode.Stage, seeds.Seed(episode.Seed))
		_ = f.With("The episode's parameters: " + curriculum.Describe(values))
	}
}

// reviewParameters is NoteParameters during training, once the worlds have had time to read them.
func (c *Collector) reviewParameters() {
	if c.AllWorlds == 0 || c.parametersKnown {
		return
	}
	var resets, calls int64
	for _, w := range c.worlds {
		resets, calls = resets+w.resets, max(calls, w.answers)
	}
	if resets >= unreadResets || calls >= unreadCalls {
		c.NoteParameters()
	}
}

// NoteParameters warns of each parameter that no world has read, and withdraws that once one has.
func (c *Collector) NoteParameters() {
	var asked []string
	played := false
	for _, w := range c.worlds {
		asked = append(asked, w.Driver.AskedFor()...)
		played = played || w.resets > 0 && w.answers > 1
	}
	asked = slices.Compact(slices.Sorted(slices.Values(asked)))
	c.parametersKnown = true
	for _, p := range c.Parameters {
		warning := guard.UnreadParameter(p.Name, asked)
		if slices.Contains(asked, p.Name) {
			c.Log.Withdraw(warning)
			continue
		}
		c.parametersKnown = false
		if played {
			c.Log.Note(warning)
		}
	}
}
