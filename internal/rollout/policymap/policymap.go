// Package policymap decides who acts for each life: which group's policy, or which opponent.
//
// A life's role follows from its birth alone, so it is the same on any thread and after a resume.
package policymap

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// SelfPlay is the opponent setting under which a policy plays its own present and past versions.
const SelfPlay = "self"

// idField is the name of the field that the agent_ids setting adds.
const idField = "agent_id"

var errAlone = finding.Refuse("an opponent is set, but this world has only one agent",
	`If its opponent is inside it, leave the setting out: eval counts wins from info["won"] and info["lost"].`)

// Opponent gives the role for a life on the other side. own is the role that it would have had.
type Opponent func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error)

// Mapper casts lives. Worlds on different threads may call it at once.
type Mapper struct {
	config   *config.Config
	roleFor  func(env.Group) (*rollout.Controller, error)
	opponent Opponent // or nil
	patterns []string // the groups that have some

	mu    sync.Mutex
	known sync.Map // *rollout.Role by source
}

// source is a world's group, and the name of the policy that some of its agents get.
type source struct {
	spaces *env.Group
	name   string
	// ignored counts the group's undeclared inputs, which grow in play, so that the policy is told of new ones.
	ignored int
}

// New makes a director. roleFor gives the role for a group, as its policy sees it; calls to it never overlap.
func New(c *config.Config, roleFor func(env.Group) (*rollout.Controller, error), opponent Opponent) *Mapper {
	d := &Mapper{config: c, roleFor: roleFor, opponent: opponent}
	for _, name := range c.GroupNames() {
		if len(c.Groups[name].Agents) > 0 {
			d.patterns = append(d.patterns, name)
		}
	}
	return d
}

// Prepare finds the roles that the spec makes certain, so that any trouble with them comes before any work.
func (d *Mapper) Prepare(spec env.Spec) error {
	if spec.Alone && d.opponent != nil {
		return errAlone
	}
	var names []string
	for _, g := range spec.Groups {
		names = append(names, g.Name)
	}
	for _, name := range d.config.GroupNames() {
		if len(names) > 0 && !slices.Contains(names, name) && !slices.Contains(d.patterns, name) {
			return finding.Refuse(fmt.Sprintf("there are settings for group %s, but the environment's groups are: %s", name, strings.Join(names, ", ")),
				fmt.Sprintf("To make a group of the agents whose ids fit a pattern: --set groups.%s.agents=%s", name, shell.Quote(name+"*")))
		}
	}
	for i := 0; i < len(spec.Groups) && d.patterns == nil; i++ {
		b := rollout.Birth{Group: &spec.Groups[i]}
		role, err := d.own(b)
		if err == nil && d.opponent != nil {
			_, err = d.opponent(b, role)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Map is a rollout.Casting.
func (d *Mapper) Map(b rollout.Birth) (*rollout.Controller, error) {
	role, err := d.own(b)
	switch {
	case err != nil || d.opponent == nil:
		return role, err
	case b.Name == "":
		return nil, errAlone
	case b.Side > 1:
		return nil, finding.Refuse(fmt.Sprintf("an opponent needs a world with two sides, but %s is a third", b.Name),
			"The sides are the world's two groups, or else its two agents.")
	case b.Side == d.seat(b):
		return role, nil
	}
	return d.opponent(b, role)
}

// seat is the learner's side in an episode.
func (d *Mapper) seat(b rollout.Birth) int {
	if fixed := slices.Index([]string{"first", "second"}, d.config.Seat); fixed >= 0 {
		return fixed
	}
	return int(b.Episode.Named("seat") & 1)
}

func (d *Mapper) own(b rollout.Birth) (*rollout.Controller, error) {
	key := source{b.Group, b.Group.Name, len(b.Group.Ignored)}
	if i := slices.IndexFunc(d.patterns, func(name string) bool { return d.config.Groups[name].Matches(b.Name) }); i >= 0 {
		key.name = d.patterns[i]
	}
	if role, ok := d.known.Load(key); ok {
		return role.(*rollout.Controller), nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	spaces := Seen(d.config, key.name, *b.Group)
	if err := (env.Spec{Groups: []env.Group{spaces}}).Validate(); err != nil {
		return nil, finding.Refuse(err.Error())
	}
	role, err := d.roleFor(spaces)
	if err == nil {
		d.known.Store(key, role)
	}
	return role, err
}

// Seen is a world's group as the policy of a name sees it.
func Seen(c *config.Config, name string, g env.Group) env.Group {
	g.Name = name
	if c.ForGroup(name).AgentIDs > 0 {
		g.Observation = append(slices.Clone(g.Observation), env.Categories(idField, c.ForGroup(name).AgentIDs))
	}
	return g
}

// Choose finds, among a run's policies, the one for a group: that of its name, or else the only one.
func Choose(policies []*model.Policy, g env.Group, whose string) (*model.Policy, error) {
	i := slices.IndexFunc(policies, func(p *model.Policy) bool { return p.Design.Name == g.Name })
	if len(policies) == 1 {
		i = 0
	}
	if i < 0 {
		var names []string
		for _, p := range policies {
			names = append(names, p.Design.Name)
		}
		return nil, finding.Refuse(fmt.Sprintf("%s has no policy for group %s; its groups are: %s", whose, g.Name, strings.Join(names, ", ")))
	}
	if differences := policies[i].Schema.Differences(g); differences != nil {
		return nil, finding.Refuse(fmt.Sprintf("the policy of %s does not fit group %s of this environment", whose, g.Name), differences...)
	}
	return policies[i], nil
}
