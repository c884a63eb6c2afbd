package flight

import (
	"cmp"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// Obstacles are spheres that stand still. An aircraft flies through one, at the cost of a goal if it
// has any. A penalty in every case would teach it to hide at the map's edge before it had found a goal.
const (
	obstacleRadius = 1500.0
	maxObstacles   = 200
	maxSeen        = 8
)

// nearby holds the nearest within the radar's range. An offset is forward, right and up.
var nearby = env.Set("obstacles", maxSeen, env.Floats("offset", 3), env.Floats("distance"))

func (s *sky) placeObstacles() {
	s.Obstacles = make([]vector, s.obstacles)
	for i := range s.Obstacles {
		for axis, size := range mapSize {
			s.Obstacles[i][axis] = obstacleRadius + s.uniform()*(size-2*obstacleRadius)
		}
	}
}

// collides reports whether the aircraft has just entered an obstacle.
func (s *sky) collides(a *aircraft) bool {
	was := a.Within
	a.Within = slices.ContainsFunc(s.Obstacles, func(centre vector) bool {
		offset := centre.minus(a.Position)
		return offset.dot(offset) < obstacleRadius*obstacleRadius
	})
	return a.Within && !was
}

func (s *sky) observe(a *aircraft, obs []float32) {
	a.observe(obs)
	if s.obstacles == 0 {
		return
	}
	seen := make([]vector, 0, 4*maxSeen)
	for _, centre := range s.Obstacles {
		if offset := centre.minus(a.Position); offset.dot(offset) < s.radar*s.radar {
			seen = append(seen, offset)
		}
	}
	if len(seen) > maxSeen {
		slices.SortFunc(seen, func(u, v vector) int { return cmp.Compare(u.dot(u), v.dot(v)) })
	}
	for _, offset := range seen[:min(len(seen), maxSeen)] {
		element := nearby.Add(obs[obsSize:])
		for i, axis := range a.Axes {
			element[i] = float32(offset.dot(axis))
		}
		element[3] = float32(offset.length())
	}
}
