// Package sac is soft actor-critic (Haarnoja et al., 2018): a squashed Gaussian, two critics with
// slow copies, and a temperature that follows the entropy. All three take their step together.
package sac

import (
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/offpolicy"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// firstTemperature is in the unit of reward, in which a usual one is about 1.
const firstTemperature = 0.1

// Learner implements [algo.Learner].
type Learner struct {
	*offpolicy.Learner
	logTemperature compute.Matrix
}

// loss is the sum of three, for a transition (s, a) that earned R on its way to s', with α the temperature:
//
//	y           = R + discount * (min Q_target(s', a') - α log π(a'|s'))    a' ~ π(·|s')
//	critics     = (Q1(s, a) - y)²/2 + (Q2(s, a) - y)²/2
//	policy      = α log π(ã|s) - min Q(s, ã)                                ã ~ π(·|s)
//	temperature = -log α * (log π(ã|s) + the target entropy)
func (l *Learner) loss() *graph.Graph {
	b, size := &l.Batch, l.Policy().Schema.Heads.Continuous
	noise, nextNoise := b.Normal(size), b.Normal(size)
	logAlpha := graph.Apply(graph.Layer{Op: compute.Parameter{Params: l.Params, Values: l.logTemperature}, Width: 1})
	alpha := logAlpha.Exp().StopGradient()
	g := &graph.Graph{}

	next := l.Observe(b.Next)
	nextAction, nextLogProb := l.sample(l.Online(next), nextNoise)
	nextQ := graph.Min(critics(l.Target(next), nextAction))
	y := b.Return.Add(b.Discount.Mul(nextQ.Sub(alpha.Mul(nextLogProb)))).StopGradient()

	online := l.Online(l.Observe(b.Now)).WithAction(graph.Load(b.Now.Action, size))
	q1, q2 := online.Output(model.Critic1Output), online.Output(model.Critic2Output)
	criticLoss := y.Sub(q1).Square().Add(y.Sub(q2).Square()).Scale(0.5).Named("the critics' loss")
	l.Stats.Report(g, "value_loss", criticLoss)
	l.Stats.Report(g, offpolicy.ValueStat, q1.Add(q2).Scale(0.5))
	g.Minimize(criticLoss)

	// The policy reads the features of images that the critics have computed, and only the critics' loss trains
	// those (Yarats et al., 2021).
	action, logProb := l.sample(online.Holding(model.Critic1Output), noise)
	policyLoss := alpha.Mul(logProb).Sub(graph.Min(critics(online.Frozen(), action))).Named("the policy's loss")
	l.Stats.Report(g, "policy_loss", policyLoss)
	l.Stats.Report(g, "entropy", logProb.Neg())
	g.Minimize(policyLoss)

	targetEntropy := l.Config.SAC.Entropy * float64(size)
	g.Minimize(logAlpha.Mul(logProb.Plus(targetEntropy).StopGradient()).Neg())
	return g
}

// sample draws from the policy, given standard normal noise.
func (l *Learner) sample(network *nn.Pass, noise *graph.Value) (action, logProb *graph.Value) {
	return nn.TanhNormal(network.Output(model.ActorOutput), noise, l.Policy().Design.StdBounds)
}

func critics(network *nn.Pass, action *graph.Value) (q1, q2 *graph.Value) {
	network = network.WithAction(action)
	return network.Output(model.Critic1Output), network.Output(model.Critic2Output)
}

// Noise implements [algo.Learner]. The policy's own soon falls to what the target entropy gives, with or without a
// reward to learn from. So until there is one, it is multiplied to cover the range of the actions.
func (l *Learner) Noise(int64) float32 {
	bounds := l.Config.Noise
	settled := math.Exp(l.Config.SAC.Entropy) / math.Sqrt(2*math.Pi*math.E) // the deviation of such a Gaussian
	factor := min(1, bounds.Max) / min(max(settled, bounds.Min), bounds.Max)
	return float32(1 + l.Ignorance()*(min(max(factor, 1), model.MaxNoise)-1))
}

// Metrics implements [algo.Learner].
func (l *Learner) Metrics() map[string]float64 {
	metrics := l.MetricsWith("policy_loss", "value_loss", "entropy")
	if metrics != nil {
		metrics["temperature"] = l.temperature()
	}
	return metrics
}

// temperature is in the environment's units of reward.
func (l *Learner) temperature() float64 {
	var log [1]float32
	l.Params.Read(l.logTemperature.Offset, log[:])
	return math.Exp(float64(log[0])) * l.Unit()
}

// bonus is the size of what the entropy adds to each reward.
func (l *Learner) bonus() float64 {
	entropy, _ := l.Stats.Latest("entropy")
	return l.temperature() * math.Abs(entropy)
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	if err := Check(setup.Group); err != nil {
		return nil, err
	}
	noise, design := setup.Config.Noise, setup.Design()
	design.Kind = model.Squashed
	design.StdBounds = [2]float32{float32(noise.Min), float32(noise.Max)}
	base := algo.NewBase(setup, design, "log_temperature")
	l := &Learner{Learner: offpolicy.New(base, settings(setup.Config.SAC))}
	l.logTemperature = compute.Matrix{Offset: l.Network().Layout.Size, Rows: 1, Columns: 1}

	// noise.min or noise.max may put the target entropy out of reach, and the temperature must not run away then.
	bound := compute.Clamp{Params: l.Params, Row: l.logTemperature, Low: -20, High: 20}
	return l, l.Start(offpolicy.Algorithm{
		Weights: l.firstWeights(), Loss: l.loss(), After: []compute.UpdateOp{bound},
		Rescale: l.rescale, Shift: l.shift, Bonus: l.bonus,
	})
}

func (l *Learner) firstWeights() []float32 {
	weights, rng := make([]float32, l.Layout.Size), l.Seed.Named("weights").Rand()
	net, noise := l.Network(), l.Config.Noise
	net.Init(weights, rng, model.ActorOutput, 0.01)
	net.Init(weights, rng, model.Encoder, 0)
	for _, critic := range []string{model.CriticOutput, model.Critic1Output, model.Critic2Output} {
		net.Init(weights, rng, critic, 0.1)
	}
	logStds := nn.Row(weights, net.Bias(model.ActorOutput), 0)[l.Policy().Schema.Heads.Continuous:]
	for i := range logStds {
		logStds[i] = float32(math.Log(min(max(noise.Initial, noise.Min), noise.Max)))
	}
	weights[l.logTemperature.Offset] = float32(math.Log(firstTemperature))
	return weights
}

// rescale follows a change in the unit of reward, which the temperature is measured in too.
func (l *Learner) rescale(weights []float32, factor float32) {
	l.Network().ScaleOutput(weights, model.Critic1Output, factor)
	l.Network().ScaleOutput(weights, model.Critic2Output, factor)
	weights[l.logTemperature.Offset] += float32(math.Log(float64(factor)))
}

func (l *Learner) shift(weights []float32, amount float32) {
	l.ShiftOutput(weights, model.Critic1Output, amount)
	l.ShiftOutput(weights, model.Critic2Output, amount)
}

// Check refuses a group that SAC cannot train.
func Check(g env.Group) error {
	for _, h := range g.Action {
		if h.Kind != env.KindContinuous {
			cause := fmt.Sprintf("SAC is for continuous actions, but %s, an action of group %s, is %s", h.Name, g.Name, h.Kind)
			return finding.Refuse(cause, "PPO takes any actions: --algo ppo")
		}
	}
	return nil
}

func settings(c config.SAC) offpolicy.Settings {
	return offpolicy.Settings{
		Section: "sac", Batch: c.Batch, Buffer: c.Buffer, NStep: c.NStep, BurnIn: c.BurnIn, LearnEvery: c.LearnEvery,
		SyncEvery: c.LearnEvery, Tau: c.Tau,
	}
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	return settings(setup.Config.SAC).Needs(setup, model.Squashed)
}

// Load counts the passes for the target, and through the critics to the action, as two more networks.
func Load(c *config.Config) algo.Load { return algo.Load{Rows: c.SAC.Batch, Networks: 5, Gradients: 1} }
