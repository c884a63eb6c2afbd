package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

const rows = 131

// rig is a network on random rows, to which a test adds a loss.
type rig struct {
	*compute.Program
	device compute.Device
	rng    *rand.Rand
	layout Layout
	net    MLP
	params compute.Floats
	inputs compute.Inputs
	logStd compute.Matrix
}

var inputKinds = map[string]compute.Inputs{
	"floats":     {Size: 3, Floats: []int{0, 1, 2}},
	"categories": {Size: 2, Categories: []compute.Category{{At: 0}, {At: 1, Shift: 3}}, Classes: 6},
	"both":       {Size: 3, Floats: []int{0, 2}, Categories: []compute.Category{{At: 1}}, Classes: 3},
}

func newRig(device compute.Device, in compute.Inputs, activation compute.Activation, outputs int) *rig {
	return newRigOf([]int{19, 6}, device, in, activation, outputs)
}

func newRigOf(hidden []int, device compute.Device, in compute.Inputs, activation compute.Activation, outputs int) *rig {
	r := &rig{Program: &compute.Program{Stats: device.Floats(int(compute.StatCount))}, device: device, rng: rand.New(rand.NewPCG(1, 2)), inputs: in}
	r.net, r.logStd = NewMLP(&r.layout, "n", InputSize{len(in.Floats), in.Classes}, hidden, outputs, activation), r.layout.Vector("s", 2)
	r.params, r.Gradient = r.weights(), device.Floats(r.layout.Size)
	return r
}

func (r *rig) weights() compute.Floats {
	flat, params := make([]float32, r.layout.Size), r.device.Floats(r.layout.Size)
	r.each(func(i int) { flat[i] = float32(0.3 * r.rng.NormFloat64()) })
	params.Write(0, flat)
	return params
}

func (r *rig) each(visit func(i int)) {
	for _, p := range r.layout.parts {
		for i := range p.matrix.Rows * p.matrix.Columns {
			visit(p.matrix.Offset + i/p.matrix.Columns*p.matrix.Stride() + i%p.matrix.Columns)
		}
	}
}

func (r *rig) column(width int, value func(j int) float64) compute.Floats {
	b := r.device.Floats(rows * width)
	for i := range rows * width {
		b.Write(i, []float32{float32(value(i % width))})
	}
	return b
}

func (r *rig) normal(int) float64 { return r.rng.NormFloat64() }

// masks always allow option 1 of each choice, which is the one that is taken.
func (r *rig) masks() compute.Uint32s {
	b := r.device.Uint32s(rows)
	for i := range rows {
		b.Write(i, []uint32{r.rng.Uint32() | 0b10010})
	}
	return b
}

func (r *rig) encode() Input {
	in, scale := Input{r.NewTensor(len(r.inputs.Floats)), r.NewTensor(len(r.inputs.Categories))}, r.device.Floats(16)
	scale.Write(0, []float32{1, 0.5, 2})
	obs := r.column(r.inputs.Size, func(j int) float64 {
		if slices.Contains(r.inputs.Floats, j) {
			return r.rng.NormFloat64()
		}
		return float64(r.rng.IntN(3))
	})
	r.Rows = append(r.Rows, compute.Encode{From: obs, Inputs: r.inputs, Mean: r.device.Floats(16), Scale: scale, Limit: 10, Floats: in.Floats, Indices: in.Indices})
	return in
}

func (r *rig) qLoss(out, grad compute.Tensor, duelling bool) compute.RowOp {
	next := r.net.Forward(r.Program, r.weights(), r.encode()).Out()
	return compute.QLoss{
		Heads: compute.Heads{Discrete: []int{3, 4}}, Duelling: duelling, Out: out, NextOnline: next, NextTarget: next, Grad: grad,
		Mask: r.masks(), NextMask: r.masks(), Action: r.column(2, func(int) float64 { return 1 }), Return: r.column(1, r.normal),
		Discount: r.column(1, func(int) float64 { return 0.9 }), Weight: r.column(1, func(int) float64 { return r.rng.Float64() }), TDError: r.device.Floats(rows),
	}
}

var losses = map[string]struct {
	outputs int
	op      func(r *rig, out, grad compute.Tensor) compute.RowOp
}{
	"value": {1, func(r *rig, out, grad compute.Tensor) compute.RowOp {
		return compute.ValueLoss{Out: out, Grad: grad, Target: r.column(1, r.normal), Weight: 1}
	}},
	"policy": {9, func(r *rig, out, grad compute.Tensor) compute.RowOp {
		action := r.column(4, func(j int) float64 { return []float64{1, 1, r.normal(0), r.normal(0)}[j] })
		return compute.PolicyLoss{
			Distribution: compute.Distribution{Heads: compute.Heads{Discrete: []int{3, 4}, Continuous: 2}, Out: out, Mask: r.masks(), Params: r.params, LogStd: r.logStd},
			Action:       action, OldLogProb: r.column(1, func(int) float64 { return -4 }), Advantage: r.column(1, r.normal), Grad: grad, Clip: 0.5, EntropyWeight: 0.25,
		}
	}},
	"imitation": {9, func(r *rig, out, grad compute.Tensor) compute.RowOp {
		action := r.column(4, func(j int) float64 { return []float64{1, 1, r.normal(0), r.normal(0)}[j] })
		return compute.PolicyLoss{
			Distribution: compute.Distribution{Heads: compute.Heads{Discrete: []int{3, 4}, Continuous: 2}, Out: out, Mask: r.masks(), Params: r.weights(), LogStd: r.logStd},
			Action:       action, Grad: grad, Imitate: true,
		}
	}},
	"q":        {7, func(r *rig, out, grad compute.Tensor) compute.RowOp { return r.qLoss(out, grad, false) }},
	"duelling": {8, func(r *rig, out, grad compute.Tensor) compute.RowOp { return r.qLoss(out, grad, true) }},
}

// compile adds a loss, and returns what evaluates it.
func (r *rig) compile(t *testing.T, loss string) func() float64 {
	pass := r.net.Forward(r.Program, r.params, r.encode())
	grad := r.NewTensor(r.Width(pass.Out()))
	op := losses[loss].op(r, pass.Out(), grad)
	r.Rows = append(r.Rows, op)
	pass.Backward(r.Program, grad)
	return r.evaluator(t, map[string]float64{"policy": 0.25}[loss])
}

func (r *rig) evaluator(t *testing.T, entropyWeight float64) func() float64 {
	routine, err := r.device.Compile(r.Program)
	if err != nil {
		t.Fatal(err)
	}
	return func() float64 {
		r.Stats.Write(0, make([]float32, compute.StatCount))
		if err := routine.Run(0, rows); err != nil {
			t.Fatal(err)
		}
		s := compute.Contents(r.Stats)
		return float64(s[compute.ValueLossStat]) + float64(s[compute.PolicyLossStat]) - entropyWeight*float64(s[compute.EntropyStat])
	}
}

func (r *rig) checkGradient(t *testing.T, evaluate func() float64) {
	evaluate()
	flat, gradient := compute.Contents(r.params), compute.Contents(r.Gradient)
	var miss, size float64
	r.each(func(i int) {
		at := func(v float32) float64 { r.params.Write(i, []float32{v}); return evaluate() }
		const h = 1.0 / 2048
		slope := (at(flat[i]+h) - at(flat[i]-h)) / (2 * h)
		r.params.Write(i, flat[i:i+1])
		miss, size = miss+math.Pow(slope-float64(gradient[i]), 2), size+slope*slope
		gradient[i] = 0
	})
	if relative := math.Sqrt(miss / size); !(relative < 0.02) {
		t.Errorf("the gradient is off by %.3f of its norm", relative)
	}
	if slices.Max(gradient) != 0 || slices.Min(gradient) != 0 {
		t.Error("the padding has a gradient")
	}
}

func TestGradientsByFiniteDifferences(t *testing.T) {
	for loss, l := range losses {
		for kind, inputs := range inputKinds {
			for _, activation := range []compute.Activation{compute.Tanh, compute.ReLU} {
				t.Run(fmt.Sprint(loss, "/", kind, "/", activation), func(t *testing.T) {
					r := newRig(cpu.New(kernel.Available()[0], nil), inputs, activation, l.outputs)
					r.checkGradient(t, r.compile(t, loss))
				})
			}
		}
	}
}

// The CPU spaces the rows of wide layers differently. They have too many weights to try one by one.
func TestWideLayersSlopeAsTheirGradientsSay(t *testing.T) {
	for _, loss := range []string{"value", "imitation"} {
		for _, kernels := range kernel.Available() {
			r := newRigOf([]int{128, 250, 120}, cpu.New(kernels, nil), inputKinds["both"], compute.Tanh, losses[loss].outputs)
			evaluate := r.compile(t, loss)
			evaluate()
			flat, gradient := compute.Contents(r.params), compute.Contents(r.Gradient)
			for _, p := range r.layout.parts {
				if p.matrix == r.logStd {
					continue
				}
				direction, size := gradient[p.matrix.Offset:][:p.matrix.Rows*p.matrix.Stride()], 0.0
				for _, g := range direction {
					size = math.Hypot(size, float64(g))
				}
				along := func(distance float64) float64 {
					moved := slices.Clone(flat)
					for i, g := range direction {
						moved[p.matrix.Offset+i] += float32(distance * float64(g) / size)
					}
					r.params.Write(0, moved)
					return evaluate()
				}
				const h = 1.0 / 512
				if slope := (along(h) - along(-h)) / (2 * h); !(math.Abs(slope/size-1) < 0.02) {
					t.Errorf("%s, %s: the loss slopes by %v along the gradient of %v, whose size is %v", loss, kernels.Name, slope, p, size)
				}
			}
		}
	}
}

func TestThreadsChangeNoBitOfAGradient(t *testing.T) {
	var first []float32
	for threads := 1; threads <= 3; threads++ {
		crew := threadpool.New(threads, 0)
		r := newRig(cpu.New(kernel.Available()[0], crew), inputKinds["both"], compute.Tanh, 9)
		r.compile(t, "policy")()
		crew.Close()
		if gradient := compute.Contents(r.Gradient); first == nil {
			first = gradient
		} else if !slices.Equal(first, gradient) {
			t.Errorf("%d threads give another gradient", threads)
		}
	}
}

func TestInitIsOrthogonal(t *testing.T) {
	for _, shape := range [][2]int{{5, 9}, {9, 5}} {
		at := orthogonal(rand.New(rand.NewPCG(1, 2)), shape[0], shape[1])
		for i := range 25 {
			a, b, product := i/5, i%5, 0.0
			for k := range 9 {
				if shape[0] == 5 {
					product += at(a, k) * at(b, k)
				} else {
					product += at(k, a) * at(k, b)
				}
			}
			if want := map[bool]float64{true: 1}[a == b]; math.Abs(product-want) > 1e-12 {
				t.Errorf("%v: vectors %d and %d have a product of %v", shape, a, b, product)
			}
		}
	}
}
