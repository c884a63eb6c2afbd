package config

import "slices"

// DefaultAlgo is the algorithm of a run that names none.
const DefaultAlgo = "ppo"

// Algorithm holds the facts about a learning algorithm. Other code tests these, and never compares an algorithm's name.
type Algorithm struct {
	Name string
	// Section is the table of settings that it reads. Algorithms that share one share a learner.
	Section string
	// OnPolicy means that it learns only from steps that its newest policy took.
	OnPolicy bool
	// Recurrent means that it can train a policy that has net.memory.
	Recurrent bool
	// Clones means that it can do behaviour cloning, and fine-tune the result.
	Clones bool
	// EpsilonGreedy means that it explores by the epsilon settings of its section, which [Config.Epsilon] gives.
	EpsilonGreedy bool
	// TakesBonus means that it explores for rare rewards with a bonus for novelty. The others hold their random draws.
	TakesBonus bool
	// Asymmetric means that its critic may see what its policy does not: a world's state, and fields for the critic alone.
	Asymmetric bool
	// ValuesActions means that its critics take an action beside the observation, and so need hidden layers.
	ValuesActions bool

	// ForPictures and ForGrids are its defaults for a world that shows pictures, or else small grids.
	ForPictures, ForGrids Settings
	// ForTeams are its defaults for a long run in which several agents work together.
	ForTeams Settings

	// adjust changes the general defaults to its own.
	adjust func(*Config)
	// epsilon reads its section, if it is EpsilonGreedy.
	epsilon func(*Config) Epsilon
}

// Epsilon is how the chance of a random action falls: from Start to End, over a Share of the run.
type Epsilon struct{ Start, End, Share float64 }

// Epsilon is zero unless the algorithm is EpsilonGreedy.
func (c *Config) Epsilon() Epsilon {
	if a := c.Algorithm(); a.EpsilonGreedy {
		return a.epsilon(c)
	}
	return Epsilon{}
}

// Algorithms lists every algorithm. The first is the default.
var Algorithms = []Algorithm{
	{
		Name: "ppo", Section: "ppo", OnPolicy: true, Recurrent: true, Clones: true, TakesBonus: true, Asymmetric: true,
		adjust: ppoDefaults,
		ForPictures: Settings{
			"learning_rate": 5e-4, "ppo.batch": 1024, "ppo.epochs": 3, "ppo.clip": 0.15, "ppo.entropy": 0.01,
			"ppo.lambda": 0.95, "ppo.recompute_every": 0,
		},
		ForGrids: Settings{"learning_rate": 1e-3, "ppo.lambda": 0.95, "ppo.epochs": 4, "ppo.entropy": 0.01},
		// Mates' steps are much alike, so a batch needs more of them. Their later actions are noise in an advantage,
		// which a lower lambda leaves to the critic.
		ForTeams: Settings{
			"learning_rate": 3e-3, "ppo.batch": 4096, "ppo.minibatch": 512, "ppo.epochs": 4, "ppo.lambda": 0.75,
			"ppo.entropy": 0.01,
		},
	},
	{
		Name: "a2c", Section: "ppo", OnPolicy: true, Recurrent: true, Clones: true, TakesBonus: true, Asymmetric: true,
		adjust: a2cDefaults,
	},
	{
		Name: "dqn", Section: "dqn", EpsilonGreedy: true, adjust: offPolicyDefaults,
		epsilon: func(c *Config) Epsilon { return Epsilon{c.DQN.EpsilonStart, c.DQN.EpsilonEnd, c.DQN.EpsilonShare} },
		ForPictures: Settings{
			"learning_rate": 1e-4, "dqn.batch": 64, "dqn.n_step": 1, "dqn.buffer": 100_000, "dqn.sync_every": 2000,
			// Convolutions learn the noise of endings that cannot be seen, unless the loss plays it down.
			"dqn.loss": "huber", "dqn.epsilon_share": 0.2,
		},
		ForGrids: Settings{"learning_rate": 1e-3},
	},
	{
		Name: "sac", Section: "sac", ValuesActions: true, adjust: sacDefaults,
		ForPictures: Settings{"learning_rate": 3e-4, "sac.buffer": 100_000, "sac.learn_every": 4},
		ForGrids:    Settings{"learning_rate": 1e-3},
	},
	{
		Name: "pqn", Section: "pqn", OnPolicy: true, Recurrent: true, EpsilonGreedy: true, adjust: pqnDefaults,
		epsilon: func(c *Config) Epsilon { return Epsilon{c.PQN.EpsilonStart, c.PQN.EpsilonEnd, c.PQN.EpsilonShare} },
		// These follow the paper's settings for Atari and for MinAtar.
		ForPictures: Settings{
			"learning_rate": 2.5e-4, "pqn.epochs": 2, "pqn.lambda": 0.65, "pqn.epsilon_end": 0.01, "pqn.epsilon_share": 0.1,
		},
		ForGrids: Settings{
			"learning_rate": 5e-4, "pqn.batch": 4096, "pqn.epochs": 2, "pqn.lambda": 0.65, "pqn.epsilon_share": 0.1,
		},
	},
}

// Algorithm describes the one that c names. For an unknown name, which Check refuses, it gives the default.
func (c *Config) Algorithm() Algorithm {
	i := slices.IndexFunc(Algorithms, func(a Algorithm) bool { return a.Name == c.Algo })
	return Algorithms[max(i, 0)]
}

// FromStored makes a config from the settings stored in a run, and returns what is wrong with them.
func FromStored(settings Settings) (Config, Problems) {
	c := Defaults(settings.Word("algo", DefaultAlgo))
	problems := c.Apply(settings.completed())
	return c, problems
}

func algorithmNames() (names []string) {
	for _, a := range Algorithms {
		names = append(names, a.Name)
	}
	return names
}
