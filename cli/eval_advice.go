package cli

import (
	"math"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

// adviseNoise speaks up if a run's best actions have scored far less than its drawn ones did in training.
// Training cannot always find that out, since it plays only a little to choose the policy to ship.
func (a *app) adviseNoise(run string) {
	if a.result.Opponent != "" || len(a.result.Parameters) > 0 { // training's returns may be of another task
		return
	}
	trained, _ := rundir.LatestMetric(run, "mean_return")
	for name, g := range a.result.Groups {
		then, known := trained[name]
		if !known || !isFarBelow(g, then) || !couldDraw(run, name) {
			continue
		}
		terminal.BelowTraining(a.textOutput(), a.result, name, then,
			a.nextStep("Score it as it trained", "eval "+shell.Quote(run)+" --noise 1"))
		return
	}
}

func isFarBelow(g results.Group, level float64) bool {
	const share, standardErrors = 0.5, 3
	if g.MeanReturn == nil || g.Episodes < 10 {
		return false
	}
	doubt := standardErrors * *g.StdReturn / math.Sqrt(float64(g.Episodes))
	return *g.MeanReturn+doubt < level-share*math.Abs(level)
}

// couldDraw reports whether a group takes its best actions, and has probabilities by which to draw them.
func couldDraw(run, group string) bool {
	policies, _ := model.ReadFile(filepath.Join(run, model.FileName)) // without them, there is no advice
	return slices.ContainsFunc(policies, func(p *model.Policy) bool {
		return p.Design.Name == group && p.Design.Noise == 0 && p.Design.Kind != model.Values
	})
}
