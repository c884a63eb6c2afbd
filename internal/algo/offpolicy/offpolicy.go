// Package offpolicy is what the algorithms that learn from a replay buffer have in common: the buffer, the target
// network, the normalisers, rolling back, and the checkpoint. An algorithm adds its networks and its loss.
package offpolicy

import (
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Settings is the settings that off-policy algorithms have alike.
type Settings struct {
	// Section is where they are, as in "dqn".
	Section              string
	Batch, Buffer, NStep int
	BurnIn, LearnEvery   int64
	Prioritised          bool
	// Every SyncEvery steps, the target network moves toward the online one by the share Tau.
	SyncEvery int64
	Tau       float64
}

// ValueStat is the name under which a loss must report the mean value of the actions that were taken.
const ValueStat = "mean_value"

// Algorithm is what an algorithm gives its [Learner].
type Algorithm struct {
	// Weights are the first ones.
	Weights []float32
	// Loss is that of a [Batch]. After follows each step of the optimiser.
	Loss  *graph.Graph
	After []compute.UpdateOp
	// Rescale multiplies by a factor everything among some weights that is measured in reward.
	Rescale func(weights []float32, factor float32)
	// Shift adds an amount to every value that some weights give.
	Shift func(weights []float32, amount float32)
	// Bonus, if set, gives that of [algo.Diagnostics] for the latest update.
	Bonus func() float64
}

// Learner implements all of [algo.Learner] but Noise and Metrics.
type Learner struct {
	*algo.Base
	Batch Batch

	settings  Settings
	algorithm Algorithm
	state     state
	target    compute.Floats
	recovery  *algo.Recovery[float64]
	step      algo.Pass
	sync      compute.Executable

	buffer *replay.Buffer
	fresh  []float32 // observations that the normaliser has yet to see
	sample replay.Batch
	source rand.PCG
	rng    *rand.Rand

	hindsight *replay.Hindsight // nil unless it is in use
	// goalFailures counts the batches in a row for which the world could not give rewards.
	goalFailures int

	diagnostics algo.Diagnostics
}

// state is what a checkpoint keeps besides tensors.
type state struct {
	Steps   int64  `json:"steps"`
	Updates uint64 `json:"updates"`
	// Unlearned is the steps that count toward the next gradient, and Unsynced toward the target's next move.
	Unlearned    int64                  `json:"unlearned"`
	Unsynced     int64                  `json:"unsynced"`
	Observations normalize.Observations `json:"observations"`
	algo.RewardScale
	// FirstRewards gathers some before the first gradient, to find their offset.
	FirstRewards []float32 `json:"first_rewards,omitempty"`
}

// New makes a learner, which cannot be used until [Learner.Start].
func New(base *algo.Base, settings Settings) *Learner {
	l := &Learner{Base: base, settings: settings, target: base.Device.Floats(base.Layout.Size)}
	l.Batch = newBatch(base.Device, settings.Batch)
	l.buffer = replay.New(base.Policy().Schema, settings.Buffer, settings.Prioritised, base.Pool)
	if base.GoalRewards != nil {
		l.hindsight = replay.NewHindsight(l.buffer, base.Policy().Schema.Group, base.GoalRewards)
	}
	l.rng = rand.New(&l.source)
	return l
}

// Online applies the network that learns.
func (l *Learner) Online(o *nn.Observation) *nn.Pass { return l.Network().Apply(l.Params, o) }

// Target applies the slow copy of the network.
func (l *Learner) Target(o *nn.Observation) *nn.Pass { return l.Network().ApplyTarget(l.target, o) }

// Start compiles the algorithm.
func (l *Learner) Start(a Algorithm) (err error) {
	l.algorithm = a
	l.restart(a.Weights)
	l.recovery = algo.NewRecovery(l.Setup, &l.Layout, l.Params, &l.state.RewardUnit, l.restart)
	if l.step, err = l.CompileStep(a.Loss, a.After...); err != nil {
		return err
	}
	polyak := compute.Polyak{To: l.target, From: l.Params, Tau: float32(l.settings.Tau)}
	l.sync, err = l.Device.Compile(&compute.Program{Updates: []compute.UpdateOp{polyak}})
	return err
}

// restart makes some weights those of every network, and has the optimiser start afresh.
func (l *Learner) restart(weights []float32) {
	l.Params.Write(0, weights)
	l.target.Write(0, weights)
	copy(l.Policy().Params.Data, weights)
	l.Optimizer.Reset()
}

// Unit is the reward, in the environment's units, that a learned value of 1 stands for.
func (l *Learner) Unit() float64 { return l.state.Unit() }

// Learn implements [algo.Learner].
func (l *Learner) Learn(batch []*trajectory.Segment, at algo.Progress) error {
	l.store(batch)
	if !l.due() {
		return nil
	}
	l.SendNormalizer()
	rate := l.Rate(at)
	l.Optimizer.SetRate(rate)
	defer l.share()
	for l.due() {
		if err := l.update(at); err != nil {
			return err
		}
	}
	l.Stats.Take(rate)
	if value, ok := l.Stats.Latest(ValueStat); ok {
		l.diagnostics = algo.Diagnostics{Known: true, Value: value * l.Unit()}
		if l.algorithm.Bonus != nil {
			l.diagnostics.Bonus = l.algorithm.Bonus()
		}
		if l.hindsight != nil { // whose rewards may be larger than any that was earned
			l.diagnostics.Bonus += l.hindsight.LargestReward()
		}
	}
	return nil
}

// update takes one step on a batch from the buffer.
func (l *Learner) update(at algo.Progress) error {
	if err := l.draw(at); err != nil {
		return err
	}
	if err := l.step.Run(0, l.settings.Batch); err != nil {
		return err
	}
	if l.Stats.Skipped() {
		return l.skip(at)
	}
	if l.settings.Prioritised {
		l.buffer.UpdatePriorities(&l.sample, l.Batch.readErrors())
	}
	l.recovery.Applied(1, at)
	l.state.Unsynced += l.settings.LearnEvery
	if l.state.Unsynced < l.settings.SyncEvery {
		return nil
	}
	l.state.Unsynced %= l.settings.SyncEvery
	return l.sync.Run(0, 0)
}

func (l *Learner) share() { l.ShareAll(l.WithOffset(model.Units{Scale: l.Unit()}, l.state.Offset)) }

// Diagnostics implements [algo.Learner].
func (l *Learner) Diagnostics() algo.Diagnostics { return l.diagnostics }

// MetricsWith gives the metrics that every off-policy algorithm has, with the named means. It may be nil.
func (l *Learner) MetricsWith(names ...string) map[string]float64 {
	metrics := l.Stats.Metrics(append(names, ValueStat)...)
	if metrics != nil {
		metrics[ValueStat] *= l.Unit()
		metrics["replay_size"] = float64(l.buffer.Len())
	}
	return metrics
}
