package algo

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Load is roughly what one of an algorithm's gradients asks of a device.
type Load struct {
	Rows, Window int
	// Networks is how many of the policy's size would be the same work, forward and back.
	Networks int
	// Gradients is how many are taken for each time that their rows are sent and the weights fetched.
	Gradients int
}

// Operations counts the multiplications and additions in a gradient. Each two networks share an encoder,
// which with images is nearly all the work.
func (s Setup) Operations(load Load) float64 {
	design := s.Design()
	pair, lone := design.LearningCost(s.Central).Products, design.Cost().Products
	return 6 * (float64(load.Networks/2)*pair + float64(load.Networks%2)*lone) * float64(load.Rows)
}

// Benchmark is how long some gradients took, and the last of them.
type Benchmark struct {
	Time     time.Duration
	Gradient []float32
}

// Agrees reports whether two devices gave the same gradient.
// It allows for float16, and for a ReLU whose input rounds to the other side of 0.
func (r Benchmark) Agrees(other Benchmark) bool {
	return compute.Distance(r.Gradient, other.Gradient) <= 0.1
}

// Trial is the part of a load that a benchmark has time for. For a heavy load it has fewer rows and gradients,
// which counts against a GPU and never for it.
func (s Setup) Trial(load Load) Load {
	const maxOperations, maxGradients = 4e9, 4
	minRows := 64
	if s.RowSizes().Pixels > 0 { // a convolution has a row of its product for each position
		minRows = 8
	}
	affordable := int(float64(load.Rows) * maxOperations / s.Operations(load))
	load.Rows = min(load.Rows, max(load.Window, minRows, affordable))
	affordable = int(math.Ceil(maxGradients * maxOperations / s.Operations(load)))
	load.Gradients = min(load.Gradients, maxGradients, affordable)
	return load
}

// Benchmark times the setup's device on a [Setup.Trial] of made-up gradients of the group's shape.
func (s Setup) Benchmark(load Load) (Benchmark, error) {
	const rounds = 4
	load = s.Trial(load)
	rows := load.Rows
	rng := s.Seed.Named("rehearsal").Rand()
	base := NewBase(s, s.Design())
	table := trajectory.Segment{Memory: make([]float32, rows*s.Config.Net.Memory)}
	table.Obs, table.Image = randomRows(base.policy.Schema.Inputs, rows, rng)
	if base.central != nil {
		table.Central, table.CentralImage = randomRows(base.central.Schema.Inputs, rows, rng)
	}
	columns := NewColumns(s.Device)
	columns.Send(&table)
	compute.Fill(columns.Continues, make([]uint32, rows))
	base.SendNormalizer()
	base.Params.Write(0, randomWeights(&base.Layout, rng))
	step, err := base.CompileStep(benchmarkLoss(base, columns, load))

	best := time.Duration(math.MaxInt64)
	for range rounds {
		began := time.Now()
		columns.Send(&table)
		for i := 0; i < load.Gradients && err == nil; i++ {
			err = step.Run(0, rows)
		}
		base.Stats.Take(0)
		base.ShareActor()
		best = min(best, time.Since(began))
	}
	return Benchmark{Time: best, Gradient: compute.Contents(step.gradient)}, err
}

// benchmarkLoss goes forward and back through as many networks as the load has, over one encoder for each two.
func benchmarkLoss(base *Base, columns Columns, load Load) *graph.Graph {
	g, observation := &graph.Graph{SequenceLength: load.Window}, base.Observe(columns)
	var pass *nn.Pass
	for i := range load.Networks {
		output := model.ActorOutput
		if i%2 == 0 {
			pass = base.Network().Apply(base.Params, observation)
			output = model.CriticOutput
		}
		g.Minimize(pass.Output(output).Square().Mean())
	}
	return g
}

// randomWeights are of a usual size, and are had far sooner than orthogonal ones.
func randomWeights(layout *nn.Layout, rng *rand.Rand) []float32 {
	flat := make([]float32, layout.Size)
	for _, m := range layout.Matrices() {
		size := float32(math.Sqrt(3 / float64(max(m.Rows, 16))))
		for i := range m.Rows {
			row := nn.Row(flat, m, i)
			for j := range row {
				row[j] = size * (2*rng.Float32() - 1)
			}
		}
	}
	return flat
}

func randomRows(in compute.Inputs, rows int, rng *rand.Rand) (obs []float32, images []byte) {
	obs = make([]float32, rows*in.Size)
	for row := range rows {
		randomObservation(obs[row*in.Size:], in, rng)
	}
	images = make([]byte, rows*in.PixelBytes())
	for i := range images {
		images[i] = byte(rng.Uint32())
	}
	return obs, images
}

// randomObservation gives each category a class of its own, and half fills each set.
func randomObservation(obs []float32, in compute.Inputs, rng *rand.Rand) {
	for _, at := range in.Floats {
		obs[at] = 2*rng.Float32() - 1
	}
	for i, c := range in.Categories {
		obs[c.At] = float32(i - c.Shift)
	}
	for _, set := range in.Sets {
		obs[set.At] = float32(set.MaxElements / 2)
		for i := range set.MaxElements / 2 {
			randomObservation(obs[set.At+1+i*set.Element.Size:], set.Element, rng)
		}
	}
}
