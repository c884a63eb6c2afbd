package unityyaml

import (
	"cmp"
	"fmt"
	"slices"
)

// The trainer types.
const ppo, sac, poca = "ppo", "sac", "poca"

// behaviour is one entry of behaviors, or default_settings. Its settings are those of a run that has only it.
type behaviour struct {
	*outcome
	entry *node
	// trainer is its trainer_type.
	trainer string
	// steps and batch are its parts of the run's steps and ppo.batch.
	steps, batch int64
	// beta is the entropy coefficient, for the mean entropy of the continuous actions.
	beta float64
	// demonstrations are the demo_path keys.
	demonstrations []*node
}

func (r *reader) readBehaviour(entry *node) *behaviour {
	b := &behaviour{outcome: r.newOutcome(), entry: entry}
	t := r.open(entry)
	trainer := t.get("trainer_type")
	b.trainer = r.choice(trainer, ppo, sac, poca)
	if b.trainer == sac {
		b.readSAC(t.get("hyperparameters"))
	} else {
		b.readPPO(t.get("hyperparameters"))
	}
	if b.trainer == poca {
		b.set(nil, "critic.team", "on")
		b.approximate(trainer, "team_spirit", 1.0, "poca is PPO with a critic that sees the agent's group (critic.team=on). "+
			"Members learn from the group's reward and the mean of their own, not the sum (team_spirit=1).")
	}
	steps := t.get("max_steps")
	b.steps = r.count(steps, 500_000)
	b.set(steps, "steps", b.steps)
	b.readNetwork(t.get("network_settings"))
	b.readRewardSignals(t.get("reward_signals"))
	b.readCloning(t.get("behavioral_cloning"))
	b.readSelfPlay(t.get("self_play"))
	b.readBookkeeping(t)
	t.close()
	return b
}

// readBookkeeping reads the keys that do not change what is learned from a batch.
func (b *behaviour) readBookkeeping(t *table) {
	b.noteCount(t.get("time_horizon"), "Not used. A return looks as far ahead as its batch goes, or by SAC's n_step.")
	b.noteCount(t.get("summary_freq"), "Not used. Metrics are written all through the run: surefoot board")
	const byTime = "Not used. Checkpoints go by the clock (checkpoint.every), and there is always one at the end."
	b.noteCount(t.get("checkpoint_interval"), byTime)
	if even := t.get("even_checkpoints"); b.flag(even, false) {
		b.note(even, byTime)
	}
	const leastKept = 2
	keep := t.get("keep_checkpoints")
	if count := b.count(keep, leastKept); count >= leastKept {
		b.setGiven(keep, "checkpoint.keep", count)
	} else {
		b.approximate(keep, "checkpoint.keep", leastKept, "Two are kept, in case the newest is damaged.")
	}
	if threaded := t.get("threaded"); b.flag(threaded, false) {
		b.approximate(threaded, "overlap", true, "The game plays on during each update, one update behind (overlap=true).")
	}
	if source := t.get("init_path"); source != nil && !b.isOverridden("from") {
		b.startFrom(source, b.text(source, ""))
	}
	b.note(t.get("framework"), "Not used, as in ML-Agents.")
}

func (o *outcome) noteCount(n *node, text string) {
	o.count(n, 0)
	o.note(n, text)
}

func (o *outcome) noteNumber(n *node, text string) {
	o.number(n, 0)
	o.note(n, text)
}

// The encoders of images, by ML-Agents' names.
var (
	encoderNames = []string{"simple", "nature_cnn", "resnet", "match3", "fully_connected"}
	encoders     = map[string]string{
		"simple": "auto", "nature_cnn": "nature", "resnet": "impala", "match3": "auto", "fully_connected": "none",
	}
)

func (b *behaviour) readNetwork(n *node) {
	const maxLayers = 64
	t := b.open(n)
	units, layers := t.get("hidden_units"), t.get("num_layers")
	count := b.count(layers, 2)
	if count < 0 || count > maxLayers {
		b.refuse(layers, "it must be from 0 to %d", maxLayers)
		count = 2
	}
	b.set(units, "net.hidden", slices.Repeat([]int64{b.count(units, 128)}, int(count)))
	normalize := t.get("normalize")
	b.setGiven(normalize, "normalize.observations", b.flag(normalize, false))

	encoder := t.get("vis_encode_type")
	name := b.choice(encoder, encoderNames...)
	if name == "match3" {
		b.approximate(encoder, "net.encoder", encoders[name], "The small CNN is used, which suits itself to a board's size.")
	} else {
		b.setGiven(encoder, "net.encoder", encoders[name])
	}
	if goal := t.get("goal_conditioning_type"); b.choice(goal, "hyper", "none") == "hyper" {
		b.note(goal, "There is no hypernetwork. A goal sensor is an input like any other.")
	}
	if deterministic := t.get("deterministic"); b.flag(deterministic, false) {
		b.note(deterministic, "Training always explores. For the best actions, give eval or export --noise 0.")
	}
	b.readMemory(t.get("memory"))
	t.close()
}

func (b *behaviour) readMemory(n *node) {
	if n == nil {
		return
	}
	t := b.open(n)
	length, size := t.get("sequence_length"), t.get("memory_size")
	b.set(length, "ppo.window", b.count(length, 64))
	both := b.count(size, 128) // the two halves of an LSTM's state
	if both <= 0 || both%2 != 0 {
		b.refuse(size, "it must be even, and above 0")
	} else {
		b.set(size, "net.memory", both/2)
	}
	if !b.isOverridden("net.memory") {
		b.note(n, "It is a GRU with as many units as the LSTM would have, which is half of memory_size.")
	}
	t.close()
}

func (b *behaviour) readSelfPlay(n *node) {
	if n == nil {
		return
	}
	t := b.open(n)
	b.set(nil, "opponent", "self")
	b.set(nil, "self_play.random", 0.0)
	latest, window := t.get("play_against_latest_model_ratio"), t.get("window")
	b.set(latest, "self_play.latest", b.number(latest, 0.5))
	pool := b.count(window, 10)
	b.set(window, "self_play.pool", pool)
	if !b.isOverridden("self_play.pool") {
		b.note(cmp.Or(window, n), fmt.Sprintf("The %d past selves are spread over the whole run, "+
			"and those that still win are met most often.", pool))
	}
	b.noteCount(t.get("save_steps"), "Not used. About 64 past selves are made, at even parts of the run.")
	for _, key := range []string{"swap_steps", "team_change"} {
		b.noteCount(t.get(key), "Not used. The opponent and the learner's team are drawn again as matches end.")
	}
	b.noteNumber(t.get("initial_elo"), "Not used. The rating begins at 0, on Elo's scale.")
	t.close()
}
