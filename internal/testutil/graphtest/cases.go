package graphtest

import (
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Case gives a value that depends on parameters.
type Case func(*Rig) *graph.Value

// The kinds of observation.
var (
	Floats     = compute.Inputs{Size: 3, Floats: []int{0, 1, 2}}
	Categories = compute.Inputs{Size: 2, Categories: []compute.Category{{At: 0}, {At: 1, Shift: 3}}, Classes: 6}
	Mixed      = compute.Inputs{Size: 3, Floats: []int{0, 2}, Categories: []compute.Category{{At: 1}}, Classes: 3}
)

// WithSets adds a set of up to 3 elements, each a category and two floats, and one of up to 2 categories.
func WithSets(in compute.Inputs) compute.Inputs {
	category := []compute.Category{{}}
	first := compute.Inputs{Size: 3, Floats: []int{1, 2}, Categories: category, Classes: 3}
	second := compute.Inputs{Size: 1, Categories: category, Classes: 3}
	in.Sets = []compute.Set{
		{At: in.Size, MaxElements: 3, StatsAt: 16, Element: first},
		{At: in.Size + 10, MaxElements: 2, StatsAt: 32, Element: second},
	}
	in.Size += 13
	return in
}

// Networks is two MLPs over one encoder, on shuffled rows.
func Networks(in compute.Inputs, e nn.Encoder, sequence int, m nn.MLP) Case {
	return func(r *Rig) *graph.Value {
		b := nn.NewBuilder(SizesOf(in))
		e.Activation = m.Activation
		features, _ := b.Encoder("encoder", e)
		b.Output("deep", b.MLP("deep", features, m, 3))
		b.Output("linear", b.MLP("linear", features, nn.MLP{}, 1))
		r.Shuffle()
		r.SequenceLength = sequence
		pass := r.Network(b.Graph, in, 0).Apply(r.Params, r.Observe(in, e.Memory))
		return graph.Concat(pass.Output("deep"), pass.Output("linear"))
	}
}

// Images is a network for each of some images, whose features go with the other inputs to a layer and a memory.
func Images(in compute.Inputs, network string, layerNorm bool, memory int, images ...compute.Image) Case {
	in.Images = images
	return func(r *Rig) *graph.Value {
		b := nn.NewBuilder(SizesOf(in))
		b.Images("encoder", network, layerNorm)
		features, _ := b.Encoder("encoder", nn.Encoder{Memory: memory})
		b.Output("out", b.MLP("out", features, nn.MLP{}, 3))
		r.Shuffle()
		r.SequenceLength = memory
		return r.Network(b.Graph, in, 0).Apply(r.Params, r.Observe(in, memory)).Output("out")
	}
}

// windows has every kind of window, but no ReLU, at whose corner finite differences are wrong.
func windows(r *Rig) *graph.Value {
	in := compute.Inputs{Images: []compute.Image{{Height: 5, Width: 6, Channels: 3}}}
	b := nn.NewBuilder(SizesOf(in))
	x := b.Node(nn.Node{Op: nn.Image, Width: 90})
	for i, w := range []compute.Window{
		{Height: 5, Width: 6, Channels: 3, Size: 2, Stride: 1},
		{Height: 4, Width: 5, Channels: 16, Size: 3, Stride: 1, Padding: 1},
		{Height: 4, Width: 5, Channels: 16, Size: 2, Stride: 2},
	} {
		x = b.Node(nn.Node{Op: nn.Conv, Name: strconv.Itoa(i), Width: 16 * w.Positions(), Window: w}, x)
	}
	pool := compute.Window{Height: 2, Width: 3, Channels: 16, Size: 2, Stride: 1}
	b.Output("out", b.Node(nn.Node{Op: nn.MaxPool, Width: 32, Window: pool}, x))
	return r.Network(b.Graph, in, 0).Apply(r.Params, r.Observe(in, 0)).Output("out")
}

// residual has activations that cannot be fused, since what they read or give is used twice.
func residual(r *Rig) *graph.Value {
	b := nn.NewBuilder(SizesOf(Floats))
	features, _ := b.Encoder("encoder", nn.Encoder{})
	node := func(op nn.Op, inputs ...int) int {
		return b.Node(nn.Node{Op: op, Name: string(op), Width: 18}, inputs...)
	}
	sums := node(nn.Linear, features)
	hidden := node(nn.Tanh, sums)
	branch := node(nn.LayerNorm, node(nn.Linear, hidden))
	b.Output("out", node(nn.ReLU, node(nn.Add, node(nn.Add, hidden, branch), sums)))
	return r.Network(b.Graph, Floats, 0).Apply(r.Params, r.Observe(Floats, 0)).Output("out")
}

// frozenCritic takes a gradient to an action, through a network whose weights are in another buffer.
func frozenCritic(r *Rig) *graph.Value {
	sizes := SizesOf(Mixed)
	sizes.Action = 2
	b := nn.NewBuilder(sizes)
	features, _ := b.Encoder("encoder", nn.Encoder{})
	features = b.Concat(features, b.Node(nn.Node{Op: nn.Action, Width: 2}))
	b.Output("q", b.MLP("q", features, nn.MLP{Hidden: []int{20}, Activation: compute.Tanh, LayerNorm: true}, 1))
	other := New(r.Device, 1)
	net := other.Network(b.Graph, Mixed, 2)
	other.Program()
	return net.ApplyTarget(other.Params, r.Observe(Mixed, 0)).WithAction(r.Variable(2).Tanh()).Output("q")
}

func unary(f func(*graph.Value) *graph.Value) Case {
	return func(r *Rig) *graph.Value { return f(r.Variable(5)) }
}

// binary tries values of one width, and each beside a value of one number.
func binary(f func(x, y *graph.Value) *graph.Value) Case {
	return func(r *Rig) *graph.Value {
		x, y := r.Variable(9), r.Variable(9)
		one := r.Variable(1)
		return graph.Concat(f(x, y), f(x.Slice(2, 3), one), f(one, y))
	}
}

func choices(f func(c graph.Choices, x, action *graph.Value) *graph.Value) Case {
	return func(r *Rig) *graph.Value {
		heads := compute.Heads{Discrete: []int{3, 1, 37}}
		r.Shuffle()
		masks, action := r.Actions(heads)
		return f(graph.NewChoices(heads, masks), r.Variable(heads.Logits()), action)
	}
}

func distribution(heads compute.Heads) Case {
	return func(r *Rig) *graph.Value {
		masks, action := r.Actions(heads)
		logStd := r.Variable(max(heads.Continuous, 1)).Scale(0.2)
		d := nn.NewDistribution(heads, r.Variable(heads.Logits()+heads.Continuous), logStd, masks)
		entropy, discrete := d.Entropy()
		return graph.Concat(d.LogProb(action), entropy, discrete)
	}
}

func positive(x *graph.Value) *graph.Value { return x.Square().Plus(0.5) }

var (
	tanh  = nn.MLP{Hidden: []int{19, 6}, Activation: compute.Tanh}
	relu  = nn.MLP{Hidden: []int{19, 6}, Activation: compute.ReLU}
	plain = nn.Encoder{}
)

// Cases covers every operation of a graph, and every kind of node.
var Cases = map[string]Case{
	"add":    binary((*graph.Value).Add),
	"sub":    binary((*graph.Value).Sub),
	"mul":    binary((*graph.Value).Mul),
	"div":    binary(func(x, y *graph.Value) *graph.Value { return x.Div(positive(y)) }),
	"min":    binary(graph.Min),
	"max":    binary(graph.Max),
	"less":   unary(func(x *graph.Value) *graph.Value { return x.Mul(graph.Const(-1).Less(x.Square()).Plus(1)) }),
	"square": unary((*graph.Value).Square),
	"exp":    unary((*graph.Value).Exp),
	"log":    unary(func(x *graph.Value) *graph.Value { return positive(x).Log() }),
	"tanh":   unary((*graph.Value).Tanh),
	"relu":   unary((*graph.Value).ReLU),
	"abs":    unary((*graph.Value).Abs),
	"huber":  unary((*graph.Value).Huber),
	"mean":   unary((*graph.Value).Mean),
	"clip":   unary(func(x *graph.Value) *graph.Value { return x.Clip(-0.5, 1) }),
	"bound":  unary(func(x *graph.Value) *graph.Value { return x.Bound(-9, 9) }),

	"choices' sum":  choices(func(c graph.Choices, x, _ *graph.Value) *graph.Value { return c.Sum(x) }),
	"choices' mean": choices(func(c graph.Choices, x, _ *graph.Value) *graph.Value { return c.Mean(x) }),
	"pick":          choices(graph.Choices.Pick),
	"argmax":        choices(func(c graph.Choices, x, _ *graph.Value) *graph.Value { return c.Pick(x, c.ArgMax(x)) }),
	"every head":    distribution(compute.Heads{Discrete: []int{3, 2, 37}, Continuous: 2}),
	"one choice":    distribution(compute.Heads{Discrete: []int{5}}),
	"reals":         distribution(compute.Heads{Continuous: 17}),
	"tanh normal": func(r *Rig) *graph.Value {
		return graph.Concat(nn.TanhNormal(r.Variable(6).Scale(0.5), r.Data(3), [2]float32{1e-3, 1e3}))
	},

	"floats":                Networks(Floats, plain, 0, tanh),
	"categories":            Networks(Categories, plain, 0, relu),
	"layer norm, tanh":      Networks(Mixed, plain, 0, nn.MLP{Hidden: []int{70, 6}, Activation: "tanh", LayerNorm: true}),
	"layer norm, relu":      Networks(Mixed, plain, 0, nn.MLP{Hidden: []int{16, 9}, Activation: "relu", LayerNorm: true}),
	"memory":                Networks(Mixed, nn.Encoder{Memory: 5}, 6, tanh),
	"memory of categories":  Networks(Categories, nn.Encoder{Memory: 17}, 40, relu),
	"memory, with no steps": Networks(Floats, nn.Encoder{Memory: 3}, 1, tanh),
	"sets":                  Networks(WithSets(Mixed), nn.Encoder{SetHeads: 2}, 0, relu),
	"sets alone":            Networks(WithSets(compute.Inputs{}), nn.Encoder{SetHeads: 1}, 0, tanh),
	"memory of sets":        Networks(WithSets(Floats), nn.Encoder{SetHeads: 3, Memory: 4}, 4, tanh),
	"windows":               windows,
	"a flat image":          Images(Floats, nn.Flat, false, 0, compute.Image{Height: 3, Width: 2, Channels: 3}),
	"residual":              residual,
	"frozen critic":         frozenCritic,
}

// ImageCases are whole networks for images, which are too large for finite differences.
var ImageCases = map[string]Case{
	"small":  Images(compute.Inputs{}, nn.Small, false, 0, compute.Image{Height: 50, Width: 61, Channels: 3}),
	"nature": Images(compute.Inputs{}, nn.Nature, false, 0, compute.Image{Height: 44, Width: 52, Channels: 4}),
	"impala": Images(compute.Inputs{}, nn.Impala, false, 0, compute.Image{Height: 13, Width: 18, Channels: 2}),
	"two grids, with memory and layer norm": Images(Mixed, nn.Small, true, 3,
		compute.Image{Height: 5, Width: 7, Channels: 1}, compute.Image{At: 35, Height: 2, Width: 6, Channels: 5}),
}
