package bao

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// match steps a game through a driver, as the trainer does.
type match struct {
	*game
	t       *testing.T
	driver  *env.Driver
	rng     *rand.Rand
	asked   *env.Agent
	over    env.Ending
	rewards [2]float64
}

func newMatch(t *testing.T) *match {
	g := &game{}
	m := &match{game: g, t: t, driver: env.NewDriver(g.Spec()), rng: rand.New(rand.NewPCG(1, 2))}
	m.restart()
	return m
}

func (m *match) restart() {
	m.rewards = [2]float64{}
	m.finish(m.Reset(0, m.driver.Begin(true)))
}

func (m *match) move(pit int) {
	m.asked.Action[0] = float32(pit)
	m.finish(m.Step(m.driver.Begin(false)))
}

func (m *match) finish(err error) {
	if err != nil {
		m.t.Fatal(err)
	}
	var agents []*env.Agent
	agents, m.over = m.driver.Finish()
	for _, a := range agents {
		m.rewards[a.Slot] += a.Reward
		if a.Asked {
			m.asked = a
		}
	}
}

func (m *match) choice(player env.Opponent) int {
	a := m.asked
	turn := env.Turn{World: m.game, Slot: a.Slot, Obs: a.Obs, Legal: a.Legal, Action: a.Action, Rand: m.rng}
	if err := player(turn); err != nil {
		m.t.Fatal(err)
	}
	return int(a.Action[0])
}

func (m *match) playOut(players ...env.Opponent) {
	for m.restart(); m.over == env.Running; {
		m.move(m.choice(players[m.asked.Slot]))
	}
}

func (m *match) wantDraw(counter string) {
	m.t.Helper()
	counted := m.driver.Counted()
	if m.over != env.Terminated || m.rewards != [2]float64{} || !slices.Equal(counted, []string{counter}) {
		m.t.Errorf("ending %v, rewards %v, counted %v; want a terminated draw that counts %s",
			m.over, m.rewards, counted, counter)
	}
}

func random(turn env.Turn) error {
	for {
		if pit := turn.Rand.IntN(pits); turn.Legal[pit] {
			turn.Action[0] = float32(pit)
			return nil
		}
	}
}

func TestEndlessMoveFromTheOpening(t *testing.T) {
	m := newMatch(t)
	for _, pit := range []int{3, 2, 9, 23, 19, 21, 13, 9, 14, 11, 4, 19, 10, 12, 1} {
		m.move(pit)
	}
	want := ring{0, 3, 0, 7, 0, 1, 0, 3, 0, 1, 2, 1, 0, 1, 2, 1, 2, 0, 1, 0, 6, 0, 2, 3}
	if m.Position.Own != want || m.over != env.Running {
		t.Fatalf("the mover has %v, want %v", m.Position.Own, want)
	}
	m.move(16)
	m.wantDraw("endless_moves")
}

func TestSimpleEndlessMove(t *testing.T) {
	m := newMatch(t)
	m.Position.Own = ring{0: 3}
	for pit := 1; pit < pits; pit += 2 {
		m.Position.Own[pit] = 1
	}
	m.move(0)
	m.wantDraw("endless_moves")
}

func TestEndlessGameIsProvedAcrossASave(t *testing.T) {
	m := newMatch(t)
	m.Position = position{ring{20: 1}, ring{7: 2, 1: 1, 3: 1, 5: 1, 8: 1, 10: 1, 12: 1, 19: 1}}
	for m.over == env.Running {
		moves := m.Position.Own.moves()
		m.move(moves.pop())
		if moves != 0 {
			t.Fatalf("ply %d was not forced", m.Plies)
		}
		if m.Plies == 21 {
			saved, err := m.Save()
			if err != nil {
				t.Fatal(err)
			}
			m.game = &game{}
			if err := m.Load(saved); err != nil {
				t.Fatal(err)
			}
		}
	}
	if m.Plies != 48 {
		t.Errorf("the game ended after %d plies, want 48", m.Plies)
	}
	m.wantDraw("endless_games")
}

func TestTheLastCaptureWins(t *testing.T) {
	m := newMatch(t)
	m.move(0)
	m.Position = position{ring{12: 2}, ring{21: 1, 2: 4}}
	m.move(12)
	if m.over != env.Terminated || m.rewards != [2]float64{-1, 1} {
		t.Errorf("ending %v, rewards %v; want north to win", m.over, m.rewards)
	}
}

func TestEachSeatSeesItsOwnRingFirst(t *testing.T) {
	m := newMatch(t)
	m.Position = position{ring{0: 2, 5: 11}, ring{3: 30, 4: 1}}
	m.move(0)
	var obs [2 * pits]float32
	obs[3], obs[4], obs[pits+1], obs[pits+2], obs[pits+5] = maxSeen, 1, 1, 1, 11
	legal := [pits]bool{3: true}
	if a := m.asked; a.Name != "north" || !slices.Equal(a.Obs, obs[:]) || !slices.Equal(a.Legal, legal[:]) {
		t.Errorf("%s sees %v and may play %v", a.Name, a.Obs, a.Legal)
	}
}

func TestAForbiddenMoveIsAnError(t *testing.T) {
	for _, pit := range []float32{-1, 1, pits} {
		m := newMatch(t)
		m.Position.Own[1] = 1
		m.asked.Action[0] = pit
		if err := m.Step(m.driver.Begin(false)); err == nil || !strings.Contains(err.Error(), "south may not play") {
			t.Errorf("pit %v: got %v", pit, err)
		}
	}
}

// A separate program found, in 20,000 games, a median of 187 plies, 19 endless moves and
// 7 endless games in which every move was forced.
func TestRandomPlay(t *testing.T) {
	testutil.Heavy(t)
	m := newMatch(t)
	var lengths []int64
	outcomes := map[outcome]int{}
	for range 20_000 {
		m.playOut(random, random)
		lengths = append(lengths, m.Plies)
		outcomes[m.Outcome]++
	}
	slices.Sort(lengths)
	median := lengths[len(lengths)/2]
	moves, games := outcomes[endlessMove], outcomes[endlessGame]
	t.Logf("median %d plies, %d endless moves, %d endless games", median, moves, games)
	if median < 184 || median > 190 || moves < 7 || moves > 35 || games < 1 || games > 25 {
		t.Error("that is far from the reference")
	}
}

func TestSteadyPlayAllocatesNothing(t *testing.T) {
	m := newMatch(t)
	for range 200 {
		m.playOut(random, random)
	}
	if n := testing.AllocsPerRun(10, func() { m.playOut(greedy, search) }); n != 0 {
		t.Errorf("a game makes %v allocations", n)
	}
}
