// Package dqn is deep Q-learning (Mnih et al., 2015) with masks, and with double Q-learning,
// a duelling output, n-step returns and prioritised replay as settings.
package dqn

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/normalize"
	"github.com/surefoot-rl/surefoot/internal/replay"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// normalizeEvery is how many observations are gathered before the normaliser moves.
const normalizeEvery = 1024

// Learner implements algo.Learner.
type Learner struct {
	algo.Setup
	state
	policy *model.Policy
	memory *replay.Buffer
	fresh  []float32 // observations that the normaliser has yet to see

	params, target compute.Floats
	optimizer      *nn.Optimizer
	recovery       *algo.Recovery[float64]
	device         deviceBatch
	descend        algo.Pass
	sync           compute.Routine

	batch   replay.Batch
	misses  []float32
	source  rand.PCG
	rng     *rand.Rand
	figures algo.Figures
	vitals  algo.Vitals
	epsilon float32
}

// state is what a checkpoint keeps besides tensors.
type state struct {
	Steps   int64  `json:"steps"`
	Updates uint64 `json:"updates"`
	// Unlearned and Unsynced are the steps that count toward the next gradient and the next target.
	Unlearned    int64                  `json:"unlearned"`
	Unsynced     int64                  `json:"unsynced"`
	Observations normalize.Observations `json:"observations"`
	Rewards      normalize.Rewards      `json:"rewards"`
	// RewardUnit is what every learned value is measured in. It grows if larger prizes turn up.
	RewardUnit float64 `json:"reward_unit"`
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

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	c := setup.Config
	networks, err := setup.NetworkNeed(1)
	obs, _, _ := setup.Group.Sizes()
	// Each transition of a batch has two observations, held here and on the device.
	batch := algo.Need{Bytes: 4 * 4 * float64(obs) * float64(c.DQN.Batch), What: "batch", Cure: "a smaller dqn.batch"}
	rows := float64(min(int64(c.DQN.Buffer), c.Steps))
	buffer := algo.Need{Bytes: rows * float64(replay.RowBytes(schema.New(setup.Group))), What: "replay buffer", Cure: "a smaller dqn.buffer"}
	return []algo.Need{networks, batch, buffer}, err
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	if err := Check(setup.Group); err != nil {
		return nil, err
	}
	c, design := setup.Config, setup.Design()
	design.Kind, design.Duelling = model.Values, c.DQN.Duelling
	l := &Learner{Setup: setup, policy: model.New(design), device: newDeviceBatch(setup.Device), misses: make([]float32, c.DQN.Batch)}
	l.memory, l.rng = replay.New(l.policy.Schema, c.DQN.Buffer, c.DQN.Prioritised), rand.New(&l.source)
	l.params, l.target = setup.Device.Floats(l.policy.Layout.Size), setup.Device.Floats(l.policy.Layout.Size)
	l.optimizer = nn.NewOptimizer(setup.Device, c.Optimizer, &l.policy.Layout, l.params, c.MaxGradNorm)
	l.policy.Net.Init(l.policy.Params.Data, setup.Seed.Named("weights").Rand(), 0.1)
	l.params.Write(0, l.policy.Params.Data)
	l.target.Write(0, l.policy.Params.Data)
	l.recovery = algo.NewRecovery(setup, &l.policy.Layout, l.params, &l.RewardUnit, l.goBack)

	var err error
	if l.descend, err = setup.Compile(l.recordDescent()); err != nil {
		return nil, err
	}
	l.sync, err = setup.Device.Compile(&compute.Program{Closing: []compute.ClosingOp{compute.Blend{To: l.target, From: l.params, Share: float32(c.DQN.Tau)}}})
	return l, err
}

func (l *Learner) recordDescent() *compute.Program {
	d, net := &l.device, l.policy.Net
	p := &compute.Program{Stats: d.stats}
	next := l.policy.Encode(p, d.nextObs, d.mean, d.scale)
	judge := net.Forward(p, l.target, next).Out()
	chooser := judge
	if l.Config.DQN.Double {
		chooser = net.Forward(p, l.params, next).Out()
	}
	values := net.Forward(p, l.params, l.policy.Encode(p, d.obs, d.mean, d.scale))
	grad := p.NewTensor(p.Width(values.Out()))
	p.Rows = append(p.Rows, compute.QLoss{
		Heads: l.policy.Schema.Heads, Duelling: l.policy.Design.Duelling,
		Out: values.Out(), NextChooser: chooser, NextJudge: judge, Grad: grad, Mask: d.mask, NextMask: d.nextMask,
		Action: d.action, Return: d.returns, Discount: d.discount, Weight: d.weight, Miss: d.miss,
	})
	values.Backward(p, grad)
	l.optimizer.Record(l.Device, p)
	return p
}

// Policy implements algo.Learner.
func (l *Learner) Policy() *model.Policy { return l.policy }

// Noise implements algo.Learner: it is the chance of a random legal action.
func (l *Learner) Noise(steps int64) float32 {
	c := l.Config.DQN
	left := max(0, 1-float64(steps+1)/(c.EpsilonShare*float64(l.Config.Steps)))
	l.epsilon = float32(c.EpsilonEnd + left*(c.EpsilonStart-c.EpsilonEnd))
	return l.epsilon
}

// Vitals implements algo.Learner.
func (l *Learner) Vitals() algo.Vitals { return l.vitals }

// Learn implements algo.Learner.
func (l *Learner) Learn(batch []*rollout.Stretch, at algo.Progress) error {
	c := l.Config.DQN
	l.remember(batch)
	if l.Unlearned < c.LearnEvery || l.memory.Len() == 0 {
		return nil
	}
	if l.Updates == 0 {
		l.normalizeFresh()
	}
	compute.Fill(l.device.mean, l.policy.Mean.Data)
	compute.Fill(l.device.scale, l.policy.Scale.Data)
	draw, rate := l.draw(at), l.Rate(at)
	l.optimizer.SetRate(rate)
	defer l.params.Read(0, l.policy.Params.Data)
	for ; l.Unlearned >= c.LearnEvery && l.memory.Len() > 0; l.Unlearned -= c.LearnEvery {
		l.Seed.Named("replay").Numbered(l.Updates).Start(&l.source)
		l.memory.Sample(&l.batch, draw, l.rng)
		l.device.send(&l.batch)
		if err := l.descend.Run(0, c.Batch); err != nil {
			return err
		}
		if l.Updates++; l.figures.Skipped(l.device.stats) {
			if err := l.skip(at); err != nil {
				return err
			}
			draw = l.draw(at) // going back may have changed the unit
			continue
		}
		l.device.miss.Read(0, l.misses)
		l.memory.Rank(&l.batch, l.misses)
		l.recovery.Applied(1, at)
		if l.Unsynced += c.LearnEvery; l.Unsynced >= c.SyncEvery {
			l.Unsynced %= c.SyncEvery
			if err := l.sync.Run(0, 0); err != nil {
				return err
			}
		}
	}
	l.takeFigures(rate)
	return nil
}

func (l *Learner) remember(batch []*rollout.Stretch) {
	c, size := l.Config, l.policy.Schema.Inputs.Size
	for _, s := range batch {
		l.memory.Add(s)
		l.Rewards.Add(s.Reward)
		l.Steps += int64(s.Len())
		l.Unlearned += min(int64(s.Len()), max(0, l.Steps-c.DQN.BurnIn))
		if c.Normalize.Observations && len(l.policy.Schema.Inputs.Floats) > 0 {
			l.fresh = append(l.fresh, s.Obs[:s.Len()*size]...)
		}
	}
	if len(l.fresh) >= normalizeEvery*size {
		l.normalizeFresh()
	}
	if c.Normalize.Rewards && l.Updates > 0 {
		l.HoldRewards(batch, l.Rewards.Limit()) // for its warning: the stored rewards are held as they are drawn
	}
}

func (l *Learner) normalizeFresh() {
	l.Observations.Update(l.policy.Schema.Inputs, l.fresh, l.policy.Mean.Data, l.policy.Scale.Data)
	l.fresh = l.fresh[:0]
}

func (l *Learner) draw(at algo.Progress) replay.Draw {
	c := l.Config
	d := replay.Draw{
		Rows: c.DQN.Batch, Steps: c.DQN.NStep, Gamma: float32(c.Gamma), RewardLimit: math.MaxFloat32, RewardScale: 1,
		Correction: 0.4 + 0.6*min(1, float64(at.Steps)/float64(c.Steps)),
	}
	if unit := l.Rewards.Unit(); c.Normalize.Rewards && unit > 0 {
		if unit > 2*l.RewardUnit {
			l.changeUnit(unit)
		}
		d.RewardLimit, d.RewardScale = float32(min(l.Rewards.Limit(), math.MaxFloat32)), float32(1/l.RewardUnit)
	}
	return d
}

// changeUnit scales both networks' outputs, so that the values that they stand for stay the same.
func (l *Learner) changeUnit(unit float64) {
	last := l.policy.Net[len(l.policy.Net)-1]
	for _, params := range []compute.Floats{l.params, l.target} {
		flat := compute.Contents(params)
		for i := last.Weights.Offset; i < last.Bias.Offset+last.Bias.Columns; i++ {
			flat[i] *= float32(cmp.Or(l.RewardUnit, unit) / unit)
		}
		params.Write(0, flat)
	}
	l.RewardUnit = unit
}
