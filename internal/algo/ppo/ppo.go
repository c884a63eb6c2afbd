// Package ppo is proximal policy optimisation (Schulman et al., 2017), with separate networks for the policy and
// the value, over one encoder of sets and memory. A2C is the same with one epoch, one minibatch and no clipping.
//
// [Learner.Learn] shows an update in order, loss.go has its loss, and advantage.go its targets.
package ppo

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/algo/onpolicy"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Learner implements [algo.Learner].
type Learner struct {
	*onpolicy.Learner
	state
	recovery *algo.Recovery[normalize.Values]

	targets
	sentValue, sentAdvantage, sentTarget compute.Floats
	// With overlap, proximal is each action's log-probability as an update begins, and lagWeight its importance.
	proximal, lagWeight []float32
	sentProximal        compute.Floats

	evaluate   algo.Pass // the critic on every row
	step       algo.Pass // one step on a minibatch
	criticStep algo.Pass // the same for the critic alone

	diagnostics algo.Diagnostics
	// The sum of the explained variances since the last metrics, and their number.
	explainedSum, explainedCount float64
}

// state is what a checkpoint keeps besides tensors.
type state struct {
	Updates      uint64                 `json:"updates"`
	Observations normalize.Observations `json:"observations"`
	CriticInputs normalize.Observations `json:"critic_inputs,omitzero"` // those of a central critic
	Rewards      normalize.Rewards      `json:"rewards"`
	Values       normalize.Values       `json:"values"`
	// Advantages are the recent ones, if rewards are rare.
	Advantages normalize.Values `json:"advantages,omitzero"`
	// InitialNoise is the setting as it was when the noise was last set from it.
	InitialNoise float64          `json:"initial_noise"`
	Offset       normalize.Offset `json:"offset"`
	Deadline     deadline         `json:"deadline,omitzero"`
	// RateCut is the logarithm of what the scheduled learning rate is divided by.
	RateCut float64 `json:"rate_cut,omitempty"`
	// Cloning is set if the weights come from imitation, or without their critic, until PPO has taken over.
	Cloning *cloning `json:"cloning,omitempty"`
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	return onpolicy.Needs(setup, "", "ppo", setup.Config.PPO.Batch, setup.Config.PPO.Minibatch)
}

// Load is that of a minibatch.
func Load(c *config.Config) algo.Load {
	rows := min(int64(c.PPO.Minibatch), int64(c.PPO.Batch), c.Steps)
	load := algo.Load{Rows: int(rows), Networks: 2, Gradients: c.PPO.Epochs}
	if c.Net.Memory > 0 {
		load.Window = c.PPO.Window
	}
	return load
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	c, device := setup.Config.PPO, setup.Device
	l := &Learner{
		Learner:   onpolicy.New(algo.NewBase(setup, setup.Design()), c.Minibatch, c.Window),
		sentValue: device.Floats(0), sentAdvantage: device.Floats(0), sentTarget: device.Floats(0),
		sentProximal: device.Floats(0),
	}
	l.BeforeEpoch = l.sendTargets
	weights, rng := make([]float32, l.Layout.Size), setup.Seed.Named("weights").Rand()
	l.Network().Init(weights, rng, model.ActorOutput, 0.01)
	l.Network().Init(weights, rng, model.CriticOutput, 1)
	l.Network().Init(weights, rng, model.Encoder, 0)
	l.setParams(weights)
	l.recovery = algo.NewRecovery(setup, &l.Layout, l.Params, &l.Values, l.restart)
	_, onCPU := device.(*cpu.Device)
	return l, l.compile(onCPU)
}

func (l *Learner) compile(fused bool) (err error) {
	values, network := &graph.Graph{}, l.Forward()
	values.Store(network.Output(model.CriticOutput), l.sentValue)
	if l.Config.Overlap {
		values.Store(l.distribution(network, l.logStd(network)).LogProb(l.action()), l.sentProximal)
	}
	if l.evaluate, err = l.Compile(values); err != nil {
		return err
	}
	if l.criticStep, err = l.CompileStep(l.criticLoss()); err != nil {
		return err
	}
	plain := l.loss(l.addPolicyLoss)
	loss := plain
	if fused {
		loss = l.loss(l.addFusedPolicyLoss)
	}
	low, high := l.logStdBounds()
	l.step, err = l.CompileStep(loss, compute.Clamp{Params: l.Params, Row: l.Policy().LogStd, Low: low, High: high})
	l.step.Graph = plain // whose every stage a trace can see
	return err
}

// Noise implements [algo.Learner].
func (*Learner) Noise(int64) float32 { return 1 }

// Learn implements [algo.Learner].
func (l *Learner) Learn(batch []*trajectory.Segment, at algo.Progress) error {
	c := l.Config
	l.Fill(batch)
	if len(l.Order) == 0 {
		return nil
	}
	defer l.shareCritic()
	// The normalisers move first, so that the weights are fitted to the ones that will act.
	// The stored log-probabilities are still those that the actions were drawn with.
	if c.Normalize.Observations && !l.warmingUp() {
		l.UpdateNormalizer(&l.Observations)
	}
	if c.Normalize.Observations {
		l.UpdateCentralNormalizer(&l.CriticInputs)
	}
	if c.Normalize.Rewards {
		l.centerAndClipRewards(batch)
	}
	l.Explorer.AddBonus(batch, l.Policy().Schema)
	l.Send()

	l.resize(l.Rows(), len(l.Order))
	l.sentValue.Resize(l.Rows())
	l.sentProximal.Resize(l.Rows())
	if err := l.evaluate.Run(0, l.Rows()); err != nil {
		return err
	}
	l.sentValue.Read(0, l.criticOutput)
	if slices.ContainsFunc(l.criticOutput, func(v float32) bool { return !isFinite(float64(v)) }) {
		return l.skip(&onpolicy.Failed{Pass: l.evaluate, Rows: l.Rows()}, at)
	}
	valuesBefore := l.Values
	if c.Normalize.Rewards && l.Values.Count == 0 && l.Gamma() < 1 {
		l.Values.Mean = steadyValue(batch, l.Gamma())
	}
	l.Deadline.set(l.Offset.Deadline(), l.Gamma())
	l.estimateReturns()
	if c.Normalize.Rewards {
		l.Values.Update(l.returns)
	}
	if !isFinite(l.Values.Std()) {
		l.Values = valuesBefore
		return l.recovery.Failed(algo.Failure{At: at, Runaway: valuesBefore.Std()})
	}
	if l.Explorer.Sparse() {
		l.Advantages.Update(l.advantages)
	}
	meanValue, explained := l.fitOfValues()
	if c.Overlap {
		l.correctLag()
	}
	l.scaleTargets(&l.first)

	step, rate := l.phase(l.rate(at))
	l.Optimizer.SetRate(rate)
	klLimit := onpolicy.Limit{Stat: klStat, Max: c.PPO.KLLimit}
	failed, err := l.Epochs(step, c.PPO.Epochs, klLimit, l.Seed.Named("shuffle").Numbered(l.Updates))
	if err != nil {
		return err
	}
	if failed != nil {
		l.Values = valuesBefore
		return l.skip(failed, at)
	}
	l.Updates++
	l.Deadline.learn(batch, l.advantages)
	l.advanceWarmUp()
	l.ShareActor()
	l.recovery.Applied(c.PPO.Epochs*l.Minibatches(), at)
	l.takeStats(rate, meanValue, explained)
	l.adaptRate(at)
	return nil
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// skip leaves out a whole update.
func (l *Learner) skip(failed *onpolicy.Failed, at algo.Progress) error {
	failure, err := l.Undo(failed, at, l.Offset.Value)
	if err != nil {
		return err
	}
	return l.recovery.Failed(failure)
}

// restart goes on from some weights, with a fresh optimiser.
func (l *Learner) restart(weights []float32) {
	l.setParams(weights)
	l.Optimizer.Reset()
}

// shareCritic gives the policy the critic as it is now.
func (l *Learner) shareCritic() {
	mean, std := l.valueScale()
	l.ShareCritic(l.WithOffset(model.Units{Scale: std, Shift: mean}, l.Offset))
}

func (l *Learner) logStdBounds() (low, high float32) {
	return float32(math.Log(l.Config.Noise.Min)), float32(math.Log(l.Config.Noise.Max))
}

// setParams replaces all the weights. The noise follows its settings, which may be new.
func (l *Learner) setParams(flat []float32) {
	low, high := l.logStdBounds()
	logStds := nn.Row(flat, l.Policy().LogStd, 0)
	for i, v := range logStds {
		if l.InitialNoise != l.Config.Noise.Initial {
			v = float32(math.Log(l.Config.Noise.Initial))
		}
		logStds[i] = min(max(v, low), high)
	}
	l.InitialNoise = l.Config.Noise.Initial
	l.Params.Write(0, flat)
	copy(l.Policy().Params.Data, flat)
}
