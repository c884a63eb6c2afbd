package rollout

import (
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// centralOf is what a life's segments keep for its critic, or nil.
func (w *world) centralOf(l *life) *model.Central {
	if !w.worker.Privileged {
		return nil
	}
	return l.controller.Central
}

// shape is that of a life's segments.
func (w *world) shape(l *life) trajectory.Shape {
	return w.centralOf(l).Widen(l.controller.kept().Shape(len(l.Memory)))
}

// observeCentral writes a row of a central critic's columns. It takes the world's whole observation of the agent.
func (w *world) observeCentral(slot int, l *life, obs []float32) {
	central, s, c := w.centralOf(l), l.Stretch, w.worker
	if central == nil || s == nil {
		return
	}
	row := c.central[:0]
	if len(central.Design.Privileged) > 0 {
		row = append(row, l.view.forCritic(obs)...)
	}
	if len(central.Design.State) > 0 {
		row = append(row, c.state.Clamp(w.Driver.State(), &w.clamped)...)
	}
	for i, mates := range central.Design.Mates {
		element := central.Schema.Elements[len(central.Schema.Elements)-len(central.Design.Mates)+i]
		row = w.roster.appendSquad(row, squadKey{l.Team, mates.Group}, element, slot)
	}
	c.central = row
	s.Central = append(s.Central, central.Pipeline.Rest(row, &c.scratch)...)
	if size := central.Pipeline.FrameBytes; size > 0 {
		at := len(s.CentralImage)
		s.CentralImage = append(s.CentralImage, make([]byte, size)...)
		central.Pipeline.Push(s.CentralImage[at:], row, &c.scratch)
	}
}
