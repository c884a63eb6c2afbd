// Package render shows a world to a person. It captures pictures of a policy at play, and follows one value through
// the episode of a fault's report.
package render

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// Frame is one moment of play.
type Frame struct {
	Picture
	// Step counts within the episode: 0 is the reset.
	Step int64 `json:"step"`
	// Return is the episode's so far, in a world that has one agent.
	Return *float64 `json:"return,omitempty"`
	// Ended holds the returns of the policy's lives that ended on this step.
	Ended []float64 `json:"ended,omitempty"`
	// Opponents names the episode's first few agents that the policy does not play.
	Opponents []string `json:"opponents,omitempty"`
}

// Tap wraps a set of one host, so that a function runs after each successful call to a world. It runs within the
// host's call, so the watchdog covers it.
func Tap(set host.Set, after func(*host.World) error) host.Set {
	t := tap{set.Hosts[0], after}
	set.Hosts = []host.Host{t}
	if saver, ok := t.Host.(host.Saver); ok {
		set.Hosts[0] = savingTap{t, saver}
	}
	return set
}

type tap struct {
	host.Host
	after func(*host.World) error
}

type savingTap struct {
	tap
	host.Saver
}

func (t tap) Advance(worlds []*host.World) error {
	err := t.Host.Advance(worlds)
	for _, w := range worlds {
		if err == nil && w.Fault == nil {
			err = t.after(w)
		}
	}
	return err
}

// World implements host.Owner.
func (t tap) World(id int) env.Env {
	if owner, ok := t.Host.(host.Owner); ok {
		return owner.World(id)
	}
	return nil
}
