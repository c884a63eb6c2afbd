package algo

import (
	"cmp"

	"github.com/surefoot-rl/surefoot/internal/algo/explore"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Base is what every learner has: a policy, and on the device, all the weights and their optimiser.
type Base struct {
	Setup
	policy  *model.Policy
	central *model.Central // nil unless the setup has one
	network *nn.Network

	// Layout has the policy's parameters, then its critics', then any that the algorithm adds.
	Layout    nn.Layout
	Params    compute.Floats
	Optimizer *nn.Optimizer
	Stats     Stats

	// Pool is the threads for work beside the device's.
	Pool *threadpool.Pool

	// The normalisers.
	mean, scale, centralMean, centralScale compute.Floats
}

// NewBase makes the policy of a design. Its weights are zero. Each of the scalars is one more parameter.
func NewBase(setup Setup, design model.Design, scalars ...string) *Base {
	device := setup.Device
	setup.Horizon = cmp.Or(setup.Horizon, &Horizon{})
	setup.Explorer = cmp.Or(setup.Explorer, &explore.Explorer{})
	b := &Base{Setup: setup, policy: model.New(design), mean: device.Floats(0), scale: device.Floats(0)}
	b.central, b.network = model.NewCentral(setup.Central), b.policy.Design.LearningNetwork(setup.Central)
	b.centralMean, b.centralScale = device.Floats(0), device.Floats(0)
	b.Pool = threadpool.New(1, 0)
	if processor, ok := device.(*cpu.Device); ok {
		b.Pool = processor.Pool()
	}
	b.Layout = b.network.Layout.Clone()
	for _, name := range scalars {
		b.Layout.Vector(name, 1)
	}
	b.Params = device.Floats(b.Layout.Size)
	b.Optimizer = nn.NewOptimizer(device, setup.Config.Optimizer, &b.Layout, b.Params, setup.Config.MaxGradNorm)
	b.Stats = Stats{buffer: device.Floats(compute.StatCount), places: map[string]compute.Stat{}}
	return b
}

// Policy implements [Learner].
func (b *Base) Policy() *model.Policy { return b.policy }

// CentralInputs implements [Learner].
func (b *Base) CentralInputs() *model.Central { return b.central }

// Network is all the networks that learn, critics and all.
func (b *Base) Network() *nn.Network { return b.network }

// Shape is that of the group's experience.
func (b *Base) Shape() trajectory.Shape {
	return b.central.Widen(b.policy.Schema.Shape(b.policy.Design.Memory))
}

// SendNormalizer copies the policy's normaliser to the device, and that of a central critic.
func (b *Base) SendNormalizer() {
	compute.Fill(b.mean, b.policy.Mean.Data)
	compute.Fill(b.scale, b.policy.Scale.Data)
	if b.central != nil {
		compute.Fill(b.centralMean, b.central.Mean.Data)
		compute.Fill(b.centralScale, b.central.Scale.Data)
	}
}

// ShareActor gives the policy the weights that act, as they are now.
func (b *Base) ShareActor() { b.Params.Read(0, b.policy.Params.Data) }

// ShareAll is ShareActor and ShareCritic, for a learner that does both after every few steps. On the CPU
// it copies nothing: from then on the policy acts with the learner's own weights.
func (b *Base) ShareAll(units model.Units) {
	params, onCPU := b.Params.(*cpu.Buffer[float32])
	if !onCPU {
		b.ShareActor()
		b.ShareCritic(units)
		return
	}
	acting, critic := b.policy.Layout.Size, b.policy.SetCritic(units)
	b.policy.Params.Data = params.Data[:acting:acting]
	b.policy.Critic.Params = params.Data[acting:][:len(critic):len(critic)]
}

// ShareCritic gives the policy the critics' weights, and the units of their values. It never gets a central critic.
func (b *Base) ShareCritic(units model.Units) {
	if b.central != nil {
		return
	}
	if weights := b.policy.SetCritic(units); len(weights) > 0 {
		b.Params.Read(b.policy.Layout.Size, weights)
	}
}

// WeightsFrom makes another policy the learner's. It gives the learner's weights with that policy's among them.
func (b *Base) WeightsFrom(policy *model.Policy) []float32 {
	flat := compute.Contents(b.Params)
	copy(flat, policy.Params.Data)
	if policy.Critic != nil {
		copy(flat[policy.Layout.Size:], policy.Critic.Params)
	}
	b.policy.CopyFrom(policy)
	return flat
}

// Columns is the columns of some experience, on the device.
type Columns struct {
	Obs, Memory, Action, LogProb, Central compute.Floats
	Mask, Image, CentralImage             compute.Uint32s
	// Continues is 1 for a row that follows the one before it in its agent's life. It is empty without memory.
	Continues compute.Uint32s
}

// NewColumns makes empty ones.
func NewColumns(d compute.Device) Columns {
	return Columns{
		Obs: d.Floats(0), Memory: d.Floats(0), Action: d.Floats(0), LogProb: d.Floats(0), Central: d.Floats(0),
		Mask: d.Uint32s(0), Image: d.Uint32s(0), CentralImage: d.Uint32s(0), Continues: d.Uint32s(0),
	}
}

// Send replaces the columns' rows with a segment's. The CPU goes on reading the segment's own images.
func (c Columns) Send(s *trajectory.Segment) { c.SendReusing(s, nil, nil) }

// SendReusing is Send, where the copies say which of the observations' images another buffer on the device holds.
func (c Columns) SendReusing(s *trajectory.Segment, held compute.Uint32s, copies []compute.Copy) {
	compute.Fill(c.Obs, s.Obs)
	sendImages(c.Image, s.Image, held, copies)
	compute.Fill(c.Mask, s.Mask)
	compute.Fill(c.Memory, s.Memory)
	compute.Fill(c.Action, s.Action)
	compute.Fill(c.LogProb, s.LogProb)
	compute.Fill(c.Central, s.Central)
	sendImages(c.CentralImage, s.CentralImage, nil, nil)
}

func sendImages(to compute.Uint32s, bytes []byte, held compute.Uint32s, copies []compute.Copy) {
	words := compute.Words(bytes)
	if images, onCPU := to.(*cpu.Buffer[uint32]); onCPU {
		images.Data = words
		return
	}
	to.Resize(len(words))
	compute.WriteReusing(to, 0, words, held, copies)
}

// Observe reads the observations of some columns, for any number of passes of the network.
func (b *Base) Observe(c Columns) *nn.Observation {
	observations := b.policy.Observations(c.Image, c.Obs, b.mean, b.scale)
	o := nn.Observe(nn.Source{Observations: observations, Memory: c.Memory, Continues: c.Continues})
	if b.central != nil {
		central := b.policy.Observations(c.CentralImage, c.Central, b.centralMean, b.centralScale)
		central.Inputs = b.central.Schema.Inputs
		o.Central = nn.Observe(nn.Source{Observations: central})
	}
	return o
}

// Pass is a compiled graph.
type Pass struct {
	compute.Executable
	// Graph is what a failure is traced through.
	Graph    *graph.Graph
	gradient compute.Floats
}

// Compile makes a pass that changes no weight.
func (b *Base) Compile(g *graph.Graph) (Pass, error) { return b.compile(g, g.Program()) }

// CompileStep makes a pass that takes one step of the optimiser down the graph's loss, and then does some updates.
func (b *Base) CompileStep(g *graph.Graph, then ...compute.UpdateOp) (Pass, error) {
	program := g.Program()
	b.Optimizer.Record(program)
	program.Updates = append(program.Updates, then...)
	return b.compile(g, program)
}

func (b *Base) compile(g *graph.Graph, program *compute.Program) (Pass, error) {
	if program.Gradient != nil || program.Means != nil {
		program.Stats = b.Stats.buffer
	}
	executable, err := b.Device.Compile(program)
	return Pass{Executable: executable, Graph: g, gradient: program.Gradient}, err
}

// Trace finds where a run of the pass went wrong. Its data buffers hold dataRows rows.
func (b *Base) Trace(p Pass, first, rows, dataRows int) (graph.Blame, error) {
	return p.Graph.Trace(b.Device, p.gradient, first, rows, dataRows)
}
