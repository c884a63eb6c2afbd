package algo

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// Need is the least memory that one part of a learner will come to take.
type Need struct {
	Bytes float64
	// What it is for, and the settings that make it smaller.
	What, Cure string
	// Shared means that the groups divide this among them, as they do PPO's batch.
	Shared bool
}

// weightCopies counts the weights themselves, those that act, the gradient and its two shards,
// the optimiser's two moments, the two last good states, four earlier policies that may be shipped,
// and a checkpoint's copy of nine of these.
const weightCopies = 22

// NetworkNeed is for a learner whose networks are so many times the policy's size.
// It refuses a policy that is past the limit.
func (s Setup) NetworkNeed(networks float64) (Need, error) {
	const cure = "a narrower net.hidden, or a smaller observation"
	weights := s.Design().Cost().Weights
	if weights > model.MaxWeights {
		cause := fmt.Sprintf("group %s's network would have %s weights; the limit is %s",
			s.Group.Name, humanize.Commaf(weights), humanize.Comma(model.MaxWeights))
		return Need{}, finding.Refuse(cause, "Give it "+cure+".")
	}
	return Need{Bytes: 4 * weightCopies * networks * weights, What: "networks", Cure: cure}, nil
}
