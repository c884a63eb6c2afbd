package session

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/video"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// makeVideo writes the video of an evaluation, if one is asked for. It plays the episodes in a world of its own,
// so that nothing which drawing does can change the score.
func makeVideo(ctx context.Context, c config.Config, e eval.Options, o EvalOptions) (*results.Video, error) {
	if o.Video == "" {
		return nil, nil
	}
	if connector.For(c.Environment).Game {
		return nil, finding.Refuse("a game draws in its own window, so Surefoot cannot make a video of it",
			"Leave out the video, and capture that window as it plays.")
	}
	file, err := video.Create(ctx, o.Video)
	if err != nil {
		return nil, err
	}
	defer file.Discard()
	var made results.Video
	_, err = withSession(ctx, &c, worldOptions{worlds: 1, pictures: true}, func(s *session) (_ results.Result, err error) {
		if o.Opponent != nil {
			s.Opponent = policymap.Scripted("function", policymap.Function(o.Opponent), nil)
		}
		made, err = eval.Video(ctx, &c, s.Runtime, e, file.Add)
		return results.Result{}, err
	})
	if err != nil {
		return nil, err
	}
	if err := file.Finish(); err != nil {
		return nil, err
	}
	made.File = o.Video
	return &made, nil
}
