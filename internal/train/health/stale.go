package health

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// suspicion is the lines of a warning, or none. If it is not sure, return.flat is given too.
type suspicion struct {
	lines []string
	sure  bool
}

func (e evidence) staleObservation() []string { return e.staleness().lines }

func (e evidence) staleness() suspicion {
	st, spaces := &e.Stillness, e.Controller.Schema
	if len(st.StillAtFirst) == 0 && (!st.HasImages || st.ImagesMovedAtFirst) {
		return suspicion{}
	}
	if e.logged(host.ObsPrecision, guard.ResetIncomplete, "image.blank", "image.frozen") {
		return suspicion{}
	}
	headline := fmt.Sprintf("group %s's observation has never changed within a life, in %s steps",
		e.Controller.Name, humanize.Comma(st.Steps))
	advice := "Build the observation again in step, after the state has changed, and return that one."
	still := st.telling(st.Still)
	switch {
	case st.frozen(spaces):
	case st.lags(spaces):
		headline = fmt.Sprintf("group %s's observation is a step behind: a life's second is always its first again",
			e.Controller.Name)
		advice = "In step, build the observation after the state has changed, and not before."
	case len(still) > 0:
		headline = fmt.Sprintf("a part of group %s's observation is set by reset, and never changed by step: %s",
			e.Controller.Name, valueNames(spaces, still))
	case st.HasImages && !st.ImagesMoved:
		headline = fmt.Sprintf("group %s's images are drawn by reset, and never changed by step", e.Controller.Name)
	default:
		return suspicion{}
	}
	if proof := e.worldMovesOn(); proof != "" {
		return suspicion{[]string{headline, proof, advice}, true}
	}
	if st.frozen(spaces) && !st.blank(spaces) && e.learnedNothing() && e.livesAreLong() {
		doubt := "That may be why nothing has been learned. If it is meant to stay the same, look elsewhere."
		return suspicion{lines: []string{headline, doubt, advice}}
	}
	return suspicion{}
}

func (e evidence) livesAreLong() bool { return e.LongestLife >= 4 }

// worldMovesOn is the sentence that shows that something has changed which the observation left out, if any does.
// An agent that has learned well has seen all that it needs.
func (e evidence) worldMovesOn() string {
	p := &e.Progress
	step, _ := p.Curve.clearest(rewards, minWindow)
	life, _ := p.Curve.clearest(returns, p.firstLives())
	if p.Trained || step.roseBy(1) {
		return ""
	}
	if l := e.Prediction.Loss; l != nil {
		return fmt.Sprintf("The world moves on without it: the observation and the action account for %.0f%% of "+
			"the reward on a life's first step, and for %.0f%% on step %d.",
			100*(1-l.First), 100*max(0, 1-l.Later), l.Age+1)
	}
	if first, second, ok := p.learnedOnlyTheFirstStep(); ok {
		return fmt.Sprintf("It has learned only a life's first step: the mean reward there rose from %s to %s, "+
			"and on the second it is %s.", mean(first.before), mean(first.after), mean(second.after))
	}
	st := &e.Stillness
	if st.frozen(e.Controller.Schema) && len(st.telling(st.Still)) > 0 && p.endsUnseen() && !life.roseBy(2) {
		length := p.Curve.recent(lengths)
		return fmt.Sprintf("The world moves on without it: lives end after %s steps, give or take %s, "+
			"with nothing to show that the end is near.", mean(length), rounded(length.deviation()))
	}
	return ""
}

// learnedOnlyTheFirstStep compares two steps whose rewards began alike.
func (p *progress) learnedOnlyTheFirstStep() (first, second change, ok bool) {
	const least = 100
	first, second = p.Curve.overall(firstRewards, least), p.Curve.overall(secondRewards, least)
	spread := first.before.deviation()
	beganAlike := math.Abs(first.before.Mean()-second.before.Mean()) < 0.5*spread &&
		math.Abs(second.before.deviation()-spread) < 0.4*spread
	leftBehind := change{second.after, first.after}
	stillVaries := second.after.deviation() > 0.5*spread
	ok = beganAlike && first.roseBy(0.5) && second.gain() < 0.4*first.gain() && stillVaries &&
		leftBehind.rose() && leftBehind.gain() > 0.5*spread
	return first, second, ok
}

// endsUnseen reports whether the return depends only on when a life ends, and that on something that builds up.
func (p *progress) endsUnseen() bool {
	length, returned := p.Curve.recent(lengths), p.Curve.recent(returns)
	wage := p.Curve.all(firstRewards)
	byLength := math.Abs(wage.Mean()) * length.deviation()
	return length.Count >= 4*minSamples && length.deviation() > 0.15*length.Mean() &&
		p.Curve.all(instants).Mean() < 0.1/length.Mean() &&
		wage.constant() && math.Abs(returned.deviation()-byLength) < 0.05*byLength
}

// coarseValue is for a world that makes its own float32s, so that no host sees what they lose.
func (e evidence) coarseValue() []string {
	const large, standsForNone = 1e7, 1e19
	st := &e.Stillness
	if !e.learnedNothing() || e.loggedByOthers(host.ObsPrecision) {
		return nil
	}
	for _, i := range st.Still {
		size := math.Abs(float64(st.High[i]))
		step := host.Spacing(size)
		if size >= large && size < standsForNone && float64(st.High[i]-st.Low[i]) <= 4*step {
			return []string{
				fmt.Sprintf("group %s has learned nothing, and its observation %s is always about %.3g",
					e.Controller.Name, e.Controller.Schema.InputName(i), st.High[i]),
				fmt.Sprintf("A float32 of that size moves in steps of %s, so any smaller difference is lost.", rounded(step)),
				host.PrecisionAdvice(float64(st.High[i])),
			}
		}
	}
	return nil
}
