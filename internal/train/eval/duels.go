package eval

import (
	"context"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// These say how an opening is chosen, from so many games. It is at most maxOpening steps, and a part of a game.
const probeGames, maxOpening, openingsPerGame = 8, 4, 4

// Entrant is a player in a tournament.
type Entrant struct {
	Name string
	// Config says which of its policies each agent gets, and what that sees.
	Config *config.Config
	// It has Policies, or else a Script.
	Policies []*model.Policy
	Script   policymap.Opponent
}

// Duels plays entrants against one another, on the episodes of an evaluation.
type Duels struct {
	collector *rollout.Collector
	entrants  []Entrant
	mappings  []rollout.PolicyMapping
	seats     [2]rollout.PolicyMapping
}

// NewDuels refuses entrants that do not fit the worlds. Of the options, it reads Noise, Greedy and Longest.
func NewDuels(c *config.Config, rt runner.Runtime, entrants []Entrant, o Options) (*Duels, error) {
	spec := rt.Hosts.Spec()
	if spec.Alone {
		return nil, policymap.CheckSide(rollout.Birth{})
	}
	d := &Duels{entrants: entrants}
	for _, e := range entrants {
		for _, p := range e.Policies {
			runner.CheckInterval(rt.Log, p.Design.Name, p.Design.Interval, spec.Interval)
		}
		mapper, mapping := e.mapping(o)
		if err := mapper.Prepare(spec); err != nil {
			return nil, err
		}
		d.mappings = append(d.mappings, mapping)
	}
	options := rt.ScoringOptions(c, evalPurpose, nil, 0)
	options.Opposed, options.Rounds = true, options.Endless
	options.Opening.Script = policymap.Random(0)
	options.PolicyMapping = func(b rollout.Birth) (*rollout.Controller, error) {
		if err := policymap.CheckSide(b); err != nil {
			return nil, err
		}
		return d.seats[b.Side](b)
	}
	d.collector = rollout.New(options)
	d.collector.Expect(o.Longest)
	return d, nil
}

// mapping gives the entrant every life that it is asked about.
func (e Entrant) mapping(o Options) (*policymap.Mapper, rollout.PolicyMapping) {
	actors := &actorSet{make: func(g env.Group) (*rollout.Controller, error) {
		if e.Script != nil {
			return &rollout.Controller{Name: g.Name, Schema: schema.New(g)}, nil
		}
		return o.controllerFor(e.Policies, g, e.Name)
	}}
	mapper := policymap.New(e.Config, actors.controllerFor, nil)
	return mapper, func(b rollout.Birth) (*rollout.Controller, error) {
		own, err := mapper.Map(b)
		if err != nil || e.Script == nil {
			return own, err
		}
		return e.Script(b, own)
	}
}

// Run does the work on another goroutine, so that a stuck world cannot keep ctx from ending it.
// The methods below may be called only by the work.
func (d *Duels) Run(ctx context.Context, work func() error) (results.Result, error) {
	r, err := new(actorSet).runOn(ctx, d.collector, func(*rollout.Collector) error { return work() })
	r.World, r.Counts, r.Episodes = nil, nil, 0 // they are of the last games alone
	return r, err
}

// Endless reports whether the matches are the rounds of an endless world.
func (d *Duels) Endless() bool { return d.collector.Endless }

// Play plays the first so many matches, with these entrants in the first seat and the second.
// The results are valid until the next call.
func (d *Duels) Play(first, second int, matches, opening int64) ([]rollout.Result, error) {
	return d.play([2]rollout.PolicyMapping{d.mappings[first], d.mappings[second]}, matches, opening)
}

func (d *Duels) play(seats [2]rollout.PolicyMapping, matches, opening int64) ([]rollout.Result, error) {
	c := d.collector
	c.Rewind()
	d.seats, c.Opening.Steps = seats, opening
	if c.Endless {
		c.Matches = matches
	} else {
		c.Episodes = matches
	}
	if err := c.Play(); err != nil {
		return nil, err
	}
	c.Flush()
	return c.Results(), nil
}

// ChooseOpening gives the steps at the start of each match that should be played at random. That is none, unless
// the world has no chance in it, so that players who take their best actions would only ever play one game.
func (d *Duels) ChooseOpening() (steps int64, err error) {
	if d.Endless() {
		return 0, nil
	}
	player := max(0, slices.IndexFunc(d.entrants, func(e Entrant) bool { return e.Script == nil }))
	_, steady := d.entrants[player].mapping(Options{Greedy: true})
	games, err := d.play([2]rollout.PolicyMapping{steady, steady}, probeGames, 0)
	differs := func(r rollout.Result) bool { return r.Digest != games[0].Digest }
	if err != nil || len(games) == 0 || slices.ContainsFunc(games, differs) {
		return 0, err
	}
	return min(maxOpening, games[0].Steps/openingsPerGame), nil
}

// Close ends its threads. The worlds stay open.
func (d *Duels) Close() { d.collector.Close() }
