package nn

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestInitIsOrthogonal(t *testing.T) {
	for _, shape := range [][2]int{{5, 9}, {9, 5}} {
		at := orthogonal(rand.New(rand.NewPCG(1, 2)), shape[0], shape[1])
		for i := range 25 {
			a, b := i/5, i%5
			product := 0.0
			for k := range 9 {
				if shape[0] == 5 {
					product += at(a, k) * at(b, k)
				} else {
					product += at(k, a) * at(k, b)
				}
			}
			if want := map[bool]float64{true: 1}[a == b]; math.Abs(product-want) > 1e-12 {
				t.Errorf("%v: vectors %d and %d have a product of %v", shape, a, b, product)
			}
		}
	}
}

func TestAGraphThatDoesNotFitIsRefusedWithItsCause(t *testing.T) {
	sizes := Sizes{Floats: 3, Sets: []Sizes{{Floats: 2}}}
	for want, spoil := range map[string]func(*Builder){
		"":                 func(*Builder) {},
		"newer Surefoot":   func(b *Builder) { b.Nodes[1].Op = "convolve" },
		"width of -1":      func(b *Builder) { b.Nodes[1].Width = -1 },
		"earlier nodes":    func(b *Builder) { b.Nodes[1].Inputs[0] = 1 },
		"no name":          func(b *Builder) { b.Nodes[1].Name = "" },
		`0 ("floats") has`: func(b *Builder) { b.Nodes[0].Width++ },
		`"attention") has`: func(b *Builder) { b.Nodes[2].Set = 1 },
		`"linear") has`:    func(b *Builder) { b.Nodes[1].Table = true },
		"two tensors":      func(b *Builder) { b.MLP("net", 0, MLP{}, 1) },
		"does not exist":   func(b *Builder) { b.Outputs["other"] = 99 },
		"nodes; the limit": func(b *Builder) { b.Nodes = make([]Node, MaxNodes+1) },
		"nodes deep": func(b *Builder) {
			for x := 0; x < 2*MaxDepth; {
				x = b.Node(Node{Op: Tanh, Width: 3}, x)
			}
		},
	} {
		b := NewBuilder(sizes)
		features, _ := b.Encoder("encoder", Encoder{SetHeads: 1, Memory: 2, Activation: "tanh"})
		b.Output("out", b.MLP("net", features, MLP{Hidden: []int{4}, Activation: "relu", LayerNorm: true}, 1))
		spoil(b)
		err := b.Check(sizes)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestACostCountsOnlyWhatItsOutputsNeed(t *testing.T) {
	sizes := Sizes{Floats: 3, Categories: 2, Classes: 10}
	b := NewBuilder(sizes)
	b.Output("small", b.MLP("small", 0, MLP{Hidden: []int{4}, Activation: "tanh"}, 1))
	b.Output("large", b.MLP("large", 0, MLP{}, 1000))
	want := Cost{Weights: (3+10+1)*4 + 5, Products: (3+2+1)*4 + 5, Values: 4 * 16}
	if got := b.Cost(sizes, "small"); got != want {
		t.Errorf("the cost is %+v, want %+v", got, want)
	}
}
