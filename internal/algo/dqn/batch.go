package dqn

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/replay"
)

// deviceBatch is a batch on the device, with the other buffers that the program uses.
type deviceBatch struct {
	obs, nextObs, action, returns, discount, weight, miss, mean, scale, stats compute.Floats
	mask, nextMask                                                            compute.Words
}

func newDeviceBatch(d compute.Device) deviceBatch {
	return deviceBatch{
		obs: d.Floats(0), nextObs: d.Floats(0), action: d.Floats(0), returns: d.Floats(0), discount: d.Floats(0), weight: d.Floats(0),
		miss: d.Floats(0), mean: d.Floats(0), scale: d.Floats(0), stats: d.Floats(int(compute.StatCount)), mask: d.Words(0), nextMask: d.Words(0),
	}
}

func (d *deviceBatch) send(b *replay.Batch) {
	compute.Fill(d.obs, b.Obs)
	compute.Fill(d.nextObs, b.NextObs)
	compute.Fill(d.mask, b.Mask)
	compute.Fill(d.nextMask, b.NextMask)
	compute.Fill(d.action, b.Action)
	compute.Fill(d.returns, b.Return)
	compute.Fill(d.discount, b.Discount)
	compute.Fill(d.weight, b.Weight)
	d.miss.Resize(len(b.Return))
}
