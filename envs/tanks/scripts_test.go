package tanks

import (
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestBaselines(t *testing.T) {
	testutil.Heavy(t)
	const matches = 100
	for _, c := range []struct {
		name            string
		script, against env.Opponent
		least           int
	}{
		{"rush against random", rush, random, 99},
		{"squad against random", squad, random, 99},
		{"squad against rush", squad, rush, 95},
	} {
		wins := newTable(t, 3).wins(c.script, c.against, matches)
		t.Logf("%s wins %d of %d", c.name, wins, matches)
		if wins < c.least {
			t.Error("that is not what the manual says")
		}
	}
}

func TestTheScriptsPlayLegallyInTeamsOfAnySize(t *testing.T) {
	for _, size := range []int{1, 2, 5, maxTeamSize} {
		if wins := newTable(t, size).wins(squad, random, 2); wins < 2 {
			t.Errorf("in teams of %d, the squad wins %d of 2 against random play", size, wins)
		}
	}
}
