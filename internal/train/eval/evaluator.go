package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// Evaluator plays the same episodes again and again during training, with policies that change.
// It shares no world, opponent or random stream with training, so it cannot change what is learned.
type Evaluator struct {
	actors    *actorSet
	collector *rollout.Collector
	policies  []*model.Policy
}

// NewEvaluator refuses worlds that do not fit the policies.
func NewEvaluator(c *config.Config, rt runner.Runtime, policies []*model.Policy) (*Evaluator, error) {
	e := &Evaluator{policies: policies}
	e.actors = &actorSet{make: func(g env.Group) (*rollout.Controller, error) {
		controller := &rollout.Controller{Name: g.Name, Schema: schema.New(g)}
		return controller, e.setPolicy(controller)
	}}
	mapper := policymap.New(c, e.actors.controllerFor, rt.Opponent)
	if err := mapper.Prepare(rt.Hosts.Spec()); err != nil {
		return nil, err
	}
	e.collector = rollout.New(rt.ScoringOptions(c, evalPurpose, mapper, int64(c.Eval.Episodes)))
	return e, nil
}

// setPolicy gives a controller its group's policy. A group that training has yet to meet acts at random.
func (e *Evaluator) setPolicy(controller *rollout.Controller) (err error) {
	i := slices.IndexFunc(e.policies, func(p *model.Policy) bool { return p.Design.Name == controller.Name })
	controller.Script = policymap.Random(0)
	if i < 0 {
		return nil
	}
	controller.Script = nil
	if controller.Policy, err = policymap.Choose(e.policies[i:i+1], controller.Schema.World.Group, "the run"); err == nil {
		controller.Schema = controller.Policy.Schema
	}
	return err
}

// Play scores the policies with their best actions, and adds any findings to the log.
// Longest is as in [Options].
func (e *Evaluator) Play(
	ctx context.Context, policies []*model.Policy, longest int64, log *finding.Log,
) (r results.Result, err error) {
	e.policies = policies
	e.collector.Rewind()
	e.collector.Expect(longest)
	for _, a := range e.actors.list {
		err = cmp.Or(err, e.setPolicy(a.controller))
	}
	if err == nil {
		r, err = e.actors.runOn(ctx, e.collector, e.actors.playAll)
	}
	const origin = "It happened in an evaluation. surefoot eval plays the same episodes."
	for _, f := range e.collector.Log.Drain() {
		log.Add(finding.From(f, origin))
	}
	if fault, ok := errors.AsType[*finding.Finding](err); ok {
		err = finding.From(*fault, origin)
	}
	return r, err
}

// Close ends its threads. The worlds stay open.
func (e *Evaluator) Close() { e.collector.Close() }
