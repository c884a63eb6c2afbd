package vulkan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// A driver's report of cooperative matrices is not enough. Some emulate them on GPUs that have none, and on some
// GPUs they are slower than float32. So they are tried against float32 whenever a GPU is opened for them.

// Half says when the factors of large products are rounded to float16.
type Half int

// The choices. HalfIfRight leaves out the timing, whose outcome could differ from one start to the next.
const (
	NoHalf Half = iota
	HalfIfFaster
	HalfIfRight
)

const (
	// maxHalfError is by norm. Rounding alone comes to a tenth of it.
	maxHalfError = 5e-3
	// maxHalfTimeShare is the most of float32's time that float16 may take.
	maxHalfTimeShare = 0.95
)

var errNoMatrices = errors.New("it has no cooperative matrices")

// bestMatrices gives the largest cooperative matrices that product_half.comp can lay over its tiles, or none.
func bestMatrices(instance *vk.Instance, p *vk.PhysicalDevice) (best vk.Matrices) {
	fits := func(n, size uint32) bool { return n >= 8 && size%n == 0 }
	for _, m := range instance.Matrices(p) {
		fitsTile := fits(m.Lanes, 64) && fits(m.M, min(m.Lanes, 16)) && fits(m.N, 16) && fits(m.K, 16)
		isLarger := m.M*m.N*m.K > best.M*best.N*best.K
		if fitsTile && isLarger && p.MaxComputeSharedMemorySize >= halfSharedMemory {
			best = m
		}
	}
	return best
}

func (d *Device) half() bool { return d.matrices != vk.Matrices{} }

// WhyNotHalf says why a device that was asked for float16 works in float32. Otherwise it is nil.
func (d *Device) WhyNotHalf() error { return d.whyNotHalf }

// tryMatrices gives the reason not to use the device's cooperative matrices, if there is one.
func (d *Device) tryMatrices(timed bool) error {
	if !d.half() {
		return errNoMatrices
	}
	miss, share := d.halfError(), 0.0
	if timed {
		share = d.halfTimeShare(512, 2048)
	}
	return judgeMatrices(d.Err(), miss, share)
}

// judgeMatrices takes how far float16's results were from float32's, and the share of its time that they took.
func judgeMatrices(failure error, miss, timeShare float64) error {
	switch {
	case failure != nil:
		return fmt.Errorf("its cooperative matrices failed in a test (%w)", failure)
	case !(miss <= maxHalfError):
		return errors.New("its cooperative matrices gave wrong results in a test")
	case timeShare > maxHalfTimeShare:
		return fmt.Errorf("its cooperative matrices took %.0f%% of float32's time in a test", 100*timeShare)
	}
	return nil
}

// inFloat32 does some work as if the device had no cooperative matrices.
func (d *Device) inFloat32(work func()) {
	matrices := d.matrices
	d.matrices = vk.Matrices{}
	work()
	d.matrices = matrices
}

// halfError is the worst of the three forms of product, in both of float16's tiles. No size fills its last tile.
func (d *Device) halfError() (worst float64) {
	usual := d.tuning
	d.fullGPU = 1 // so that small products get large tiles
	for _, size := range []int{mediumTile.rows + 5, largeTile.rows + 5} {
		var want [][]float32
		layers := d.newTrialLayers(size, size)
		d.inFloat32(func() { want = layers.results() })
		for i, got := range layers.results() {
			worst = max(worst, compute.Distance(got, want[i]))
		}
	}
	d.tuning = usual
	return worst
}

// halfTimeShare doubles the rows until float32 takes long enough to time, or they would fill any GPU.
// There must be enough at first for every product to get one of float16's tiles.
func (d *Device) halfTimeShare(width, rows int) float64 {
	const maxRows, longEnough = 16384, 10 * time.Millisecond
	for ; ; rows *= 2 {
		var single time.Duration
		layers := d.newTrialLayers(width, rows)
		d.inFloat32(func() { single = layers.time() })
		if single >= longEnough || rows >= maxRows || d.err != nil {
			return layers.time().Seconds() / single.Seconds()
		}
	}
}

// trialLayers is two square layers on random numbers. Forward and back, they take every form of product.
type trialLayers struct {
	device  *Device
	program *compute.Program
	out     compute.Floats
	rows    int
}

func (d *Device) newTrialLayers(width, rows int) trialLayers {
	rng := rand.New(rand.NewPCG(1, 2))
	size := (compute.Pad(width) + 1) * compute.Pad(width) // of a layer's weights and bias
	values, inputs := make([]float32, 2*size), make([]float32, rows*width)
	for i := range inputs {
		inputs[i] = rng.Float32() - 0.5
	}
	params, in := d.Floats(len(values)), d.Floats(len(inputs))
	x := graph.Load(in, width)
	for layer := range 2 {
		weights := compute.Matrix{Offset: layer * size, Rows: width, Columns: width}
		bias := compute.Matrix{Offset: (layer+1)*size - weights.Stride(), Rows: 1, Columns: width}
		for i := range width * width {
			values[weights.Offset+i/width*weights.Stride()+i%width] = (rng.Float32() - 0.5) / 4
		}
		x = graph.Apply(graph.Layer{Op: compute.Dense{Params: params, Weights: weights, Bias: bias}, In: x, Width: width})
	}
	params.Write(0, values)
	in.Write(0, inputs)

	t := trialLayers{device: d, out: d.Floats(len(inputs)), rows: rows}
	var g graph.Graph
	g.Store(x, t.out)
	g.Minimize(x.Square().Mean())
	t.program = g.Program()
	t.program.Gradient = d.Floats(len(values))
	return t
}

// compile gives a pass in the device's present precision. It waits for the GPU.
func (t trialLayers) compile() (pass func()) {
	executable, err := t.device.Compile(t.program)
	return func() {
		if t.device.ok(err) && t.device.ok(executable.Run(0, t.rows)) {
			t.device.drain()
		}
	}
}

// results are the layers' output, and each one's gradient.
func (t trialLayers) results() [][]float32 {
	for _, b := range []compute.Floats{t.out, t.program.Gradient} { // or a pass that wrote nothing would agree
		b.Write(0, make([]float32, b.Len()))
	}
	t.compile()()
	gradient := compute.Contents(t.program.Gradient)
	return [][]float32{compute.Contents(t.out), gradient[:len(gradient)/2], gradient[len(gradient)/2:]}
}

// time is the best of enough passes for the GPU's clock to have risen.
func (t trialLayers) time() time.Duration {
	const minPasses, minTime = 3, 50 * time.Millisecond
	pass, best := t.compile(), time.Duration(math.MaxInt64)
	pass() // which compiles the shaders
	for passes, start := 0, time.Now(); passes < minPasses || time.Since(start) < minTime; passes++ {
		began := time.Now()
		pass()
		best = min(best, time.Since(began))
	}
	return cmp.Or(best, 1)
}
