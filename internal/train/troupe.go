package train

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// troupe is the roles of an evaluation or a check, one for each group, and their lives.
type troupe struct {
	make    func(env.Group) (*rollout.Controller, error)
	members []*member
	overran bool // see [rollout.Collector.Overran]
}

// troupeOf casts an evaluation's policies.
func troupeOf(e Evaluation) *troupe {
	return &troupe{make: func(g env.Group) (*rollout.Controller, error) {
		p, err := policymap.Choose(e.Policies, g, "the run")
		if err != nil {
			return nil, err
		}
		return &rollout.Controller{Name: g.Name, Schema: p.Schema, Policy: p, Noise: e.noiseOf(p)}, nil
	}}
}

type member struct {
	role    *rollout.Controller
	lives   []rollout.Life
	matches []rollout.Match
}

func (t *troupe) roleFor(g env.Group) (*rollout.Controller, error) {
	role, err := t.make(g)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(t.members, func(m *member) bool { return m.role.Name == g.Name }); i >= 0 {
		return t.members[i].role, nil
	}
	t.members = append(t.members, &member{role: role})
	return role, nil
}

// playAll plays the collector's episodes, whose lives take the place of any earlier ones.
func (t *troupe) playAll(collector *rollout.Collector) error {
	for _, m := range t.members {
		m.lives, m.matches = m.lives[:0], m.matches[:0]
	}
	err := collector.Play()
	if err == nil {
		t.gather(collector)
		t.overran = collector.Overran()
	}
	return err
}

func (t *troupe) gather(collector *rollout.Collector) {
	collector.Flush()
	for _, m := range t.members {
		m.lives = append(m.lives, m.role.Batch.Lives...)
		m.matches = append(m.matches, m.role.Batch.Matches...)
	}
}
