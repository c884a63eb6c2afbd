// Package policymap decides who acts for each life: which group's policy, or which opponent.
//
// A life's controller follows from its birth alone, so it is the same on any thread and after a resume.
package policymap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// SelfPlay is the opponent setting under which a policy plays its own present and past versions.
const SelfPlay = "self"

// idField is the name of the field that the agent_ids setting adds.
const idField = "agent_id"

var errAlone = finding.Refuse("an opponent is set, but this world has only one agent",
	`If its opponent is inside it, leave the setting out: eval counts wins from info["won"] and info["lost"].`)

// Opponent gives the controller for a life on the other side. own is the controller that it would have had.
type Opponent func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error)

// LearnerFor gives the controller for a group, as its policy sees it. whole is that group as the world gives it.
type LearnerFor func(spaces, whole env.Group) (*rollout.Controller, error)

// Mapper assigns a controller to each life. Worlds on different threads may call it at once.
type Mapper struct {
	config        *config.Config
	controllerFor LearnerFor
	opponent      Opponent // or nil
	patterns      []string // the groups that have some

	mu    sync.Mutex
	known sync.Map // *rollout.Controller by source
}

// source is a world's group, and the name of the policy that some of its agents get.
type source struct {
	spaces *env.Group
	name   string
	// ignored counts the group's undeclared inputs, which grow in play, so that the policy is told of new ones.
	ignored int
}

// New makes a mapper. controllerFor gives the controller for a group, as its policy sees it.
// Calls to it never overlap.
func New(c *config.Config, controllerFor func(env.Group) (*rollout.Controller, error), opponent Opponent) *Mapper {
	return NewForTraining(c, func(spaces, _ env.Group) (*rollout.Controller, error) {
		return controllerFor(spaces)
	}, opponent)
}

// NewForTraining is New for controllers whose critics may see more than their policies.
func NewForTraining(c *config.Config, controllerFor LearnerFor, opponent Opponent) *Mapper {
	m := &Mapper{config: c, controllerFor: controllerFor, opponent: opponent}
	for _, name := range c.GroupNames() {
		if len(c.Groups[name].Agents) > 0 {
			m.patterns = append(m.patterns, name)
		}
	}
	return m
}

// Prepare finds the controllers that the spec makes certain, so that any trouble with them comes before any work.
func (m *Mapper) Prepare(spec env.Spec) error {
	if spec.Alone && m.opponent != nil {
		return errAlone
	}
	var names []string
	for _, g := range spec.Groups {
		names = append(names, g.Name)
	}
	for _, name := range m.config.GroupNames() {
		if len(names) > 0 && !spec.LateGroups && !slices.Contains(names, name) && !slices.Contains(m.patterns, name) {
			return finding.Refuse(
				fmt.Sprintf("there are settings for group %s, but the environment's groups are: %s",
					name, strings.Join(names, ", ")),
				fmt.Sprintf("To make a group of the agents whose ids fit a pattern: --set groups.%s.agents=%s",
					name, shell.Quote(name+"*")))
		}
	}
	if err := m.checkCriticFields(spec); err != nil {
		return err
	}
	for i := 0; i < len(spec.Groups) && m.patterns == nil; i++ {
		b := rollout.Birth{Group: new(schema.ForPolicy(spec.Groups[i], m.config.Critic.Alone)), Whole: &spec.Groups[i]}
		controller, err := m.own(b)
		if err == nil && m.opponent != nil {
			_, err = m.opponent(b, controller)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCriticFields refuses a name that means no field, since the policy would then see what it was not meant to.
func (m *Mapper) checkCriticFields(spec env.Spec) error {
	var fields []env.Field
	var names []string
	for _, g := range spec.Groups {
		if len(schema.ForPolicy(g, m.config.Critic.Alone).Observation) == 0 {
			return finding.Refuse(fmt.Sprintf("critic.fields leaves the policy of group %s nothing to see", g.Name),
				"Name only some of its fields. In Python, the fields are the parts of a Dict space.")
		}
		for _, f := range g.Observation {
			fields, names = append(fields, f), append(names, f.Name)
		}
	}
	for _, pattern := range m.config.Critic.Fields {
		if len(fields) > 0 && !slices.ContainsFunc(fields, func(f env.Field) bool { return config.NamesField(pattern, f) }) {
			return finding.Refuse(fmt.Sprintf("critic.fields has %s, but no observation has such a field; the nearest is %s",
				pattern, config.Nearest(pattern, names)))
		}
	}
	return nil
}

// Map is a rollout.PolicyMapping.
func (m *Mapper) Map(b rollout.Birth) (*rollout.Controller, error) {
	controller, err := m.own(b)
	if err != nil || m.opponent == nil {
		return controller, err
	}
	if err := CheckSide(b); err != nil {
		return nil, err
	}
	if b.Side == Seat(m.config, b.Match) {
		return controller, nil
	}
	return m.opponent(b, controller)
}

// CheckSide refuses an agent that is on neither of two sides.
func CheckSide(b rollout.Birth) error {
	switch {
	case b.Name == "":
		return errAlone
	case b.Side > 1:
		return finding.Refuse(fmt.Sprintf("an opponent needs a world with two sides, but %s is a third", b.Name),
			"The sides are the world's two teams, or else its two groups, or else its two agents.",
			"To make teams of the agents whose ids fit patterns: --set "+shell.Quote("teams.red=red_*")+
				" --set "+shell.Quote("teams.blue=blue_*"))
	}
	return nil
}

// Seat is the learner's side in the match of a seed.
func Seat(c *config.Config, match seeds.Seed) int {
	if fixed := slices.Index([]string{"first", "second"}, c.Seat); fixed >= 0 {
		return fixed
	}
	return int(match.Named("seat") & 1)
}

func (m *Mapper) own(b rollout.Birth) (*rollout.Controller, error) {
	key := source{b.Group, b.Group.Name, len(b.Group.Ignored)}
	matches := func(name string) bool { return m.config.Groups[name].Matches(b.Name) }
	if i := slices.IndexFunc(m.patterns, matches); i >= 0 {
		key.name = m.patterns[i]
	}
	if controller, ok := m.known.Load(key); ok {
		return controller.(*rollout.Controller), nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	spaces := Seen(m.config, key.name, *b.Group)
	if err := (env.Spec{Groups: []env.Group{spaces}}).Validate(); err != nil {
		return nil, finding.Refuse(err.Error())
	}
	whole := *cmp.Or(b.Whole, b.Group)
	controller, err := m.controllerFor(spaces, whole)
	if err == nil {
		err = m.checkPrivileged(controller, whole)
	}
	if err == nil {
		m.known.Store(key, controller)
	}
	return controller, err
}

// checkPrivileged refuses agents that lack the fields which their critic reads.
func (m *Mapper) checkPrivileged(controller *rollout.Controller, whole env.Group) error {
	if controller.Central == nil || len(controller.Central.Design.Privileged) == 0 {
		return nil
	}
	read := schema.New(env.Group{Observation: controller.Central.Design.Privileged})
	differences := read.Differences(env.Group{Observation: m.config.Critic.Privileged(whole)})
	if differences == nil {
		return nil
	}
	headline := fmt.Sprintf("the critic of group %s reads other privileged fields than these agents have", controller.Name)
	return finding.Refuse(headline, append(differences, "Agents with different fields need groups of their own.")...)
}

// Seen is a world's group as the policy of a name sees it.
func Seen(c *config.Config, name string, g env.Group) env.Group {
	g = schema.ForPolicy(g, c.Critic.Alone)
	g.Name = name
	if c.ForGroup(name).AgentIDs > 0 {
		g.Observation = append(slices.Clone(g.Observation), env.Categories(idField, c.ForGroup(name).AgentIDs))
	}
	return g
}

// Choose finds, among a run's policies, the one for a group: that of its name, or else the only one.
func Choose(policies []*model.Policy, g env.Group, whose string) (*model.Policy, error) {
	p, err := Named(policies, g.Name, whose)
	if err != nil {
		return nil, err
	}
	if differences := p.Schema.Differences(g); differences != nil {
		return nil, Misfit(whose, g.Name, differences...)
	}
	return p, nil
}

// Misfit refuses a run's policy for a group.
func Misfit(whose, group string, lines ...string) error {
	headline := fmt.Sprintf("the policy of %s does not fit group %s of this environment", whose, group)
	return finding.Refuse(headline, lines...)
}

// Named is Choose for a policy that need not fit.
func Named(policies []*model.Policy, group, whose string) (*model.Policy, error) {
	if len(policies) == 1 {
		return policies[0], nil
	}
	var names []string
	for _, p := range policies {
		if p.Design.Name == group {
			return p, nil
		}
		names = append(names, p.Design.Name)
	}
	return nil, finding.Refuse(fmt.Sprintf("%s has no policy for group %s; its groups are: %s",
		whose, group, strings.Join(names, ", ")))
}
