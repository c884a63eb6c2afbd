package session

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// lightSettings keep the board from slowing a run that is training on the same machine.
var lightSettings = config.Settings{"threads": 1, "device": "cpu"}

// Play shows whole episodes of the policy that a run ships, for about half a minute of the viewer's time.
// Each round has episodes of its own. It changes nothing in the run.
func Play(ctx context.Context, run string, round uint64, show func(render.Frame) error) error {
	_, c, err := runConfig(run, lightSettings)
	if err != nil {
		return err
	}
	if connector.For(c.Environment).Game {
		return finding.Refuse("a game draws in its own window, and the board does not start one",
			"To see it play: surefoot eval RUN")
	}
	policies, err := model.ReadFile(filepath.Join(run, model.FileName))
	if err != nil {
		return finding.Refuse("cannot read the run's policy: " + err.Error())
	}
	_, err = withSession(ctx, &c, worldOptions{worlds: 1, pictures: true}, func(s *session) (results.Result, error) {
		return results.Result{}, eval.Render(ctx, &c, s.Runtime, policies, round, show)
	})
	return err
}

// Trace plays a report's episode again, and follows the value that its finding is about.
func Trace(ctx context.Context, folder string) (render.History, error) {
	stored, c, _, err := readReport(folder, lightSettings, false)
	if err != nil {
		return render.History{}, err
	}
	if connector.For(c.Environment).Game {
		return render.History{}, finding.Refuse("the board does not start a game",
			"To play the episode again: surefoot replay REPORT")
	}
	var history render.History
	o := worldOptions{first: stored.Log.World, worlds: 1, interactive: true}
	r, err := withSession(ctx, &c, o, func(s *session) (results.Result, error) {
		rt := s.Runtime
		rt.Hosts = render.Tap(rt.Hosts, history.Follow(&stored.Finding))
		return eval.Replay(ctx, &c, rt, stored)
	})
	fault, faulted := errors.AsType[*finding.Finding](err)
	if r.Replay != nil && r.Replay.Met && (err == nil || faulted && fault.Code != "env.hang") {
		return history, nil
	}
	if err == nil {
		err = errors.New("the episode was played again, and this time nothing went wrong")
	}
	return render.History{}, err
}
