// Package dqn is deep Q-learning (Mnih et al., 2015) with masks. Double Q-learning (van Hasselt et al., 2016),
// a duelling output (Wang et al., 2016), n-step returns and prioritised replay are settings.
package dqn

import (
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/offpolicy"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Learner implements [algo.Learner].
type Learner struct {
	*offpolicy.Learner
	epsilon float32
}

// loss is, for a transition (s, a) that earned R on its way to s':
//
//	a' = argmax Q(s', ·)         by the target network, or with Double, by the online one
//	y  = R + discount * Q_target(s', a')
//	L  = weight * (y - Q(s, a))²/2    or the Huber loss
//
// With several choices, each has its own Q, and they share the mean of their targets.
func (l *Learner) loss() *graph.Graph {
	b, heads := &l.Batch, l.Policy().Schema.Heads
	legal, nextLegal := graph.NewChoices(heads, b.Now.Mask), graph.NewChoices(heads, b.Next.Mask)

	next := l.Observe(b.Next)
	target := l.Target(next)
	chooser := target
	if l.Config.DQN.Double {
		chooser = l.Online(next)
	}
	nextAction := nextLegal.ArgMax(chooser.Output(model.ActorOutput).Slice(0, heads.Logits()))
	y := b.Return.Add(b.Discount.Mul(l.q(target, nextLegal, nextAction).Mean()))

	q := l.q(l.Online(l.Observe(b.Now)), legal, graph.Load(b.Now.Action, heads.Size()))
	tdError := y.Sub(q)
	penalty := tdError.Square().Scale(0.5)
	if l.Config.DQN.Loss == "huber" {
		penalty = tdError.Huber()
	}
	loss := b.Weight.Mul(penalty.Mean()).Named("the loss")

	g := &graph.Graph{}
	l.Stats.Report(g, "value_loss", loss)
	l.Stats.Report(g, offpolicy.ValueStat, q.Mean())
	if l.Config.DQN.Prioritised {
		g.Store(tdError.Abs().Mean(), b.Errors)
	}
	g.Minimize(loss)
	return g
}

// q is Q(s, action) for each choice. A duelling network gives advantages and then V(s),
// and Q(s, a) = V(s) + A(s, a) - the mean of A(s, ·) over the legal options.
func (l *Learner) q(network *nn.Pass, legal graph.Choices, action *graph.Value) *graph.Value {
	out := network.Output(model.ActorOutput)
	if !l.Config.DQN.Duelling {
		return legal.Pick(out, action)
	}
	advantages, value := out.Slice(0, out.Width()-1), out.Slice(out.Width()-1, 1)
	return value.Add(legal.Pick(advantages, action)).Sub(legal.Mean(advantages))
}

// Noise implements [algo.Learner]: it is the chance of a random legal action.
func (l *Learner) Noise(steps int64) float32 {
	l.epsilon = l.Epsilon(steps)
	return l.epsilon
}

// Metrics implements [algo.Learner].
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.MetricsWith("value_loss")
	if metrics != nil {
		metrics["epsilon"] = float64(l.epsilon)
	}
	return metrics
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	if err := Check(setup.Group); err != nil {
		return nil, err
	}
	design := setup.Design()
	design.Kind, design.Duelling = model.Values, setup.Config.DQN.Duelling
	l := &Learner{Learner: offpolicy.New(algo.NewBase(setup, design), settings(setup.Config.DQN))}

	weights, rng := make([]float32, l.Layout.Size), setup.Seed.Named("weights").Rand()
	l.Network().Init(weights, rng, model.ActorOutput, 0.1)
	l.Network().Init(weights, rng, model.Encoder, 0)
	return l, l.Start(offpolicy.Algorithm{Weights: weights, Loss: l.loss(), Rescale: l.rescale, Shift: l.shift})
}

func (l *Learner) rescale(weights []float32, factor float32) {
	l.Network().ScaleOutput(weights, model.ActorOutput, factor)
}

// shift moves every output. A duelling network's advantages are taken from their mean, so there only V(s) counts.
func (l *Learner) shift(weights []float32, amount float32) {
	l.ShiftOutput(weights, model.ActorOutput, amount)
}

// Check refuses a group that DQN cannot train.
func Check(g env.Group) error { return algo.CheckDiscrete("DQN", g) }

// targetLag is how many steps the target network stays behind with tau=auto, unless it is moved less often than that.
const targetLag = 320

func settings(c config.DQN) offpolicy.Settings {
	if c.Tau == config.Auto {
		c.Tau = min(1, float64(c.SyncEvery)/targetLag)
	}
	return offpolicy.Settings{
		Section: "dqn", Batch: c.Batch, Buffer: c.Buffer, NStep: c.NStep, BurnIn: c.BurnIn, LearnEvery: c.LearnEvery,
		Prioritised: c.Prioritised, SyncEvery: c.SyncEvery, Tau: c.Tau,
	}
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	return settings(setup.Config.DQN).Needs(setup, model.Values)
}

// Load counts the passes for the target as one more network.
func Load(c *config.Config) algo.Load { return algo.Load{Rows: c.DQN.Batch, Networks: 2, Gradients: 1} }
