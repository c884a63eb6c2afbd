package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Needs gives the memory that a learner will take.
type Needs func(algo.Setup) ([]algo.Need, error)

// comfortableShare is how much of the limit advised settings may take. The rest is for the worlds and the system.
const comfortableShare = 0.8

// AdmitLearner is [Budget.Admit] for a group's learner. A refusal also gives settings with which it would fit.
func (b *Budget) AdmitLearner(setup algo.Setup, needsOf Needs) error {
	needs, err := needsOf(setup)
	if err != nil {
		return err
	}
	return b.admit(setup.Group.Name, needs, setup.Config.Guard.MemoryGB, func(limit float64) []string {
		return b.whatWouldFit(setup, needsOf, comfortableShare*limit)
	})
}

// whatWouldFit shrinks the largest need, a step at a time, until all fit. It gives nothing if they never do.
func (b *Budget) whatWouldFit(setup algo.Setup, needsOf Needs, limit float64) []string {
	changes := config.Settings{}
	for {
		needs, err := needsOf(setup.With(changes))
		if err != nil {
			return nil
		}
		if b.with(setup.Group.Name, needs).total() <= limit {
			return []string{"It would fit with" + flags(changes)}
		}
		needs = slices.DeleteFunc(needs, func(n algo.Need) bool { return n.Smaller == nil })
		if len(needs) == 0 {
			return nil
		}
		maps.Copy(changes, slices.MaxFunc(needs, bySize).Smaller)
	}
}

func bySize(a, b algo.Need) int { return cmp.Compare(a.Bytes, b.Bytes) }

func flags(settings config.Settings) (text string) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		text += " --set " + shell.Quote(key+"="+strings.ReplaceAll(config.Format(settings[key]), " ", ""))
	}
	return text
}
