package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// EvalWorlds is where a run is evaluated as it trains. It shares no world, opponent or random stream
// with training, so it cannot change what is learned.
type EvalWorlds struct {
	Runtime
	Config *config.Config
}

// evaluator plays the same episodes again and again, with the groups' policies as they stand.
type evaluator struct {
	EvalWorlds
	roster    *roster
	actors    *troupe
	collector *rollout.Collector
	// best is that of the policy in the run's folder. The file holds it, so no kill can part the two.
	best *evalResult
	// unscored is that policy, if its score is on other terms than these.
	unscored []*model.Policy
	// terms is the same for any two evaluations whose scores can be compared.
	terms string
	// playing, if set, takes the place of the groups' policies.
	playing []*model.Policy
}

// evalResult is how an evaluation went.
type evalResult struct {
	Steps int64 `json:"steps"`
	// MeanReturn is nil if no learner's life ended.
	MeanReturn *float64 `json:"mean_return"`
	Terms      string   `json:"terms"`
}

const verdictKey = "evaluation"

func newEvaluator(court EvalWorlds, r *roster) (*evaluator, error) {
	j := &evaluator{EvalWorlds: court, roster: r, playing: r.policies()}
	j.actors = &troupe{make: func(g env.Group) (*rollout.Controller, error) {
		role := &rollout.Controller{Name: g.Name, Schema: schema.New(g)}
		return role, j.update(role)
	}}
	director := policymap.New(j.Config, j.actors.roleFor, j.Opponent)
	if err := director.Prepare(j.Hosts.Spec()); err != nil {
		return nil, err
	}
	j.collector = rollout.New(j.episodes(j.Config, evalPurpose, director, int64(j.Config.Eval.Episodes)))
	return j, nil
}

// update gives a role its group's policy. A group that training has yet to meet acts at random.
func (j *evaluator) update(role *rollout.Controller) (err error) {
	i := slices.IndexFunc(j.playing, func(p *model.Policy) bool { return p.Design.Name == role.Name })
	role.Script = policymap.Random(0)
	if i >= 0 {
		role.Script = nil
		role.Policy, err = policymap.Choose(j.playing[i:i+1], role.Schema.Group, "the run")
	}
	return err
}

// recall reads the run's best policy, and how well it did.
func (j *evaluator) recall(dir *rundir.Dir, c *config.Config) {
	terms := *j.Config
	terms.Opponent = cmp.Or(c.Eval.Opponent, c.Opponent) // by now, the run's own copy
	j.terms = fmt.Sprint(terms.WorldDigest(), " ", c.Eval.Episodes)
	var best evalResult
	raw, err := os.ReadFile(filepath.Join(dir.Path(), rundir.BestFile))
	if err != nil || model.ReadNote(raw, verdictKey, &best) != nil || best.MeanReturn == nil {
		return
	}
	j.best = &best
	if best.Terms != j.terms {
		j.unscored, _ = model.Parse(raw)
	}
}

// play gives the scores of the groups that learn, and passes its findings on.
func (j *evaluator) play(ctx context.Context, policies []*model.Policy, longest int64, log *finding.Log) (r results.Result, err error) {
	j.playing = policies
	j.collector.Rewind()
	j.collector.Expect(longest)
	for _, m := range j.actors.members {
		m.lives, err = m.lives[:0], cmp.Or(err, j.update(m.role))
	}
	if err == nil {
		r, err = performOn(ctx, j.Runtime, j.actors, j.collector, j.actors.playAll)
	}
	const origin = "It came in an evaluation, whose episodes surefoot eval plays again."
	for _, f := range j.Log.Drain() {
		log.Add(finding.From(f, origin))
	}
	if fault, ok := errors.AsType[*finding.Finding](err); ok {
		err = finding.From(*fault, origin)
	}
	for name := range r.Groups {
		if g := j.roster.find(name); g == nil || !g.role.Learns {
			delete(r.Groups, name)
		}
	}
	r.MeanReturn = nil
	r.Complete()
	return r, err
}

// evaluationDue reports whether the run has passed a multiple of eval.every, or its end, since the last.
func (t *Trainer) evaluationDue() bool {
	if t.evaluator == nil || t.Steps == 0 {
		return false
	}
	every, last := t.config.Eval.Every, t.Evaluated
	return last.Terms != t.evaluator.terms && last.Steps > 0 || t.Steps/every > last.Steps/every || t.Steps >= t.config.Steps && t.Steps > last.Steps
}

// evaluate scores the policies, and keeps them if they are the best so far.
func (t *Trainer) evaluate(ctx context.Context) (map[string]results.Group, error) {
	j := t.evaluator
	if j.best != nil && j.best.Terms != j.terms { // it keeps its place only by playing again, on the new terms
		steps := j.best.Steps
		j.best = nil
		if _, _, err := t.score(ctx, j.unscored, steps); err != nil {
			return nil, err
		}
	}
	groups, now, err := t.score(ctx, t.roster.policies(), t.Steps)
	if err == nil {
		t.Evaluated = now
	}
	return groups, err
}

func (t *Trainer) score(ctx context.Context, policies []*model.Policy, steps int64) (map[string]results.Group, evalResult, error) {
	j := t.evaluator
	r, err := j.play(ctx, policies, t.longestEpisode(), t.Log)
	now := evalResult{Steps: steps, MeanReturn: r.MeanReturn, Terms: j.terms}
	if err != nil || now.MeanReturn == nil || j.best != nil && *now.MeanReturn <= *j.best.MeanReturn {
		return r.Groups, now, err
	}
	file, err := t.policyFile(&entrant{policies: policies}, Training{Steps: t.Steps, PolicySteps: steps})
	if err := cmp.Or(err, file.Encode(verdictKey, now)); err != nil {
		return nil, now, err
	}
	j.best = &now
	return r.Groups, now, t.dir.ReplacePolicy(rundir.BestFile, file.Write, t.Log)
}

// reachedTarget reports whether the latest evaluation has finished the run.
func (t *Trainer) reachedTarget() bool {
	target, last := t.config.Eval.Target, t.Evaluated
	return t.evaluator != nil && target != nil && last.Terms == t.evaluator.terms && last.MeanReturn != nil && *last.MeanReturn >= *target
}

func (t *Trainer) evaluations() *results.Evaluations {
	if t.evaluator == nil || t.evaluator.best == nil || t.evaluator.best.Terms != t.evaluator.terms || t.Evaluated.MeanReturn == nil {
		return nil
	}
	last, best := t.Evaluated, t.evaluator.best
	return &results.Evaluations{Steps: last.Steps, MeanReturn: *last.MeanReturn, BestSteps: best.Steps, BestReturn: *best.MeanReturn, Reached: t.reachedTarget()}
}
