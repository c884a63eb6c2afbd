package session

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/cluster"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// OpenWorlds is the cluster.OpenWorlds of a worker.
func OpenWorlds(ctx context.Context, w cluster.Worlds, work func(*config.Config, runner.Runtime) error) error {
	_, c, err := changedConfig(config.File{Settings: w.Settings}, nil)
	if err != nil {
		return err
	}
	o := worldOptions{first: w.First, worlds: w.Count, echo: w.Prints, state: true}
	_, err = withSession(ctx, &c, o, func(s *session) (results.Result, error) {
		return results.Result{}, work(&c, s.Runtime)
	})
	return err
}

// withTrainingSession is withSession for worlds that may be on a cluster.
func withTrainingSession(ctx context.Context, c *config.Config, work workFunc) (results.Result, error) {
	if !c.OnCluster() {
		return withSession(ctx, c, worldOptions{state: true}, work)
	}
	if connector.For(c.Environment).UserStarted {
		return results.Failure(finding.Refuse("a cluster cannot start a game that connects by itself",
			"Games on other machines can call a listen: address with no cluster."))
	}
	c.Worlds = max(c.Worlds, c.Workers) // each worker needs one
	s, err := newSession(c, worldOptions{})
	if err != nil {
		return results.Failure(err)
	}
	defer s.close()
	workers, err := cluster.Start(ctx, cluster.Options{Config: c, Log: s.Log, Prints: s.prints})
	if err != nil {
		return results.Failure(err)
	}
	defer workers.Close()
	s.remote = workers
	return work(s)
}
