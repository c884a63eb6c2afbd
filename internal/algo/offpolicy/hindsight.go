package offpolicy

import (
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// maxGoalFailures is how many batches in a row may go without hindsight before the run stops.
const maxGoalFailures = 10

// sampleWithHindsight draws a batch. It returns a fault of the world's reward function only if that must stop the run.
func (l *Learner) sampleWithHindsight(d replay.Draw) error {
	err := l.hindsight.Sample(&l.sample, d, l.rng)
	fault, isFault := errors.AsType[*finding.Finding](err)
	if !isFault {
		l.goalFailures = 0
		l.state.Rewards.Add(l.hindsight.Rewards()) // a prize may come only in hindsight
		return err
	}
	const cure = "To train without hindsight replay: --set hindsight=off"
	l.goalFailures++
	if l.Config.Guard.OnFault == "stop" {
		return fault.With(cure)
	}
	if l.goalFailures >= maxGoalFailures {
		outcome := fmt.Sprintf("That is %d batches in a row, so the run stops.", maxGoalFailures)
		return finding.Apart(fault.With(outcome, cure), "stopped")
	}
	l.Log.Add(fault.With("That batch was learned from with its own goals. Training goes on.", cure))
	return nil
}
