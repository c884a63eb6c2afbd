package cpu_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

type builder func(*graphtest.Rig)

// apart is two networks with losses of their own, as a policy and its critic are.
func apart(r *graphtest.Rig, width int) {
	in := graphtest.Mixed
	b := nn.NewBuilder(graphtest.SizesOf(in))
	features, _ := b.Encoder("encoder", nn.Encoder{})
	mlp := nn.MLP{Hidden: []int{width, width}, Activation: compute.Tanh}
	b.Output("one", b.MLP("one", features, mlp, 2))
	b.Output("other", b.MLP("other", features, mlp, 1))
	r.Shuffle()
	pass := r.Network(b.Graph, in, 0).Apply(r.Params, r.Observe(in, 0))
	r.Score(pass.Output("one"))
	r.Minimize(pass.Output("other").Square())
}

func scored(encoder nn.Encoder, window int, in compute.Inputs, layerNorm bool) builder {
	mlp := nn.MLP{Hidden: []int{131, 128}, Activation: compute.Tanh, LayerNorm: layerNorm}
	return func(r *graphtest.Rig) { r.Score(graphtest.Networks(in, encoder, window, mlp)(r)) }
}

var plans = map[string]struct {
	build    builder
	rows     int
	branches int
	byPieces bool
}{
	"small networks": {func(r *graphtest.Rig) { apart(r, 64) }, 301, 2, false},
	"many rows":      {func(r *graphtest.Rig) { apart(r, 130) }, 1100, 2, false},
	"wide networks":  {func(r *graphtest.Rig) { apart(r, 130) }, 301, 0, true},
	"layer norm":     {scored(nn.Encoder{}, 0, graphtest.Mixed, true), 77, 0, true},
	"memory":         {scored(nn.Encoder{Memory: 40}, 7, graphtest.Floats, false), 200, 0, true},
	"sets":           {scored(nn.Encoder{SetHeads: 2}, 0, graphtest.WithSets(graphtest.Mixed), false), 200, 1, false},
}

// descend takes some steps, and gives all that they left.
func descend(t *testing.T, device compute.Device, build builder, rows int) ([]float32, compute.Executable) {
	r := graphtest.New(device, rows)
	build(r)
	p := r.Program()
	optimizer := nn.NewOptimizer(device, "adam", &r.Layout, r.Params, 0.5)
	optimizer.SetRate(1e-6)
	optimizer.Record(p)
	executable, err := device.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(executable.Run(0, rows-1), executable.Run(0, rows)); err != nil {
		t.Fatal(err)
	}
	return slices.Concat(compute.Contents(p.Gradient), compute.Contents(r.Params), compute.Contents(p.Stats)), executable
}

func TestNoNumberOfThreadsChangesABit(t *testing.T) {
	kernels := kernel.Available()[0]
	for name, plan := range plans {
		for _, bfloat16 := range []*kernel.BFloat16{nil, cmp.Or(kernels.BFloat16, kernel.PlainBFloat16)} {
			want, _ := descend(t, cpu.New(kernels, nil).WithBFloat16(bfloat16), plan.build, plan.rows)
			for _, threads := range []int{2, 3, 16} {
				pool := threadpool.New(threads, 0)
				got, executable := descend(t, cpu.New(kernels, pool).WithBFloat16(bfloat16), plan.build, plan.rows)
				pool.Close()
				if !slices.Equal(got, want) {
					t.Errorf("%s: %d threads give other numbers, with the kernels %v", name, threads, bfloat16)
				}
				used, branches, byPieces := cpu.LatestRun(executable)
				if used < 2 || byPieces != plan.byPieces || threads == 16 && branches != plan.branches {
					t.Errorf("%s: it ran on %d threads, in %d branches, by pieces: %v", name, used, branches, byPieces)
				}
			}
		}
	}
}

func TestBFloat16IsNearFloat32(t *testing.T) {
	kernels := kernel.Available()[0]
	for name, plan := range plans {
		exact, _ := descend(t, cpu.New(kernels, nil), plan.build, plan.rows)
		device := cpu.New(kernels, nil).WithBFloat16(cmp.Or(kernels.BFloat16, kernel.PlainBFloat16))
		rounded, _ := descend(t, device, plan.build, plan.rows)
		var miss, size float64
		for i, want := range exact[:(len(exact)-compute.StatCount)/2] {
			miss = math.Hypot(miss, float64(rounded[i]-want))
			size = math.Hypot(size, float64(want))
		}
		if !(miss > 1e-5*size && miss < 0.01*size) {
			t.Errorf("%s: the gradient is off by %.2g, and its norm is %.2g", name, miss, size)
		}
	}
}
