package tanks

import (
	"github.com/surefoot-rl/surefoot/env"
)

// A tank sees only so many others, so one policy suits teams of any size.
const matesSeen, enemiesSeen = 2, 3

// Where each part of an observation begins.
const (
	obsPosition  = 0
	obsHeading   = 2
	obsHealth    = 4
	obsReload    = 5
	obsCart      = 6 // its offset, and then its distance
	obsProgress  = 9
	obsStepsLeft = 10
	obsPushers   = 11 // of its own team, and of the other
	obsMates     = 13
	obsEnemies   = obsMates + matesSeen*mateSize
	obsTeam      = obsEnemies + enemiesSeen*enemySize
)

// Where each part of another tank begins. One that is not there is all zeros.
const (
	otherOffset = 0 // and then its distance
	otherHealth = 3
	mateSize    = 4

	enemyHeading = 4
	enemyLoses   = 6 // the health that a shot at it would take
	enemyTakes   = 7 // the health that its shot would take
	enemySize    = 8
)

const (
	driveHead, fireHead = 0, 1
	holdFire            = 0 // the other choices are the enemies that are seen, nearest first

	tankStateSize = 7
)

func (m *match) Spec() env.Spec {
	spec := env.Spec{
		Teams: teams[:], MaxAgents: len(m.names), Interval: stepSeconds,
		State: []env.Field{env.Floats("cart"), env.Floats("steps_left")},
		Groups: []env.Group{{
			Name: env.DefaultGroup,
			Observation: []env.Field{
				env.Floats("position", 2), env.Floats("heading", 2), env.Floats("health"), env.Floats("reload"),
				env.Floats("cart", 2), env.Floats("cart_distance"), env.Floats("progress"), env.Floats("steps_left"),
				env.Floats("pushers", 2), env.Floats("mate_1", mateSize), env.Floats("mate_2", mateSize),
				env.Floats("enemy_1", enemySize), env.Floats("enemy_2", enemySize), env.Floats("enemy_3", enemySize),
				// The state is not turned to either team's view, so a critic must be told whose side it is on.
				env.Categories("team", len(teams)).ForCritic(),
			},
			Action: []env.Head{env.Discrete("drive", len(drives)), env.Discrete("fire", 1+enemiesSeen)},
		}},
	}
	for _, name := range m.names {
		spec.State = append(spec.State, env.Floats(name, tankStateSize))
	}
	return spec
}

// report asks every living tank, and shows the state.
func (m *match) report(f *env.Frame) {
	pushers := m.pushers()
	state := f.State()
	state[0], state[1] = float32(m.Cart), float32(matchSteps-m.Steps)
	for i := range m.tanks() {
		t, values := &m.Tanks[i], state[2+i*tankStateSize:]
		values[6] = float32(t.Wait)
		if t.alive() {
			put(values, t.Position)
			put(values[2:], t.Heading)
			values[4], values[5] = float32(t.Health), float32(t.Reload)
			obs, legal := f.Ask(i)
			m.observe(i, pushers, obs, legal[len(drives):])
		}
	}
}

// observe gives a tank the field as its team sees it, pushing toward greater x, and all else along its own axes.
func (m *match) observe(i int, pushers [2]int64, obs []float32, mayFire []bool) {
	t, team := &m.Tanks[i], m.teamOf(i)
	turn := ahead(team)
	put(obs[obsPosition:], t.Position.times(turn))
	put(obs[obsHeading:], t.Heading.times(turn))
	obs[obsHealth], obs[obsReload] = float32(t.Health), float32(t.Reload)
	putOffset(obs[obsCart:], t.local(vector{m.Cart, 0}.minus(t.Position)))
	obs[obsProgress], obs[obsStepsLeft] = float32(turn*m.Cart), float32(matchSteps-m.Steps)
	obs[obsPushers], obs[obsPushers+1] = float32(pushers[team]), float32(pushers[1-team])
	obs[obsTeam] = float32(team)

	putOther := func(values []float32, other *tank) {
		values[otherHealth] = float32(other.Health)
		putOffset(values[otherOffset:], t.local(other.Position.minus(t.Position)))
	}
	mates := m.nearest(i, team)
	for n, mate := range mates.index[:min(mates.count, matesSeen)] {
		putOther(obs[obsMates+n*mateSize:], &m.Tanks[mate])
	}
	clear(mayFire[1:])
	enemies := m.nearest(i, 1-team)
	for n, j := range enemies.index[:min(enemies.count, enemiesSeen)] {
		values, enemy := obs[obsEnemies+n*enemySize:], &m.Tanks[j]
		putOther(values, enemy)
		put(values[enemyHeading:], t.local(enemy.Heading))
		values[enemyLoses] = float32(enemy.damageFrom(t.Position))
		values[enemyTakes] = float32(t.damageFrom(enemy.Position))
		mayFire[1+n] = m.canHit(i, j)
	}
}

func put(values []float32, v vector) { values[0], values[1] = float32(v.X), float32(v.Y) }

// putOffset also puts the distance.
func putOffset(values []float32, v vector) {
	put(values, v)
	values[2] = float32(v.length())
}

// ranking lists tanks without allocating.
type ranking struct {
	index [maxTeamSize]int
	count int
}

// nearest ranks a team's living tanks by their distance from another, and then by index.
func (m *match) nearest(to, team int) (r ranking) {
	var squares [maxTeamSize]int64
	for i := team * m.teamSize; i < (team+1)*m.teamSize; i++ {
		if i == to || !m.Tanks[i].alive() {
			continue
		}
		square, at := m.Tanks[i].Position.minus(m.Tanks[to].Position).squared(), r.count
		for ; at > 0 && squares[at-1] > square; at-- {
			r.index[at], squares[at] = r.index[at-1], squares[at-1]
		}
		r.index[at], squares[at] = i, square
		r.count++
	}
	return r
}
