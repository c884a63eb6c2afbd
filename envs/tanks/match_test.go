package tanks

import (
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// doing is a script that always drives one way, and fires at the nearest enemy if it may.
func doing(drive int, fires bool) env.Opponent {
	return func(turn env.Turn) error {
		turn.Action[driveHead], turn.Action[fireHead] = float32(drive), holdFire
		if fires && turn.Legal[len(drives)+1] {
			turn.Action[fireHead] = 1
		}
		return nil
	}
}

const stay, forward, back = 0, 1, 5

var idle, firing = doing(stay, false), doing(stay, true)

// place begins a match with the tanks in these places, blue's first.
func place(t *testing.T, places ...vector) *table {
	table := newTable(t, len(places)/2)
	table.reset(1)
	for i, p := range places {
		table.Tanks[i].Position = p
	}
	table.step(idle, idle)
	return table
}

func TestAShieldStopsOnlyOneOfTwoWhoStandApart(t *testing.T) {
	for name, c := range map[string]struct {
		second vector
		loses  int64
	}{
		"side by side": {vector{-300, 600 - tankWidth}, 2 * shieldedDamage},
		"apart":        {vector{0, 290}, shieldedDamage + openDamage},
	} {
		m := place(t, vector{-300, 600}, c.second, vector{0, 600}, vector{900, -600})
		m.step(firing, idle)
		if lost := fullHealth - m.Tanks[2].Health; lost != c.loses {
			t.Errorf("%s, they took %d health, and should take %d", name, lost, c.loses)
		}
	}
}

func TestAShieldTurnsOnlyAfterTheShots(t *testing.T) {
	m := place(t, vector{300, 600}, vector{0, 600}) // back to back
	m.step(firing, firing)
	for range reloadSteps {
		m.step(firing, firing)
	}
	for i, tank := range m.tanks() {
		if want := int64(fullHealth - openDamage - shieldedDamage); tank.Health != want {
			t.Errorf("tank %d has %d health, and should have %d", i, tank.Health, want)
		}
	}
}

func TestATankStopsAtAnotherAndAtTheEdge(t *testing.T) {
	m := place(t, vector{-200, 600}, vector{1380, -600}, vector{0, 600}, vector{500, 0})
	for range 10 {
		m.step(doing(forward, false), idle)
	}
	if got := [2]vector{m.Tanks[0].Position, m.Tanks[1].Position}; got != [2]vector{{-120, 600}, {halfLength, -600}} {
		t.Errorf("they stopped at %v", got)
	}
}

func TestATankComesBackInItsOwnSlot(t *testing.T) {
	m := place(t, vector{0, 300}, vector{0, 600})
	m.Tanks[1].Health = 1
	m.step(firing, idle)
	isRed := func(a *env.Agent) bool { return a.Name == "red_1" }
	if red := m.agents[slices.IndexFunc(m.agents, isRed)]; red.Ending != env.Terminated || red.Asked {
		t.Fatalf("got %+v", red)
	}
	away := 0
	for ; !m.Tanks[1].alive(); away++ {
		m.step(idle, idle)
	}
	red := m.agents[slices.IndexFunc(m.agents, isRed)]
	if away != defaultRespawnSteps || !red.Asked || red.Slot != 1 || red.Team != "red" {
		t.Errorf("after %d steps, got %+v", away, red)
	}
}

func TestPushingTheCartToAGoalPaysTheTeamAndWins(t *testing.T) {
	m := newTable(t, 3)
	paid := map[string]float64{}
	for m.reset(1); m.over == env.Running; {
		m.step(doing(back, false), rush)
		for _, p := range m.driver.TeamRewards() {
			paid[p.To] += p.Reward
		}
	}
	if m.Cart != -goalLine || m.Steps >= matchSteps || m.driver.Verdict().Winner != "red" {
		t.Errorf("after %d steps the cart is at %d, and the verdict is %+v", m.Steps, m.Cart, m.driver.Verdict())
	}
	if float32(paid["red"]) != 1+winReward || paid["blue"] != -paid["red"] {
		t.Errorf("the teams were paid %v", paid)
	}
}

func TestAMatchInWhichNobodyPushesIsADraw(t *testing.T) {
	m := newTable(t, 2)
	for m.reset(1); m.over == env.Running; {
		m.step(idle, idle)
	}
	if v := m.driver.Verdict(); m.Steps != matchSteps || v != (env.Verdict{Given: true}) {
		t.Errorf("after %d steps the verdict is %+v", m.Steps, v)
	}
}

// With the teams swapped and the field turned round, each tank must see just what its twin does.
func TestBothSidesHaveOneView(t *testing.T) {
	const size = 4
	m, turned := newTable(t, size), newTable(t, size)
	for m.reset(3); m.over == env.Running; m.step(squad, rush) {
		turned.state = m.state
		turned.Cart = -m.Cart
		for i, twin := range m.tanks() {
			twin.Position, twin.Heading = twin.Position.times(-1), twin.Heading.times(-1)
			turned.Tanks[(i+size)%(2*size)] = twin
		}
		for _, a := range m.agents {
			if !a.Asked {
				continue
			}
			obs, mayFire := make([]float32, len(a.Obs)), []bool{true, true, true, true}
			turned.observe((a.Slot+size)%(2*size), turned.pushers(), obs, mayFire)
			if !slices.Equal(obs[:obsTeam], a.Obs[:obsTeam]) || !slices.Equal(mayFire, a.Legal[len(drives):]) {
				t.Fatalf("at step %d, %s sees\n%v, and its twin\n%v", m.Steps, a.Name, a.Obs, obs)
			}
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, size := range []int{0, maxTeamSize + 1} {
		if _, err := newMatch(env.Options{"team_size": size}); err == nil {
			t.Errorf("teams of %d are accepted", size)
		}
	}
	for name, value := range map[string]int{"respawn_steps": 0, "gun_range": -1} {
		m := newTable(t, 1)
		m.driver.SetParameters(map[string]any{name: value})
		if err := m.Reset(1, m.driver.Begin(true)); err == nil || !strings.Contains(err.Error(), "parameters."+name) {
			t.Errorf("%s=%d gave %v", name, value, err)
		}
	}
	small := newTable(t, 1)
	small.reset(1)
	if saved, err := small.Save(); err != nil || newTable(t, 2).Load(saved) == nil {
		t.Errorf("a match with teams of another size is loaded, or cannot be saved: %v", err)
	}
}

func BenchmarkStep(b *testing.B) {
	m := newTable(b, 3)
	m.reset(1)
	for b.Loop() {
		m.step(firing, doing(forward, true))
		if m.over != env.Running {
			m.reset(1)
		}
	}
}
