// Package dqn is deep Q-learning (Mnih et al., 2015) with masks, and with double Q-learning,
// a duelling output, n-step returns and prioritised replay as settings.
package dqn

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Learner implements algo.Learner.
type Learner struct {
	algo.Setup
	state
	policy     *model.Policy
	experience *algo.Experience

	params, target compute.Floats
	optimizer      *nn.Optimizer
	recovery       *algo.Recovery[float64]
	miss, stats    compute.Floats
	descend        algo.Pass
	sync           compute.Executable

	misses  []float32
	figures algo.Stats
	vitals  algo.Diagnostics
	epsilon float32
}

// state is what a checkpoint keeps besides tensors.
type state struct {
	algo.Counters
	// Unsynced is the steps that count toward the next target.
	Unsynced int64 `json:"unsynced"`
}

// Check refuses a group that DQN cannot train.
func Check(g env.Group) error {
	for _, h := range g.Action {
		if h.Kind == env.KindContinuous {
			return finding.Refuse(fmt.Sprintf("DQN chooses among options, but %s, an action of group %s, is continuous", h.Name, g.Name),
				"PPO takes any actions: --algo ppo")
		}
	}
	return nil
}

func replaying(c config.DQN) algo.ReplaySettings {
	return algo.ReplaySettings{Section: "dqn", Batch: c.Batch, Buffer: c.Buffer, NStep: c.NStep, BurnIn: c.BurnIn, LearnEvery: c.LearnEvery, Prioritised: c.Prioritised}
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) { return replaying(setup.Config.DQN).Needs(setup, 1) }

// Load counts the passes for the target as one more network.
func Load(c *config.Config) algo.Load { return algo.Load{Rows: c.DQN.Batch, Networks: 2, Gradients: 1} }

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	if err := Check(setup.Group); err != nil {
		return nil, err
	}
	c, design := setup.Config, setup.Design()
	design.Kind, design.Duelling = model.Values, c.DQN.Duelling
	l := &Learner{Setup: setup, policy: model.New(design), misses: make([]float32, c.DQN.Batch)}
	l.experience = algo.NewExperience(setup, replaying(c.DQN), l.policy, &l.Counters)
	l.miss, l.stats = setup.Device.Floats(c.DQN.Batch), setup.Device.Floats(int(compute.StatCount))
	l.params, l.target = setup.Device.Floats(l.policy.Layout.Size), setup.Device.Floats(l.policy.Layout.Size)
	l.optimizer = nn.NewOptimizer(setup.Device, c.Optimizer, &l.policy.Layout, l.params, c.MaxGradNorm)
	rng := setup.Seed.Named("weights").Rand()
	l.policy.Net.Init(l.policy.Params.Data, rng, 0.1)
	l.policy.Encoder.Init(l.policy.Params.Data, rng)
	l.params.Write(0, l.policy.Params.Data)
	l.target.Write(0, l.policy.Params.Data)
	l.recovery = algo.NewRecovery(setup, &l.policy.Layout, l.params, &l.RewardUnit, l.goBack)

	var err error
	if l.descend, err = setup.Compile(l.recordDescent()); err != nil {
		return nil, err
	}
	l.sync, err = setup.Device.Compile(&compute.Program{Updates: []compute.UpdateOp{compute.Polyak{To: l.target, From: l.params, Tau: float32(c.DQN.Tau)}}})
	return l, err
}

func (l *Learner) recordDescent() *compute.Program {
	d, body, net := &l.experience.Sent, l.policy.Encoder, l.policy.Net
	p := &compute.Program{Stats: l.stats}
	next := l.experience.EncodeInput(p, d.NextObs)
	judge := net.Forward(p, l.target, body.Forward(p, l.target, next).Input).Out()
	chooser := judge
	if l.Config.DQN.Double {
		chooser = net.Forward(p, l.params, body.Forward(p, l.params, next).Input).Out()
	}
	reading := body.Forward(p, l.params, l.experience.EncodeInput(p, d.Obs))
	values := net.Forward(p, l.params, reading.Input)
	grad := p.NewTensor(p.Width(values.Out()))
	p.Rows = append(p.Rows, compute.QLoss{
		Heads: l.policy.Schema.Heads, Duelling: l.policy.Design.Duelling,
		Out: values.Out(), NextOnline: chooser, NextTarget: judge, Grad: grad, Mask: d.Mask, NextMask: d.NextMask,
		Action: d.Action, Return: d.Return, Discount: d.Discount, Weight: d.Weight, TDError: l.miss,
	})
	reading.BackwardHead(p, values, grad)
	reading.Backward(p)
	l.optimizer.Record(p)
	return p
}

// Policy implements algo.Learner.
func (l *Learner) Policy() *model.Policy { return l.policy }

// Noise implements algo.Learner: it is the chance of a random legal action.
func (l *Learner) Noise(steps int64) float32 {
	c := l.Config.DQN
	left := max(0, 1-(l.Schedule.Position(steps)+1)/(c.EpsilonShare*float64(l.Schedule.Total)))
	l.epsilon = float32(c.EpsilonEnd + left*(c.EpsilonStart-c.EpsilonEnd))
	return l.epsilon
}

// Diagnostics implements algo.Learner.
func (l *Learner) Diagnostics() algo.Diagnostics { return l.vitals }

// Learn implements algo.Learner.
func (l *Learner) Learn(batch []*trajectory.Segment, at algo.Progress) error {
	c := l.Config.DQN
	if !l.experience.Store(batch) {
		return nil
	}
	draw, rate := l.experience.Plan(at, l.rescale), l.Rate(at)
	l.optimizer.SetRate(rate)
	defer l.share()
	for l.experience.Due() {
		l.experience.Draw(draw)
		if err := l.descend.Run(0, c.Batch); err != nil {
			return err
		}
		if l.figures.Skipped(l.stats) {
			if err := l.skip(at); err != nil {
				return err
			}
			draw = l.experience.Plan(at, l.rescale) // going back may have changed the unit
			continue
		}
		if c.Prioritised {
			l.miss.Read(0, l.misses)
			l.experience.Buffer.UpdatePriorities(&l.experience.Batch, l.misses)
		}
		l.recovery.Applied(1, at)
		l.Unsynced += c.LearnEvery
		if l.Unsynced >= c.SyncEvery {
			l.Unsynced %= c.SyncEvery
			if err := l.sync.Run(0, 0); err != nil {
				return err
			}
		}
	}
	l.takeFigures(rate)
	return nil
}

// share gives the policy the weights, and the unit that its values are in.
func (l *Learner) share() {
	l.params.Read(0, l.policy.Params.Data)
	l.policy.SetCritic(model.Units{Scale: l.Unit()})
}

// rescale follows a change in the unit of reward.
func (l *Learner) rescale(factor float32) {
	for _, params := range []compute.Floats{l.params, l.target} {
		flat := compute.Contents(params)
		l.policy.Net.ScaleOutput(flat, factor)
		params.Write(0, flat)
	}
}

func (l *Learner) skip(at algo.Progress) error {
	networks := []nn.Network{{Name: "network", Layers: l.policy.Net, Params: l.params}, {Name: "target network", Layers: l.policy.Net, Params: l.target}}
	f, err := l.experience.Blame(at, l.descend, networks)
	if err != nil {
		return err
	}
	return l.recovery.Failed(f)
}

func (l *Learner) goBack(weights []float32) {
	l.params.Write(0, weights)
	l.target.Write(0, weights)
	l.optimizer.Reset()
}
