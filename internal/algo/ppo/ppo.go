// Package ppo is proximal policy optimisation (Schulman et al., 2017), with separate networks
// for the policy and the value. A2C is the same with one epoch, one minibatch and no clipping.
package ppo

import (
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/nn"
	"github.com/surefoot-rl/surefoot/internal/normalize"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// Learner implements algo.Learner.
type Learner struct {
	algo.Setup
	state
	policy *model.Policy

	layout    nn.Layout // the policy's parameters, then the critic's
	critic    nn.MLP
	params    compute.Floats
	optimizer *nn.Optimizer
	recovery  *algo.Recovery[normalize.Values]

	data     table
	device   deviceTable
	evaluate algo.Pass // the critic on every row
	descend  algo.Pass // one step on a minibatch

	shuffle rand.PCG
	figures algo.Figures
	vitals  algo.Vitals
	// The sum of the explained variances since the last metrics, and their number.
	explained, explains float64
}

// state is what a checkpoint keeps besides tensors.
type state struct {
	Updates      uint64                 `json:"updates"`
	Observations normalize.Observations `json:"observations"`
	Rewards      normalize.Rewards      `json:"rewards"`
	Values       normalize.Values       `json:"values"`
	// InitialNoise is the setting as it was when the noise was last set from it.
	InitialNoise float64 `json:"initial_noise"`
	Offset       offset  `json:"offset"`
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	c := setup.Config
	networks, err := setup.NetworkNeed(2)
	obs, _, action := setup.Group.Sizes()
	// A step is held as it was collected, in the batch's table, and on the device.
	step := 3 * 4 * float64(obs+action+4)
	batch := algo.Need{Bytes: step * float64(min(int64(c.PPO.Batch), c.Steps)), What: "the batch", Cure: "a smaller ppo.batch", Shared: true}
	return []algo.Need{networks, batch}, err
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	c := setup.Config
	l := &Learner{Setup: setup, policy: model.New(setup.Design())}
	l.layout = l.policy.Layout.Clone()
	l.critic = nn.NewMLP(&l.layout, "critic", l.policy.Schema.Inputs, c.Net.Hidden, 1, l.policy.Design.Activation)
	l.params = setup.Device.Floats(l.layout.Size)
	l.optimizer = nn.NewOptimizer(setup.Device, c.Optimizer, &l.layout, l.params, c.MaxGradNorm)
	l.device = newDeviceTable(setup.Device)

	flat, rng := make([]float32, l.layout.Size), setup.Seed.Named("weights").Rand()
	l.policy.Net.Init(flat, rng, 0.01)
	l.critic.Init(flat, rng, 1)
	l.setParams(flat)
	l.recovery = algo.NewRecovery(setup, &l.layout, l.params, &l.Values, l.goBack)

	var err error
	if l.evaluate, err = setup.Compile(l.recordEvaluation()); err != nil {
		return nil, err
	}
	l.descend, err = setup.Compile(l.recordDescent())
	return l, err
}

func (l *Learner) recordEvaluation() *compute.Program {
	p, d := &compute.Program{}, &l.device
	value := l.critic.Forward(p, l.params, l.policy.Encode(p, d.obs, d.mean, d.scale))
	p.Rows = append(p.Rows, compute.Store{From: value.Out(), To: d.value})
	return p
}

func (l *Learner) recordDescent() *compute.Program {
	d, c := &l.device, l.Config.PPO
	p := &compute.Program{Order: d.order, Stats: d.stats}
	in := l.policy.Encode(p, d.obs, d.mean, d.scale)

	actor := l.policy.Net.Forward(p, l.params, in)
	actorGrad := p.NewTensor(p.Width(actor.Out()))
	p.Rows = append(p.Rows, compute.PolicyLoss{
		Distribution: l.policy.Distribution(actor.Out(), d.mask, l.params),
		Action:       d.action, OldLogProb: d.logProb, Advantage: d.advantage, Grad: actorGrad,
		Clip: float32(c.Clip), EntropyWeight: float32(c.Entropy),
	})
	actor.Backward(p, actorGrad)

	critic := l.critic.Forward(p, l.params, in)
	criticGrad := p.NewTensor(1)
	p.Rows = append(p.Rows, compute.ValueLoss{Out: critic.Out(), Grad: criticGrad, Target: d.target, Weight: float32(c.ValueWeight)})
	critic.Backward(p, criticGrad)

	l.optimizer.Record(l.Device, p)
	low, high := l.logStdBounds()
	p.Closing = append(p.Closing, compute.Clamp{Params: l.params, Row: l.policy.LogStd, Low: low, High: high})
	return p
}

// Policy implements algo.Learner.
func (l *Learner) Policy() *model.Policy { return l.policy }

// Noise implements algo.Learner.
func (*Learner) Noise(int64) float32 { return 1 }

// Vitals implements algo.Learner.
func (l *Learner) Vitals() algo.Vitals { return l.vitals }

// Learn implements algo.Learner.
func (l *Learner) Learn(batch []*rollout.Stretch, at algo.Progress) error {
	c, t, d := l.Config, &l.data, &l.device
	if t.fill(batch, l.policy.Schema); len(t.order) == 0 {
		return nil
	}
	// The normalisers move first, so that the weights are fitted to the ones that will act.
	// The stored log-probabilities are still those that the actions were drawn with.
	if c.Normalize.Observations {
		l.Observations.Update(l.policy.Schema.Inputs, t.obs, l.policy.Mean.Data, l.policy.Scale.Data)
	}
	if c.Normalize.Rewards {
		l.tameRewards(batch)
	}
	d.sendExperience(t, l.policy)

	if err := l.evaluate.Run(0, len(t.value)); err != nil {
		return err
	}
	if d.value.Read(0, t.value); !finite(t.value) {
		return l.skip(batch, at, l.evaluate, 0, len(t.value), func() {})
	}
	scale := l.Values
	value, explained := l.estimateAdvantages(batch)
	if spread := l.Values.Spread(); spread-spread != 0 {
		l.Values = scale
		return l.recovery.Failed(algo.Failure{At: at, Runaway: scale.Spread()})
	}
	compute.Fill(d.advantage, t.advantage)
	compute.Fill(d.target, t.target)

	rate := l.Rate(at)
	l.optimizer.SetRate(rate)
	l.Seed.Named("shuffle").Numbered(l.Updates).Start(&l.shuffle)
	steps := len(t.order)
	minibatches := max(1, steps/c.PPO.Minibatch)
	gradients := c.PPO.Epochs * minibatches
	if gradients > 1 { // a lone one is applied whole or not at all
		l.optimizer.Mark()
	}
	undo := func() {
		if l.Values = scale; gradients > 1 {
			l.optimizer.Rewind()
		}
	}
	for range c.PPO.Epochs {
		if minibatches > 1 {
			shuffle(t.order, &l.shuffle)
		}
		compute.Fill(d.order, t.order)
		for i := range minibatches {
			first := steps * i / minibatches
			rows := steps*(i+1)/minibatches - first
			if err := l.descend.Run(first, rows); err != nil {
				return err
			}
			if l.figures.Skipped(d.stats) {
				return l.skip(batch, at, l.descend, first, rows, undo)
			}
		}
	}
	l.Updates++
	l.params.Read(0, l.policy.Params.Data)
	l.recovery.Applied(gradients, at)
	l.takeFigures(rate, value, explained)
	return nil
}

// shuffle is Fisher and Yates's. The bias of scaling 32 random bits is far too small to matter.
func shuffle(order []uint32, source *rand.PCG) {
	for i := len(order) - 1; i > 0; i-- {
		j := (source.Uint64() >> 32) * uint64(i+1) >> 32
		order[i], order[j] = order[j], order[i]
	}
}

func (l *Learner) logStdBounds() (low, high float32) {
	return float32(math.Log(l.Config.Noise.Min)), float32(math.Log(l.Config.Noise.Max))
}

// setParams replaces all the weights. The noise follows its settings, which may be new.
func (l *Learner) setParams(flat []float32) {
	low, high := l.logStdBounds()
	logStds := nn.Row(flat, l.policy.LogStd, 0)
	for i, v := range logStds {
		if l.InitialNoise != l.Config.Noise.Initial {
			v = float32(math.Log(l.Config.Noise.Initial))
		}
		logStds[i] = min(max(v, low), high)
	}
	l.InitialNoise = l.Config.Noise.Initial
	l.params.Write(0, flat)
	copy(l.policy.Params.Data, flat)
}
