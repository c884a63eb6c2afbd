package algo

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// normalizeEvery is how many observations are gathered before the normaliser moves.
const normalizeEvery = 1024

// ReplaySettings is the settings that off-policy algorithms have alike.
type ReplaySettings struct {
	// Section is where they are, as in "dqn".
	Section              string
	Batch, Buffer, NStep int
	BurnIn, LearnEvery   int64
	Prioritised          bool
}

// Needs is the memory that an algorithm will take, whose networks are so many times the policy's size.
func (r ReplaySettings) Needs(setup Setup, networks float64) ([]Need, error) {
	weights, err := setup.NetworkNeed(networks)
	obs, _, _ := setup.Group.Sizes()
	// Each transition of a batch has two observations, held here and on the device.
	batch := Need{Bytes: 4 * 4 * float64(obs) * float64(r.Batch), What: "batch", Cure: "a smaller " + r.Section + ".batch"}
	rows := float64(min(int64(r.Buffer), setup.Config.Steps))
	buffer := Need{Bytes: rows * float64(replay.RowBytes(schema.New(setup.Group))), What: "replay buffer", Cure: "a smaller " + r.Section + ".buffer"}
	return []Need{weights, batch, buffer}, err
}

// Experience is an off-policy algorithm's replay buffer, with the normalisers that follow it, and
// the count of the gradients that are due.
type Experience struct {
	setup    Setup
	settings ReplaySettings
	tally    *Counters
	policy   *model.Policy
	fresh    []float32 // observations that the normaliser has yet to see
	source   rand.PCG

	Buffer *replay.Buffer
	// Batch is the latest that was drawn, and Sent is that on the device. Rand goes on from its draws.
	Batch replay.Batch
	Sent  DeviceBatch
	Rand  *rand.Rand
}

// Counters is what a checkpoint keeps of an Experience, besides tensors.
type Counters struct {
	Steps   int64  `json:"steps"`
	Updates uint64 `json:"updates"`
	// Unlearned is the steps that count toward the next gradient.
	Unlearned    int64                  `json:"unlearned"`
	Observations normalize.Observations `json:"observations"`
	Rewards      normalize.Rewards      `json:"rewards"`
	// RewardUnit is what every learned value is measured in. It grows if larger prizes turn up.
	RewardUnit float64 `json:"reward_unit"`
}

// Unit is RewardUnit, or 1 while there is none.
func (t *Counters) Unit() float64 { return cmp.Or(t.RewardUnit, 1) }

// DeviceBatch is a replay.Batch on the device, with the normaliser.
type DeviceBatch struct {
	Obs, NextObs, Action, Return, Discount, Weight, Mean, Scale compute.Floats
	Mask, NextMask                                              compute.Uint32s
}

// NewExperience makes an empty one, which keeps its counts in tally, and moves the policy's normaliser.
func NewExperience(setup Setup, settings ReplaySettings, policy *model.Policy, tally *Counters) *Experience {
	d := setup.Device
	e := &Experience{setup: setup, settings: settings, tally: tally, policy: policy, Buffer: replay.New(policy.Schema, settings.Buffer, settings.Prioritised)}
	e.Rand, e.Sent = rand.New(&e.source), DeviceBatch{
		d.Floats(0), d.Floats(0), d.Floats(0), d.Floats(0), d.Floats(0), d.Floats(0), d.Floats(0), d.Floats(0), d.Uint32s(0), d.Uint32s(0),
	}
	return e
}

// EncodeInput records the reading of one of the sent batch's observations.
func (e *Experience) EncodeInput(p *compute.Program, obs compute.Floats) nn.EncodedInput {
	return e.policy.EncodeInput(p, nn.Source{Obs: obs, Mean: e.Sent.Mean, Scale: e.Sent.Scale})
}

// Store takes in new steps, and reports whether a gradient is due.
func (e *Experience) Store(batch []*trajectory.Segment) (due bool) {
	c, t, inputs := e.setup.Config, e.tally, e.policy.Schema.Inputs
	for _, s := range batch {
		e.Buffer.Add(s)
		t.Rewards.Add(s.Reward)
		t.Steps += int64(s.Len())
		t.Unlearned += min(int64(s.Len()), max(0, t.Steps-e.settings.BurnIn))
		if c.Normalize.Observations && inputs.Stats() > 0 {
			e.fresh = append(e.fresh, s.Obs[:s.Len()*inputs.Size]...)
		}
	}
	if len(e.fresh) >= normalizeEvery*inputs.Size || e.Due() && t.Updates == 0 {
		t.Observations.Update(inputs, e.fresh, e.policy.Mean.Data, e.policy.Scale.Data)
		e.fresh = e.fresh[:0]
	}
	if c.Normalize.Rewards && t.Updates > 0 {
		e.setup.ClipRewards(batch, t.Rewards.Limit()) // for its warning: the stored rewards are held as they are drawn
	}
	if !e.Due() {
		return false
	}
	compute.Fill(e.Sent.Mean, e.policy.Mean.Data)
	compute.Fill(e.Sent.Scale, e.policy.Scale.Data)
	return true
}

// Due reports whether there have been steps enough for another gradient.
func (e *Experience) Due() bool {
	return e.tally.Unlearned >= e.settings.LearnEvery && e.Buffer.Len() > 0
}

// Plan says how to draw. If the unit of reward has to grow first, rescale gets the factor that
// keeps the networks' values standing for the same.
func (e *Experience) Plan(at Progress, rescale func(factor float32)) replay.Draw {
	c, t := e.setup.Config, e.tally
	d := replay.Draw{
		Rows: e.settings.Batch, Steps: e.settings.NStep, Gamma: float32(c.Gamma), RewardLimit: math.MaxFloat32, RewardScale: 1,
		Correction: 0.4 + 0.6*e.setup.Schedule.Overall(at.Steps),
	}
	if unit := t.Rewards.Unit(); c.Normalize.Rewards && unit > 0 {
		if unit > 2*t.RewardUnit {
			rescale(float32(cmp.Or(t.RewardUnit, unit) / unit))
			t.RewardUnit = unit
		}
		d.RewardLimit, d.RewardScale = float32(min(t.Rewards.Limit(), math.MaxFloat32)), float32(1/t.RewardUnit)
	}
	return d
}

// Draw sends the batch for the gradient that is due, and counts that as done.
func (e *Experience) Draw(d replay.Draw) {
	e.setup.Seed.Named("replay").Numbered(e.tally.Updates).Start(&e.source)
	e.tally.Updates, e.tally.Unlearned = e.tally.Updates+1, e.tally.Unlearned-e.settings.LearnEvery
	b, sent := &e.Batch, &e.Sent
	e.Buffer.Sample(b, d, e.Rand)
	compute.Fill(sent.Obs, b.Obs)
	compute.Fill(sent.NextObs, b.Next.Obs)
	compute.Fill(sent.Mask, b.Mask)
	compute.Fill(sent.NextMask, b.Next.Mask)
	compute.Fill(sent.Action, b.Action)
	compute.Fill(sent.Return, b.Return)
	compute.Fill(sent.Discount, b.Discount)
	compute.Fill(sent.Weight, b.Weight)
}

// Blame traces a gradient that was left out. Transitions that caused it leave the buffer, or
// they would be drawn again and again.
func (e *Experience) Blame(at Progress, pass Pass, networks []nn.Network) (Failure, error) {
	rows, b, layout := e.settings.Batch, &e.Batch, e.policy.Schema
	blame, err := nn.Trace(e.setup.Device, pass.Program, networks, 0, rows, rows)
	if err != nil {
		return Failure{}, err
	}
	inputs, heads := layout.Inputs.Size, layout.Heads.Size()
	f := Failure{
		At: at, Blame: blame, Schema: layout, Origin: "a transition in the replay buffer",
		Obs:     slices.Concat(b.Obs[blame.Row*inputs:][:inputs], b.Next.Obs[blame.Row*inputs:][:inputs]),
		Action:  b.Action[blame.Row*heads:][:heads],
		Rewards: "The rewards in its target came to " + schema.Number(float64(b.Return[blame.Row])*e.tally.Unit()) + ".",
	}
	if !blame.Widespread() {
		f.Origin += ", which will not be drawn again"
		for _, row := range blame.WildRows {
			e.Buffer.Forget(b, row)
		}
	}
	return f, nil
}

// Export adds all but the tally to a checkpoint.
func (e *Experience) Export(file *safetensors.File, prefix string) error {
	safetensors.Put(file, prefix+"fresh", slices.Clone(e.fresh))
	return e.Buffer.Export(file, prefix+"replay/")
}

// Import follows the reading of the tally. A new run gathers its own experience.
func (e *Experience) Import(file *safetensors.File, prefix string, sameRun bool) (err error) {
	if !sameRun {
		e.tally.Steps, e.tally.Unlearned = 0, 0
		return nil
	}
	if e.fresh, err = safetensors.Get[float32](file, prefix+"fresh"); err != nil {
		return err
	}
	return e.Buffer.Import(file, prefix+"replay/")
}

// Adopt takes the scales of a policy that a new run starts from.
func (e *Experience) Adopt(p *model.Policy) {
	e.tally.Observations.Recall(p.Schema.Inputs, p.Mean.Data, p.Scale.Data)
	if p.Critic != nil && e.setup.Config.Normalize.Rewards {
		e.tally.RewardUnit = p.Critic.Scale
	}
}
