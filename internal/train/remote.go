package train

import (
	"fmt"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/train/league"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// experienceSource is where the loop's experience comes from. The methods are those of a rollout.Collector.
type experienceSource interface {
	Collect(steps int64) error
	Flush()
	Steps() int64
	Results() []rollout.Result
	Rivals() []int64
	Totals() (map[string]int64, rollout.Measures)
	ActingShare() float64
	NoteEndless()
	SetStage(curriculum.Stage)

	Count(*rollout.Snapshot)
	CanSave() bool
	Save(*rollout.Snapshot) error
	Load(rollout.Snapshot) error

	Halt()
	Close()
}

// Remote is a source of experience whose worlds are on other machines, and act with copies of the policies.
type Remote interface {
	experienceSource
	Spec() env.Spec
	// Serve comes before the first Collect. The learner is used only within Collect and Flush.
	Serve(Learner)
	// Metrics cover the time since the last call.
	Metrics() map[string]float64
	// Any goroutine may call these.
	Describe() string
	Waiting() string
}

// Learner is a run as a Remote sees it.
type Learner struct{ t *Trainer }

// ControllerFor finds or makes a group.
func (l Learner) ControllerFor(spaces, whole env.Group) (*rollout.Controller, error) {
	return l.t.groups.learnerFor(spaces, whole)
}

// Controller finds a group, or gives nil.
func (l Learner) Controller(name string) *rollout.Controller {
	if g := l.t.groups.find(name); g != nil {
		return g.controller
	}
	return nil
}

// Report is a rollout.Reporter.
func (l Learner) Report(f *finding.Finding, episode *episodelog.Log) { l.t.report(f, episode) }

// Left is the steps that the run had yet to take at its last update, or that choosing the policy to ship may take.
func (l Learner) Left() int64 {
	return max(l.t.config.Steps-l.t.Steps, l.t.selectionEnd.Load()-l.t.collector.Steps())
}

// Odds say whom the learner is to meet in self-play.
func (l Learner) Odds() league.Odds { return l.t.odds }

// PolicySnapshot is a copy of all that acts for a group.
type PolicySnapshot struct {
	Design model.Design
	// Central is what the worlds must keep for its critic, or nil.
	Central *model.CentralDesign
	Noise   float32
	Hold    float32
	Decay   float64
	Learns  bool
	// Weights is the policy's, and Past those of its past selves, by step. None is new unless Era is.
	Weights []byte
	Past    map[int64][]byte
	Era     int
}

// Snapshots copies every group as it stands. A self-play pool is left out if the receiver knows its era.
func (l Learner) Snapshots(known func(group string, era int) bool) (snapshots []PolicySnapshot) {
	for _, g := range l.t.groups.list() {
		c := g.controller
		p := PolicySnapshot{
			Design: c.Policy.Design, Noise: c.Noise, Hold: c.Hold, Decay: c.Decay, Learns: c.Learns,
			Weights: c.Policy.MarshalWeights(),
		}
		if c.Central != nil {
			p.Central = c.Central.Design
		}
		if g.pool != nil {
			p.Era = g.pool.era
			if !known(c.Name, p.Era) {
				p.Past = g.pool.marshal()
			}
		}
		snapshots = append(snapshots, p)
	}
	return snapshots
}

// RemoteActor acts, on another machine, for the groups of a Learner.
type RemoteActor struct {
	Config *config.Config
	// Ask gets from the learner a group that the worlds have only now shown.
	Ask func(spaces, whole env.Group) (PolicySnapshot, error)
	// Odds are the Learner's. They may be set only while no world is acting.
	Odds league.Odds

	groups    sync.Map           // *group by name
	collector *rollout.Collector // nil at first
}

// Take loads a snapshot into its group. No world may be acting meanwhile.
func (a *RemoteActor) Take(p PolicySnapshot) error {
	g := a.find(p.Design.Name)
	var playing []int64
	if g != nil && a.collector != nil && p.Past != nil {
		playing = a.collector.Rivals()
	}
	if g == nil {
		g = &group{controller: policymap.Frozen(p.Design.Name, model.New(p.Design))}
		g.controller.Central = model.NewCentral(p.Central)
		if a.Config.Opponent == policymap.SelfPlay {
			g.pool = newOpponentPool(g.controller.Policy)
		}
		defer a.groups.Store(g.controller.Name, g)
	}
	g.controller.Noise, g.controller.Hold = p.Noise, p.Hold
	g.controller.Decay, g.controller.Learns = p.Decay, p.Learns
	err := g.controller.Policy.UnmarshalWeights(p.Weights)
	if err == nil && g.pool != nil && p.Past != nil {
		err = g.pool.unmarshal(p.Past, playing)
	}
	if err != nil {
		return fmt.Errorf("the learner's policy for group %s cannot be used: %w", g.controller.Name, err)
	}
	return nil
}

func (a *RemoteActor) find(name string) *group {
	g, _ := a.groups.Load(name)
	found, _ := g.(*group)
	return found
}

// Owns reports whether a controller is a group's own, and not an opponent's.
func (a *RemoteActor) Owns(controller *rollout.Controller) bool {
	g := a.find(controller.Name)
	return g != nil && g.controller == controller
}

func (a *RemoteActor) controllerFor(spaces, whole env.Group) (*rollout.Controller, error) {
	if g := a.find(spaces.Name); g != nil && g.controller.Schema.Differences(spaces) == nil {
		if len(spaces.Ignored) == 0 {
			return g.controller, nil
		}
		_, err := a.Ask(spaces, whole) // for the learner to record them
		return g.controller, err
	}
	p, err := a.Ask(spaces, whole) // which refuses spaces that differ
	if err == nil {
		err = a.Take(p)
	}
	if err != nil {
		return nil, err
	}
	return a.find(spaces.Name).controller, nil
}

// Collector runs the runtime's worlds as training would.
func (a *RemoteActor) Collector(rt runner.Runtime, report rollout.Reporter) (*rollout.Collector, error) {
	if a.Config.Opponent == policymap.SelfPlay {
		rt.Opponent = func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
			return a.find(own.Name).pool.pick(b, own)
		}
	}
	mapper := policymap.NewForTraining(a.Config, a.controllerFor, rt.Opponent)
	if err := mapper.Prepare(rt.Hosts.Spec()); err != nil {
		return nil, err
	}
	options := rt.TrainingOptions(a.Config, mapper, report)
	if a.Config.Opponent == policymap.SelfPlay {
		options.Rival = func(match seeds.Seed) int64 { return a.Odds.Draw(a.Config, match) }
	}
	a.collector = rollout.New(options)
	return a.collector, nil
}
