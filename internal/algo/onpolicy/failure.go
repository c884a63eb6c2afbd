package onpolicy

import (
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Failed is the rows of a pass whose results were not finite.
type Failed struct {
	Pass        algo.Pass
	First, Rows int
	marked      bool // whether steps may have been taken before it
}

// Undo takes back a whole update, and describes the sample that spoiled it. It looks for that first, with the
// weights that showed it. The offset is what has been taken from each of the batch's rewards.
func (l *Learner) Undo(failed *Failed, at algo.Progress, rewardOffset float32) (algo.Failure, error) {
	blame, err := l.Trace(failed.Pass, failed.First, failed.Rows, l.Rows())
	if failed.marked {
		err = errors.Join(err, l.Optimizer.Rewind())
	}
	if err != nil {
		return algo.Failure{}, err
	}
	batch, step := l.Batch, blame.Row
	for step >= batch[0].Rows() {
		step -= batch[0].Rows()
		batch = batch[1:]
	}
	s, spaces := batch[0], l.Policy().Schema
	obsSize, actionSize := spaces.Inputs.Size, spaces.Heads.Size()
	f := algo.Failure{At: at, Blame: blame, Schema: spaces, Origin: s.Describe(step), Obs: s.Obs[step*obsSize:][:obsSize]}
	if central := l.CentralInputs(); central != nil {
		size := central.Schema.Inputs.Size
		f.Central, f.CentralSchema = s.Central[step*size:][:size], central.Schema
	}
	if step == s.Len() { // it was only bootstrapped from
		return f, nil
	}
	f.Action = s.Action[step*actionSize:][:actionSize]
	reward := func(i int) string { return schema.Number(float64(s.Reward[step+i] + rewardOffset)) }
	f.Rewards = "Its reward was " + reward(0) + "."
	if later := algo.Largest(s.Reward[step:]); later > 0 {
		decision := s.Age + int64(step+later) + 1
		f.Rewards += fmt.Sprintf(" The largest after it was %s, at decision %d.", reward(later), decision)
	}
	return f, nil
}
