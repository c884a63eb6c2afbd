package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

type trainFunc func(context.Context, surefoot.Options) (surefoot.Result, error)

// trainWithProgress shows a run as it trains. It then prints a summary, and the commands to type next.
func (a *app) trainWithProgress(ctx context.Context, title string, train trainFunc) (err error) {
	if a.progressJSON {
		a.result, err = train(a.jsonProgress(ctx))
		return err
	}
	view := terminal.NewView(a.stderr, title)
	update := func(p surefoot.Progress) {
		p.Findings = a.findingsWithProgramName(p.Findings)
		view.Update(p)
	}
	a.result, err = train(watchdog.WithObserver(ctx, view.Notify), surefoot.Options{Progress: update})
	last := a.result
	last.Findings = a.findingsWithProgramName(last.Findings)
	view.Close(last)
	if a.result.Run == "" {
		return err
	}
	stored, _ := rundir.ReadSettings(a.result.Run)
	if next := a.afterTraining(stored, exitStatus(err), view.Total()); next != nil {
		isPython := python.IsPython(stored.Word("environment", ""))
		terminal.Trained(a.textOutput(), a.result, isPython, next)
	}
	return err
}

// afterTraining suggests what to do with a run. It gives nil if the command failed.
func (a *app) afterTraining(stored surefoot.Settings, status int, totalSteps int64) (next []terminal.NextStep) {
	r := a.result
	run := shell.Quote(r.Run)
	score := a.nextStep("Score it", "eval "+run)
	recordings, _ := stored["imitate.recordings"].([]any)
	switch finished := r.Status == results.Finished; {
	case finished && len(recordings) > 0:
		next = append(next, score, a.nextStep("Improve it with PPO", rundir.TrainOn(r.Run, true)))
	case finished && r.Evaluations != nil && r.Evaluations.Reached:
		next = append(next, score, a.nextStep("Train more", "resume "+run+" --set eval.target=none"))
	case finished:
		next = append(next, score, a.nextStep("Train more", fmt.Sprintf("resume %s --steps %d", run, 2*totalSteps)))
	case status == exitFault:
		next = append(next, a.nextStep("Once it is fixed", "resume "+run))
	case status == exitInterrupted:
		next = append(next, a.nextStep("Go on", "resume "+run), score)
	default:
		return nil
	}
	if r.SelfPlay != nil && status != exitFault {
		next = append(next, a.nextStep("Rate it", "tournament "+run))
	}
	if r.Evaluations != nil && r.Evaluations.BestSteps != r.Steps {
		best := shell.Quote(filepath.Join(r.Run, rundir.BestFile))
		next = append(next, a.nextStep("Score the best", "eval "+best))
	}
	return next
}

func (a *app) nextStep(purpose, arguments string) terminal.NextStep {
	return terminal.NextStep{Purpose: purpose, Command: a.program + " " + arguments}
}
