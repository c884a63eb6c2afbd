package replay

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// Priorities follow Schaul et al. (2016): a transition's is (|TD error| + minError) to this power.
const priorityPower, minError = 0.6, 1e-3

// Draw says how to make a batch.
type Draw struct {
	Rows, Steps int // Steps is the n of the n-step return
	Gamma       float32
	// A reward has RewardOffset taken from it, is clipped to RewardLimit, and is then multiplied by RewardScale.
	RewardOffset, RewardLimit, RewardScale float32
	// Correction, from 0 to 1, is how fully the weights undo the priorities' bias.
	Correction float64
}

func (d *Draw) clip(reward float32) float32 {
	return min(max(reward-d.RewardOffset, -d.RewardLimit), d.RewardLimit)
}

// Batch is transitions. Each one's target is Return + Discount * the value of the next observation.
type Batch struct {
	// Segment has a row for each transition, and Next has the state in which it ends.
	trajectory.Segment
	Next trajectory.Segment

	Return, Discount, Weight []float32

	indices        []int
	links          []uint32
	rows, nextRows [][]uint32
}

// Sample fills a batch. The buffer must not be empty.
func (b *Buffer) Sample(t *Batch, d Draw, rng *rand.Rand) {
	b.choose(t, d, rng)
	b.sumReturns(t, d)
	b.fill(t)
}

// sumReturns gives each transition its return, and the row to bootstrap from.
func (b *Buffer) sumReturns(t *Batch, d Draw) {
	t.nextRows = t.nextRows[:0]
	t.Return, t.Discount = t.Return[:0], t.Discount[:0]
	for _, row := range t.rows {
		next, sum, discount := b.nStepReturn(row, d)
		t.nextRows = append(t.nextRows, next)
		t.Return = append(t.Return, sum)
		t.Discount = append(t.Discount, discount)
	}
}

// fill copies a batch's rows into its columns.
func (b *Buffer) fill(t *Batch) {
	b.read(&t.Segment, b.stepColumns, t.rows)
	b.read(&t.Segment, b.stateColumns, t.rows)
	b.read(&t.Next, b.stateColumns, t.nextRows)
	if b.images != nil {
		b.images.gather(&t.Image, t.rows)
		b.images.gather(&t.Next.Image, t.nextRows)
	}
}

// choose draws a batch's transitions, and gives each its importance weight.
func (b *Buffer) choose(t *Batch, d Draw, rng *rand.Rand) {
	t.indices, t.rows = t.indices[:0], t.rows[:0]
	t.Weight = t.Weight[:0]
	for n := range d.Rows {
		i, weight := 0, float32(1)
		if b.priorities != nil {
			i = b.priorities.find((float64(n) + rng.Float64()) / float64(d.Rows))
			weight = float32(math.Pow(float64(b.priorities.levels[0][i]), -d.Correction))
		} else {
			i = rng.IntN(b.rows())
		}
		t.indices = append(t.indices, i)
		t.rows = append(t.rows, b.row(i))
		t.Weight = append(t.Weight, weight)
	}
	// The rows are first read in a loop of their own, which is so short that the waits for memory overlap.
	t.links = t.links[:0]
	for _, row := range t.rows {
		t.links = append(t.links, row[linkAt])
	}
	for n, link := range t.links {
		for link == noStep && b.priorities == nil { // a row that is only bootstrapped from
			t.indices[n] = rng.IntN(b.rows())
			t.rows[n] = b.row(t.indices[n])
			link = t.rows[n][linkAt]
		}
	}
	heaviest := slices.Max(t.Weight)
	for n := range t.Weight {
		t.Weight[n] /= heaviest
	}
}

// nStepReturn follows the links from a row. It returns the row to bootstrap from, the discounted
// sum of the rewards on the way, and the discount on that row's value.
func (b *Buffer) nStepReturn(row []uint32, d Draw) (next []uint32, sum, discount float32) {
	discount = 1
	for step := 0; step < d.Steps && row[linkAt] != noStep; step++ {
		sum += discount * d.RewardScale * d.clip(rewardOf(row))
		if row[linkAt] == lastStep {
			return row, sum, 0
		}
		row = b.row(int(row[linkAt]))
		discount *= d.Gamma
	}
	return row, sum, discount
}

func rewardOf(row []uint32) float32 { return math.Float32frombits(row[rewardAt]) }

// UpdatePriorities sets the priorities of a batch's transitions from their absolute TD errors.
func (b *Buffer) UpdatePriorities(t *Batch, tdErrors []float32) {
	if b.priorities == nil {
		return
	}
	for n, i := range t.indices {
		if tdError := float64(tdErrors[n]); tdError < math.MaxFloat32 {
			priority := float32(math.Pow(tdError+minError, priorityPower))
			b.priorities.set(i, priority)
			b.TopPriority = max(b.TopPriority, priority)
		}
	}
}

// Forget makes sure that one of a batch's transitions is never drawn again, nor its reward used.
func (b *Buffer) Forget(t *Batch, n int) {
	if row := b.writable(t.indices[n]); row[linkAt] != noStep {
		row[linkAt] = noStep
		b.Steps--
		b.priorities.set(t.indices[n], 0)
		b.futures.cut(t.indices[n])
	}
}
