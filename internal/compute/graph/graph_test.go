package graph_test

import (
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

const rows = 131

func newRig() *graphtest.Rig { return graphtest.New(cpu.New(kernel.Available()[0], nil), rows) }

// compile gives a function that runs the rig's program, and returns its loss.
func compile(t *testing.T, r *graphtest.Rig) func() float64 {
	program := r.Program()
	executable, err := r.Device.Compile(program)
	if err != nil {
		t.Fatal(err)
	}
	return func() float64 {
		program.Stats.Write(0, make([]float32, compute.StatCount))
		if err := executable.Run(0, rows); err != nil {
			t.Fatal(err)
		}
		return float64(compute.Contents(program.Stats)[graphtest.LossStat])
	}
}

func TestGradientsByFiniteDifferences(t *testing.T) {
	for name, build := range graphtest.Cases {
		t.Run(name, func(t *testing.T) {
			r := newRig()
			r.Score(build(r))
			loss := compile(t, r)
			loss()
			flat, gradient := compute.Contents(r.Params), compute.Contents(r.Watched["gradient"])
			lossAt := func(i int, v float32) float64 {
				r.Params.Write(i, []float32{v})
				defer r.Params.Write(i, flat[i:i+1])
				return loss()
			}
			var miss, size float64
			for _, m := range r.Layout.Matrices() {
				for k := range m.Rows * m.Columns {
					const h = 1.0 / 2048
					i := m.Offset + k/m.Columns*m.Stride() + k%m.Columns
					if k < 40 || k%7 == 0 {
						slope := (lossAt(i, flat[i]+h) - lossAt(i, flat[i]-h)) / (2 * h)
						miss = math.Hypot(miss, slope-float64(gradient[i]))
						size = math.Hypot(size, slope)
					}
					gradient[i] = 0
				}
			}
			if !(miss < 0.02*size) {
				t.Errorf("the gradient is off by %.3g, and its norm is %.3g", miss, size)
			}
			if slices.Max(gradient) != 0 || slices.Min(gradient) != 0 {
				t.Error("the padding has a gradient")
			}
		})
	}
}

// The CPU spaces the rows of wide layers differently. They have too many weights to try one by one.
func TestWideLayersSlopeAsTheirGradientsSay(t *testing.T) {
	testutil.Heavy(t)
	for _, kernels := range kernel.Available() {
		for _, layerNorm := range []bool{false, true} {
			r := graphtest.New(cpu.New(kernels, nil), rows)
			wide := nn.MLP{Hidden: []int{128, 250, 120}, Activation: compute.Tanh, LayerNorm: layerNorm}
			r.Score(graphtest.Networks(graphtest.Mixed, nn.Encoder{}, 0, wide)(r))
			loss := compile(t, r)
			loss()
			flat, gradient := compute.Contents(r.Params), compute.Contents(r.Watched["gradient"])
			for _, m := range r.Layout.Matrices() {
				direction, size := gradient[m.Offset:][:m.Rows*m.Stride()], 0.0
				for _, g := range direction {
					size = math.Hypot(size, float64(g))
				}
				along := func(distance float64) float64 {
					moved := slices.Clone(flat)
					for i, g := range direction {
						moved[m.Offset+i] += float32(distance * float64(g) / size)
					}
					r.Params.Write(0, moved)
					return loss()
				}
				const h = 1.0 / 256
				if slope := (along(h) - along(-h)) / (2 * h); !(math.Abs(slope/size-1) < 0.02) {
					t.Errorf("%s: the loss slopes by %v along the gradient of %v, whose size is %v", kernels.Name, slope, m, size)
				}
			}
		}
	}
}

func TestThreadsChangeNoBitOfAGradient(t *testing.T) {
	for name, build := range graphtest.Cases {
		var first []float32
		for threads := 1; threads <= 3; threads++ {
			pool := threadpool.New(threads, 0)
			r := graphtest.New(cpu.New(kernel.Available()[0], pool), rows)
			r.Score(build(r))
			compile(t, r)()
			pool.Close()
			if gradient := compute.Contents(r.Watched["gradient"]); first == nil {
				first = gradient
			} else if !slices.Equal(first, gradient) {
				t.Errorf("%s: %d threads give another gradient", name, threads)
			}
		}
	}
}

// row is the same numbers in every row.
func row(r *graphtest.Rig, values ...float32) *graph.Value {
	repeated := func(i int) float32 { return values[i%len(values)] }
	return graph.Load(graphtest.Fill(r.Device.Floats(0), rows*len(values), repeated), len(values))
}

func TestValuesAreAsDefined(t *testing.T) {
	r, nan := newRig(), float32(math.NaN())
	x, y := row(r, -2, 0.5, 3), row(r, 4, 0.25, 3)
	masks := graphtest.Fill(r.Device.Uint32s(0), rows, func(int) uint32 { return 0b11011 })
	c, logits := graph.NewChoices(compute.Heads{Discrete: []int{3, 2}}, masks), row(r, 1, 2, 1e30, 5, 5)
	cases := map[string]struct {
		got  *graph.Value
		want []float64
	}{
		"sub and div": {x.Sub(y).Div(y), []float64{-1.5, 1, 0}},
		"min and max": {graph.Concat(graph.Min(x, y), graph.Max(x, y)), []float64{-2, 0.25, 3, 4, 0.5, 3}},
		"less":        {x.Less(y), []float64{1, 0, 0}},
		"huber":       {x.Huber(), []float64{1.5, 0.125, 2.5}},
		"bound":       {x.Bound(-1, 1), []float64{-1, 0.5, 1}},
		"mean":        {x.Mean(), []float64{0.5}},
		"nan":         {row(r, nan).Clip(-1, 1).ReLU().Tanh().Exp().Log(), []float64{math.NaN()}},
		"legal mean":  {c.Mean(logits), []float64{1.5, 5}},
		"argmax":      {c.ArgMax(logits), []float64{1, 0}},
		"log softmax": {c.Pick(c.LogSoftmax(logits), row(r, 0, 1)), []float64{-math.Log(1 + math.E), -math.Ln2}},
	}
	for name, c := range cases {
		r.Store(c.got, r.Watch(name, r.Device.Floats(rows*len(c.want))))
	}
	compile(t, r)()
	for name, c := range cases {
		for i, got := range compute.Contents(r.Watched[name]) {
			want := c.want[i%len(c.want)]
			if math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 1e-6 {
				t.Fatalf("%s: value %d is %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestABoundValueOnlyComesBack(t *testing.T) {
	r := newRig()
	x := r.Variable(4).Scale(0.01).Add(row(r, -5, -5, 5, 5))
	r.Minimize(x.Bound(-1, 1).Mul(row(r, 100, -100, 100, -100)).Sum())
	compile(t, r)()
	for i, want := range []float64{0, -1, 1, 0} {
		if got := compute.Contents(r.Watched["gradient"])[i]; math.Abs(float64(got)-want) > 1e-5 {
			t.Errorf("gradient %d is %v, want %v", i, got, want)
		}
	}
}

func TestASquashedDrawHasItsTrueDensityAndStaysFinite(t *testing.T) {
	for _, mean := range []float64{0, 1.5, -4, 30, -1e6} {
		r := newRig()
		r.Score(graph.Concat(nn.TanhNormal(row(r, float32(mean), -7), row(r, 0.5), [2]float32{1 / math.E, math.E})))
		compile(t, r)()
		u, got := mean+0.5/math.E, compute.Contents(r.Watched["result"])
		want := -0.125 + 1 - math.Log(2*math.Pi)/2 + min(2*math.Log(math.Cosh(u)), 2*math.Abs(u))
		action, logProb := float64(got[0]), float64(got[1])
		if !(math.Abs(logProb-want) < 1e-5*max(1, want)) || math.Abs(action-math.Tanh(u)) > 1e-6 || math.Abs(action) > 1 {
			t.Errorf("a mean of %v gives %v, with a log-probability of %v; want %v", mean, action, logProb, want)
		}
	}
}

func TestActivationsAreFusedIntoTheirLayers(t *testing.T) {
	for _, layerNorm := range []bool{false, true} {
		r := newRig()
		mlp := nn.MLP{Hidden: []int{8, 8}, Activation: compute.Tanh, LayerNorm: layerNorm}
		r.Score(graphtest.Networks(graphtest.Floats, nn.Encoder{}, 0, mlp)(r))
		for _, op := range r.Program().Rows {
			if primitive, ok := op.(compute.Primitive); ok && primitive.Width == 8 {
				t.Errorf("a hidden layer takes an operation of its own: %+v", primitive)
			}
		}
	}
}

func TestATraceFindsTheFirstValueThatIsNotFinite(t *testing.T) {
	r := newRig()
	data := r.Normal(rows)
	data.Write(17, []float32{1e15})
	square := graph.Load(data, 1).Named("the input").Mul(r.Variable(1)).Square().Named("its square")
	r.Minimize(square.Square().Named("the loss"))
	blame, err := r.Trace(r.Device, r.Program().Gradient, 0, rows, rows)
	found := blame.Stage == "the loss" && blame.Onset == "the input" && slices.Equal(blame.HugeRows, []int{17})
	if err != nil || !found {
		t.Errorf("the blame is %+v, and the error %v", blame, err)
	}
}
