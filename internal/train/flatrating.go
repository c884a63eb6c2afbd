package train

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const ratingFlat = "rating.flat"

// learnerImproved leaves out frozen groups, which may have been trained in another run.
func (t *Trainer) learnerImproved() bool {
	return slices.ContainsFunc(t.groups.list(), func(g *group) bool { return g.controller.Learns && g.health.Improved() })
}

// ratingIsFlat reports whether self-play has surely learned nothing.
func (t *Trainer) ratingIsFlat() bool { return t.League.Flat() && !t.learnerImproved() }

// checkRating warns of self-play that has learned nothing in a quarter of the run, until it does learn.
func (t *Trainer) checkRating() {
	if t.League.Improved {
		for _, g := range t.groups.list() {
			g.health.AssumeImproved()
		}
	}
	if t.learnerImproved() {
		t.withdrawFlatRating()
	} else if t.Steps >= t.config.Steps/4 && t.ratingIsFlat() {
		t.warnOfFlatRating()
	}
}

// concludeRating judges again as a run ends. A warning from mid-run has old figures, and may no longer be true.
func (t *Trainer) concludeRating() {
	t.withdrawFlatRating()
	if t.ratingIsFlat() {
		t.warnOfFlatRating()
	}
}

func (t *Trainer) withdrawFlatRating() {
	t.Log.Withdraw(&finding.Finding{Code: ratingFlat, Severity: finding.Warning})
}

func (t *Trainer) warnOfFlatRating() {
	t.Log.Note(finding.New(finding.Warning, ratingFlat,
		fmt.Sprintf("after %s steps of self-play, the learner plays no better than its past selves", humanize.Comma(t.Steps)),
		fmt.Sprintf("It has taken %.0f%% of the points in %s matches against them, where an equal would take 50%%.",
			100*t.League.Score(), humanize.Comma(t.League.Matches())),
		"Check that winning is paid, and that an agent's observation shows what it needs, from its own side.",
		"To see whether it can learn against a fixed player: --set opponent=random"))
}
