package ppo

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// table is a batch with one row for each observation. Rows that are only bootstrapped from
// get a value and nothing else, and are not in order.
type table struct {
	trajectory.Segment
	// linked is 1 for a row that follows the one before in its agent's life. It is empty without memory.
	linked                   []uint32
	value, advantage, target []float32
	order                    []uint32

	// These have one entry for each step, in the environment's units.
	baselines, gaps, returns []float64
}

func (t *table) fill(batch []*trajectory.Segment, policy *model.Policy) {
	t.Concat(policy.Schema.Shape(policy.Design.Memory), batch)
	t.order, t.linked = t.order[:0], t.linked[:0]
	rows := 0
	for _, s := range batch {
		for i := range s.Len() {
			t.order = append(t.order, uint32(rows+i))
		}
		for i := 0; i < s.Rows() && len(s.Memory) > 0; i++ {
			t.linked = append(t.linked, uint32(min(i, 1)))
		}
		rows += s.Rows()
	}
	t.value, t.advantage, t.target = resized(t.value, rows), resized(t.advantage, rows), resized(t.target, rows)
	steps := len(t.order)
	t.baselines, t.gaps, t.returns = resized(t.baselines, steps), resized(t.gaps, steps), resized(t.returns, steps)
}

func resized[T any](x []T, n int) []T { return slices.Grow(x, max(0, n-len(x)))[:n] }

// deviceTable is the table on the device, with the other buffers that the programs use.
type deviceTable struct {
	obs, memory, action, logProb, value, advantage, target, mean, scale, stats compute.Floats
	mask, linked, order                                                        compute.Uint32s
}

func newDeviceTable(d compute.Device) deviceTable {
	return deviceTable{
		obs: d.Floats(0), action: d.Floats(0), logProb: d.Floats(0), value: d.Floats(0), advantage: d.Floats(0), target: d.Floats(0),
		mean: d.Floats(0), scale: d.Floats(0), stats: d.Floats(int(compute.StatCount)), mask: d.Uint32s(0), order: d.Uint32s(0),
		memory: d.Floats(0), linked: d.Uint32s(0),
	}
}

func (d *deviceTable) sendExperience(t *table, p *model.Policy) {
	compute.Fill(d.obs, t.Obs)
	compute.Fill(d.mask, t.Mask)
	compute.Fill(d.memory, t.Memory)
	compute.Fill(d.linked, t.linked)
	compute.Fill(d.action, t.Action)
	compute.Fill(d.logProb, t.LogProb)
	compute.Fill(d.mean, p.Mean.Data)
	compute.Fill(d.scale, p.Scale.Data)
	d.value.Resize(len(t.value))
}
