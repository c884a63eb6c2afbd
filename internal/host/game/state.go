package game

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// wantsState reports whether the game has a state, and the run a use for it.
func (s *sharedSpec) wantsState(h *hello) bool { return s.state && len(h.State) > 0 }

func (t *translator) readState(r []byte) error {
	o, err := cutObservation(r)
	if err != nil {
		return err
	}
	t.gaveState = true
	switch size := len(t.world.Driver.State()); {
	case len(t.game.State) == 0:
		t.contractFault("", "the game gave a state, and has not declared one",
			"Call surefoot_declare_state before the first poll.")
	case !t.shared.wantsState(t.game):
	case len(o.obs) != 4*size:
		headline := fmt.Sprintf("the state has %d values, and was declared with %d", len(o.obs)/4, size)
		t.world.Fault = finding.New(finding.Fault, "obs.shape", headline, listFields(t.game.State)).At(t.world.Place(""))
	default:
		decodeFloats(t.frame.State(), o.obs)
	}
	return nil
}

// requireState fails a reset that has left out the state, which a critic would otherwise take to be all zeros.
func (t *translator) requireState() {
	if w := t.world; w.Step == 0 && w.Fault == nil && !t.gaveState && t.shared.wantsState(t.game) {
		t.contractFault("", "the game has declared a state, and did not give it after the reset",
			"Call surefoot_state before surefoot_send.")
	}
}
