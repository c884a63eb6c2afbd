package rollout

import "github.com/surefoot-rl/surefoot/env"

// Opening has a script play the first steps of every match, in place of whoever was asked. Its random numbers follow
// from the match's seed, so the opening is the same whoever plays. It suits only collectors that learn nothing.
type Opening struct {
	Steps  int64
	Script Script
}

// playOpening replaces the actions that have been chosen, if the step is one of the opening's.
func (w *world) playOpening() {
	opening, step := w.worker.Opening, w.Step-w.match.Began
	if step >= opening.Steps {
		return
	}
	rng := w.seedOf(w.match.Round).Named("opening").Numbered(uint64(step)).Rand()
	for _, a := range w.asked {
		turn := env.Turn{Slot: a.Slot, Obs: a.Obs, Legal: a.Legal, Action: a.Action, Rand: rng}
		_, _ = opening.Script(w.lives[a.Slot].controller.Schema, []env.Turn{turn})
	}
}
