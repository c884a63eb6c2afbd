// Package ppo is proximal policy optimisation (Schulman et al., 2017), with separate networks
// for the policy and the value, over one body of sets and memory.
// A2C is the same with one epoch, one minibatch and no clipping.
package ppo

import (
	"math"
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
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
	warm     algo.Pass // the same for the critic alone

	shuffle rand.PCG
	kl      klMeter
	figures algo.Stats
	vitals  algo.Diagnostics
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
	// Cloning is set if the weights come from imitation, until PPO has taken over.
	Cloning *cloning `json:"cloning,omitempty"`
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) {
	c := setup.Config
	networks, err := setup.NetworkNeed(2)
	obs, _, action := setup.Group.Sizes()
	// A step is held as it was collected, in the batch's table, and on the device.
	step := 3 * 4 * float64(obs+action+c.Net.Memory+4)
	batch := algo.Need{Bytes: step * float64(min(int64(c.PPO.Batch), c.Steps)), What: "the batch", Cure: "a smaller ppo.batch", Shared: true}
	return []algo.Need{networks, batch}, err
}

// Load is that of a minibatch.
func Load(c *config.Config) algo.Load {
	load := algo.Load{Rows: int(min(int64(c.PPO.Minibatch), int64(c.PPO.Batch), c.Steps)), Networks: 2, Gradients: c.PPO.Epochs}
	if c.Net.Memory > 0 {
		load.Window = c.PPO.Window
	}
	return load
}

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	c := setup.Config
	l := &Learner{Setup: setup, policy: model.New(setup.Design())}
	l.layout = l.policy.Layout.Clone()
	_, critics := l.policy.AddCritics(&l.layout)
	l.critic = critics[0]
	l.params = setup.Device.Floats(l.layout.Size)
	l.optimizer = nn.NewOptimizer(setup.Device, c.Optimizer, &l.layout, l.params, c.MaxGradNorm)
	l.device = newDeviceTable(setup.Device)

	flat, rng := make([]float32, l.layout.Size), setup.Seed.Named("weights").Rand()
	l.policy.Net.Init(flat, rng, 0.01)
	l.critic.Init(flat, rng, 1)
	l.policy.Encoder.Init(flat, rng)
	l.setParams(flat)
	l.recovery = algo.NewRecovery(setup, &l.layout, l.params, &l.Values, l.goBack)

	var err error
	if l.evaluate, err = setup.Compile(l.recordEvaluation()); err != nil {
		return nil, err
	}
	if l.warm, err = setup.Compile(l.recordWarming()); err != nil {
		return nil, err
	}
	l.descend, err = setup.Compile(l.recordDescent())
	return l, err
}

// read records the body's pass over the table.
func (l *Learner) read(p *compute.Program) *nn.EncoderPass {
	d := &l.device
	return l.policy.Encoder.Forward(p, l.params, l.policy.EncodeInput(p, nn.Source{Obs: d.obs, Mean: d.mean, Scale: d.scale, Memory: d.memory, Continues: d.linked}))
}

// window is how many of the table's steps stay together, so that memory can be followed through them.
func (l *Learner) window() int {
	if l.policy.Design.Memory == 0 {
		return 1
	}
	return l.Config.PPO.Window
}

func (l *Learner) newDescent() *compute.Program {
	return &compute.Program{Order: l.device.order, SequenceLength: l.window(), Stats: l.device.stats}
}

func (l *Learner) recordEvaluation() *compute.Program {
	p, d := &compute.Program{}, &l.device
	value := l.critic.Forward(p, l.params, l.read(p).Input)
	p.Rows = append(p.Rows, compute.Store{From: value.Out(), To: d.value})
	return p
}

func (l *Learner) recordDescent() *compute.Program {
	d, c := &l.device, l.Config.PPO
	p := l.newDescent()
	reading := l.read(p)

	actor := l.policy.Net.Forward(p, l.params, reading.Input)
	actorGrad := p.NewTensor(p.Width(actor.Out()))
	p.Rows = append(p.Rows, compute.PolicyLoss{
		Distribution: l.policy.Distribution(actor.Out(), d.mask, l.params),
		Action:       d.action, OldLogProb: d.logProb, Advantage: d.advantage, Grad: actorGrad,
		Clip: float32(c.Clip), EntropyWeight: float32(c.Entropy),
	})
	reading.BackwardHead(p, actor, actorGrad)

	critic, criticGrad := l.recordValueLoss(p, reading)
	reading.BackwardHead(p, critic, criticGrad)
	reading.Backward(p)

	l.optimizer.Record(p)
	low, high := l.logStdBounds()
	p.Updates = append(p.Updates, compute.Clamp{Params: l.params, Row: l.policy.LogStd, Low: low, High: high})
	return p
}

func (l *Learner) recordValueLoss(p *compute.Program, reading *nn.EncoderPass) (critic nn.Pass, grad compute.Tensor) {
	critic, grad = l.critic.Forward(p, l.params, reading.Input), p.NewTensor(1)
	p.Rows = append(p.Rows, compute.ValueLoss{Out: critic.Out(), Grad: grad, Target: l.device.target, Weight: float32(l.Config.PPO.ValueWeight)})
	return critic, grad
}

// Policy implements algo.Learner.
func (l *Learner) Policy() *model.Policy { return l.policy }

// Noise implements algo.Learner.
func (*Learner) Noise(int64) float32 { return 1 }

// Diagnostics implements algo.Learner.
func (l *Learner) Diagnostics() algo.Diagnostics { return l.vitals }

// Learn implements algo.Learner.
func (l *Learner) Learn(batch []*trajectory.Segment, at algo.Progress) error {
	c, t, d := l.Config, &l.data, &l.device
	t.fill(batch, l.policy)
	if len(t.order) == 0 {
		return nil
	}
	defer l.shareCritic()
	// The normalisers move first, so that the weights are fitted to the ones that will act.
	// The stored log-probabilities are still those that the actions were drawn with.
	if c.Normalize.Observations && !l.warming() {
		l.Observations.Update(l.policy.Schema.Inputs, t.Obs, l.policy.Mean.Data, l.policy.Scale.Data)
	}
	if c.Normalize.Rewards {
		l.tameRewards(batch)
	}
	d.sendExperience(t, l.policy)

	if err := l.evaluate.Run(0, len(t.value)); err != nil {
		return err
	}
	d.value.Read(0, t.value)
	if !finite(t.value) {
		return l.skip(batch, at, l.evaluate, failure{rows: len(t.value)})
	}
	scale := l.Values
	value, explained := l.estimateAdvantages(batch)
	if spread := l.Values.Std(); spread-spread != 0 {
		l.Values = scale
		return l.recovery.Failed(algo.Failure{At: at, Runaway: scale.Std()})
	}
	compute.Fill(d.advantage, t.advantage)
	compute.Fill(d.target, t.target)

	descend, rate := l.phase(l.Rate(at))
	l.optimizer.SetRate(rate)
	if failed, err := l.epochs(descend, c.PPO.Epochs, c.PPO.KLLimit, l.Seed.Named("shuffle").Numbered(l.Updates)); err != nil {
		return err
	} else if failed.rows > 0 {
		l.Values = scale
		return l.skip(batch, at, descend, failed)
	}
	l.Updates++
	l.warmOn()
	l.params.Read(0, l.policy.Params.Data)
	l.recovery.Applied(c.PPO.Epochs*l.minibatches(), at)
	l.takeFigures(rate, value, explained)
	return nil
}

// shareCritic gives the policy the critic as it is now.
func (l *Learner) shareCritic() {
	units := model.Units{Scale: 1}
	if l.Config.Normalize.Rewards {
		units = model.Units{Scale: l.Values.Std(), Shift: l.Values.Mean}
	}
	if l.Offset.Value != 0 {
		units.Offset, units.Gamma = float64(l.Offset.Value), l.Config.Gamma
		if l.Offset.Died < math.MaxInt64 {
			units.Lifetime = l.Offset.Died
		}
	}
	l.params.Read(l.policy.Layout.Size, l.policy.SetCritic(units))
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
