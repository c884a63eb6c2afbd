package ppo

import (
	"cmp"
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// The means that the loss reports, under the names of their metrics.
const (
	policyLossStat      = "policy_loss"
	valueLossStat       = "value_loss"
	entropyStat         = "entropy"
	discreteEntropyStat = "discrete_entropy"
	klStat              = "kl"
	clippedStat         = "clip_fraction"
)

// loss is, for a step (s, a) with the advantage A and the value target V*:
//
//	ratio = π(a|s) / π_old(a|s)
//	L     = -min(ratio * A, clip(ratio, 1-ε, 1+ε) * A) - c_entropy * H(π(·|s)) + c_value * (V(s) - V*)²
func (l *Learner) loss(addPolicyLoss func(*graph.Graph, *nn.Pass)) *graph.Graph {
	g, network := l.NewGraph(), l.Forward()
	addPolicyLoss(g, network)
	l.addValueLoss(g, network)
	return g
}

func (l *Learner) addPolicyLoss(g *graph.Graph, network *nn.Pass) {
	c, policy := l.Config.PPO, l.distribution(network, l.logStd(network))
	oldLogProb, advantage := graph.Load(l.Sent.LogProb, 1), graph.Load(l.sentAdvantage, 1)
	epsilon := cmp.Or(c.Clip, math.Inf(1))

	logRatio := policy.LogProb(l.action()).Sub(oldLogProb).Bound(math.Inf(-1), compute.MaxLogRatio)
	ratio := logRatio.Exp()
	clipped := ratio.Clip(1-epsilon, 1+epsilon)
	loss := graph.Min(ratio.Mul(advantage), clipped.Mul(advantage)).Neg().Named("the policy's loss")
	entropy, discreteEntropy := policy.Entropy()

	l.Stats.Report(g, policyLossStat, loss)
	l.Stats.Report(g, entropyStat, entropy)
	l.Stats.Report(g, discreteEntropyStat, discreteEntropy)
	l.Stats.Report(g, klStat, ratio.Plus(-1).Sub(logRatio))
	l.Stats.Report(g, clippedStat, graph.Const(0).Less(ratio.Sub(clipped).Abs()))
	g.Minimize(loss.Sub(entropy.Scale(c.Entropy)))
}

func (l *Learner) addValueLoss(g *graph.Graph, network *nn.Pass) {
	value, target := network.Output(model.CriticOutput), graph.Load(l.sentTarget, 1)
	loss := value.Sub(target).Square().Named("the critic's loss")
	l.Stats.Report(g, valueLossStat, loss)
	g.Minimize(loss.Scale(l.Config.PPO.ValueWeight))
}

// addFusedPolicyLoss is addPolicyLoss as one operation, which only the CPU has.
// With a small network, the separate operations would take a tenth of the time.
func (l *Learner) addFusedPolicyLoss(g *graph.Graph, network *nn.Pass) {
	c, stats := l.Config.PPO, &l.Stats
	policy := l.Policy()
	g.MinimizeFused(network.Output(model.ActorOutput), func(out, grad compute.Tensor) compute.RowOp {
		return compute.ClippedSurrogate{
			Distribution: compute.Distribution{
				Heads: policy.Schema.Heads, Out: out, Mask: l.Sent.Mask, Params: l.Params, LogStd: policy.LogStd,
			},
			Action: l.Sent.Action, OldLogProb: l.Sent.LogProb, Advantage: l.sentAdvantage,
			Clip: float32(c.Clip), EntropyWeight: float32(c.Entropy), Grad: grad,
			LossStat: stats.Place(policyLossStat), KLStat: stats.Place(klStat), ClippedStat: stats.Place(clippedStat),
			EntropyStat: stats.Place(entropyStat), DiscreteEntropyStat: stats.Place(discreteEntropyStat),
		}
	})
}

// action is the one that was taken.
func (l *Learner) action() *graph.Value {
	return graph.Load(l.Sent.Action, l.Policy().Schema.Heads.Size())
}

// logStd is nil if no action is continuous.
func (l *Learner) logStd(network *nn.Pass) *graph.Value {
	if l.Policy().Schema.Heads.Continuous == 0 {
		return nil
	}
	return network.Output(model.LogStdOutput)
}

func (l *Learner) distribution(network *nn.Pass, logStd *graph.Value) nn.Distribution {
	return nn.NewDistribution(l.Policy().Schema.Heads, network.Output(model.ActorOutput), logStd, l.Sent.Mask)
}
