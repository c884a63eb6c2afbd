package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// view divides a group's observation between the policy and the critic.
type view struct {
	size int // of the policy's part
	// critic lays out the fields that are for the critic alone. If there are none it is nil, and the rest is unused.
	critic        *schema.Schema
	shown, hidden []schema.Span
	// mate lays out what the critics of an agent's team see of it, and shared is where that is.
	mate   *schema.Schema
	shared []schema.Span

	group   *env.Group // as the policy sees it
	ignored int        // the world's count of ignored inputs when that was made
	values  []float32
	clamped []float32
}

func (w *world) viewOf(group int) *view {
	for len(w.views) <= group {
		w.views = append(w.views, newView(w.Driver.Groups()[len(w.views)], w.worker.CriticOnly))
	}
	return w.views[group]
}

func newView(g env.Group, criticOnly func(env.Field) bool) *view {
	v, at := &view{}, 0
	v.mate = schema.New(env.Group{Name: g.Name, Observation: model.MatesIn(g).Fields})
	var privileged []env.Field
	for _, f := range g.Observation {
		span := schema.Span{First: at, End: at + f.Size()}
		at = span.End
		if slices.ContainsFunc(v.mate.Observation, func(shared env.Field) bool { return shared.Name == f.Name }) {
			v.shared = append(v.shared, span)
		}
		if criticOnly(f) {
			privileged = append(privileged, f)
			v.hidden = append(v.hidden, span)
		} else {
			v.shown = append(v.shown, span)
			v.size += f.Size()
		}
	}
	if privileged != nil {
		v.critic = schema.New(env.Group{Name: g.Name, Observation: privileged})
	}
	return v
}

// groupForPolicy gives the same pointer for as long as the world's group stays the same.
func (v *view) groupForPolicy(g env.Group, criticOnly func(env.Field) bool) *env.Group {
	if v.group == nil || v.ignored != len(g.Ignored) {
		v.group, v.ignored = new(schema.ForPolicy(g, criticOnly)), len(g.Ignored)
	}
	return v.group
}

// forPolicy is the policy's part of the world's observation. If that is not all of it, it is copied into room.
func (v *view) forPolicy(obs []float32, room *[]float32) []float32 {
	if v.critic == nil {
		return obs
	}
	return gather(obs, v.shown, room)
}

// forCritic is the rest, clamped. It is valid until the next call.
func (v *view) forCritic(obs []float32) []float32 {
	return v.critic.Clamp(gather(obs, v.hidden, &v.values), &v.clamped)
}

// forMates is what they see of it, clamped. It is valid until the next call.
func (v *view) forMates(obs []float32) []float32 {
	return v.mate.Clamp(gather(obs, v.shared, &v.values), &v.clamped)
}

func gather(obs []float32, spans []schema.Span, room *[]float32) []float32 {
	*room = (*room)[:0]
	for _, span := range spans {
		*room = append(*room, obs[span.First:span.End]...)
	}
	return *room
}

// checkPrivileged ends a life whose fields for the critic cannot be used.
func (w *world) checkPrivileged(a *env.Agent, l *life, obs []float32) {
	v := l.view
	if v.critic == nil || !w.worker.Privileged {
		return
	}
	values := v.forCritic(obs)
	if i := v.critic.Unusable(values); i >= 0 {
		w.spoil(a, l, pendingFault{Finding: guard.Privileged(w.Place(a.Name), v.critic, values, i)})
	}
}

func (c *Collector) readState(spec env.Spec) {
	if len(spec.State) > 0 {
		c.state = schema.New(env.Group{Observation: spec.State})
	}
}

// checkState finds what keeps a critic from reading the world's state, if any agent's value depends on it.
func (w *world) checkState(agents []*env.Agent) *finding.Finding {
	s := w.worker.state
	if s == nil {
		return nil
	}
	values := s.Clamp(w.Driver.State(), &w.clamped)
	i := s.Unusable(values)
	if i < 0 || !slices.ContainsFunc(agents, func(a *env.Agent) bool { return a.Asked || a.Ending == env.Truncated }) {
		return nil
	}
	return guard.State(w.Place(""), s, values, i)
}
