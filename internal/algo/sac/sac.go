// Package sac is soft actor-critic (Haarnoja et al., 2018): a squashed Gaussian, two critics with
// slow copies, and a temperature that follows the entropy. All three take their step together.
package sac

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// firstTemperature is in the unit of reward, in which a usual one is about 1.
const firstTemperature = 0.1

// Learner implements algo.Learner.
type Learner struct {
	algo.Setup
	algo.Counters
	policy     *model.Policy
	experience *algo.Experience

	layout         nn.Layout  // the policy's parameters, then the critics', then the temperature
	body           nn.Encoder // the critics'
	critics        []nn.MLP
	logTemperature compute.Matrix
	params, target compute.Floats
	optimizer      *nn.Optimizer
	recovery       *algo.Recovery[float64]

	draws, nextDraws, stats compute.Floats
	normals                 []float32
	descend                 algo.Pass

	figures algo.Stats
	vitals  algo.Diagnostics
}

// Check refuses a group that SAC cannot train.
func Check(g env.Group) error {
	for _, h := range g.Action {
		if h.Kind != env.KindContinuous {
			return finding.Refuse(fmt.Sprintf("SAC is for continuous actions, but %s, an action of group %s, is %s", h.Name, g.Name, h.Kind),
				"PPO takes any actions: --algo ppo")
		}
	}
	return nil
}

func replaying(c config.SAC) algo.ReplaySettings {
	return algo.ReplaySettings{Section: "sac", Batch: c.Batch, Buffer: c.Buffer, NStep: c.NStep, BurnIn: c.BurnIn, LearnEvery: c.LearnEvery}
}

// Needs is the memory that a learner will take.
func Needs(setup algo.Setup) ([]algo.Need, error) { return replaying(setup.Config.SAC).Needs(setup, 3) }

// Load counts the passes for the target, and through the critics to the action, as two more networks.
func Load(c *config.Config) algo.Load { return algo.Load{Rows: c.SAC.Batch, Networks: 5, Gradients: 1} }

// New makes a learner with fresh weights.
func New(setup algo.Setup) (*Learner, error) {
	if err := Check(setup.Group); err != nil {
		return nil, err
	}
	c, design, device := setup.Config, setup.Design(), setup.Device
	design.Kind, design.Spread = model.Squashed, [2]float32{float32(c.Noise.Min), float32(c.Noise.Max)}
	l := &Learner{Setup: setup, policy: model.New(design), draws: device.Floats(0), nextDraws: device.Floats(0), stats: device.Floats(int(compute.StatCount))}
	l.experience = algo.NewExperience(setup, replaying(c.SAC), l.policy, &l.Counters)

	reals := l.policy.Schema.Heads.Continuous
	l.layout, l.normals = l.policy.Layout.Clone(), make([]float32, c.SAC.Batch*reals)
	l.body, l.critics = l.policy.AddCritics(&l.layout)
	l.logTemperature = l.layout.Vector("log_temperature", 1)
	l.params, l.target = device.Floats(l.layout.Size), device.Floats(l.layout.Size)
	l.optimizer = nn.NewOptimizer(device, c.Optimizer, &l.layout, l.params, c.MaxGradNorm)

	flat, rng := make([]float32, l.layout.Size), setup.Seed.Named("weights").Rand()
	l.policy.Net.Init(flat, rng, 0.01)
	l.policy.Encoder.Init(flat, rng)
	l.body.Init(flat, rng)
	for _, critic := range l.critics {
		critic.Init(flat, rng, 0.1)
	}
	logStd := float32(math.Log(min(max(c.Noise.Initial, c.Noise.Min), c.Noise.Max)))
	copy(nn.Row(flat, l.policy.Net.Last().Bias, 0)[reals:], slices.Repeat([]float32{logStd}, reals))
	flat[l.logTemperature.Offset] = float32(math.Log(firstTemperature))
	l.goBack(flat)
	l.recovery = algo.NewRecovery(setup, &l.layout, l.params, &l.RewardUnit, l.goBack)

	var err error
	l.descend, err = setup.Compile(l.recordDescent())
	return l, err
}

func (l *Learner) recordDescent() *compute.Program {
	p, sent, c := &compute.Program{Stats: l.stats}, &l.experience.Sent, l.Config.SAC
	temperature, reals := compute.Temperature{Params: l.params, Log: l.logTemperature}, l.policy.Schema.Heads.Continuous
	pair := func() [2]compute.Tensor { return [2]compute.Tensor{p.NewTensor(1), p.NewTensor(1)} }

	// The critics learn the reward, and the soft value of what the policy would do next.
	next, now := l.experience.EncodeInput(p, sent.NextObs), l.experience.EncodeInput(p, sent.Obs)
	_, _, nextDraw := l.recordPolicy(p, next, l.nextDraws)
	_, nextValues := l.recordCritics(p, l.target, l.body.Forward(p, l.target, next), nextDraw.Action)
	taken, reading := p.NewTensor(reals), l.body.Forward(p, l.params, now)
	p.Rows = append(p.Rows, compute.Load{From: sent.Action, To: taken})
	critics, values := l.recordCritics(p, l.params, reading, taken)
	valueLoss := compute.SoftQLoss{
		Temperature: temperature, Out: values, Next: nextValues, Grad: pair(), NextLogProb: nextDraw.LogProb, Return: sent.Return, Discount: sent.Discount,
	}
	p.Rows = append(p.Rows, valueLoss)
	for i, critic := range critics {
		reading.BackwardHead(p, critic, valueLoss.Grad[i])
	}
	reading.Backward(p)

	// The policy climbs the lesser critic, and its own entropy.
	seen, actor, draw := l.recordPolicy(p, now, l.draws)
	critics, values = l.recordCritics(p, l.params, reading, draw.Action)
	lesser, actionGrad := compute.MinQLoss{Out: values, Grad: pair()}, p.NewTensor(reals)
	p.Rows = append(p.Rows, lesser)
	for i, critic := range critics {
		in := critic.BackwardToInput(p, lesser.Grad[i], true)
		p.Rows = append(p.Rows, compute.Copy{From: in, FromAt: p.Width(in) - reals, To: actionGrad, Width: reals, Add: i > 0})
	}
	policyLoss := compute.TanhNormalGradient{
		TanhNormal: draw, Temperature: temperature, ActionGrad: actionGrad, Grad: p.NewTensor(2 * reals), TargetEntropy: float32(c.Entropy) * float32(reals),
	}
	p.Rows = append(p.Rows, policyLoss)
	seen.BackwardHead(p, actor, policyLoss.Grad)
	seen.Backward(p)

	l.optimizer.Record(p)
	p.Updates = append(p.Updates,
		compute.Clamp{Params: l.params, Row: l.logTemperature, Low: -20, High: 20}, // noise.min or noise.max may put the target out of reach
		compute.Polyak{To: l.target, From: l.params, Tau: float32(c.Tau)})
	return p
}

func (l *Learner) recordPolicy(p *compute.Program, o nn.EncodedInput, draws compute.Floats) (*nn.EncoderPass, nn.Pass, compute.TanhNormal) {
	reading := l.policy.Encoder.Forward(p, l.params, o)
	actor := l.policy.Net.Forward(p, l.params, reading.Input)
	draw := l.policy.TanhNormal(p, actor.Out(), draws)
	p.Rows = append(p.Rows, draw)
	return reading, actor, draw
}

func (l *Learner) recordCritics(p *compute.Program, params compute.Floats, r *nn.EncoderPass, action compute.Tensor) (passes [2]nn.Pass, values [2]compute.Tensor) {
	in := nn.Input{Floats: nn.Concat(p, r.Floats, action), Indices: r.Indices}
	for i, critic := range l.critics {
		passes[i] = critic.Forward(p, params, in)
		values[i] = passes[i].Out()
	}
	return passes, values
}

// Policy implements algo.Learner.
func (l *Learner) Policy() *model.Policy { return l.policy }

// Noise implements algo.Learner.
func (*Learner) Noise(int64) float32 { return 1 }

// Diagnostics implements algo.Learner.
func (l *Learner) Diagnostics() algo.Diagnostics { return l.vitals }

// Learn implements algo.Learner.
func (l *Learner) Learn(batch []*trajectory.Segment, at algo.Progress) error {
	if !l.experience.Store(batch) {
		return nil
	}
	rate := l.Rate(at)
	l.optimizer.SetRate(rate)
	defer l.share()
	for l.experience.Due() {
		l.experience.Draw(l.experience.Plan(at, l.rescale))
		for _, draws := range [...]compute.Floats{l.draws, l.nextDraws} {
			for i := range l.normals {
				l.normals[i] = float32(l.experience.Rand.NormFloat64())
			}
			compute.Fill(draws, l.normals)
		}
		if err := l.descend.Run(0, l.Config.SAC.Batch); err != nil {
			return err
		}
		if !l.figures.Skipped(l.stats) {
			l.recovery.Applied(1, at)
		} else if err := l.skip(at); err != nil {
			return err
		}
	}
	l.takeFigures(rate)
	return nil
}

// share gives the policy its weights and the critics'.
func (l *Learner) share() {
	l.params.Read(0, l.policy.Params.Data)
	l.params.Read(l.policy.Layout.Size, l.policy.SetCritic(model.Units{Scale: l.Unit()}))
}

// rescale follows a change in the unit of reward, which the temperature is measured in too.
func (l *Learner) rescale(factor float32) {
	for _, params := range []compute.Floats{l.params, l.target} {
		flat := compute.Contents(params)
		for _, critic := range l.critics {
			critic.ScaleOutput(flat, factor)
		}
		flat[l.logTemperature.Offset] += float32(math.Log(float64(factor)))
		params.Write(0, flat)
	}
}

func (l *Learner) skip(at algo.Progress) error {
	networks := []nn.Network{{Name: "policy", Layers: l.policy.Net, Params: l.params}}
	for i, critic := range l.critics {
		name := [...]string{"first", "second"}[i] + " critic"
		networks = append(networks, nn.Network{Name: name, Layers: critic, Params: l.params}, nn.Network{Name: name + "'s target", Layers: critic, Params: l.target})
	}
	f, err := l.experience.Blame(at, l.descend, networks)
	if err != nil {
		return err
	}
	return l.recovery.Failed(f)
}

func (l *Learner) goBack(weights []float32) {
	l.params.Write(0, weights)
	l.target.Write(0, weights)
	copy(l.policy.Params.Data, weights)
	l.optimizer.Reset()
}
