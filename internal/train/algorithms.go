package train

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/dqn"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/algo/sac"
	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// algorithm is what the loop knows of one before it has a learner.
type algorithm struct {
	check func(env.Group) error
	needs func(algo.Setup) ([]algo.Need, error)
	load  func(*config.Config) algo.Load
	make  func(algo.Setup) (algo.Learner, error)
	// batch is the steps to collect between updates.
	batch int64
}

func algorithmOf(c *config.Config) algorithm {
	switch c.Algo {
	case "dqn":
		return algorithm{dqn.Check, dqn.Needs, dqn.Load, func(s algo.Setup) (algo.Learner, error) { return dqn.New(s) }, c.DQN.LearnEvery}
	case "sac":
		return algorithm{sac.Check, sac.Needs, sac.Load, func(s algo.Setup) (algo.Learner, error) { return sac.New(s) }, c.SAC.LearnEvery}
	}
	return algorithm{func(env.Group) error { return nil }, ppo.Needs, ppo.Load, func(s algo.Setup) (algo.Learner, error) { return ppo.New(s) }, int64(c.PPO.Batch)}
}
