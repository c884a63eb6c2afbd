package eval

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// actorSet holds one controller for each group, made as the groups appear, and what each has played.
type actorSet struct {
	make    func(env.Group) (*rollout.Controller, error)
	list    []*actor
	overran bool // see [rollout.Collector.Overran]
}

type actor struct {
	controller *rollout.Controller
	lives      []rollout.Life
	matches    []rollout.Match
}

// actorsFor acts with an evaluation's policies.
func actorsFor(o Options) *actorSet {
	return &actorSet{make: func(g env.Group) (*rollout.Controller, error) {
		return o.controllerFor(o.Policies, g, "the run")
	}}
}

// controllerFor acts for a group with one of somebody's policies.
func (o Options) controllerFor(policies []*model.Policy, g env.Group, whose string) (*rollout.Controller, error) {
	p, err := policymap.Choose(policies, g, whose)
	if err != nil {
		return nil, err
	}
	return &rollout.Controller{Name: g.Name, Schema: p.Schema, Policy: p, Noise: o.noiseOf(p)}, nil
}

func (s *actorSet) controllerFor(g env.Group) (*rollout.Controller, error) {
	controller, err := s.make(g)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(s.list, func(a *actor) bool { return a.controller.Name == g.Name }); i >= 0 {
		return s.list[i].controller, nil
	}
	s.list = append(s.list, &actor{controller: controller})
	return controller, nil
}

// playAll plays the collector's episodes, whose lives take the place of any earlier ones.
func (s *actorSet) playAll(collector *rollout.Collector) error {
	for _, a := range s.list {
		a.lives, a.matches = a.lives[:0], a.matches[:0]
	}
	err := collector.Play()
	if err == nil {
		s.gather(collector)
		s.overran = collector.Overran()
	}
	return err
}

func (s *actorSet) gather(collector *rollout.Collector) {
	collector.Flush()
	for _, a := range s.list {
		if len(a.lives) > 0 { // which life it was is not known, but the mean is right
			a.lives[len(a.lives)-1].Return += a.controller.Batch.Arrears
		}
		a.lives = append(a.lives, a.controller.Batch.Lives...)
		a.matches = append(a.matches, a.controller.Batch.Matches...)
	}
}

// playFunc steps a collector until a command's work is done.
type playFunc func(*rollout.Collector) error

// run is runOn with a collector that is used once.
func (s *actorSet) run(ctx context.Context, options rollout.Options, play playFunc) (results.Result, error) {
	options.Scored = true
	collector := rollout.New(options)
	defer collector.Close()
	return s.runOn(ctx, collector, play)
}

// runOn plays on another goroutine, so that a stuck world cannot keep ctx from ending it.
// It sums up the lives that the actors gathered.
func (s *actorSet) runOn(ctx context.Context, collector *rollout.Collector, play playFunc) (results.Result, error) {
	log := collector.Log // a replay swaps the collector's as it goes
	defer collector.Watchdog.Start(ctx)()
	began := time.Now()
	done := make(chan error, 1)
	go func() { done <- play(collector) }()
	var err error
	select {
	case err = <-done:
	case hang := <-collector.Watchdog.Stuck():
		err = hang.Finding
	case <-ctx.Done():
		collector.Halt()
		err = ctx.Err()
	}
	log.Note(err)
	r := results.Result{
		Status:   results.StatusOf(err),
		Steps:    collector.Steps(),
		Seconds:  time.Since(began).Seconds(),
		Groups:   map[string]results.Group{},
		Findings: log.List(),
	}
	if err == nil {
		decided := int64(0)
		for _, a := range s.list {
			g := summarize(a.lives)
			g.Games = CountGames(a.matches, collector.Endless)
			r.Groups[a.controller.Name] = g
			decided += collector.Decisions(a.controller)
		}
		r.Steps = max(r.Steps, decided)
		r.Counts = collector.Counts
		r.World = collector.Measures.TakeMeans()
		r.Episodes = collector.Played()
	}
	r.Complete()
	return r, err
}

func summarize(lives []rollout.Life) results.Group {
	g := results.Group{Episodes: int64(len(lives))}
	if len(lives) == 0 {
		return g
	}
	var returns []float64
	var sum, squares, steps float64
	for _, life := range lives {
		returns = append(returns, life.Return)
		steps += float64(life.Length)
		if life.Cut {
			g.Cut++
		}
		g.ManyLives = g.ManyLives || life.Later
	}
	slices.Sort(returns) // so that the sums do not depend on which world played which episode
	for _, r := range returns {
		sum += r
	}
	n := float64(len(lives))
	for _, r := range returns {
		squares += (r - sum/n) * (r - sum/n)
	}
	g.MeanReturn = new(sum / n)
	g.MeanLength = new(steps / n)
	g.StdReturn = new(math.Sqrt(squares / n))
	g.MinReturn, g.MaxReturn = &returns[0], &returns[len(returns)-1]
	return g
}

func firstFault(findings []finding.Finding) error {
	if i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Fault }); i >= 0 {
		return &findings[i]
	}
	return nil
}
