// Command balance is a stand-in for a Unity build, after ML-Agents' 3DBall. Each of 12 agents tilts a platform to keep
// a ball on it. It is paid 0.1 for each decision and -1 if the ball falls, and is interrupted after 200 decisions.
// So the best return is 20.
package main

import (
	"log"
	"math"
	"runtime"

	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

const (
	platforms     = 12
	maxDecisions  = 200
	ticks, tick   = 5, 0.02 // in a decision, and in seconds
	gravity       = 9.81
	turn, maxTilt = 0.035, 0.5 // radians, of which the first is for each tick
	halfWidth     = 3
)

var behaviour = &unitygame.Behaviour{Key: "Balance?team=0", Continuous: 2}

type axis struct{ tilt, place, speed float64 }

type platform struct {
	axes      [2]axis
	decisions int
	total     float64
}

type game struct {
	platforms [platforms]platform
	meter     meter
}

func main() {
	runtime.GOMAXPROCS(1) // which makes its calls cheaper
	unitygame.RunIfStarted(func() unitygame.Game { return &game{meter: newMeter()} })
	log.Fatal("A trainer starts this game: surefoot train unity:PATH")
}

func (g *game) Reset(s *unitygame.Scene) {
	for id := range g.platforms {
		g.platforms[id].begin(s, id)
	}
}

func (p *platform) begin(s *unitygame.Scene, id int) {
	*p = platform{}
	for i := range p.axes {
		p.axes[i] = axis{tilt: 0.35 * (s.Float64() - 0.5), place: 3 * (s.Float64() - 0.5)}
	}
	s.Send(p.info(id))
}

func (p *platform) info(id int) unitygame.Agent {
	var values []float32
	for _, a := range p.axes {
		values = append(values, float32(a.tilt), float32(a.place), float32(a.speed))
	}
	return unitygame.Agent{Behaviour: behaviour, ID: id, Sensors: unitygame.Vector(values...)}
}

func (g *game) Tick(s *unitygame.Scene) {
	for id := range g.platforms {
		p := &g.platforms[id]
		fell := p.move(s.Actions[id])
		p.decisions++
		info := p.info(id)
		info.Reward = 0.1
		if fell {
			info.Reward = -1
		}
		info.Interrupted = !fell && p.decisions == maxDecisions
		info.Done = fell || info.Interrupted
		s.Send(info)
		p.total += float64(info.Reward)
		g.meter.step(info.Done, p.total)
		if info.Done {
			p.begin(s, id)
		}
	}
}

func (p *platform) move(action []float32) (fell bool) {
	for i := range p.axes {
		a := &p.axes[i]
		for range ticks {
			a.tilt = min(max(a.tilt+turn*float64(action[i]), -maxTilt), maxTilt)
			a.speed += tick * gravity * math.Sin(a.tilt)
			a.place += tick * a.speed
		}
		fell = fell || math.Abs(a.place) > halfWidth
	}
	return fell
}
