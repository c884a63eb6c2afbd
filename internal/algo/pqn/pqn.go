// Package pqn is the parallelised Q-network (Gallici et al., 2025), with masks: Q-learning with no replay buffer and
// no target network. Many worlds and layer normalisation keep it stable in their place.
package pqn

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/algo/onpolicy"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// The means that the loss reports, under the names of their metrics.
const lossStat, valueStat = "value_loss", "mean_value"

// Learner implements [algo.Learner].
type Learner struct {
	*onpolicy.Learner
	state
	recovery *algo.Recovery[float64]

	// These have an entry for each row of the table: max Q(s, ·), and G.
	best, target         []float32
	sentBest, sentTarget compute.Floats
	evaluate, step       algo.Pass

	epsilon     float32
	diagnostics algo.Diagnostics
}

// state is what a checkpoint keeps besides tensors.
type state struct {
	Updates      uint64                 `json:"updates"`
	Observations normalize.Observations `json:"observations"`
	algo.RewardScale
}

// lambdaReturns gives the targets of one agent's unbroken steps, by Peng's Q(λ). A random action does not cut them.
//
//	G[t] = reward[t] + γ (λ G[t+1] + (1-λ) max Q(s[t+1], ·))
//
// After the last step, G and max Q are both 0 on termination, and both the bootstrap row's best value on a cut.
func lambdaReturns(target, best []float32, s *trajectory.Segment, unit, gamma, lambda float64) {
	nextBest := 0.0
	if s.Ending != env.Terminated {
		nextBest = float64(best[s.Len()])
	}
	g := nextBest
	for t, reward := range slices.Backward(s.Reward) {
		g = float64(reward)/unit + gamma*(lambda*g+(1-lambda)*nextBest)
		target[t], nextBest = float32(g), float64(best[t])
	}
}

// bestValues stores max Q(s, ·) over the legal options. With several choices, it is the mean of each one's maximum.
func (l *Learner) bestValues() *graph.Graph {
	q, legal := l.values()
	g := &graph.Graph{}
	g.Store(legal.Pick(q, legal.ArgMax(q)).Mean(), l.sentBest)
	return g
}

// loss is, for a step (s, a) with the target G:
//
//	L = (Q(s, a) - G)² / 2
func (l *Learner) loss() *graph.Graph {
	q, legal := l.values()
	taken := legal.Pick(q, graph.Load(l.Sent.Action, l.Policy().Schema.Heads.Size()))
	loss := taken.Sub(graph.Load(l.sentTarget, 1)).Square().Mean().Scale(0.5).Named("the loss")

	g := l.NewGraph()
	l.Stats.Report(g, lossStat, loss)
	l.Stats.Report(g, valueStat, taken.Mean())
	g.Minimize(loss)
	return g
}

func (l *Learner) values() (q *graph.Value, legal graph.Choices) {
	return l.Forward().Output(model.ActorOutput), graph.NewChoices(l.Policy().Schema.Heads, l.Sent.Mask)
}

// Learn implements [algo.Learner].
func (l *Learner) Learn(batch []*trajectory.Segment, at algo.Progress) error {
	l.Fill(batch)
	if len(l.Order) == 0 {
		return nil
	}
	defer l.share()
	l.normalize(batch)
	l.Send()
	rate := l.Rate(at)
	l.Optimizer.SetRate(rate)
	failed, err := l.setTargets(batch)
	if failed == nil && err == nil {
		failed, err = l.Epochs(l.step, l.Config.PQN.Epochs, onpolicy.Limit{}, l.Seed.Named("shuffle").Numbered(l.Updates))
	}
	if err != nil {
		return err
	}
	if failed != nil {
		return l.skip(failed, at)
	}
	l.Updates++
	l.recovery.Applied(l.Config.PQN.Epochs*l.Minibatches(), at)
	l.Stats.Take(rate)
	value, _ := l.Stats.Latest(valueStat)
	l.diagnostics = algo.Diagnostics{Known: true, Value: value * l.Unit()}
	return nil
}

// setTargets makes them once for the whole update, with the weights that acted.
func (l *Learner) setTargets(batch []*trajectory.Segment) (*onpolicy.Failed, error) {
	rows := l.Rows()
	l.best, l.target = slices.Grow(l.best[:0], rows)[:rows], slices.Grow(l.target[:0], rows)[:rows]
	l.sentBest.Resize(rows)
	if err := l.evaluate.Run(0, rows); err != nil {
		return nil, err
	}
	l.sentBest.Read(0, l.best)
	if slices.ContainsFunc(l.best, func(v float32) bool { return !(max(v, -v) <= math.MaxFloat32) }) {
		return &onpolicy.Failed{Pass: l.evaluate, Rows: rows}, nil
	}
	row := 0
	for _, s := range batch {
		lambdaReturns(l.target[row:], l.best[row:], s, l.Unit(), l.Gamma(), l.Config.PQN.Lambda)
		row += s.Rows()
	}
	compute.Fill(l.sentTarget, l.target)
	return nil, nil
}

// normalize has the normalisers follow a batch. If the unit of reward grows, the network's values shrink to match.
func (l *Learner) normalize(batch []*trajectory.Segment) {
	c := l.Config.Normalize
	if c.Observations {
		l.UpdateNormalizer(&l.Observations)
	}
	if !c.Rewards {
		return
	}
	l.ObserveRewards(batch)
	if l.RewardUnit == 0 && l.Updates == 0 { // no value has been learned yet
		l.FindOffset(algo.AppendRewards(nil, batch))
		l.Offset.Subtract(batch)
	}
	l.ClipRewards(batch, l.Rewards.Limit())
	if factor, grew := l.GrowUnit(); grew {
		weights := compute.Contents(l.Params)
		l.Network().ScaleOutput(weights, model.ActorOutput, factor)
		l.Params.Write(0, weights)
	}
}

func (l *Learner) share() {
	l.ShareActor()
	l.ShareCritic(l.WithOffset(model.Units{Scale: l.Unit()}, l.Offset))
}

// skip leaves out a whole update.
func (l *Learner) skip(failed *onpolicy.Failed, at algo.Progress) error {
	// A huge value spoils the targets of the steps before it too, so the loss would blame the wrong one.
	if best := l.best[algo.Largest(l.best)]; max(best, -best) >= graph.Huge {
		failed.Pass, failed.First, failed.Rows = l.evaluate, 0, l.Rows()
	}
	failure, err := l.Undo(failed, at, l.Offset.Value)
	if err != nil {
		return err
	}
	return l.recovery.Failed(failure)
}

// Noise implements [algo.Learner]: it is the chance of a random legal action.
func (l *Learner) Noise(steps int64) float32 {
	l.epsilon = l.Epsilon(steps)
	return l.epsilon
}

// Diagnostics implements [algo.Learner].
func (l *Learner) Diagnostics() algo.Diagnostics { return l.diagnostics }

// Metrics implements [algo.Learner].
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.Stats.Metrics(lossStat, valueStat)
	if metrics != nil {
		metrics[valueStat] *= l.Unit()
		metrics["epsilon"] = float64(l.epsilon)
	}
	return metrics
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (l *Learner, err error) {
	if err := Check(setup.Group); err != nil {
		return nil, err
	}
	c, design := setup.Config.PQN, setup.Design()
	design.Kind = model.Values
	l = &Learner{
		Learner:  onpolicy.New(algo.NewBase(setup, design), c.Minibatch, c.Window),
		sentBest: setup.Device.Floats(0), sentTarget: setup.Device.Floats(0),
	}
	weights, rng := make([]float32, l.Layout.Size), setup.Seed.Named("weights").Rand()
	l.Network().Init(weights, rng, model.ActorOutput, 0.1)
	l.Network().Init(weights, rng, model.Encoder, 0)
	l.restart(weights)
	l.recovery = algo.NewRecovery(setup, &l.Layout, l.Params, &l.RewardUnit, l.restart)
	if l.evaluate, err = l.Compile(l.bestValues()); err != nil {
		return nil, err
	}
	l.step, err = l.CompileStep(l.loss())
	return l, err
}

// Check refuses a group that PQN cannot train.
func Check(g env.Group) error { return algo.CheckDiscrete("PQN", g) }

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	return onpolicy.Needs(setup, model.Values, "pqn", setup.Config.PQN.Batch, setup.Config.PQN.Minibatch)
}

// Load is that of a minibatch.
func Load(c *config.Config) algo.Load {
	rows := min(int64(c.PQN.Minibatch), int64(c.PQN.Batch), c.Steps)
	load := algo.Load{Rows: int(rows), Networks: 1, Gradients: c.PQN.Epochs}
	if c.Net.Memory > 0 {
		load.Window = c.PQN.Window
	}
	return load
}
