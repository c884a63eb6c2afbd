package config

import (
	"strings"
	"testing"
)

func TestAnUnknownSettingSuggestsTheOneThatWasMeant(t *testing.T) {
	for _, c := range []struct{ algo, typed, want string }{
		{"ppo", "gae_lambda", "ppo.lambda ("},
		{"ppo", "ppo.ent_coef", "ppo.entropy ("},
		{"ppo", "LR", "learning_rate ("},
		{"ppo", "net.gru", "net.memory ("},
		{"dqn", "dueling", "dqn.duelling ("},
		{"dqn", "dqn.exploration_fraction", "dqn.epsilon_share ("},
		{"sac", "target_entropy", "sac.entropy ("},
		{"ppo", "groups.red.lr", "learning_rate ("},
		// The hint gives the unit, which here is not the one in Stable-Baselines3.
		{"ppo", "n_steps", "ppo.batch (The rollout size: the steps collected for each update, in total over all"},
		// The algorithm chooses among settings of one name, unless a section was typed.
		{"dqn", "n_steps", "dqn.n_step ("},
		{"a2c", "batch_size", "ppo.minibatch ("},
		{"dqn", "batch_size", "dqn.batch ("},
		{"dqn", "learning_starts", "dqn.burn_in ("},
		{"sac", "learning_starts", "sac.burn_in ("},
		{"dqn", "sac.learning_starts", "sac.burn_in ("},
		{"sac", "tau", "sac.tau"},
		// These are only mistyped, or in the wrong section.
		{"ppo", "ppo.gamma", "gamma"},
		{"ppo", "ppo.bach", "ppo.batch"},
		{"ppo", "groups.red.frozn", "frozen"},
	} {
		config := Defaults(c.algo)
		problems := config.Apply(Settings{c.typed: 1})
		if len(problems) != 1 || !strings.Contains(problems[0], " is "+c.want) {
			t.Errorf("%s with %s gives %q; want it to suggest %q", c.typed, c.algo, problems, c.want)
		}
	}
}

func TestEveryOtherNameIsRefusedAndLeadsToItsSetting(t *testing.T) {
	for _, s := range All {
		section, _ := splitKey(s.Key)
		for _, name := range s.OtherNames {
			typed := strings.TrimPrefix(section+"."+name, ".")
			config := Defaults(DefaultAlgo)
			problems := config.Apply(Settings{typed: 1})
			if len(problems) != 1 || !strings.Contains(problems[0], "the nearest is "+s.Key+" (") {
				t.Errorf("%s gives %q; want it to suggest %s", typed, problems, s.Key)
			}
		}
	}
}
