package train

import (
	"fmt"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// source is where the loop's experience comes from. The methods are those of a rollout.Collector.
type source interface {
	Collect(steps int64) error
	Flush()
	Steps() int64
	Totals() (map[string]int64, rollout.Measures)
	ActingShare() float64
	NoteEndless()

	Count(*rollout.Snapshot)
	CanSave() bool
	Save(*rollout.Snapshot) error
	Load(rollout.Snapshot) error

	Halt()
	Close()
}

// Remote is a source whose worlds are on other machines, and act with copies of the policies.
type Remote interface {
	source
	Spec() env.Spec
	// Serve comes before the first Collect. The learner is used only within Collect and Harvest.
	Serve(Learner)
	// Metrics are for the metrics, and cover the time since the last call.
	Metrics() map[string]float64
	// Any goroutine may call these.
	Describe() string
	Waiting() string
}

// Learner is a run as a Remote sees it.
type Learner struct{ t *Trainer }

// RoleFor finds or makes a group.
func (l Learner) RoleFor(g env.Group) (*rollout.Controller, error) { return l.t.roster.roleFor(g) }

// Role finds a group, or gives nil.
func (l Learner) Role(name string) *rollout.Controller {
	if g := l.t.roster.find(name); g != nil {
		return g.role
	}
	return nil
}

// Report keeps the tape that shows a finding, and notes in the finding where.
func (l Learner) Report(f *finding.Finding, episode *episodelog.Log) { l.t.report(f, episode) }

// Left is the steps that the run had yet to take at its last update, or that choosing the policy to ship may take.
func (l Learner) Left() int64 {
	return max(l.t.config.Steps-l.t.Steps, l.t.extraSteps.Load()-l.t.collector.Steps())
}

// PolicySnapshot is a copy of all that acts for a group.
type PolicySnapshot struct {
	Design model.Design
	Noise  float32
	Learns bool
	// Numbers is the policy's, and Past those of its past selves, which change only with Era.
	Numbers []byte
	Past    [][]byte
	Era     int
}

// Snapshots copies every group as it stands. The past selves are left out if known says that their era is.
func (l Learner) Snapshots(known func(group string, era int) bool) (players []PolicySnapshot) {
	for _, g := range l.t.roster.list() {
		p := PolicySnapshot{Design: g.role.Policy.Design, Noise: g.role.Noise, Learns: g.role.Learns, Numbers: g.role.Policy.MarshalWeights()}
		if g.selves != nil {
			p.Era = g.selves.era
			if !known(g.role.Name, p.Era) {
				for _, past := range g.selves.past {
					p.Past = append(p.Past, past.Policy.MarshalWeights())
				}
			}
		}
		players = append(players, p)
	}
	return players
}

// RemoteActor acts, on another machine, for the groups of a Learner.
type RemoteActor struct {
	Config *config.Config
	// Ask gets from the learner a group that the worlds have only now shown.
	Ask func(env.Group) (PolicySnapshot, error)

	groups sync.Map // *group by name
}

// Take makes a group act as a player does. Nobody may be acting for it.
func (u *RemoteActor) Take(p PolicySnapshot) error {
	g := u.find(p.Design.Name)
	if g == nil {
		g = &group{role: policymap.Frozen(p.Design.Name, model.New(p.Design))}
		if u.Config.Opponent == SelfPlay {
			g.selves = newSelves(g.role.Policy, u.Config.ForGroup(g.role.Name))
		}
		defer u.groups.Store(g.role.Name, g)
	}
	g.role.Noise, g.role.Learns = p.Noise, p.Learns
	err := g.role.Policy.UnmarshalWeights(p.Numbers)
	for i := 0; i < len(p.Past) && err == nil; i++ {
		err = g.selves.past[i].Policy.UnmarshalWeights(p.Past[i])
	}
	if err != nil {
		return fmt.Errorf("the learner's policy for group %s cannot be used: %w", g.role.Name, err)
	}
	return nil
}

func (u *RemoteActor) find(name string) *group {
	g, _ := u.groups.Load(name)
	found, _ := g.(*group)
	return found
}

// Owns reports whether a role is a group's own, and not an opponent's.
func (u *RemoteActor) Owns(role *rollout.Controller) bool {
	g := u.find(role.Name)
	return g != nil && g.role == role
}

func (u *RemoteActor) roleFor(spaces env.Group) (*rollout.Controller, error) {
	if g := u.find(spaces.Name); g != nil && g.role.Schema.Differences(spaces) == nil {
		if len(spaces.Ignored) == 0 {
			return g.role, nil
		}
		_, err := u.Ask(spaces) // for the learner to record them
		return g.role, err
	}
	p, err := u.Ask(spaces) // which refuses spaces that differ
	if err == nil {
		err = u.Take(p)
	}
	if err != nil {
		return nil, err
	}
	return u.find(spaces.Name).role, nil
}

// Collector runs the machinery's worlds as training would.
func (u *RemoteActor) Collector(m Runtime, report func(*finding.Finding, *episodelog.Log)) (*rollout.Collector, error) {
	if u.Config.Opponent == SelfPlay {
		m.Opponent = func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
			return u.find(own.Name).selves.pick(b, own)
		}
	}
	director := policymap.New(u.Config, u.roleFor, m.Opponent)
	if err := director.Prepare(m.Hosts.Spec()); err != nil {
		return nil, err
	}
	return m.training(u.Config, director, report), nil
}
