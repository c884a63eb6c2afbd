package unityyaml

import (
	"fmt"
	"math"
)

const linear, constant = "linear", "constant"

func (b *behaviour) readPPO(n *node) {
	t := b.open(n)
	b.readCount(t.get("batch_size"), "ppo.minibatch", 1024)
	b.batch = b.readCount(t.get("buffer_size"), "ppo.batch", 10_240)
	b.readCount(t.get("num_epoch"), "ppo.epochs", 3)
	b.readNumber(t.get("learning_rate"), "learning_rate", 3e-4)
	b.beta = b.readNumber(t.get("beta"), "ppo.entropy", 5e-3)
	b.readNumber(t.get("epsilon"), "ppo.clip", 0.2)
	b.readNumber(t.get("lambd"), "ppo.lambda", 0.95)

	schedule := t.get("learning_rate_schedule")
	kind := b.choice(schedule, linear, constant)
	b.set(schedule, "schedule", kind)
	for _, key := range []string{"beta_schedule", "epsilon_schedule"} {
		own := t.get(key)
		if own != nil && b.choice(own, linear, constant) == linear || own == nil && kind == linear {
			b.note(&node{key: key}, "Beta and epsilon stay as they begin. Only the learning rate has a schedule.")
		}
	}
	if shared := t.get("shared_critic"); b.flag(shared, false) {
		b.note(shared, "The critic has hidden layers of its own. It shares what reads images and buffers, and the memory.")
	}
	t.close()
}

// readSAC gives DQN the same settings, since that takes SAC's place for discrete actions.
func (b *behaviour) readSAC(n *node) {
	t := b.open(n)
	b.readCount(t.get("batch_size"), "sac.batch", 128)
	b.readCount(t.get("buffer_size"), "sac.buffer", 50_000)
	b.readCount(t.get("buffer_init_steps"), "sac.burn_in", 0)
	b.readNumber(t.get("tau"), "sac.tau", 0.005)
	b.readNumber(t.get("learning_rate"), "learning_rate", 3e-4)
	schedule := t.get("learning_rate_schedule")
	b.set(schedule, "schedule", b.choice(schedule, constant, linear))

	pace := t.get("steps_per_update")
	steps := b.number(pace, 1)
	if whole := max(math.Round(steps), 1); whole != steps && steps > 0 {
		b.approximate(pace, "sac.learn_every", whole, fmt.Sprintf("It is rounded to %v.", whole))
	} else {
		b.set(pace, "sac.learn_every", steps)
	}
	for _, key := range []string{"batch", "buffer", "burn_in", "tau", "learn_every"} {
		if value, valid := b.settings["sac."+key]; valid {
			b.settings["dqn."+key] = value
		}
	}
	b.set(nil, "dqn.sync_every", b.settings["sac.learn_every"])

	b.noteNumber(t.get("init_entcoef"), "Not used. The temperature begins in proportion to the rewards, and tunes itself.")
	b.noteNumber(t.get("reward_signal_steps_per_update"), "Not used, since no reward signal has a network to update.")
	if save := t.get("save_replay_buffer"); !b.flag(save, true) {
		b.note(save, "The replay buffer is always saved, so that a resumed run loses nothing.")
	}
	t.close()
}

func (o *outcome) readCount(n *node, key string, fallback int64) int64 {
	v := o.count(n, fallback)
	o.set(n, key, v)
	return v
}

func (o *outcome) readNumber(n *node, key string, fallback float64) float64 {
	v := o.number(n, fallback)
	o.set(n, key, v)
	return v
}
