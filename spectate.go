package surefoot

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/spectate"
	"github.com/surefoot-rl/surefoot/internal/train"
)

func init() { spectate.Play, spectate.Trace = spectatePlay, spectateTrace }

// sidelines are the changes under which a world takes least from a run that is training beside it.
var sidelines = Settings{"threads": 1, "device": "cpu"}

func spectatePlay(ctx context.Context, run string, round uint64, show func(spectate.Frame) error) error {
	_, c, err := runConfig(run, sidelines)
	if err != nil {
		return err
	} else if isGame(c.Environment) {
		return finding.Refuse("a game draws in its own window, and the board does not start one", "To see it play: surefoot eval RUN")
	}
	policies, err := model.ReadFile(filepath.Join(run, model.FileName))
	if err != nil {
		return finding.Refuse("cannot read the run's policy: " + err.Error())
	}
	_, err = withSession(ctx, &c, plan{worlds: 1, pictures: true}, func(s *session) (Result, error) {
		return Result{}, train.Spectate(ctx, &c, s.Machinery, policies, round, show)
	})
	return err
}

func spectateTrace(ctx context.Context, folder string) (spectate.Trail, error) {
	stored, c, _, err := readReport(folder, sidelines, false)
	if err != nil {
		return spectate.Trail{}, err
	} else if isGame(c.Environment) {
		return spectate.Trail{}, finding.Refuse("the board does not start a game", "To play the episode again: surefoot replay REPORT")
	}
	var trail spectate.Trail
	r, err := withSession(ctx, &c, plan{first: stored.Tape.World, worlds: 1, brisk: true}, func(s *session) (Result, error) {
		m := s.Machinery
		m.Hosts = spectate.Tap(m.Hosts, trail.Follow(&stored.Finding))
		return train.Replay(ctx, &c, m, stored)
	})
	if fault, ok := errors.AsType[*Finding](err); r.Replay != nil && r.Replay.Met && (err == nil || ok && fault.Code != "env.hang") {
		return trail, nil
	} else if err == nil {
		err = errors.New("the episode was played again, and this time nothing went wrong")
	}
	return spectate.Trail{}, err
}
