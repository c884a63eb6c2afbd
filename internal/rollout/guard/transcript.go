package guard

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// transcriptValues bounds the observations that a transcript keeps.
const transcriptValues = 1 << 22

// Transcript is what a world returned from the first calls of an episode, to say how another playing of it differs.
type Transcript struct {
	groups []env.Group
	calls  [][]env.Agent
	values int
}

// Add takes in the next call, if there is room.
func (t *Transcript) Add(groups []env.Group, agents []*env.Agent) {
	if t.values > transcriptValues {
		return
	}
	const overhead = 64 // an agent's other fields, in values
	var call []env.Agent
	for _, a := range agents {
		kept := env.Agent{Name: a.Name, Group: a.Group, Reward: a.Reward, Ending: a.Ending, Asked: a.Asked}
		if a.Asked {
			kept.Obs = slices.Clone(a.Obs)
		}
		call = append(call, kept)
		t.values += len(kept.Obs) + overhead
	}
	t.groups, t.calls = groups, append(t.calls, call)
}

// Agrees reports whether a later transcript has all the same values. Their bits may differ, as those of -0 and 0 do.
func (t *Transcript) Agrees(later *Transcript) bool {
	for step := range t.calls {
		if t.Difference(later, int64(step)) != "" {
			return false
		}
	}
	return len(t.calls) == len(later.calls) && t.values <= transcriptValues
}

// Difference says how a later transcript differs on a step. It is empty if they do not, or do not reach that far.
func (t *Transcript) Difference(later *Transcript, step int64) string {
	if step >= int64(min(len(t.calls), len(later.calls))) {
		return ""
	}
	before, now := t.calls[step], later.calls[step]
	if len(before) != len(now) {
		return fmt.Sprintf("It had %d agents, and then %d.", len(before), len(now))
	}
	for i, is := range now {
		was := before[i]
		switch {
		case was.Group != is.Group:
			return "Its agents were in other groups."
		case was.Ending != is.Ending:
			return fmt.Sprintf("On that step a life %s, and then it %s.", fate(was.Ending), fate(is.Ending))
		case was.Asked != is.Asked:
			return "Other agents were asked to act."
		case is.Asked:
			if text := Difference(t.groups[is.Group], was.Obs, is.Obs); text != "" {
				return text
			}
		}
		if was.Reward != is.Reward {
			return fmt.Sprintf("The reward was %s, and then %s.", schema.Number(was.Reward), schema.Number(is.Reward))
		}
	}
	return ""
}

func fate(ending env.Ending) string {
	switch ending {
	case env.Running:
		return "went on"
	case env.Terminated:
		return "terminated"
	default:
		return "was cut short"
	}
}
