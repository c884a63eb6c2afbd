package rollout

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// asItIs prepares nothing.
var asItIs = &preprocess.Pipeline{}

// pipeline is what prepares the controller's observations. A script gets them as the world gives them.
func (r *Controller) pipeline() *preprocess.Pipeline {
	if r.Script != nil || r.Policy == nil {
		return asItIs
	}
	return r.Policy.Pipeline
}

// seen is the world's observation, as the life's controller is given it. It is valid until the next call.
func (w *world) seen(l *life, obs []float32) []float32 {
	s := l.controller.Schema.World
	obs = l.view.forPolicy(obs, &w.shown)
	if s.Inputs.Size != len(obs) {
		w.withID = append(append(w.withID[:0], obs...), l.ID)
		obs = w.withID
	}
	return s.Clamp(obs, &w.clamped)
}

// numbers is a seen observation without the fields that are read as images. It is valid until the next call.
func (w *world) numbers(l *life, obs []float32) []float32 {
	return l.pipeline.Rest(obs, &w.worker.scratch)
}

// check finds what keeps an agent from acting on a seen observation, and warns of what is only odd.
func (w *world) check(a *env.Agent, l *life, obs []float32) *finding.Finding {
	if fault := w.unusableImage(a, l, obs); fault != nil {
		return fault
	}
	s, obs := l.controller.Schema, w.numbers(l, obs)
	usual := l.ranges.Usual(obs)
	if !usual || len(s.Classes)+len(s.Elements) > 0 {
		if i := s.Unusable(obs); i >= 0 {
			return w.scene(a, l).Observation(obs, i)
		}
	}
	if !usual {
		l.ranges.Review(obs, func() guard.Scene { return w.scene(a, l) }, w.worker.Log)
	}
	if choice := s.EmptyChoice(a.Legal); choice >= 0 {
		return w.scene(a, l).Mask(choice)
	}
	return nil
}

// repeats has an agent take its last action again, if that is due and still legal.
func (w *world) repeats(a *env.Agent, l *life, obs []float32) bool {
	if l.RepeatsLeft == 0 {
		return false
	}
	s := l.controller.Schema
	s.ToWorld(a.Action, l.Action)
	if s.Forbidden(a.Action, a.Legal) != "" {
		return false
	}
	l.RepeatsLeft--
	l.pipeline.Skip(l.Frames, obs, &w.worker.scratch)
	return true
}

// observe takes in a seen observation, and writes a row of each bootstrap column.
func (w *world) observe(l *life, obs []float32) {
	if !l.Repeating {
		l.pipeline.Push(l.Frames, obs, &w.worker.scratch)
	}
	s := l.Stretch
	if s == nil {
		return
	}
	if l.controller.Verbatim {
		s.Obs = append(s.Obs, obs...)
	} else {
		s.Obs = append(s.Obs, w.numbers(l, obs)...)
		s.Image = append(s.Image, l.pipeline.Pixels(l.Frames)...)
	}
	s.Mask = append(s.Mask, l.Mask...)
	s.Memory = append(s.Memory, l.Memory...)
}
