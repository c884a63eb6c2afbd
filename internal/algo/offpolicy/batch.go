package offpolicy

import (
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
)

// Batch is the transitions for one gradient, on the device.
type Batch struct {
	// Now has each transition's observation, mask and action. Next has the observation and mask to bootstrap from.
	Now, Next algo.Columns
	// Return is the discounted reward between the two. Discount is that of Next's value, and is 0 after a termination.
	// Weight corrects for the chance with which a transition was drawn.
	Return, Discount, Weight *graph.Value
	// Errors is where a loss stores the size of each transition's error, for prioritised replay.
	Errors compute.Floats

	device                      compute.Device
	returns, discounts, weights compute.Floats
	noises                      []compute.Floats
	scratch                     []float32
}

func newBatch(d compute.Device, rows int) Batch {
	b := Batch{Now: algo.NewColumns(d), Next: algo.NewColumns(d), Errors: d.Floats(rows), device: d}
	column := func(buffer *compute.Floats) *graph.Value {
		*buffer = d.Floats(rows)
		return graph.Load(*buffer, 1)
	}
	b.Return = column(&b.returns)
	b.Discount = column(&b.discounts)
	b.Weight = column(&b.weights)
	return b
}

// Normal adds so many standard normal numbers to each transition, which are drawn afresh for every gradient.
func (b *Batch) Normal(width int) *graph.Value {
	noise := b.device.Floats(b.Errors.Len() * width)
	b.noises = append(b.noises, noise)
	return graph.Load(noise, width)
}

func (b *Batch) send(sample *replay.Batch, rng *rand.Rand) {
	b.Now.Send(&sample.Segment)
	b.Next.Send(&sample.Next)
	b.returns.Write(0, sample.Return)
	b.discounts.Write(0, sample.Discount)
	b.weights.Write(0, sample.Weight)
	for _, noise := range b.noises {
		b.scratch = b.scratch[:0]
		for range noise.Len() {
			b.scratch = append(b.scratch, float32(rng.NormFloat64()))
		}
		noise.Write(0, b.scratch)
	}
}

// readErrors gives Errors, until the next send.
func (b *Batch) readErrors() []float32 {
	rows := b.Errors.Len()
	b.scratch = slices.Grow(b.scratch[:0], rows)[:rows]
	b.Errors.Read(0, b.scratch)
	return b.scratch
}
