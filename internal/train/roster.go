package train

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// roster is the run's groups. A group's first weights follow from its name and the seed, so it
// does not matter when, or in which world, it first appears.
type roster struct {
	config  *config.Config
	devices *devices
	log     *finding.Log
	// sources holds what groups start from, by the run that the settings name.
	sources map[string]*Source
	steps   int64 // the run's, at the last update
	// interval is the worlds' time between decisions, or 0.
	interval float64
	budget   budget

	groups atomic.Pointer[[]*group] // by name; replaced, never changed
}

type group struct {
	role     *rollout.Controller
	learner  algo.Learner
	placed   placement
	config   *config.Config
	schedule *algo.Schedule
	score    score
	health   health
	metrics  map[string]float64 // the learner's, in the latest line; replaced, never changed
	selves   *selves            // nil unless the opponent is self
}

func (r *roster) list() []*group {
	if groups := r.groups.Load(); groups != nil {
		return *groups
	}
	return nil
}

func (r *roster) policies() (policies []*model.Policy) {
	for _, g := range r.list() {
		policies = append(policies, g.role.Policy)
	}
	return policies
}

func (r *roster) find(name string) *group {
	for _, g := range r.list() {
		if g.role.Name == name {
			return g
		}
	}
	return nil
}

// roleFor finds or makes the group with the name of spaces.
func (r *roster) roleFor(spaces env.Group) (*rollout.Controller, error) {
	g := r.find(spaces.Name)
	if g == nil {
		var err error
		if g, err = r.add(spaces, r.sources[r.config.SourceOf(spaces.Name)], placement{}); err != nil {
			return nil, err
		}
	}
	if differences := g.role.Schema.Differences(spaces); differences != nil {
		return nil, finding.Refuse(fmt.Sprintf("group %s has a policy for other spaces than these agents have", spaces.Name),
			append(differences, "If the environment has changed, change it back or train a new run. Agents with unlike spaces need groups of their own.")...)
	}
	noteWorld(&g.learner.Policy().Design, spaces)
	return g.role, nil
}

// noteWorld keeps what an export must know of a world, which may show only in play or after a resume.
func noteWorld(design *model.Design, spaces env.Group) {
	if spaces.Protocol != design.Protocol && spaces.Protocol != "" {
		design.Protocol = spaces.Protocol
	}
	for _, key := range spaces.Ignored {
		if at, known := slices.BinarySearch(design.Ignored, key); !known {
			design.Ignored = slices.Insert(slices.Clone(design.Ignored), at, key)
		}
	}
}

// add makes a group, with the weights of another run if one is given.
func (r *roster) add(spaces env.Group, source *Source, before placement) (*group, error) {
	c := r.config.ForGroup(spaces.Name)
	setup := algo.Setup{Config: c, Group: spaces, Log: r.log, FirstStep: r.steps, Seed: seeds.Seed(c.Seed).Named("group " + spaces.Name)}
	setup.Schedule = new(algo.NewSchedule(c.Steps))
	g, err := r.newGroup(setup, before)
	if err != nil {
		return nil, err
	}
	g.health = newHealth(g.learner.Policy().Schema.Heads.Continuous)
	if source == nil {
		r.inherit(g, model.Design{})
	} else if err := r.adopt(g, source, c.SourceOf(spaces.Name)); err != nil {
		return nil, err
	}
	g.role = policymap.Frozen(spaces.Name, g.learner.Policy())
	g.role.Learns = !c.Groups[spaces.Name].Frozen
	g.explore(r.steps)
	if c.Opponent == SelfPlay {
		g.selves = newSelves(g.role.Policy, c)
	}
	groups := append(slices.Clone(r.list()), g)
	slices.SortFunc(groups, func(a, b *group) int { return strings.Compare(a.role.Name, b.role.Name) })
	r.groups.Store(&groups)
	return g, nil
}

func (r *roster) newGroup(setup algo.Setup, before placement) (*group, error) {
	a, g := algorithmOf(setup.Config), &group{config: setup.Config, schedule: setup.Schedule}
	needs, err := a.needs(setup)
	if err == nil {
		err = r.budget.admit(setup.Group.Name, needs, r.config.Guard.MemoryGB)
	}
	if err == nil {
		g.placed, err = r.devices.place(&setup, a.load(setup.Config), before)
	}
	if err == nil {
		g.learner, err = a.make(setup)
	}
	return g, err
}

// inherit records what is true of weights that were trained under another design: that they need a mask,
// and the worlds' interval.
func (r *roster) inherit(g *group, trained model.Design) {
	design := &g.learner.Policy().Design
	design.Masked = trained.Masked
	design.Interval = cmp.Or(r.interval, trained.Interval)
	noteInterval(r.log, design.Name, trained.Interval, r.interval)
}

func noteInterval(log *finding.Log, group string, trained, now float64) {
	if warning := finding.IntervalChanged(trained, now, "group "+group+"'s policy was trained at", "the environment"); warning != nil {
		log.Add(finding.Apart(warning, fmt.Sprint(trained, now)))
	}
}

// explore sets the group's noise for a point in the run.
func (g *group) explore(steps int64) {
	if g.role.Learns {
		g.role.Noise = g.learner.Noise(steps)
	}
}

// pastSelf is the cast.Opponent of self-play.
func (r *roster) pastSelf(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
	return r.find(own.Name).selves.pick(b, own)
}
