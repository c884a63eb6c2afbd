package nn

import (
	"errors"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// Optimizer is Adam or RMSprop, with its state on a device.
type Optimizer struct {
	device       compute.Device
	layout       *Layout
	op           compute.Adam
	gradient     compute.Floats
	rate         [1]float32
	mark, rewind compute.Executable
}

// NewOptimizer makes "adam" or "rmsprop" for params. A maxNorm of 0 clips no gradient.
func NewOptimizer(
	device compute.Device, kind string, layout *Layout, params compute.Floats, maxNorm float64,
) *Optimizer {
	op := compute.Adam{
		Params:     params,
		M:          device.Floats(layout.Size),
		V:          device.Floats(layout.Size),
		Rate:       device.Floats(1),
		BetaPowers: device.Floats(2),
		Beta2:      0.99,
		Epsilon:    1e-5,
		MaxNorm:    float32(maxNorm),
	}
	if kind == "adam" {
		op.Beta1, op.Beta2 = 0.9, 0.999
	}
	o := &Optimizer{device: device, layout: layout, op: op}
	o.Reset()
	return o
}

// Reset forgets every gradient so far.
func (o *Optimizer) Reset() {
	zeros := make([]float32, o.layout.Size)
	o.op.M.Write(0, zeros)
	o.op.V.Write(0, zeros)
	if o.op.Beta1 > 0 {
		o.op.BetaPowers.Write(0, []float32{1, 1})
	}
}

// Mark notes the parameters and the optimiser's state, for Rewind. They do not leave the device.
func (o *Optimizer) Mark() (err error) {
	if o.mark == nil {
		var mark, rewind compute.Program
		for _, b := range []compute.Floats{o.op.Params, o.op.M, o.op.V, o.op.BetaPowers} {
			marked := o.device.Floats(b.Len())
			mark.Updates = append(mark.Updates, compute.Polyak{To: marked, From: b, Tau: 1})
			rewind.Updates = append(rewind.Updates, compute.Polyak{To: b, From: marked, Tau: 1})
		}
		if o.rewind, err = o.device.Compile(&rewind); err != nil {
			return err
		}
		if o.mark, err = o.device.Compile(&mark); err != nil {
			return err
		}
	}
	return o.mark.Run(0, 0)
}

// Rewind undoes every step since Mark.
func (o *Optimizer) Rewind() error { return o.rewind.Run(0, 0) }

// Record makes the program end with one step down its gradient.
func (o *Optimizer) Record(p *compute.Program) {
	if o.gradient == nil {
		o.gradient = o.device.Floats(o.layout.Size)
	}
	p.Gradient = o.gradient
	p.Updates = append(p.Updates, o.op)
}

// SetRate sets the learning rate of the steps to come.
func (o *Optimizer) SetRate(rate float64) {
	o.rate[0] = float32(rate)
	o.op.Rate.Write(0, o.rate[:])
}

// Export adds the optimiser's state to a file.
func (o *Optimizer) Export(file *safetensors.File, prefix string) {
	o.layout.Export(file, prefix+"mean/", compute.Contents(o.op.M))
	o.layout.Export(file, prefix+"square/", compute.Contents(o.op.V))
	safetensors.Put(file, prefix+"bias", compute.Contents(o.op.BetaPowers), 2)
}

// Import restores what Export stored.
func (o *Optimizer) Import(file *safetensors.File, prefix string) error {
	mean, square := make([]float32, o.layout.Size), make([]float32, o.layout.Size)
	bias, err := safetensors.Get[float32](file, prefix+"bias", 2)
	err = errors.Join(err, o.layout.Import(file, prefix+"mean/", mean), o.layout.Import(file, prefix+"square/", square))
	if err != nil {
		return err
	}
	o.op.M.Write(0, mean)
	o.op.V.Write(0, square)
	o.op.BetaPowers.Write(0, bias)
	return nil
}
