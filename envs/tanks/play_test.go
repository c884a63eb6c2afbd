package tanks

import (
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// table steps a match by hand.
type table struct {
	testing.TB
	*match
	driver *env.Driver
	random *rand.Rand
	agents []*env.Agent
	over   env.Ending
}

func newTable(t testing.TB, teamSize int) *table {
	world, err := newMatch(env.Options{"team_size": teamSize})
	if err != nil {
		t.Fatal(err)
	}
	return &table{TB: t, match: world.(*match), driver: env.NewDriver(world.Spec()), random: rand.New(rand.NewPCG(1, 2))}
}

func (t *table) finish(err error) {
	if err != nil {
		t.Fatal(err)
	}
	t.agents, t.over = t.driver.Finish()
}

func (t *table) reset(seed uint64) { t.finish(t.Reset(seed, t.driver.Begin(true))) }

func (t *table) step(blue, red env.Opponent) {
	for _, a := range t.agents {
		if a.Asked {
			turn := env.Turn{Slot: a.Slot, Obs: a.Obs, Legal: a.Legal, Action: a.Action, Rand: t.random}
			err := [2]env.Opponent{blue, red}[t.teamOf(a.Slot)](turn)
			if err != nil || !a.Legal[len(drives)+int(a.Action[fireHead])] {
				t.Fatalf("%s chose %v, with the mask %v and the error %v", a.Name, a.Action, a.Legal, err)
			}
		}
	}
	t.finish(t.Step(t.driver.Begin(false)))
}

// wins is how many matches a script wins, taking each side in turn.
func (t *table) wins(script, against env.Opponent, matches int) (wins int) {
	for i := range matches {
		side, players := i%2, [2]env.Opponent{against, against}
		players[side] = script
		for t.reset(uint64(i)); t.over == env.Running; {
			t.step(players[0], players[1])
		}
		if t.driver.Verdict().Winner == teams[side] {
			wins++
		}
	}
	return wins
}

func random(turn env.Turn) error {
	turn.Action[driveHead] = float32(turn.Rand.IntN(len(drives)))
	for {
		if choice := turn.Rand.IntN(1 + enemiesSeen); turn.Legal[len(drives)+choice] {
			turn.Action[fireHead] = float32(choice)
			return nil
		}
	}
}
