package unityyaml

const defaultGamma = 0.99

// signal is the keys that every reward signal has.
type signal struct {
	*table
	gamma    *node
	strength float64
}

func (b *behaviour) openSignal(n *node) signal {
	s := signal{table: b.open(n)}
	s.gamma = s.get("gamma")
	b.number(s.gamma, 0)
	s.strength = b.number(s.get("strength"), 1)
	// Its network is only checked, since Surefoot makes none for a signal.
	(&behaviour{outcome: b.newOutcome()}).readNetwork(s.get("network_settings"))
	return s
}

// openLearnedSignal is for a signal that ML-Agents computes with a network.
func (b *behaviour) openLearnedSignal(n *node) signal {
	s := b.openSignal(n)
	b.number(s.get("learning_rate"), 0)
	b.count(s.get("encoding_size"), 0)
	return s
}

func (b *behaviour) readRewardSignals(n *node) {
	t := b.open(n)
	extrinsic := t.get("extrinsic")
	own := b.openSignal(extrinsic)
	b.note(own.get("network_settings"), "Not used under extrinsic, as in ML-Agents.")
	own.close()
	gamma := own.gamma
	switch {
	case n != nil && extrinsic == nil || own.strength == 0:
		b.note(n, "The game's own rewards are always learned from, though extrinsic is missing or has no strength.")
	case own.strength < 0:
		b.refuse(own.get("strength"), "it must not be below 0; to reverse the rewards, do that in the game")
	case own.strength != 1:
		b.note(own.get("strength"), "Not needed for extrinsic, since rewards are scaled by their own size.")
	}

	for _, name := range []string{"curiosity", "rnd"} {
		entry := t.get(name)
		s := b.openLearnedSignal(entry)
		s.close()
		if entry != nil && s.strength != 0 {
			b.approximate(entry, "explore", "on", "Surefoot's own exploration takes its place (explore=on). "+
				"That sizes itself, so the keys below it are not used.")
		}
	}

	if entry := t.get("gail"); entry != nil {
		s := b.openLearnedSignal(entry)
		b.flag(s.get("use_actions"), false)
		b.flag(s.get("use_vail"), false)
		b.addDemonstrations(s.need(entry, "demo_path"), s.strength)
		s.close()
		if extrinsic == nil {
			gamma = s.gamma
		}
	}
	b.readNumber(gamma, "gamma", defaultGamma)
	t.close()
}

func (b *behaviour) readCloning(n *node) {
	if n == nil {
		return
	}
	t := b.open(n)
	for _, key := range []string{"steps", "samples_per_update", "num_epoch", "batch_size"} {
		b.count(t.get(key), 0)
	}
	b.addDemonstrations(t.need(n, "demo_path"), b.number(t.get("strength"), 1))
	t.close()
}

func (b *behaviour) addDemonstrations(path *node, strength float64) {
	if b.text(path, "") != "" && strength != 0 {
		b.demonstrations = append(b.demonstrations, path)
	}
}
