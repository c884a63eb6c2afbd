package train

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/dqn"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/algo/pqn"
	"github.com/surefoot-rl/surefoot/internal/algo/sac"
	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// algorithm is what the loop needs to know of one, to make its learners and feed them.
type algorithm struct {
	check func(env.Group) error
	needs func(algo.Setup) ([]algo.Need, error)
	load  func(*config.Config) algo.Load
	make  func(algo.Setup) (algo.Learner, error)
	// batch is the steps to collect between updates.
	batch func(*config.Config) int64
}

// learners has an entry for the Section of each of config.Algorithms.
var learners = map[string]algorithm{
	"ppo": {
		check: func(env.Group) error { return nil }, needs: ppo.Needs, load: ppo.Load,
		make:  func(s algo.Setup) (algo.Learner, error) { return ppo.New(s) },
		batch: func(c *config.Config) int64 { return int64(c.PPO.Batch) },
	},
	"dqn": {
		check: dqn.Check, needs: dqn.Needs, load: dqn.Load,
		make:  func(s algo.Setup) (algo.Learner, error) { return dqn.New(s) },
		batch: func(c *config.Config) int64 { return c.DQN.LearnEvery },
	},
	"pqn": {
		check: pqn.Check, needs: pqn.Needs, load: pqn.Load,
		make:  func(s algo.Setup) (algo.Learner, error) { return pqn.New(s) },
		batch: func(c *config.Config) int64 { return int64(c.PQN.Batch) },
	},
	"sac": {
		check: sac.Check, needs: sac.Needs, load: sac.Load,
		make:  func(s algo.Setup) (algo.Learner, error) { return sac.New(s) },
		batch: func(c *config.Config) int64 { return c.SAC.LearnEvery },
	},
}

func algorithmOf(c *config.Config) algorithm { return learners[c.Algorithm().Section] }
