package vulkan

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open gives the best card, under one of the validation layer's checks.
func open(t *testing.T, check string) *Device { return openWith(t, check, Options{}) }

func openWith(t *testing.T, check string, o Options) *Device {
	t.Setenv(CheckVariable, check)
	t.Setenv("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1") // without which newer layers pass over shaders
	cards, err := GPUs()
	if err != nil && (os.Getenv("CI") == "" || errors.Is(err, ErrLeftOut)) {
		t.Skip(err)
	}
	must(t, err)
	d, err := Open(Best(cards), o)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func sabotage(t *testing.T, f func(call string) vk.Result) {
	vk.Sabotage.Store(&f)
	t.Cleanup(func() { vk.Sabotage.Store(nil) })
}

// rig builds a program on random data, which is the same on any device.
type rig struct {
	*compute.Program
	device  compute.Device
	rng     *rand.Rand
	rows    int
	layout  nn.Layout
	params  compute.Floats
	watched map[string]compute.Floats
}

// A run leaves out these first rows of the data.
const skipped = 3

func newRig(device compute.Device, rows int) *rig {
	r := &rig{Program: &compute.Program{}, device: device, rng: rand.New(rand.NewPCG(1, 2)), rows: skipped + rows, watched: map[string]compute.Floats{}}
	r.Stats = r.watch("stats", device.Floats(int(compute.StatCount)))
	return r
}

func (r *rig) watch(name string, b compute.Floats) compute.Floats {
	r.watched[name] = b
	return b
}

func (r *rig) add(ops ...compute.RowOp) { r.Rows = append(r.Rows, ops...) }

func (r *rig) floats(n int, value func(i int) float64) compute.Floats {
	values, b := make([]float32, n), r.device.Floats(0)
	for i := range values {
		values[i] = float32(value(i))
	}
	compute.Fill(b, values)
	return b
}

func (r *rig) words(n int, value func(i int) uint32) compute.Uint32s {
	values, b := make([]uint32, n), r.device.Uint32s(0)
	for i := range values {
		values[i] = value(i)
	}
	compute.Fill(b, values)
	return b
}

func (r *rig) normal(int) float64 { return r.rng.NormFloat64() }

func (r *rig) data(width int) compute.Floats { return r.floats(r.rows*width, r.normal) }

func (r *rig) shuffle() {
	order := r.rng.Perm(r.rows)
	r.Order = r.words(r.rows, func(i int) uint32 { return uint32(order[i]) })
}

func (r *rig) load(from compute.Floats) compute.Tensor {
	to := r.NewTensor(from.Len() / r.rows)
	r.add(compute.Load{From: from, To: to})
	return to
}

func (r *rig) tensor(width int) compute.Tensor { return r.load(r.data(width)) }

func (r *rig) show(name string, t compute.Tensor) {
	r.add(compute.Store{From: t, To: r.watch(name, r.device.Floats(r.rows*r.Width(t)))})
}

// weigh follows the layout. It gives the matrices random weights, and the program a gradient.
func (r *rig) weigh(matrices ...compute.Matrix) {
	flat := make([]float32, r.layout.Size)
	for _, m := range matrices {
		for i := range m.Rows * m.Columns {
			nn.Row(flat, m, i/m.Columns)[i%m.Columns] = float32(r.rng.NormFloat64() / math.Sqrt(float64(m.Rows+3)))
		}
	}
	r.params, r.Gradient = r.device.Floats(len(flat)), r.watch("gradient", r.device.Floats(len(flat)))
	r.params.Write(0, flat)
}

func matricesOf(layers ...compute.Layer) (all []compute.Matrix) {
	for _, l := range layers {
		all = append(all, l.Weights, l.Embedding, l.Bias)
	}
	return all
}

// run builds a program, runs it twice, and gives what it watches.
func run(t *testing.T, device compute.Device, rows int, build func(*rig)) map[string][]float32 {
	r := newRig(device, rows)
	build(r)
	routine, err := device.Compile(r.Program)
	must(t, err)
	must(t, routine.Run(skipped, rows))
	if d, ok := device.(*Device); ok { // nothing may depend on what another routine left
		for _, s := range []*storage{&d.scratch, &d.parts, &d.figures} {
			if s.Len > 0 {
				d.touch(s).transfers.Fill(s.Range(0, s.Len), math.Float32bits(float32(math.NaN())))
			}
		}
	}
	must(t, routine.Run(skipped, rows))
	results := map[string][]float32{}
	for name, b := range r.watched {
		results[name] = compute.Contents(b)
	}
	for stat, value := range results["stats"] { // each by its own size, but a mean may be near 0 by chance
		results[fmt.Sprint("stat ", stat)] = []float32{value, 0.1}
	}
	return results
}

func processor() compute.Device { return cpu.New(kernel.Available()[0], nil) }

func agree(t *testing.T, d *Device, rows int, build func(*rig)) {
	t.Helper()
	want, got := run(t, processor(), rows, build), run(t, d, rows, build)
	must(t, d.Err())
	tolerance := map[bool]float64{false: 1e-4, true: 2e-3}[d.half()]
	for name := range want {
		var miss, size float64
		for i, w := range want[name] {
			miss, size = miss+math.Pow(float64(got[name][i]-w), 2), size+float64(w)*float64(w)
		}
		if !(miss <= tolerance*tolerance*size) || size == 0 && name != "stats" && name != "gradient" {
			t.Errorf("on %d rows, %s is off by %.2g, and its norm is %.2g", rows, name, math.Sqrt(miss), math.Sqrt(size))
		}
	}
}
