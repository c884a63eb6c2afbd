package godot

import (
	"bytes"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// view is what a game's cameras first gave, from best to worst.
type view int32

const (
	noCamera view = iota
	drawn
	black
	nothing
)

func viewOf(given value) view {
	switch {
	case given.kind() == "array": // a grid of numbers, which only has a camera's name
		return noCamera
	case given.kind() != "string" || len(given.text()) == 0:
		return nothing
	case len(bytes.TrimLeft(given.text(), "0")) == 0:
		return black
	}
	return drawn
}

func isCamera(f env.Field) bool { return godotplugin.IsCamera(f.Name, f.Shape) }

// look finds out what the spaces cannot tell: the game's format, and its cameras' view. So it makes the game's first
// reset early, and keeps the answer for the world.
func (l *link) look(c *config.Config) view {
	mayHaveInfo := l.info.Policies != nil // the plugin had names for policies before it had get_info()
	if !mayHaveInfo && !l.spaces.hasCamera() {
		return noCamera
	}
	_ = l.conn.SetDeadline(time.Time{}) // it may have shaders to compile, or be at a breakpoint
	m, err := l.reset(nil)
	l.early = &answer{m, err}
	if err != nil {
		m = &message{}
	}
	l.format = readFormat(readSignals(nil, m.Info, len(l.spaces.agents)))
	if !l.spaces.hasCamera() {
		return noCamera
	}
	return l.lookAtCameras(c, m)
}

// lookAtCameras describes as images the cameras that give text.
func (l *link) lookAtCameras(c *config.Config, m *message) view {
	type camera struct{ group, key string }
	views := map[camera]view{} // the best of any agent's
	for i, g := range l.spaces.agents {
		given := map[string]value{}
		if i < len(m.Obs) {
			for key, v := range m.Obs[i].entries {
				given[string(key)] = v
			}
		}
		for _, f := range g.Observation {
			if !isCamera(f) {
				continue
			}
			now := viewOf(given[f.Name])
			if before, seen := views[camera{g.Name, f.Name}]; !seen || now < before {
				views[camera{g.Name, f.Name}] = now
			}
		}
	}
	isImage := func(group, key string) bool {
		return views[camera{group, key}] != noCamera && c.ForGroup(group).Net.Encoder != nn.Flat
	}
	if described, err := readSpaces(l.info, isImage); err == nil {
		l.spaces = described
	}
	worst := noCamera
	for _, v := range views {
		worst = max(worst, v)
	}
	return worst
}
