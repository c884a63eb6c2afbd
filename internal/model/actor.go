package model

import (
	"math/rand/v2"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Actor chooses a policy's actions, a batch at a time.
// A row's action depends on that row and its random stream alone.
type Actor struct {
	policy       *Policy
	device       *cpu.Device
	heads        compute.Heads
	executable   compute.Executable
	rows, memory int
	squashed     bool

	obs, draws, noise, actions, logProbs cpu.Buffer[float32]
	before, after                        cpu.Buffer[float32] // each row's memory
	masks, sentPixels                    cpu.Buffer[uint32]
	pixels                               []byte

	// If a [Batcher] has run the network on the queued rows, chooser takes the executable's place.
	hasOutputs bool
	outputs    cpu.Buffer[float32]
	chooser    compute.Executable
}

// NewActor makes an actor that follows every change to the policy.
func NewActor(p *Policy, kernels *kernel.Set) (*Actor, error) {
	return NewActorOn(p, cpu.New(kernels, nil))
}

// NewActorOn makes one that shares a large batch among a device's threads.
func NewActorOn(p *Policy, device *cpu.Device) (*Actor, error) {
	a := &Actor{
		policy: p, device: device, heads: p.Schema.Heads, memory: p.Design.Memory, squashed: p.Design.Kind == Squashed,
	}
	a.noise.Resize(1)
	source := nn.Source{Observations: p.Observations(&a.sentPixels, &a.obs, p.Mean, p.Scale), Memory: &a.before}
	pass := p.Network.Apply(p.Params, nn.Observe(source))
	var g graph.Graph
	if a.memory > 0 {
		g.Store(pass.Output(MemoryOutput), &a.after)
	}
	a.choose(&g, p, pass.Output(ActorOutput))
	var err error
	a.executable, err = device.Compile(g.Program())
	return a, err
}

// choose turns the network's output into an action and its log-probability.
func (a *Actor) choose(g *graph.Graph, p *Policy, out *graph.Value) {
	switch p.Design.Kind {
	case Values:
		g.Use(out, func(values compute.Tensor) compute.RowOp {
			return compute.Greedy{
				Heads: a.heads, Out: values, Mask: &a.masks,
				Draws: &a.draws, Epsilon: &a.noise, Action: &a.actions, LogProb: &a.logProbs,
			}
		})
	case Squashed:
		action, logProb := nn.TanhNormal(out, graph.Load(&a.draws, a.heads.Continuous), p.Design.StdBounds)
		g.Store(action, &a.actions)
		g.Store(logProb, &a.logProbs)
	default:
		g.Use(out, func(logits compute.Tensor) compute.RowOp {
			d := compute.Distribution{Heads: a.heads, Out: logits, Mask: &a.masks, Params: p.Params, LogStd: p.LogStd}
			return compute.Sample{Distribution: d, Draws: &a.draws, Noise: &a.noise, Action: &a.actions, LogProb: &a.logProbs}
		})
	}
}

// Add queues an observation that has been checked and prepared. It takes the packed mask, and the agent's memory
// if the policy has one.
func (a *Actor) Add(obs []float32, pixels []byte, mask []uint32, memory []float32, rng *rand.Rand) {
	a.rows++
	a.before.Data = append(a.before.Data, memory...)
	a.obs.Data = append(a.obs.Data, obs...)
	a.pixels = append(a.pixels, pixels...)
	a.masks.Data = append(a.masks.Data, mask...)
	for range a.heads.Discrete {
		a.draws.Data = append(a.draws.Data, rng.Float32())
	}
	for range a.heads.Continuous {
		a.draws.Data = append(a.draws.Data, float32(rng.NormFloat64()))
	}
}

// LastDraws gives the random numbers of the row that was just added. The caller may change them.
func (a *Actor) LastDraws() []float32 { return a.draws.Data[len(a.draws.Data)-a.heads.Size():] }

// Run chooses an action for each queued row, and empties the queue.
// A noise of 0 gives the best action, and 1 draws from the policy. With values, it is the chance of a random one.
func (a *Actor) Run(noise float32) error {
	rows := a.rows
	a.noise.Data[0] = noise
	for i := 0; a.squashed && i < len(a.draws.Data); i++ {
		a.draws.Data[i] *= noise
	}
	a.actions.Resize(rows * a.heads.Size())
	a.logProbs.Resize(rows)
	a.after.Resize(rows * a.memory)
	a.sentPixels.Data = compute.Words(a.pixels)
	executable := a.executable
	if a.hasOutputs {
		executable, a.hasOutputs = a.chooser, false
	}
	err := executable.Run(0, rows)
	a.pixels = a.pixels[:0]
	a.rows = 0
	a.obs.Resize(0)
	a.masks.Resize(0)
	a.draws.Resize(0)
	a.before.Resize(0)
	return err
}

// Memory gives a row's memory after its action.
func (a *Actor) Memory(row int) []float32 { return a.after.Data[row*a.memory:][:a.memory] }

// Result gives a row's action, on the policy's scale, and its log-probability. They are
// not finite only if huge inputs, left unnormalised, overflowed the network.
func (a *Actor) Result(row int) (action []float32, logProb float32, finite bool) {
	size := a.heads.Size()
	action, logProb = a.actions.Data[row*size:][:size], a.logProbs.Data[row]
	check := logProb * 0
	for _, v := range action[len(a.heads.Discrete):] {
		check += v * 0
	}
	return action, logProb, check == 0
}
