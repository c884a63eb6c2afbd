package watchdog

import (
	"fmt"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// LearnerHang is the code of a hang in the trainer's own learning, saving or acting.
const LearnerHang = "learner.hang"

// Limits are the guard.* time-outs.
type Limits struct {
	// Step is for a step, a reset or an opponent's move. With 0 it follows what has been measured.
	Step time.Duration
	// Start is for making the worlds, and for their first calls.
	Start time.Duration
	// Interactive shortens the limits, for a command that a person waits for.
	Interactive bool
}

// A measured time-out is so many times the slowest call so far, and has a floor: a high one until
// enough calls have been seen, and a low one for a world that has been caught hanging.
const (
	slowness       = 20
	enoughCalls    = 1000
	coldFloor      = 60 * time.Second
	warmFloor      = 20 * time.Second
	afterHangFloor = 5 * time.Second
	firstFloor     = 10 * time.Second
)

// timeOut gives a call's limit, and a line that says where that comes from.
func (d *Watchdog) timeOut(call stuckCall, measured int64) (time.Duration, string) {
	const raise = "If it is only slow: --set guard.step_timeout=10m"
	set, slowest := d.limits.Step, d.longest[call.phase]
	if call.First {
		slowest = max(slowest, d.longestFirst[call.phase])
	}
	patient := measured == 0 && !d.limits.Interactive // nothing says yet how long loading or compiling takes
	switch {
	case call.phase == Starting, call.phase == Saving, call.First && set == 0 && patient:
		return d.limits.Start, "If it is only slow, raise guard.start_timeout."
	case call.First && set > 0 && !patient:
		return max(set, firstFloor, slowness*slowest), raise
	case call.First, call.phase == Learning, call.phase == Acting:
		return max(set, coldFloor, slowness*slowest), raise
	case set > 0:
		return set, "That is guard.step_timeout. If it is only slow, raise it."
	}
	floor := coldFloor
	if d.hasHung || (d.limits.Interactive && call.phase != Reset) {
		floor = afterHangFloor
	} else if measured >= enoughCalls && call.phase != Reset {
		floor = warmFloor
	}
	bound := (slowest + longestLook).Round(lookEvery)
	return max(floor, slowness*slowest), fmt.Sprintf("No earlier one took over %v. %s", bound, raise)
}

// stuckCall is a call that has lasted.
type stuckCall struct {
	Site
	placed        bool
	phase         Phase
	lasted, limit time.Duration
	rule          string
}

func (c stuckCall) subject() string {
	switch {
	case c.phase == Opponent:
		return "the opponent " + c.Opponent
	case !c.placed && (c.phase == Reset || c.phase == Step):
		return "the environment's process"
	}
	return map[Phase]string{
		Starting: "starting the environment", Reset: "reset", Step: "step", Learning: "the learner", Saving: "saving",
		Acting: "acting on the GPU",
	}[c.phase]
}

func (c stuckCall) waiting(waitingFor string) string {
	lasted := c.lasted.Truncate(time.Second)
	if waitingFor != "" {
		return fmt.Sprintf("Waiting for %s (%v so far)", waitingFor, lasted)
	}
	what := c.subject()
	switch {
	case c.phase == Starting:
		what = "the environment to start"
	case c.phase == Saving:
		what = "a checkpoint to be saved"
	case c.placed && c.phase == Opponent:
		what += fmt.Sprintf(" in world %d, step %d", c.World, c.Step)
	case c.placed && c.phase == Reset:
		what = fmt.Sprintf("world %d to reset", c.World)
	case c.placed:
		what = fmt.Sprintf("world %d, step %d", c.World, c.Step)
	}
	return fmt.Sprintf("Waiting for %s (%v so far; it counts as a hang at %v)", what, lasted, c.limit.Round(lookEvery))
}

func (c stuckCall) finding(stack string, ended bool) *finding.Finding {
	code := "env.hang"
	if c.phase == Learning || c.phase == Saving || c.phase == Acting {
		code = LearnerHang
	}
	headline := fmt.Sprintf("%s has been stuck for %v", c.subject(), c.limit.Round(lookEvery))
	f := finding.New(finding.Fault, code, headline, stack, c.rule)
	f.Seconds = c.lasted.Seconds()
	if !ended {
		f = f.With("Code in the trainer's own process cannot be ended, so the run stops.")
	}
	if c.placed {
		f = f.At(c.Place)
	}
	return f
}
