package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

// watch shows a run as it trains, and then says where it is and what to type next.
func (a *app) watch(ctx context.Context, title string, train func(context.Context, surefoot.Options) (surefoot.Result, error)) (err error) {
	if a.progressJSON {
		a.result, err = train(a.driven(ctx))
		return err
	}
	view := terminal.NewView(a.stderr, title)
	a.result, err = train(watchdog.WithObserver(ctx, view.Tell), surefoot.Options{Progress: func(p surefoot.Progress) {
		p.Findings = a.retitled(p.Findings)
		view.Update(p)
	}})
	last := a.result
	last.Findings = a.retitled(last.Findings)
	view.Close(last)
	if a.result.Run == "" {
		return err
	}
	run := shell.Quote(a.result.Run)
	eval, resume := a.program+" eval "+run, a.program+" resume "+run
	var next [][2]string
	stored, _ := rundir.ReadSettings(a.result.Run)
	imitated, _ := stored["imitate.recordings"].([]any)
	switch status := exitStatus(err); {
	case a.result.Status == results.Finished && len(imitated) > 0:
		next = [][2]string{{"Score it", eval}, {"Go on with PPO", a.program + " " + rundir.TrainOn(a.result.Run, true)}}
	case a.result.Status == results.Finished && a.result.Evaluations != nil && a.result.Evaluations.Reached:
		next = [][2]string{{"Score it", eval}, {"Train more", resume + " --set eval.target=none"}}
	case a.result.Status == results.Finished:
		next = [][2]string{{"Score it", eval}, {"Train more", fmt.Sprintf("%s --steps %d", resume, 2*view.Total())}}
	case status == exitFault:
		next = [][2]string{{"Once it is mended", resume}}
	case status == exitInterrupted:
		next = [][2]string{{"Go on", resume}, {"Score it", eval}}
	default:
		return err
	}
	if e := a.result.Evaluations; e != nil && e.BestSteps != a.result.Steps {
		next = append(next, [2]string{"Score the best", a.program + " eval " + shell.Quote(filepath.Join(a.result.Run, rundir.BestFile))})
	}
	terminal.Trained(a.prose(), a.result, next)
	return err
}
