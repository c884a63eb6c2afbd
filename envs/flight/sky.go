package flight

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	mapWidth, mapHeight = 30_000.0, 10_000.0
	goalRadius          = 2000.0

	// The spawn points are a level grid at half the map's height.
	spawnColumns, spawnRows = 10, 8
)

var mapSize = vector{mapWidth, mapWidth, mapHeight}

type sky struct {
	agents, lifeSteps int
	scripted          bool
	obstacles         int
	radar             float64
	state
}

type state struct {
	Source    rand.PCG
	Aircraft  []aircraft // by slot
	Obstacles []vector
}

func (s *sky) Reset(seed uint64, f *env.Frame) error {
	s.Source.Seed(seed, 0)
	s.placeObstacles()
	s.Aircraft = make([]aircraft, s.agents)
	for i := range s.Aircraft {
		s.spawn(&s.Aircraft[i])
		obs, _ := f.Ask(f.Join("aircraft_"+strconv.Itoa(i+1), env.DefaultGroup))
		s.observe(&s.Aircraft[i], obs)
	}
	return nil
}

func (s *sky) Step(f *env.Frame) error {
	for slot := range s.Aircraft {
		a := &s.Aircraft[slot]
		if s.scripted {
			a.flyByScript()
		} else {
			a.fly(f.Action(slot))
		}
		if a.Goal.minus(a.Position).length() <= goalRadius {
			f.Reward(slot, 1)
			f.Count("goals")
			a.Goals++
			s.placeGoal(a)
		}
		if s.collides(a) {
			penalty := min(a.Goals, 1)
			a.Goals -= penalty
			f.Reward(slot, -float64(penalty))
			f.Count("collisions")
		}
		if a.Age >= s.lifeSteps {
			final, _ := f.End(slot, env.Truncated)
			s.observe(a, final)
			s.spawn(a)
		}
		obs, _ := f.Ask(slot)
		s.observe(a, obs)
	}
	return nil
}

// uniform draws from [0, 1).
func (s *sky) uniform() float64 { return float64(s.Source.Uint64()>>11) / (1 << 53) }

// spawn begins a life at any spawn point, in slow and level flight on any heading.
func (s *sky) spawn(a *aircraft) {
	point := int(s.uniform() * spawnColumns * spawnRows)
	column, row := float64(point%spawnColumns), float64(point/spawnColumns)
	*a = aircraft{
		Position: vector{(column + 0.5) * mapWidth / spawnColumns, (row + 0.5) * mapWidth / spawnRows, mapHeight / 2},
		Heading:  (2*s.uniform() - 1) * math.Pi,
	}
	a.orient()
	for i, forward := range a.Axes[0] {
		a.Velocity[i] = slowest * forward
	}
	s.collides(a) // to begin within one is no collision
	s.placeGoal(a)
}

// placeGoal chooses a goal that lies wholly within the map, and is not at hand.
func (s *sky) placeGoal(a *aircraft) {
	for a.Goal = a.Position; a.Goal.minus(a.Position).length() < 2*goalRadius; {
		for i, size := range mapSize {
			a.Goal[i] = goalRadius + s.uniform()*(size-2*goalRadius)
		}
	}
}
