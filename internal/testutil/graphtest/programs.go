package graphtest

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Skipped is the first rows of the data, which [Results] leaves out.
const Skipped = 3

// Builder makes a program on a rig's random data.
type Builder func(*Rig) *compute.Program

// Scored gives a case a loss.
func Scored(c Case) Builder {
	return func(r *Rig) *compute.Program {
		r.Score(c(r))
		return r.Program()
	}
}

// Results builds a program, runs it twice with something done between, and gives what it watches.
func Results(device compute.Device, rows int, build Builder, between func()) (map[string][]float32, error) {
	r := New(device, Skipped+rows)
	executable, err := device.Compile(build(r))
	if err == nil {
		err = executable.Run(Skipped, rows)
	}
	if err == nil {
		between()
		err = executable.Run(Skipped, rows)
	}
	results := map[string][]float32{}
	for name, b := range r.Watched {
		results[name] = compute.Contents(b)
	}
	for stat, value := range results["stats"] { // each by its own size, but a mean may be near 0 by chance
		results[fmt.Sprint("stat ", stat)] = []float32{value, 1}
	}
	return results, err
}

// Dense is two hidden layers of these widths, with a tanh between them.
func Dense(inputs, outputs int) Case {
	mlp := nn.MLP{Hidden: []int{inputs, outputs}, Activation: compute.Tanh}
	return Networks(Floats, nn.Encoder{}, 0, mlp)
}

// Descent fits some parameters to targets, and watches how far they move.
func Descent(optimizer string, maxNorm, weight float64, spoil func(targets compute.Floats)) Builder {
	return func(r *Rig) *compute.Program {
		targets := r.Normal(r.Rows)
		spoil(targets)
		loss := r.Variable(300).Sub(graph.Load(targets, 1)).Square().Mean()
		r.Report(loss, LossStat)
		r.Minimize(loss.Scale(weight))
		p, size := r.Program(), r.Layout.Size
		r.Watch("weights", r.Params).Write(0, make([]float32, size))
		o := nn.NewOptimizer(r.Device, optimizer, &r.Layout, r.Params, maxNorm)
		o.SetRate(0.001)
		o.Record(p)
		r.Watch("gradient", p.Gradient)
		r.Watch("mean", p.Updates[0].(compute.Adam).M)
		r.Watch("square", p.Updates[0].(compute.Adam).V)
		p.Updates = append(p.Updates,
			compute.Clamp{Params: r.Params, Row: compute.Matrix{Rows: 1, Columns: 9}, Low: 0, High: 0.0002},
			compute.Polyak{To: r.Watch("polyak", r.Device.Floats(size)), From: r.Params, Tau: 0.25},
			compute.Polyak{To: r.Watch("copy", r.Normal(size)), From: r.Params, Tau: 1})
		return p
	}
}

// Programs has every operation that a device learns with, but for those of [ImageCases].
var Programs = func() map[string]Builder {
	all := map[string]Builder{
		"dense 1 by 1":   Scored(Dense(1, 1)),
		"dense 65 by 15": Scored(Dense(65, 15)),
		"adam":           Descent("adam", 0.5, 1, func(compute.Floats) {}),
		"rmsprop":        Descent("rmsprop", 0, 1, func(compute.Floats) {}),
	}
	for name, c := range Cases {
		all[name] = Scored(c)
	}
	return all
}()

// Sliding is a window over a map that has a gradient. With no channels of its own, it is a pool.
// The map's values are whole numbers, so a pool meets ties.
func Sliding(w compute.Window, channels int) Builder {
	return Scored(func(r *Rig) *graph.Value {
		size := w.Height * w.Width * w.Channels
		b := nn.NewBuilder(nn.Sizes{Action: size})
		node := nn.Node{Op: nn.Conv, Name: "conv", Width: channels * w.Positions(), Window: w}
		if channels == 0 {
			node = nn.Node{Op: nn.MaxPool, Width: w.Channels * w.Positions(), Window: w}
		}
		b.Output("out", b.Node(node, b.Node(nn.Node{Op: nn.Action, Width: size})))
		pass := r.Network(b.Graph, compute.Inputs{}, size).Apply(r.Params, nil)
		values := Fill(r.Device.Floats(0), r.Rows*size, func(int) float32 { return float32(r.Rand.IntN(5) - 3) })
		learned := r.Variable(size)
		return pass.WithAction(graph.Load(values, size).Add(learned.Sub(learned.StopGradient()))).Output("out")
	})
}
