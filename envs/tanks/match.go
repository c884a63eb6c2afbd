package tanks

import (
	"encoding/binary"
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
)

// The first team starts on the left, and pushes to the right.
var teams = [2]string{"blue", "red"}

const (
	winReward    = 1    // for each member of the team; the other loses as much
	damageReward = 0.01 // for each point of health, from the tank that is hit to the one that fired

	maxGunRange = 3000
)

// match is the world. A tank's index is also its slot, since no other name ever joins to take that.
type match struct {
	teamSize int
	names    []string
	state
}

type state struct {
	Dice                   dice
	TeamSize               int64
	RespawnSteps, GunRange int64
	Steps                  int64
	Cart                   int64 // along the rail
	Tanks                  [2 * maxTeamSize]tank
}

func (m *match) tanks() []tank { return m.Tanks[:2*m.teamSize] }

func (m *match) teamOf(i int) int { return i / m.teamSize }

// ahead is the sign of x in which a team pushes. Multiplying by it turns the field to that team's view, or back.
func ahead(team int) int64 { return int64(1 - 2*team) }

func (m *match) Reset(seed uint64, f *env.Frame) error {
	respawnSteps := f.Parameters().Int("respawn_steps", defaultRespawnSteps)
	gunRange := f.Parameters().Int("gun_range", defaultGunRange)
	if respawnSteps < 1 {
		return fmt.Errorf("parameters.respawn_steps is %d; it must be at least 1", respawnSteps)
	}
	if gunRange < 0 || gunRange > maxGunRange {
		return fmt.Errorf("parameters.gun_range is %d; it must be from 0 to %d", gunRange, maxGunRange)
	}
	m.state = state{
		Dice: dice(seed), TeamSize: int64(m.teamSize), RespawnSteps: int64(respawnSteps), GunRange: int64(gunRange),
	}
	for i := range m.tanks() {
		m.spawn(i, f)
	}
	m.report(f)
	return nil
}

// Step lets all fire at once, from where they stood when they chose. Then those that are left drive, all at once.
func (m *match) Step(f *env.Frame) error {
	m.Steps++
	m.fire(f)
	m.drive(f)
	m.turn()
	m.push(f)
	if m.Steps >= matchSteps || m.Cart == goalLine || m.Cart == -goalLine {
		m.judge(f)
	} else {
		m.respawn(f)
	}
	m.report(f)
	return nil
}

func (m *match) spawn(i int, f *env.Frame) {
	team := m.teamOf(i)
	place := vector{ahead(team)*m.Cart - spawnDistance, m.Dice.between(-spawnWidth, spawnWidth)}
	m.Tanks[i] = tank{Position: place.times(ahead(team)), Heading: vector{unit * ahead(team), 0}, Health: fullHealth}
	f.JoinTeam(m.names[i], env.DefaultGroup, teams[team])
}

func (m *match) fire(f *env.Frame) {
	var damage [len(m.Tanks)]int64
	for i := range m.tanks() {
		t := &m.Tanks[i]
		t.Shot = [2]vector{}
		if !t.alive() {
			continue
		}
		if target := m.target(i, int(f.Action(i)[fireHead])); target >= 0 {
			enemy := &m.Tanks[target]
			cost := enemy.damageFrom(t.Position)
			damage[target] += cost
			f.Reward(i, damageReward*float64(cost))
			f.Reward(target, -damageReward*float64(cost))
			t.Reload = reloadSteps
			t.Shot = [2]vector{t.Position, enemy.Position}
		}
		t.Reload = max(t.Reload-1, 0)
	}
	for i := range m.tanks() {
		t := &m.Tanks[i]
		t.Health = max(t.Health-damage[i], 0)
		if damage[i] > 0 && !t.alive() {
			t.Wait = m.RespawnSteps
			f.End(i, env.Terminated)
			f.Count("destroyed")
		}
	}
}

// target is the tank that a choice of the head fire would hit, or -1.
func (m *match) target(i, choice int) int {
	if choice == holdFire {
		return -1
	}
	enemies := m.nearest(i, 1-m.teamOf(i))
	if choice > enemies.count || !m.canHit(i, enemies.index[choice-1]) {
		return -1
	}
	return enemies.index[choice-1]
}

func (m *match) canHit(i, enemy int) bool {
	return m.Tanks[i].Reload == 0 && m.Tanks[enemy].Position.minus(m.Tanks[i].Position).within(m.GunRange)
}

func (m *match) drive(f *env.Frame) {
	var next [len(m.Tanks)]vector
	for i := range m.tanks() {
		t := &m.Tanks[i]
		next[i] = t.Position
		if t.alive() {
			next[i] = t.driven(drives[int(f.Action(i)[driveHead])], m.tanks())
		}
	}
	for i := range m.tanks() {
		m.Tanks[i].Position = next[i]
	}
}

// turn faces each tank the way that it has fired.
func (m *match) turn() {
	for i := range m.tanks() {
		if t := &m.Tanks[i]; t.Shot[0] != t.Shot[1] {
			t.Heading = t.Shot[1].minus(t.Shot[0]).direction()
		}
	}
}

// push moves the cart, and pays the teams for that: 1 in all, from the centre to a goal.
func (m *match) push(f *env.Frame) {
	pushers, from := m.pushers(), m.Cart
	m.Cart = min(max(from+cartSpeed*(pushers[0]-pushers[1]), -goalLine), goalLine)
	for team, name := range teams {
		f.RewardTeam(name, float64(ahead(team)*(m.Cart-from))/goalLine)
	}
}

// pushers counts each team's tanks within the cart's reach.
func (m *match) pushers() (count [2]int64) {
	for i := range m.tanks() {
		if t := &m.Tanks[i]; t.alive() && t.Position.minus(vector{m.Cart, 0}).within(cartReach) {
			count[m.teamOf(i)]++
		}
	}
	return count
}

func (m *match) respawn(f *env.Frame) {
	for i := range m.tanks() {
		if t := &m.Tanks[i]; t.Wait > 0 {
			t.Wait--
		} else if !t.alive() {
			m.spawn(i, f)
		}
	}
}

// judge ends the match. The tanks that are waiting to come back are paid with the rest.
func (m *match) judge(f *env.Frame) {
	f.Over(env.Terminated)
	if m.Cart == 0 {
		f.Tie()
		return
	}
	winner := 0
	if m.Cart < 0 {
		winner = 1
	}
	f.Win(teams[winner])
	f.RewardTeam(teams[winner], winReward)
	f.RewardTeam(teams[1-winner], -winReward)
}

// Save implements env.Saver.
func (m *match) Save() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, &m.state) }

// Load implements env.Saver.
func (m *match) Load(saved []byte) error {
	if _, err := binary.Decode(saved, binary.LittleEndian, &m.state); err != nil {
		return fmt.Errorf("tanks: reading a saved match: %w", err)
	}
	if m.TeamSize != int64(m.teamSize) {
		return fmt.Errorf("tanks: the saved match has teams of %d, and env.team_size is %d", m.TeamSize, m.teamSize)
	}
	return nil
}
