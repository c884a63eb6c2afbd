package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/seeds"
)

// evaluationLimit cuts the episodes of an evaluation that has no max_episode_steps, so that it always ends.
const evaluationLimit = 10_000

// Evaluation is what to play.
type Evaluation struct {
	Policies []*model.Policy
	Episodes int64
	Noise    float64
}

// Evaluate plays whole episodes, chosen by seed, and sums up every life in them.
func Evaluate(ctx context.Context, c *config.Config, m Machinery, e Evaluation) (report.Result, error) {
	cast := &troupe{}
	for _, p := range e.Policies {
		cast.roles = append(cast.roles, &rollout.Role{Name: p.Design.Name, Schema: p.Schema, Policy: p, Noise: float32(e.Noise)})
	}
	options := rollout.Options{
		Hosts: m.Hosts, Casting: cast, Kernels: m.Kernels, Team: m.Team, Log: m.Log,
		Seed: seeds.Seed(c.Seed).Named("eval"), Reseed: c.Reseed, MaxEpisodeSteps: c.MaxEpisodeSteps, Episodes: e.Episodes,
	}
	if options.MaxEpisodeSteps == 0 {
		options.MaxEpisodeSteps = evaluationLimit
	}
	if m.Hosts.Spec().Endless {
		options.Lives = e.Episodes
	}
	collector := rollout.New(options)
	defer collector.Close()

	began, done := time.Now(), make(chan error, 1)
	go func() { done <- collector.Play() }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		collector.Halt()
		err = ctx.Err()
	}
	if fault, ok := errors.AsType[*finding.Finding](err); ok {
		m.Log.Add(fault)
	}
	r := report.Result{Status: report.StatusOf(err), Seconds: time.Since(began).Seconds(), Groups: map[string]report.Group{}, Findings: m.Log.List()}
	if err == nil {
		collector.Harvest()
		for _, role := range cast.roles {
			r.Groups[role.Name] = summarize(role.Harvest.Lives)
			for _, life := range role.Harvest.Lives {
				r.Steps += life.Length
			}
		}
	}
	r.Complete()
	return r, err
}

func summarize(lives []rollout.Life) report.Group {
	g := report.Group{Episodes: int64(len(lives))}
	if len(lives) == 0 {
		return g
	}
	var returns []float64
	var sum, squares, steps float64
	for _, life := range lives {
		returns, steps = append(returns, life.Return), steps+float64(life.Length)
		if life.Cut {
			g.Cut++
		}
	}
	slices.Sort(returns) // so that the sums do not depend on which world played which episode
	for _, r := range returns {
		sum += r
	}
	n := float64(len(lives))
	for _, r := range returns {
		squares += (r - sum/n) * (r - sum/n)
	}
	g.MeanReturn, g.MeanLength, g.StdReturn = new(sum/n), new(steps/n), new(math.Sqrt(squares/n))
	g.MinReturn, g.MaxReturn = &returns[0], &returns[len(returns)-1]
	return g
}

// troupe casts agents as the trained policies.
type troupe struct {
	roles  []*rollout.Role
	fitted sync.Map
}

// Cast implements rollout.Casting.
func (t *troupe) Cast(b rollout.Birth) (*rollout.Role, error) {
	if role, ok := t.fitted.Load(b.Group); ok {
		return role.(*rollout.Role), nil
	}
	role, err := t.roleFor(*b.Group)
	if err == nil {
		t.fitted.Store(b.Group, role)
	}
	return role, err
}

func (t *troupe) roleFor(g env.Group) (*rollout.Role, error) {
	role := t.Find(g.Name)
	if role == nil && len(t.roles) == 1 {
		role = t.roles[0]
	}
	if role == nil {
		var names []string
		for _, role := range t.roles {
			names = append(names, role.Name)
		}
		return nil, finding.Refuse(fmt.Sprintf("the run has no policy for group %s; its groups are: %s", g.Name, strings.Join(names, ", ")))
	}
	if differences := role.Schema.Differences(g); differences != nil {
		return nil, finding.Refuse(fmt.Sprintf("the policy of group %s does not fit this environment", role.Name), differences...)
	}
	return role, nil
}

// Find implements rollout.Casting.
func (t *troupe) Find(name string) *rollout.Role {
	if i := slices.IndexFunc(t.roles, func(r *rollout.Role) bool { return r.Name == name }); i >= 0 {
		return t.roles[i]
	}
	return nil
}
