package finding

import (
	"fmt"
	"math"
)

// IntervalChanged warns that the game time between decisions is not what it was. It gives nil if either
// is unknown, or if they differ only as 0.0167 does from 1/60. Before says whose the earlier one is.
func IntervalChanged(was, is float64, before, subject string) *Finding {
	if !(was > 0 && is > 0) || math.Abs(is-was) <= was/100 {
		return nil
	}
	return New(Warning, "game.interval",
		fmt.Sprintf("%s has %.4g s of game time between decisions, and %s %.4g s", subject, is, before, was),
		fmt.Sprintf("Each action now lasts %.3g times as long, "+
			"so the policy may steer badly until it has learned again.", is/was),
		"If that is not meant, look at the game's fixed time step, and at its ticks for each decision.")
}
