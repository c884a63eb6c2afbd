package model

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// GPU is a device that may fail.
type GPU interface {
	compute.Device
	// Do runs some work, outside of which the device must not be used. It reports whether the device was sound
	// throughout. Once that has failed, it runs nothing.
	Do(work func()) (sound bool)
}

// Unfailing is a CPU in a GPU's place.
type Unfailing struct{ compute.Device }

// Do implements [GPU].
func (Unfailing) Do(work func()) bool {
	work()
	return true
}

// Batcher runs a policy's network on a GPU, for the queued rows of many actors at once. Each actor then only chooses
// from its rows' outputs, so masks and random numbers never leave the CPU.
//
// The GPU holds nothing that acting cannot do without. If it fails, the actors run the network themselves.
type Batcher struct {
	policy *Policy
	gpu    GPU
	cache  *ImageCache // or nil

	executable                       compute.Executable
	params, mean, scale, obs, memory compute.Floats
	pixels                           compute.Uint32s
	// A row of out is the network's outputs, and then its new memory. They come back together.
	out     compute.Floats
	fetched []float32
}

// NewBatcher makes one whose weights are zero until [Batcher.Load]. It leaves its images in the cache, if given one.
func NewBatcher(p *Policy, gpu GPU, cache *ImageCache) (b *Batcher, err error) {
	b = &Batcher{policy: p, gpu: gpu, cache: cache}
	gpu.Do(func() {
		b.params = gpu.Floats(p.Params.Len())
		b.mean, b.scale = gpu.Floats(p.Mean.Len()), gpu.Floats(p.Scale.Len())
		b.obs, b.memory, b.out = gpu.Floats(0), gpu.Floats(0), gpu.Floats(0)
		b.pixels = gpu.Uint32s(0)
		source := nn.Source{Observations: p.Observations(b.pixels, b.obs, b.mean, b.scale), Memory: b.memory}
		pass := p.Network.Apply(b.params, nn.Observe(source))
		out := pass.Output(ActorOutput)
		if p.Design.Memory > 0 {
			out = graph.Concat(out, pass.Output(MemoryOutput))
		}
		var g graph.Graph
		g.Store(out, b.out)
		b.executable, err = gpu.Compile(g.Program())
	})
	return b, err
}

// Load sends the policy's weights and normaliser, as they are now. It reports whether the GPU is still sound.
func (b *Batcher) Load() (sound bool) {
	return b.gpu.Do(func() {
		b.params.Write(0, b.policy.Params.Data)
		b.mean.Write(0, b.policy.Mean.Data)
		b.scale.Write(0, b.policy.Scale.Data)
	})
}

// Forward runs the network on the actors' rows, one actor after another. steps names those rows, for the cache.
func (b *Batcher) Forward(actors []*Actor, steps []trajectory.StepID) error {
	rows := 0
	for _, a := range actors {
		rows += a.rows
	}
	if rows == 0 {
		return nil
	}
	var err error
	sound := b.gpu.Do(func() {
		b.send(actors, rows)
		err = b.executable.Run(0, rows)
		b.cache.store(b.gpu, b.pixels, actors)
		b.fetched = resized(b.fetched, b.out.Len())
		b.out.Read(0, b.fetched)
	})
	if !sound {
		return nil
	}
	b.cache.index(steps)
	rest := b.fetched
	for i := 0; i < len(actors) && err == nil; i++ {
		rest, err = actors[i].takeOutputs(rest)
	}
	return err
}

// Outputs gives those of the last [Batcher.Forward], with each row's memory after them.
func (b *Batcher) Outputs() []float32 { return b.fetched }

func (b *Batcher) send(actors []*Actor, rows int) {
	inputs, memory := b.policy.Schema.Inputs, b.policy.Design.Memory
	words := inputs.PixelBytes() / 4
	b.obs.Resize(rows * inputs.Size)
	b.pixels.Resize(rows * words)
	b.memory.Resize(rows * memory)
	b.out.Resize(rows * (b.policy.Network.Width(ActorOutput) + memory))
	row := 0
	for _, a := range actors {
		b.obs.Write(row*inputs.Size, a.obs.Data)
		b.pixels.Write(row*words, compute.Words(a.pixels))
		b.memory.Write(row*memory, a.before.Data)
		row += a.rows
	}
}

func resized(values []float32, n int) []float32 { return slices.Grow(values[:0], n)[:n] }

// takeOutputs takes its own rows from the front of a batcher's, and gives the rest.
func (a *Actor) takeOutputs(outputs []float32) (rest []float32, err error) {
	width := a.policy.Network.Width(ActorOutput)
	if a.chooser == nil {
		var g graph.Graph
		a.choose(&g, a.policy, graph.Load(&a.outputs, width))
		if a.chooser, err = a.device.Compile(g.Program()); err != nil {
			return nil, err
		}
	}
	a.outputs.Resize(0)
	a.after.Resize(0)
	for range a.rows {
		a.outputs.Data = append(a.outputs.Data, outputs[:width]...)
		a.after.Data = append(a.after.Data, outputs[width:][:a.memory]...)
		outputs = outputs[width+a.memory:]
	}
	a.hasOutputs = a.rows > 0
	return outputs, nil
}
