package failover

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

func newCPU() compute.Device { return cpu.New(kernel.Available()[0], nil) }

var errLost = errors.New("lost")

// failingGPU is the CPU, until it has been asked so many times how it is. All its numbers are then NaN.
type failingGPU struct {
	compute.Device
	life   int
	floats []compute.Floats
	closed bool
}

func (f *failingGPU) Floats(n int) compute.Floats {
	f.floats = append(f.floats, f.Device.Floats(n))
	return f.floats[len(f.floats)-1]
}

func (f *failingGPU) Err() error {
	f.life--
	if f.life == 0 { // so that what is read next is spoiled
		for _, b := range f.floats {
			b.Write(0, slices.Repeat([]float32{float32(math.NaN())}, b.Len()))
		}
	}
	if f.life < 0 {
		return errLost
	}
	return nil
}

func (f *failingGPU) Close() error {
	f.closed = true
	return nil
}

type failingExecutable struct{ compute.Executable }

func (failingExecutable) Changes(buffer any) bool {
	b, ok := buffer.(compute.Floats)
	return ok && b.Len() > 1 // only the rate is never written to
}

func (f *failingGPU) Compile(p *compute.Program) (compute.Executable, error) {
	r, err := f.Device.Compile(p)
	return failingExecutable{r}, err
}

// fit learns from batches of changing size, and gives all that it read.
func fit(t *testing.T, d compute.Device, between func(step int)) (read []float32) {
	var layout nn.Layout
	values, rng := layout.Vector("values", 3), rand.New(rand.NewPCG(1, 2))
	params, order := d.Floats(layout.Size), d.Uint32s(0)
	inputs, targets := d.Floats(0), d.Floats(0)
	weights := graph.Apply(graph.Layer{Op: compute.Parameter{Params: params, Values: values}, Width: 3})
	loss := weights.Mul(graph.Load(inputs, 3)).Sum().Sub(graph.Load(targets, 1)).Square()
	g := graph.Graph{Order: order}
	g.Report(loss, compute.FirstMeanStat)
	g.Minimize(loss)
	p := g.Program()
	p.Stats = d.Floats(compute.StatCount)
	optimizer := nn.NewOptimizer(d, "adam", &layout, params, 0)
	optimizer.Record(p)
	executable, err := d.Compile(p)
	for step := 0; step < 12 && err == nil; step++ {
		rows, values := 2+rng.IntN(9), make([]float32, 40)
		for i := range values {
			values[i] = rng.Float32()
		}
		compute.Fill(inputs, values[:3*rows])
		compute.Fill(targets, values[30:][:rows])
		compute.Fill(order, []uint32{uint32(rows - 1), 0})
		optimizer.SetRate(rng.Float64())
		err = executable.Run(0, 2)
		if step%3 == 2 {
			read = append(read, compute.Contents(p.Stats)...)
			params.Write(step%3, values[:1])
		}
		between(step)
	}
	if err != nil {
		t.Fatal(err)
	}
	return append(read, compute.Contents(params)...)
}

func TestNothingIsLostWheneverTheGPUFails(t *testing.T) {
	want := fit(t, newCPU(), func(int) {})
	for life, failed := 0, true; failed; life++ {
		gpu := &failingGPU{Device: newCPU(), life: life}
		d := New(gpu, newCPU())
		got := fit(t, d, func(step int) {
			if step%5 == 4 {
				d.began = d.began.Add(-2 * journalAge)
			}
			if len(d.journal) > 5*9 {
				t.Fatalf("the journal has grown to %d", len(d.journal))
			}
		})
		failed = gpu.life < 0
		if !slices.Equal(got, want) || failed != errors.Is(d.Failure(), errLost) || failed != gpu.closed {
			t.Fatalf("with a life of %d, the failure is %v, and it read\n%v, not\n%v", life, d.Failure(), got, want)
		}
	}
}

func TestTheJournalDoesNotHoldALargeBatch(t *testing.T) {
	d := New(&failingGPU{Device: newCPU(), life: math.MaxInt}, newCPU())
	batch := make([]float32, journalWords/2+1)
	b := d.Floats(len(batch))
	fit(t, d, func(int) {
		b.Write(0, batch)
		if len(d.floats) > journalWords {
			t.Fatalf("it holds %d values", len(d.floats))
		}
	})
}
