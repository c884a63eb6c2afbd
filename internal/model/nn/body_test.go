package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// withSets adds a set of up to 3 elements, each a category and two floats, and one of up to 2 categories.
func withSets(in compute.Inputs) compute.Inputs {
	category := []compute.Category{{}}
	in.Sets = []compute.Set{
		{At: in.Size, MaxElements: 3, StatsAt: 16, Element: compute.Inputs{Size: 3, Floats: []int{1, 2}, Categories: category, Classes: 3}},
		{At: in.Size + 10, MaxElements: 2, StatsAt: 32, Element: compute.Inputs{Size: 1, Categories: category, Classes: 3}},
	}
	in.Size += 13
	return in
}

func emptyRig() *rig {
	device := cpu.New(kernel.Available()[0], nil)
	return &rig{Program: &compute.Program{Stats: device.Floats(int(compute.StatCount))}, device: device, rng: rand.New(rand.NewPCG(1, 2))}
}

// observe gives every value 0, 1 or 2, which any count, category or float may be.
func (r *rig) observe(in compute.Inputs, memory int) EncodedInput {
	scale, linked := r.device.Floats(48), r.device.Uint32s(rows)
	for _, at := range []int{0, 1, 2, 16, 17} {
		scale.Write(at, []float32{0.7})
	}
	for row := range rows {
		linked.Write(row, []uint32{uint32(min(r.rng.IntN(6), 1))})
	}
	obs := r.column(in.Size, func(int) float64 { return float64(r.rng.IntN(3)) })
	before := r.column(memory, func(int) float64 { return r.rng.Float64() - 0.5 })
	return Source{Obs: obs, Mean: r.device.Floats(48), Scale: scale, Memory: before, Continues: linked, Limit: 10}.Encode(r.Program, in)
}

func TestABodysGradientsByFiniteDifferences(t *testing.T) {
	for name, c := range map[string]struct {
		in             compute.Inputs
		memory, window int
	}{
		"memory":                {inputKinds["both"], 5, 6},
		"memory of categories":  {inputKinds["categories"], 17, 200},
		"memory, with no steps": {inputKinds["floats"], 3, 1},
		"sets":                  {withSets(inputKinds["both"]), 0, 0},
		"sets alone":            {withSets(compute.Inputs{}), 0, 0},
		"memory of sets":        {withSets(inputKinds["floats"]), 4, 16},
	} {
		for _, activation := range []compute.Activation{compute.Tanh, compute.ReLU} {
			t.Run(fmt.Sprint(name, "/", activation), func(t *testing.T) {
				r := emptyRig()
				body := NewEncoder(&r.layout, "b", c.in, 2, c.memory, activation)
				nets := []MLP{NewMLP(&r.layout, "one", body.OutputSize(), nil, 1, activation), NewMLP(&r.layout, "other", body.OutputSize(), []int{3}, 1, activation)}
				r.params, r.Gradient, r.SequenceLength = r.weights(), r.device.Floats(r.layout.Size), c.window
				reading := body.Forward(r.Program, r.params, r.observe(c.in, c.memory))
				for _, net := range nets {
					pass, grad := net.Forward(r.Program, r.params, reading.Input), r.NewTensor(1)
					r.Rows = append(r.Rows, losses["value"].op(r, pass.Out(), grad))
					reading.BackwardHead(r.Program, pass, grad)
				}
				reading.Backward(r.Program)
				r.checkGradient(t, r.evaluator(t, 0))
			})
		}
	}
}

// The temperature and the critics that the policy climbs are in other buffers, which get no gradient here.
func TestSoftGradientsByFiniteDifferences(t *testing.T) {
	const reals = 2
	r, in := emptyRig(), inputKinds["both"]
	actor := NewMLP(&r.layout, "actor", InputSize{2, 3}, []int{7}, 2*reals, compute.Tanh)
	var critics [2]MLP
	for i := range critics {
		critics[i] = NewMLP(&r.layout, fmt.Sprint("critic", i), InputSize{2 + reals, 3}, []int{5}, 1, compute.Tanh)
	}
	others := r.layout.Clone()
	log := others.Vector("log_temperature", 1)
	r.layout.Size = others.Size
	r.params, r.Gradient = r.weights(), r.device.Floats(r.layout.Size)
	p, fixed, plain := r.Program, r.weights(), r.observe(in, 0).plain
	temperature, pair := compute.Temperature{Params: fixed, Log: log}, func() [2]compute.Tensor { return [2]compute.Tensor{p.NewTensor(1), p.NewTensor(1)} }
	load := func(width int) compute.Tensor {
		to := p.NewTensor(width)
		p.Rows = append(p.Rows, compute.Load{From: r.column(width, r.normal), To: to})
		return to
	}
	judge := func(params compute.Floats, action compute.Tensor) (passes [2]Pass, values [2]compute.Tensor) {
		for i, critic := range critics {
			passes[i] = critic.Forward(p, params, Input{Concat(p, plain.Floats, action), plain.Indices})
			values[i] = passes[i].Out()
		}
		return passes, values
	}

	passes, values := judge(r.params, load(reals))
	valueLoss := compute.SoftQLoss{
		Temperature: temperature, Out: values, Next: [2]compute.Tensor{load(1), load(1)}, Grad: pair(), NextLogProb: load(1),
		Return: r.column(1, r.normal), Discount: r.column(1, r.normal),
	}
	p.Rows = append(p.Rows, valueLoss)
	for i, pass := range passes {
		pass.Backward(p, valueLoss.Grad[i])
	}
	pass := actor.Forward(p, r.params, plain)
	draw := compute.TanhNormal{Out: pass.Out(), Draws: r.column(reals, r.normal), Low: -9, High: 9, Action: p.NewTensor(reals), LogProb: p.NewTensor(1)}
	p.Rows = append(p.Rows, draw)
	passes, values = judge(fixed, draw.Action)
	lesser := compute.MinQLoss{Out: values, Grad: pair()}
	loss := compute.TanhNormalGradient{TanhNormal: draw, Temperature: temperature, ActionGrad: p.NewTensor(reals), Grad: p.NewTensor(2 * reals), TargetEntropy: -2}
	p.Rows = append(p.Rows, lesser)
	for i, critic := range passes {
		in := critic.BackwardToInput(p, lesser.Grad[i], true)
		p.Rows = append(p.Rows, compute.Copy{From: in, FromAt: 2, To: loss.ActionGrad, Width: reals, Add: i > 0})
	}
	p.Rows = append(p.Rows, loss)
	pass.Backward(p, loss.Grad)

	evaluate := r.evaluator(t, 0)
	evaluate()
	entropy, slope := compute.Contents(r.Stats)[compute.EntropyStat], compute.Contents(r.Gradient)[log.Offset]
	if math.Abs(float64(slope-(entropy+2))) > 1e-4 {
		t.Errorf("at an entropy of %v and a target of -2, the temperature's gradient is %v", entropy, slope)
	}
	r.checkGradient(t, func() float64 {
		defer r.Gradient.Write(log.Offset, []float32{0})
		return evaluate()
	})
}

func TestASquashedDrawHasItsTrueDensityAndStaysFinite(t *testing.T) {
	for _, mean := range []float64{0, 1.5, -4, 30, -1e6} {
		r := emptyRig()
		out, logProbs, actions := r.NewTensor(2), r.device.Floats(rows), r.device.Floats(rows)
		draw := compute.TanhNormal{Out: out, Draws: r.column(1, func(int) float64 { return 0.5 }), Low: -1, High: 1, Action: r.NewTensor(1), LogProb: r.NewTensor(1)}
		r.Rows = append(r.Rows, compute.Load{From: r.column(2, func(j int) float64 { return []float64{mean, -7}[j] }), To: out},
			draw, compute.Store{From: draw.LogProb, To: logProbs}, compute.Store{From: draw.Action, To: actions})
		r.evaluator(t, 0)()
		u := mean + 0.5*math.Exp(-1)
		want := -0.125 + 1 - math.Log(2*math.Pi)/2 + min(2*math.Log(math.Cosh(u)), 2*math.Abs(u))
		logProb, action := float64(compute.Contents(logProbs)[0]), float64(compute.Contents(actions)[0])
		if !(math.Abs(logProb-want) < 1e-5*max(1, want)) || math.Abs(action-math.Tanh(u)) > 1e-6 || math.Abs(action) > 1 {
			t.Errorf("a mean of %v gives %v, with a log-probability of %v; want %v", mean, action, logProb, want)
		}
	}
}
