package algo

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Epsilon is the chance of a random legal action at a step of the run, for an algorithm that is epsilon-greedy.
func (s Setup) Epsilon(steps int64) float32 {
	e := s.Config.Epsilon()
	left := max(0, 1-(s.Schedule.Position(steps)+1)/(e.Share*float64(s.Schedule.Total)))
	return float32(e.End + max(left, s.Ignorance())*(e.Start-e.End))
}

// CheckDiscrete refuses a group with a continuous action, for an algorithm that learns the value of each option.
func CheckDiscrete(algorithm string, g env.Group) error {
	for _, h := range g.Action {
		if h.Kind == env.KindContinuous {
			const format = "%s chooses among options, but %s, an action of group %s, is continuous"
			return finding.Refuse(fmt.Sprintf(format, algorithm, h.Name, g.Name), "PPO takes any actions: --algo ppo")
		}
	}
	return nil
}
