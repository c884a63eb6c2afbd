package normalize

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// A batch is summed in a fixed number of parts, so that the threads do not change the result.
const parts = 16

// threadValues is how many values are worth another thread.
const threadValues = 8192

type total struct{ sum, squares float64 }

// batchSums adds up each input of a batch, and its square.
type batchSums struct {
	in      compute.Inputs
	columns []column
	obs     []float32
	totals  [parts][]total
	task    threadpool.Task
}

func newBatchSums(in compute.Inputs) *batchSums {
	s := &batchSums{in: in, columns: make([]column, len(in.Floats))}
	for part := range s.totals {
		s.totals[part] = make([]total, len(in.Floats), len(in.Floats)+4) // so that no two share a cache line
	}
	s.task = s.sumPart
	return s
}

func (s *batchSums) of(pool *threadpool.Pool, obs []float32) []total {
	s.obs = obs
	pool.RunOn(len(obs)/threadValues, parts, s.task)
	all := s.totals[0]
	for _, part := range s.totals[1:] {
		for i, t := range part {
			all[i].sum += t.sum
			all[i].squares += t.squares
		}
	}
	return all
}

func (s *batchSums) sumPart(_, part int) {
	totals, size := s.totals[part], s.in.Size
	clear(totals)
	rows := len(s.obs) / size
	for row := rows * part / parts; row < rows*(part+1)/parts; row++ {
		values := s.obs[row*size:]
		for i, at := range s.in.Floats {
			c, v := &s.columns[i], float64(values[at])
			if v < c.low {
				v = c.low
			} else if v > c.high {
				v = c.high
			}
			v -= c.origin
			totals[i].sum += v
			totals[i].squares += v * v
		}
	}
}
