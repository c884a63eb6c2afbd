package tests

import (
	"fmt"
	"math"
	"os"
	"time"

	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// A trainer that is given the tests' own program as a Unity build gets one of these games.
func unityGame() unitygame.Game {
	switch unitygame.Argument("--game") {
	case "duel":
		return &duelGame{}
	case "dungeon":
		return &dungeonGame{}
	}
	return &quizGame{}
}

// riddle is a number for an agent to repeat, which it sees one-hot.
func riddle(s *unitygame.Scene) (answer int, sensors []unitygame.Sensor) {
	values := make([]float32, 3)
	answer = s.IntN(len(values))
	values[answer] = 1
	return answer, unitygame.Vector(values...)
}

var (
	pupil   = &unitygame.Behaviour{Key: "Pupil?team=0", Branches: []int{3}}
	visitor = &unitygame.Behaviour{Key: "Late Visitor?team=0", Branches: []int{3}}
)

// quizGame has eight pupils, whose every life is one riddle. Four visitors join them on the tenth tick.
// With --fail, it fails on the twentieth, unless the file that --once names shows that it has before.
type quizGame struct {
	answers [12]int
	ticks   int
}

func (g *quizGame) Reset(*unitygame.Scene) { g.ticks = 0 }

func (g *quizGame) Tick(s *unitygame.Scene) {
	g.ticks++
	for id := range g.answers {
		a, joins := unitygame.Agent{Behaviour: pupil, ID: id}, 1
		if id >= 8 {
			a.Behaviour, joins = visitor, 10
		}
		if g.ticks > joins {
			ended := a
			ended.Done, ended.Sensors = true, unitygame.Vector(0, 0, 0)
			if int(s.Actions[id][0]) == g.answers[id] {
				ended.Reward = 1
			}
			s.Send(ended)
		}
		if g.answers[id], a.Sensors = riddle(s); id == 0 && g.ticks == 20 {
			fail(a.Sensors[0].Values)
		}
		if g.ticks >= joins {
			s.Send(a)
		}
	}
	s.Record(unitygame.Statistic{Name: "Quiz/Level", Value: s.Parameters["level"], Kind: 1})
	s.Record(unitygame.Statistic{Name: "Quiz/Bells", Value: 1, Kind: 2})
	s.Record(unitygame.Statistic{Name: "Quiz/Pupils", Value: 8})
}

func fail(observation []float32) {
	how := unitygame.Argument("--fail")
	if how == "" || os.Mkdir(unitygame.Argument("--once"), 0o777) != nil {
		return
	}
	switch how {
	case "crash":
		fmt.Println("Caught fatal signal")
		os.Exit(9)
	case "hang":
		time.Sleep(time.Hour)
	case "nan":
		observation[1] = float32(math.NaN())
	}
}

var strikers = []*unitygame.Behaviour{
	{Key: "Striker?team=0", Branches: []int{3}}, {Key: "Striker?team=1", Branches: []int{3}},
}

// duelGame has three arenas of two against two. The group that answers more riddles is paid 1, and the other -1.
// The arenas end on different ticks.
type duelGame struct {
	answers, right [12]int
	ticks          int
}

func (g *duelGame) Reset(*unitygame.Scene) { *g = duelGame{} }

func (g *duelGame) Tick(s *unitygame.Scene) {
	for id, answer := range g.answers {
		if g.ticks > 0 && int(s.Actions[id][0]) == answer {
			g.right[id/2]++
		}
	}
	g.ticks++
	for id := range g.answers {
		a := unitygame.Agent{Behaviour: strikers[id/2%2], ID: id, Group: 1 + id/2}
		g.answers[id], a.Sensors = riddle(s)
		if (g.ticks+id/4)%2 == 0 {
			ended := a
			ended.Done, ended.GroupReward = true, float32(min(max(g.right[id/2]-g.right[id/2^1], -1), 1))
			s.Send(ended)
			if id%4 == 3 {
				clear(g.right[id/2-1:][:2])
			}
		}
		s.Send(a)
	}
}

var (
	hero  = &unitygame.Behaviour{Key: "Hero?team=0", Branches: []int{2}}
	guard = &unitygame.Behaviour{Key: "Guard?team=0", Continuous: 1}
)

// dungeonGame has eight groups of a hero and a guard. The hero decides once, and is then disabled. If it has chosen
// to pay 0.2, its group gets 1 two ticks later. It comes back with a new id.
type dungeonGame struct{ ticks int }

func (g *dungeonGame) Reset(*unitygame.Scene) { g.ticks = 0 }

func (g *dungeonGame) Tick(s *unitygame.Scene) {
	const groups, length = 8, 4
	for n := range groups {
		heroID := groups*(1+g.ticks/length) + n
		h := unitygame.Agent{Behaviour: hero, ID: heroID, Group: n + 1, Sensors: unitygame.Vector(s.Float32())}
		a := unitygame.Agent{Behaviour: guard, ID: n, Group: n + 1, Sensors: unitygame.Vector(s.Float32())}
		switch g.ticks % length {
		case 0:
			s.Send(h)
		case 1:
			h.Done, h.Reward = true, -0.2*s.Actions[heroID][0]
			s.Send(h)
		case 3:
			a.Done, a.GroupReward = true, s.Actions[heroID][0]
		}
		s.Send(a)
	}
	g.ticks++
}
