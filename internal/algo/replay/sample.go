package replay

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Priorities follow Schaul et al. (2016): a transition's is (miss + leastMiss) to this power.
const priorityPower, leastMiss = 0.6, 1e-3

// Draw says how to make a batch.
type Draw struct {
	Rows, Steps int // Steps is the most real rewards in a return
	Gamma       float32
	// A reward is held within RewardLimit, and then multiplied by RewardScale.
	RewardLimit, RewardScale float32
	// Correction, from 0 to 1, is how fully the weights undo the priorities' bias.
	Correction float64
}

// Batch is transitions. Each one's target is Return + Discount * the value of the next observation.
type Batch struct {
	Obs, NextObs                     []float32
	Mask, NextMask                   []uint32
	Action, Return, Discount, Weight []float32

	rows []int
}

// Sample fills a batch. The buffer must not be empty.
func (b *Buffer) Sample(t *Batch, d Draw, rng *rand.Rand) {
	*t = Batch{t.Obs[:0], t.NextObs[:0], t.Mask[:0], t.NextMask[:0], t.Action[:0], t.Return[:0], t.Discount[:0], t.Weight[:0], t.rows[:0]}
	for n := range d.Rows {
		i, weight := 0, float32(1)
		if b.priorities != nil {
			i = b.priorities.find((float64(n) + rng.Float64()) / float64(d.Rows))
			weight = float32(math.Pow(float64(b.priorities.levels[0][i]), -d.Correction))
		} else {
			for i = rng.IntN(b.rows()); b.row(i)[linkAt] == noStep; {
				i = rng.IntN(b.rows())
			}
		}
		t.rows, t.Weight = append(t.rows, i), append(t.Weight, weight)
	}
	heaviest := slices.Max(t.Weight)
	for n, i := range t.rows {
		row := b.row(i)
		t.Weight[n] /= heaviest
		t.Obs, t.Mask = b.read(row, t.Obs, t.Mask)
		for _, word := range row[actionAt:b.maskAt] {
			t.Action = append(t.Action, math.Float32frombits(word))
		}
		sum, discount := float32(0), float32(1)
		for step := 0; step < d.Steps && row[linkAt] != noStep; step++ {
			sum += discount * d.RewardScale * min(max(math.Float32frombits(row[rewardAt]), -d.RewardLimit), d.RewardLimit)
			if row[linkAt] == lastStep {
				discount = 0
				break
			}
			row, discount = b.row(int(row[linkAt])), discount*d.Gamma
		}
		t.NextObs, t.NextMask = b.read(row, t.NextObs, t.NextMask)
		t.Return, t.Discount = append(t.Return, sum), append(t.Discount, discount)
	}
}

// UpdatePriorities sets the priorities of a batch's transitions from the sizes of their errors.
func (b *Buffer) UpdatePriorities(t *Batch, misses []float32) {
	for n := 0; n < len(t.rows) && b.priorities != nil; n++ {
		if miss := float64(misses[n]); miss < math.MaxFloat32 {
			priority := float32(math.Pow(miss+leastMiss, priorityPower))
			b.priorities.set(t.rows[n], priority)
			b.TopPriority = max(b.TopPriority, priority)
		}
	}
}

// Forget makes sure that one of a batch's transitions is never drawn again, nor its reward used.
func (b *Buffer) Forget(t *Batch, n int) {
	if row := b.writable(t.rows[n]); row[linkAt] != noStep {
		row[linkAt] = noStep
		b.Steps--
		b.priorities.set(t.rows[n], 0)
	}
}

// fanOut makes a node's children one cache line.
const fanOut = 16

// tree finds a row in proportion to its priority. A node is always summed afresh from its
// children, so no error builds up, and the leaves alone restore it exactly.
type tree struct {
	levels [][]float32 // leaves first
}

func newTree(leaves int) *tree {
	t := &tree{}
	for {
		nodes := (leaves + fanOut - 1) / fanOut
		t.levels = append(t.levels, make([]float32, nodes*fanOut))
		if nodes == 1 {
			return t
		}
		leaves = nodes
	}
}

// set does nothing to a nil tree.
func (t *tree) set(i int, priority float32) {
	for level := 0; t != nil && level < len(t.levels); level++ {
		t.levels[level][i] = priority
		i /= fanOut
		priority = sum(t.levels[level][i*fanOut:][:fanOut])
	}
}

// find gives the row at a share of the way through all the priorities. That is never one of priority 0.
func (t *tree) find(share float64) (i int) {
	point := share * float64(sum(t.levels[len(t.levels)-1]))
	for _, level := range slices.Backward(t.levels) {
		first, before := i*fanOut, point
		for j, priority := range level[first:][:fanOut] {
			if priority > 0 {
				i, before, point = first+j, point, point-float64(priority)
				if point < 0 {
					break
				}
			}
		}
		point = before
	}
	return i
}

func sum(x []float32) (total float32) {
	for _, v := range x {
		total += v
	}
	return total
}
