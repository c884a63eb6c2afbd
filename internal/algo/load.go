package algo

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Load is roughly what one of an algorithm's gradients asks of a device.
type Load struct {
	Rows, Window int
	// Networks is how many of the policy's size would be the same work, forward and back.
	Networks int
	// Gradients is how many are taken for each time that their rows are sent and the weights fetched.
	Gradients int
}

// Operations counts the multiplications and additions in a gradient.
func (s Setup) Operations(load Load) float64 {
	design, inputs := s.Design(), schema.New(s.Group).Inputs
	weights := design.Weights()
	if len(design.Hidden) > 0 { // a category reads one row of its table
		weights -= float64(inputs.Classes-len(inputs.Categories)) * float64(design.Hidden[0])
	}
	return 6 * weights * float64(load.Networks) * float64(load.Rows)
}

// Benchmark is how long some gradients took, and the last of them.
type Benchmark struct {
	Time     time.Duration
	Gradient []float32
}

// Agrees reports whether two devices gave one gradient. It allows for float16, and for a ReLU that rounding has tipped over.
func (r Benchmark) Agrees(other Benchmark) bool {
	var miss, size float64
	for i, g := range other.Gradient {
		miss, size = miss+math.Pow(float64(r.Gradient[i]-g), 2), size+float64(g)*float64(g)
	}
	return miss <= 0.01*size
}

// Benchmark times the setup's device on made-up gradients of the group's shape. It takes fewer rows
// and gradients than a heavy load has, which is against a card and not for it.
func (s Setup) Benchmark(load Load) (Benchmark, error) {
	const mostOperations, mostGradients, rounds = 4e9, 4, 4
	rows := min(load.Rows, max(load.Window, 64, int(float64(load.Rows)*mostOperations/s.Operations(load))))
	inputs := schema.New(s.Group).Inputs
	source := nn.Source{
		Obs: s.Device.Floats(rows * inputs.Size), Mean: s.Device.Floats(inputs.Stats()), Scale: s.Device.Floats(inputs.Stats()), Limit: 1,
		Memory: s.Device.Floats(rows * s.Config.Net.Memory), Continues: s.Device.Uint32s(rows),
	}
	source.Scale.Write(0, slices.Repeat([]float32{1}, inputs.Stats()))
	rng := s.Seed.Named("rehearsal").Rand()
	program, params := s.recordRehearsal(load, inputs, source, s.Device.Floats(rows), rng)
	routine, err := s.Device.Compile(program)
	obs, weights, best := make([]float32, rows*inputs.Size), make([]float32, params.Len()), time.Duration(math.MaxInt64)
	for row := range rows {
		makeUp(obs[row*inputs.Size:], inputs, rng)
	}
	for range rounds {
		began := time.Now()
		source.Obs.Write(0, obs)
		for i := 0; i < min(load.Gradients, mostGradients) && err == nil; i++ {
			err = routine.Run(0, rows)
		}
		program.Stats.Read(0, weights[:compute.StatCount])
		params.Read(0, weights[:len(weights)/load.Networks])
		best = min(best, time.Since(began))
	}
	return Benchmark{best, compute.Contents(program.Gradient)}, err
}

func (s Setup) recordRehearsal(load Load, inputs compute.Inputs, source nn.Source, target compute.Floats, rng *rand.Rand) (*compute.Program, compute.Floats) {
	var layout nn.Layout
	design, p := s.Design(), &compute.Program{SequenceLength: load.Window, Stats: s.Device.Floats(int(compute.StatCount))}
	body, nets := nn.NewEncoder(&layout, "", inputs, design.SetHeads, design.Memory, design.Activation), make([]nn.MLP, load.Networks)
	for i := range nets {
		nets[i] = nn.NewMLP(&layout, "", body.OutputSize(), design.Hidden, 1, design.Activation)
	}
	params, flat := s.Device.Floats(layout.Size), make([]float32, layout.Size)
	body.Init(flat, rng)
	reading := body.Forward(p, params, source.Encode(p, inputs))
	for _, net := range nets {
		for _, layer := range net {
			scatter(flat, layer.Weights, rng)
			scatter(flat, layer.Embedding, rng)
		}
		pass, grad := net.Forward(p, params, reading.Input), p.NewTensor(1)
		p.Rows = append(p.Rows, compute.ValueLoss{Out: pass.Out(), Grad: grad, Target: target, Weight: 1})
		reading.BackwardHead(p, pass, grad)
	}
	reading.Backward(p)
	params.Write(0, flat)
	nn.NewOptimizer(s.Device, s.Config.Optimizer, &layout, params, 0).Record(p)
	return p, params
}

// scatter gives weights of a usual size, far sooner than orthogonal ones could be had.
func scatter(flat []float32, m compute.Matrix, rng *rand.Rand) {
	size := float32(math.Sqrt(3 / float64(m.Rows)))
	for i := range m.Rows {
		row := nn.Row(flat, m, i)
		for j := range row {
			row[j] = size * (2*rng.Float32() - 1)
		}
	}
}

// makeUp gives each category a class of its own, and half fills each set.
func makeUp(obs []float32, in compute.Inputs, rng *rand.Rand) {
	for _, at := range in.Floats {
		obs[at] = 2*rng.Float32() - 1
	}
	for i, c := range in.Categories {
		obs[c.At] = float32(i - c.Shift)
	}
	for _, set := range in.Sets {
		obs[set.At] = float32(set.MaxElements / 2)
		for i := range set.MaxElements / 2 {
			makeUp(obs[set.At+1+i*set.Element.Size:], set.Element, rng)
		}
	}
}
