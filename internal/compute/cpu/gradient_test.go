package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// regression is one layer with a squared loss on its first output, and random data.
type regression struct {
	*executable
	layer             compute.Dense
	params, x, target []float32
}

func newRegression(t *testing.T, threads, rows, inputs, outputs int) regression {
	pool := threadpool.New(threads, 0)
	t.Cleanup(pool.Close)
	d, rng := New(kernel.Available()[0], pool), rand.New(rand.NewPCG(1, 2))
	random := func(n int, used func(i int) bool) *Buffer[float32] {
		b := floats(d.Floats(n))
		for i := range b.Data {
			if used == nil || used(i) {
				b.Data[i] = rng.Float32() - 0.5
			}
		}
		return b
	}
	stride := kernel.Pad(outputs)
	params := random(stride*(1+kernel.Pad(inputs)), func(i int) bool { return i%stride < outputs && i/stride <= inputs })
	layer := compute.Dense{
		Params:  params,
		Weights: compute.Matrix{Offset: stride, Rows: inputs, Columns: outputs},
		Bias:    compute.Matrix{Rows: 1, Columns: outputs},
	}
	x, target := random(rows*inputs, nil), random(rows, nil)
	out := graph.Apply(graph.Layer{Op: layer, Width: outputs, In: graph.Load(x, inputs)})
	var g graph.Graph
	g.Minimize(out.Slice(0, 1).Sub(graph.Load(target, 1)).Square())
	p := g.Program()
	p.Gradient = d.Floats(params.Len())
	r, err := d.Compile(p)
	if err == nil {
		err = r.Run(0, rows)
	}
	if err != nil {
		t.Fatal(err)
	}
	return regression{r.(*executable), layer, params.Data, x.Data, target.Data}
}

func TestAGradientIsTheSameWhoeverTakesEachShard(t *testing.T) {
	const threads = 3
	rng := rand.New(rand.NewPCG(1, 2))
	for shards := 2; shards <= maxShards; shards += 2 {
		r := newRegression(t, threads, shards*shardRows, 40, 2)
		want := compute.Contents(r.program.Gradient)
		for round := range 20 {
			r.run++
			order, thread := rng.Perm(len(r.shards)), 0
			if round%2 == 0 {
				slices.Sort(order)
			}
			for _, i := range order {
				if rng.IntN(4) == 0 {
					thread = rng.IntN(threads)
				}
				r.runShard(thread, i)
			}
			for i := range r.pieces {
				r.reducePiece(0, i)
			}
			if !slices.Equal(compute.Contents(r.program.Gradient), want) {
				t.Fatalf("with %d shards in the order %v, the gradient differs", shards, order)
			}
		}
	}
}

func TestNarrowAndWideLayersAgreeWithTheDefinition(t *testing.T) {
	const rows = 700
	for _, inputs := range []int{3, 9, 10, 17, 64, 100, 300} {
		for _, outputs := range []int{1, 2, 5, 8, 9} {
			r := newRegression(t, 2, rows, inputs, outputs)
			want, stride := make([]float64, len(r.params)), r.layer.Weights.Stride()
			for row, target := range r.target {
				x, miss := r.x[row*inputs:][:inputs], float64(r.params[0]-target)
				for i, v := range x {
					miss += float64(v * r.params[(1+i)*stride])
				}
				for i, v := range append([]float32{1}, x...) {
					want[i*stride] += 2 * miss * float64(v) / rows
				}
			}
			for i, got := range compute.Contents(r.program.Gradient) {
				if !(math.Abs(float64(got)-want[i]) < 1e-5) {
					t.Fatalf("%dx%d: gradient %d is %v, want %v", inputs, outputs, i, got, want[i])
				}
			}
		}
	}
}
