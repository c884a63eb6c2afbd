package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
	"github.com/surefoot-rl/surefoot/internal/train/selection"
)

// EvalWorlds is where a run is evaluated as it trains, and under which settings.
type EvalWorlds struct {
	runner.Runtime
	Config *config.Config
}

// evaluator carries out eval.every, and keeps track of the best policies so far.
type evaluator struct {
	*eval.Evaluator
	worlds EvalWorlds
	// best is the score of the run's best-policy file. It is stored in that file, so the two always agree.
	best *evalResult
	// terms is the same for any two evaluations whose scores can be compared.
	terms string
	// unscored is the policies in that file, if their score is on other terms than these.
	unscored []*model.Policy
}

// evalResult is how an evaluation went.
type evalResult struct {
	Steps int64 `json:"steps"`
	// MeanReturn is nil if no learner's life ended.
	MeanReturn *float64 `json:"mean_return"`
	Terms      string   `json:"terms"`
}

// evalResultKey names the evalResult in the best-policy file.
const evalResultKey = "evaluation"

func newEvaluator(worlds EvalWorlds, policies []*model.Policy) (*evaluator, error) {
	e, err := eval.NewEvaluator(worlds.Config, worlds.Runtime, policies)
	if err != nil {
		return nil, err
	}
	return &evaluator{Evaluator: e, worlds: worlds}, nil
}

// readBest reads the run's best policies, and how well they did.
func (e *evaluator) readBest(dir *rundir.Dir, c *config.Config) {
	terms := *e.worlds.Config
	terms.Opponent = cmp.Or(c.Eval.Opponent, c.Opponent) // by now, the run's own copy
	e.terms = fmt.Sprint(terms.WorldDigest(), " ", c.Eval.Episodes)
	var best evalResult
	raw, err := os.ReadFile(filepath.Join(dir.Path(), rundir.BestFile))
	if err != nil || model.ReadNote(raw, evalResultKey, &best) != nil || best.MeanReturn == nil {
		return
	}
	e.best = &best
	if best.Terms != e.terms {
		e.unscored, _ = model.Parse(raw)
	}
}

// evaluationDue reports whether the run has passed a multiple of eval.every, or its end, since the last.
func (t *Trainer) evaluationDue() bool {
	if t.evaluator == nil || t.Steps == 0 {
		return false
	}
	every, last := t.config.Eval.Every, t.Evaluated
	termsChanged := last.Terms != t.evaluator.terms && last.Steps > 0
	ended := t.Steps >= t.config.Steps && t.Steps > last.Steps
	return termsChanged || ended || t.Steps/every > last.Steps/every
}

// evaluate scores the groups that learn, and keeps their policies if they are the best so far.
func (t *Trainer) evaluate(ctx context.Context) (map[string]results.Group, error) {
	e := t.evaluator
	if e.best != nil && e.best.Terms != e.terms { // the best must be scored again, on the new terms
		steps := e.best.Steps
		e.best = nil
		if _, err := t.score(ctx, e.unscored, steps); err != nil {
			return nil, err
		}
	}
	r, err := t.score(ctx, t.groups.policies(), t.Steps)
	if err == nil {
		t.Evaluated = evalResult{Steps: t.Steps, MeanReturn: r.MeanReturn, Terms: e.terms}
	}
	return r.Groups, err
}

// score evaluates the policies that the run had at a step, and writes them if they beat the best.
func (t *Trainer) score(ctx context.Context, policies []*model.Policy, steps int64) (results.Result, error) {
	e := t.evaluator
	r, err := e.Play(ctx, policies, t.longestEpisode(), t.Log)
	maps.DeleteFunc(r.Groups, func(name string, _ results.Group) bool {
		g := t.groups.find(name)
		return g == nil || !g.controller.Learns
	})
	r.MeanReturn = nil
	r.Complete()
	if err != nil || r.MeanReturn == nil || e.best != nil && *r.MeanReturn <= *e.best.MeanReturn {
		return r, err
	}
	best := evalResult{Steps: steps, MeanReturn: r.MeanReturn, Terms: e.terms}
	file, err := t.policyFile(selection.Choice{Policies: policies}, Training{Steps: t.Steps, PolicySteps: steps})
	if err := cmp.Or(err, file.Encode(evalResultKey, best)); err != nil {
		return r, err
	}
	e.best = &best
	return r, t.dir.ReplacePolicy(rundir.BestFile, file.Write, t.Log)
}

// reachedTarget reports whether the latest evaluation has finished the run.
func (t *Trainer) reachedTarget() bool {
	target, last := t.config.Eval.Target, t.Evaluated
	if t.evaluator == nil || target == nil || last.MeanReturn == nil {
		return false
	}
	return last.Terms == t.evaluator.terms && *last.MeanReturn >= *target
}

func (t *Trainer) evaluations() *results.Evaluations {
	e, last := t.evaluator, t.Evaluated
	if e == nil || e.best == nil || e.best.Terms != e.terms || last.MeanReturn == nil {
		return nil
	}
	return &results.Evaluations{
		Steps:      last.Steps,
		MeanReturn: *last.MeanReturn,
		BestSteps:  e.best.Steps,
		BestReturn: *e.best.MeanReturn,
		Reached:    t.reachedTarget(),
	}
}
