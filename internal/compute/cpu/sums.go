package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// The shards' gradients are added as a fixed tree: neighbours, then neighbouring pairs, and so on. A thread
// adds those that it has made itself as it goes, while they are in its cache. The rest are added at the end.

// sums is what a run adds up.
type sums struct {
	shards []shard
	norms  []float64 // the gradient's sum of squares in each chunk
	means  float64   // the sum of the run's means, which shows whether all are finite

	sideways []compute.Matrix // see narrowGradient
	spare    []float32
}

// shard is what a range of rows adds up to. It fills whole cache lines.
type shard struct {
	gradient []float32
	span     int // the shards, from this one on, whose sum that is
	stats    [compute.StatCount]float64
	_        [192 - 32 - 8*compute.StatCount]byte
}

// pile is a thread's gradients. The first are in use, by the shards that held lists.
type pile struct {
	gradients [][]float32
	held      []int
}

func (p *pile) fresh(size int) []float32 {
	if len(p.gradients) == len(p.held) {
		p.gradients = append(p.gradients, kernel.Aligned(size))
	}
	gradient := p.gradients[len(p.held)]
	clear(gradient)
	return gradient
}

// settle takes a finished shard as far up the tree as one thread's own work allows.
func (r *routine) settle(p *pile, i int) {
	for len(p.held) > 0 {
		left, span := p.held[len(p.held)-1], r.shards[i].span
		if left+span != i || left%(2*span) != 0 || r.shards[left].span != span {
			break
		}
		r.kernels.Add(r.shards[left].gradient, r.shards[i].gradient)
		r.shards[left].span, p.held, i = 2*span, p.held[:len(p.held)-1], left
	}
	p.held = append(p.held, i)
}

func (r *routine) reduceChunk(_, c int) {
	sum := chunk(floats(r.program.Gradient).Data, c)
	clear(sum)
	r.kernels.Drain(sum, chunk(r.shards[0].gradient, c))
	for span := 1; span < len(r.shards); span *= 2 {
		for left := 0; left+span < len(r.shards); left += 2 * span {
			if r.shards[left].span >= 2*span {
				continue
			}
			to := sum
			if left > 0 {
				to = chunk(r.shards[left].gradient, c)
			}
			r.kernels.Drain(to, chunk(r.shards[left+span].gradient, c))
		}
	}
	r.norms[c] = r.kernels.SumSquares(sum)
}

func (r *routine) mean(op compute.Mean) func(*block) {
	_, stride := r.shape(op.Of)
	return func(b *block) {
		values, sum := b.areas[op.Of], float32(0)
		for i := range b.rows {
			sum += values[i*stride]
		}
		b.stats[op.To] += float64(sum)
	}
}

func (r *routine) reduceStats() {
	r.means = 0
	for stat := compute.FirstMeanStat; stat < compute.StatCount && r.program.Stats != nil; stat++ {
		sum := 0.0
		for i := range r.shards {
			sum += r.shards[i].stats[stat]
		}
		r.means += sum
		r.report(stat, sum/float64(r.rows))
	}
}

func (r *routine) report(stat compute.Stat, value float64) {
	if stats := floats(r.program.Stats); stats != nil {
		stats.Data[stat] += float32(value)
	}
}

func chunks(n int) int { return (n + chunkWords - 1) / chunkWords }

func chunk(x []float32, i int) []float32 { return x[i*chunkWords : min(len(x), (i+1)*chunkWords)] }
