package health

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// These are delays, in horizons. After the first a prize is worth half, and after the second a twentieth.
const halvingDelay, vanishingDelay = 0.7, 3

func (e evidence) shortGamma() []string { return e.shortSight().lines }

// shortSight looks for a reward that comes too late for the discount.
func (e evidence) shortSight() suspicion {
	if e.Contest || e.Gamma == 1 || float64(e.LongestLife) < halvingDelay*e.horizon() {
		return suspicion{}
	}
	if proof, sure := e.prizeOutOfSight(); proof != "" {
		l, what := &e.Ledger, "reward"
		if e.Progress.Curve.all(wonReturns).Count == 0 {
			what = "penalty"
		}
		delay := l.Delays.Mean()
		fact := fmt.Sprintf("A %s of about %s comes after %s steps, so at the start it counts as %.2g.",
			what, rounded(l.Prize), humanize.Comma(int64(delay)), l.Prize*math.Pow(e.Gamma, delay))
		return suspicion{e.gammaLines(delay, fact, proof), sure}
	}
	rise, fall, ok := e.Progress.prefersSooner()
	if !ok {
		return suspicion{}
	}
	proof := fmt.Sprintf("It has learned to give up later rewards for sooner ones: its discounted return rose "+
		"from %s to %s, while its return fell from %s to %s.",
		mean(rise.before), mean(rise.after), mean(fall.before), mean(fall.after))
	return suspicion{e.gammaLines(float64(e.LongestLife), proof), true}
}

// prefersSooner finds first lives that earned more than the recent ones do, but less once discounted.
func (p *progress) prefersSooner() (rise, fall change, ok bool) {
	if p.Course == rising || p.Curve.all(rewards).constant() { // then only the lives' lengths have changed
		return rise, fall, false
	}
	for least := p.firstLives(); !ok && least <= p.Curve.all(discounted).Count/2; least *= 2 {
		rise, fall = p.Curve.overall(discounted, least), p.Curve.overall(undiscounted, least)
		ok = rise.rose() && fall.fell() && -fall.gain() > 0.25*fall.before.deviation()
	}
	return rise, fall, ok
}

// prizeOutOfSight is the sentence that shows that the group passes over prizes which are worth having, if any does.
func (e evidence) prizeOutOfSight() (proof string, sure bool) {
	l, p := &e.Ledger, &e.Progress
	delay := float64(l.ShortestDelay) / e.horizon()
	if l.Delays.Count < minSamples || delay < halvingDelay {
		return "", false
	}
	worth, seen := p.Curve.advantage(plainReturns), p.Curve.advantage(plainDiscounted)
	if worth.score < clearly {
		return "", false
	}
	misleads := seen.score <= -clearly
	if e.atRandom && misleads {
		return fmt.Sprintf("In random play, the lives that it favours earned %s more than the rest, "+
			"but %s less once discounted.", rounded(worth.gain), rounded(-seen.gain)), true
	}
	rise, fall := p.Curve.clearest(prizes, minSamples)
	if fall.fell() && fall.gain() < -0.1 && (misleads || worth.share < 0.05) {
		return fmt.Sprintf("The lives that it favours earn %s more than the rest, but they have fallen to %.0f%% of all.",
			rounded(worth.gain), 100*worth.share), true
	}
	isChance := !rise.rose() && worth.share > 0.1 && worth.share < 0.9
	forgone, gained := worth.gain*(1-worth.share), p.Curve.overall(returns, p.firstLives()).gain()
	if !e.atRandom && !p.Trained && p.longEnough() && delay >= vanishingDelay && isChance && forgone > gained {
		return fmt.Sprintf("The lives that it favours earn %s more than the rest, and are still only %.0f%% of all. "+
			"If no action decides it, all is well.", rounded(worth.gain), 100*worth.share), false
	}
	return "", false
}

// gammaLines advises a horizon of at least twice a delay.
func (e evidence) gammaLines(delay float64, proof ...string) []string {
	setting := fmt.Sprintf("gamma=%.6g", e.Gamma)
	if e.Config.Gamma == config.Auto {
		setting = fmt.Sprintf("gamma=auto, at %.4g,", e.Gamma)
	}
	gap := 1 / (2 * max(delay, e.horizon()))
	digit := math.Pow(10, math.Floor(math.Log10(gap)))
	headline := fmt.Sprintf("%s looks about %s steps ahead, which is too short for group %s's reward",
		setting, humanize.Comma(int64(math.Round(e.horizon()))), e.Controller.Name)
	advice := fmt.Sprintf("Train afresh with --set gamma=%.10g, or pay the reward sooner.", 1-math.Floor(gap/digit)*digit)
	return append(append([]string{headline}, proof...), advice)
}
