package health

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// ReturnFlat is the code of the warning that a run has learned nothing, for no reason that has been found.
const ReturnFlat = "return.flat"

// causes are the findings that explain why nothing was learned.
var causes = []string{
	"reward.none", "reward.key", valueDiverged, host.ObsPrecision, guard.ResetIncomplete,
	"image.blank", "image.frozen", "image.scale",
}

// learnedNothing reports whether neither the group nor any other has, in a run that is long enough to tell.
func (e evidence) learnedNothing() bool { return e.Fruitless && e.Progress.longEnough() }

func (e evidence) flatReturn() []string {
	if !e.learnedNothing() || e.logged(causes...) || e.staleness().sure || e.shortSight().sure {
		return nil
	}
	switch e.Progress.Course {
	case level:
		// With nothing to see, chance may be the best policy. The choice of the one to ship shows that.
		if !e.Stillness.blank(e.Controller.Schema) || e.ended && !e.Draws {
			return e.neverRose()
		}
	case idle:
		return e.learnedToIdle()
	case relapsed:
		if e.ended && !e.logged("return.fell") { // a dip may pass, and an earlier policy may ship
			return e.fellBack()
		}
	case rising, topmost:
	}
	return nil
}

// startAndEnd is the sentence that shows how the return has gone.
func (e evidence) startAndEnd() string {
	m, least := e.Progress.yardstick()
	what, unit := "Its mean return", "lives"
	if m == rewards {
		what, unit = "Few lives have ended. Its mean reward", "steps"
	}
	c := e.Progress.Curve.overall(m, least)
	return fmt.Sprintf("%s was %s over its first %s %s, and %s over a recent %s.", what,
		mean(c.before), count(c.before), unit, mean(c.after), count(c.after))
}

func mean(t tally) string { return rounded(t.Mean()) }

func count(t tally) string { return humanize.Comma(int64(t.Count)) }

// rounded writes an estimate, with no more digits than it is likely to deserve.
func rounded(v float64) string {
	if v > -100 && v < 100 {
		return fmt.Sprintf("%.3g", v)
	}
	return schema.Number(v)
}

func (e evidence) neverRose() []string {
	p := &e.Progress
	lines := []string{
		fmt.Sprintf("group %s's return has not risen in %s steps", e.Controller.Name, humanize.Comma(p.Steps)),
		e.startAndEnd(),
	}
	if all := p.Curve.all(returns); all.Count > 0 && all.constant() {
		return append(lines,
			"Every life has earned the same, so nothing shows it which actions are better.",
			e.exploreAdvice()+" If every policy is meant to earn that, all is well.")
	}
	if all := p.Curve.all(returns); all.Count > 0 {
		lines = append(lines, fmt.Sprintf("One life's return varies by about %s, which may hide a small rise.",
			rounded(all.deviation())))
	}
	lines = append(lines, "Check that the observation shows what the reward depends on, and that the action changes it.")
	still := valueNames(e.Controller.Schema, e.Stillness.Still)
	if still != "" && e.livesAreLong() && !e.logged(obsStale) {
		lines = append(lines, "These values have never changed within a life: "+still+".")
	}
	return append(lines, "If it must remember what it saw, --set net.memory=64. If the task is only hard, train longer.")
}

func (e evidence) learnedToIdle() []string {
	p := &e.Progress
	why := fmt.Sprintf("It only avoids losses now: no recent life earned over 0, though an earlier one earned %s.",
		rounded(*p.BestReturn))
	advice := e.exploreAdvice()
	if p.onlySaves() {
		why = fmt.Sprintf("The rise is only a saving: its actions cost %s less on each step, and earn no more than before.",
			rounded(p.breakdown().saving))
	}
	if p.onlySaves() && p.Dense {
		advice = "Check that the observation shows what the reward depends on. If effort has a cost, lower that."
	}
	return []string{
		fmt.Sprintf("group %s has only learned to do nothing, in %s steps", e.Controller.Name, humanize.Comma(p.Steps)),
		e.startAndEnd(), why, advice, "If doing nothing is best, all is well.",
	}
}

func (e evidence) exploreAdvice() string {
	if e.Config.Explore == "off" {
		return "To find a reward that is rare, train afresh with --set explore=auto."
	}
	return "If the reward is rare, also reward progress toward it, start some episodes nearer, or lower any penalties."
}

func (e evidence) fellBack() []string {
	m, least := e.Progress.yardstick()
	_, rest := e.Progress.Curve.start(m, least)
	peak, _ := rest.peakAndTrough(m)
	return []string{
		fmt.Sprintf("group %s's return rose for a while, and has ended no higher than it began", e.Controller.Name),
		e.startAndEnd(),
		fmt.Sprintf("At its best it was %s.", mean(peak)),
		fmt.Sprintf("Train afresh with a learning_rate under %v, or look for something that runs out and is not reset.",
			e.Config.LearningRate),
		"If the world is meant to get harder by itself, all may be well.",
	}
}
