package model

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

func sampleDesigns() []Design {
	ships := env.Set("ships", 2, env.Floats("at", 2), env.Categories("flag", 2))
	d := Design{Hidden: []int{3}, Activation: "tanh", LayerNorm: true, SetHeads: 1, InputLimit: 10}
	d.Group = env.Group{
		Name:        "g",
		Observation: []env.Field{env.Floats("x", 2), env.Categories("kind", 3), ships},
		Action:      []env.Head{env.Continuous("turn", -1, 1)},
	}
	recurrent, squashed := d, d
	recurrent.Memory = 2
	squashed.Kind, squashed.StdBounds = Squashed, [2]float32{0.1, 1}
	plain := seeing(env.Image("view", 5, 4, 3), preprocess.Image{Height: 4, Width: 4, Stack: 2}, nn.Small)
	plain.Observation, plain.LayerNorm = append(plain.Observation, env.Floats("x", 16)), true
	residual := seeing(shades(4, 3), preprocess.Image{Height: 4, Width: 3, Stack: 16}, nn.Impala)
	return []Design{recurrent, squashed, plain, residual}
}

// withGraph gives the bytes of a policy file whose graph has been replaced.
func withGraph(t testing.TB, d Design, g nn.Graph) []byte {
	p := New(d)
	p.SetCritic(Units{Scale: 1})
	p.Design.Graph = g
	var raw bytes.Buffer
	file, err := NewFile([]*Policy{p})
	if err := errors.Join(err, file.Write(&raw)); err != nil {
		t.Fatal(err)
	}
	return raw.Bytes()
}

func TestAStoredGraphMustSuitItsGroup(t *testing.T) {
	recurrent, squashed := sampleDesigns()[0], sampleDesigns()[1]
	duelling := sampleDesigns()[0]
	duelling.Kind, duelling.Duelling = Values, true
	duelling.Action = []env.Head{env.Discrete("move", 2)}
	grow := func(g *nn.Graph, output string, n nn.Node) {
		g.Nodes = append(g.Nodes, n)
		g.Outputs[output] = len(g.Nodes) - 1
	}
	for want, c := range map[string]struct {
		design Design
		spoil  func(g *nn.Graph)
	}{
		`"actor" has 0 values`: {recurrent, func(g *nn.Graph) { delete(g.Outputs, ActorOutput) }},
		"its only gru":         {recurrent, func(g *nn.Graph) { g.Outputs[MemoryOutput] = 0 }},
		"its only parameter":   {recurrent, func(g *nn.Graph) { g.Outputs[LogStdOutput] = g.Outputs[ActorOutput] }},
		"is an action": {squashed, func(g *nn.Graph) {
			both := []int{g.Outputs[Critic1Output], g.Outputs[Critic2Output]}
			grow(g, ActorOutput, nn.Node{Op: nn.Concat, Inputs: both, Width: 2})
		}},
		"does not hold so many": {recurrent, func(g *nn.Graph) {
			grow(g, ActorOutput, nn.Node{Op: nn.Linear, Name: "wide", Width: 1 << 25})
			grow(g, ActorOutput, nn.Node{Op: nn.Linear, Name: "last", Inputs: []int{len(g.Nodes) - 1}, Width: 1})
		}},
		"critic with more weights": {recurrent, func(g *nn.Graph) {
			grow(g, CriticOutput, nn.Node{Op: nn.Linear, Name: "wide", Width: 1 << 25})
			grow(g, CriticOutput, nn.Node{Op: nn.Linear, Name: "last", Inputs: []int{len(g.Nodes) - 1}, Width: 1})
		}},
		"no file holds so many": {recurrent, func(g *nn.Graph) {
			for i := range 3 {
				wide := nn.Node{Op: nn.Linear, Name: fmt.Sprint("wide", i), Width: nn.MaxWidth}
				wide.Inputs = []int{len(g.Nodes) - 1}
				grow(g, CriticOutput, wide)
			}
			grow(g, CriticOutput, nn.Node{Op: nn.Linear, Name: "last", Inputs: []int{len(g.Nodes) - 1}, Width: 1})
		}},
		"as it is duelling": {duelling, func(g *nn.Graph) {
			grow(g, ActorOutput, nn.Node{Op: nn.Tanh, Inputs: []int{g.Outputs[ActorOutput]}, Width: 3})
		}},
		"too many for": {recurrent, func(g *nn.Graph) {
			chains := make([]int, 2000)
			for i := range chains {
				grow(g, ActorOutput, nn.Node{Op: nn.Tanh, Inputs: []int{0}, Width: 2})
				chains[i] = len(g.Nodes) - 1
			}
			grow(g, ActorOutput, nn.Node{Op: nn.Concat, Inputs: chains, Width: 2 * len(chains)})
			for range 20 {
				grow(g, ActorOutput, nn.Node{Op: nn.ReLU, Inputs: []int{len(g.Nodes) - 1}, Width: 2 * len(chains)})
			}
			grow(g, ActorOutput, nn.Node{Op: nn.Linear, Name: "last", Inputs: []int{len(g.Nodes) - 1}, Width: 1})
		}},
	} {
		g := c.design.BuildGraph()
		c.spoil(&g)
		if _, err := Parse(withGraph(t, c.design, g)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

// FuzzGraph edits a sound graph: each three bytes name a node, one of its members, and a new value.
// Whatever is then accepted must be able to act.
func FuzzGraph(f *testing.F) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		edits := make([]byte, i%4*3)
		for j := range edits {
			edits[j] = byte(rng.Uint32())
		}
		f.Add(uint8(i/4), edits)
	}
	ops := []nn.Op{
		nn.Floats, nn.Action, nn.Parameter, nn.Linear, nn.LayerNorm, nn.Attention, nn.GRU,
		nn.Tanh, nn.ReLU, nn.Concat, nn.Add, nn.Image, nn.Conv, nn.MaxPool, "",
	}
	f.Fuzz(func(t *testing.T, sample uint8, edits []byte) {
		d := sampleDesigns()[int(sample)%len(sampleDesigns())]
		g := d.BuildGraph()
		for ; len(edits) >= 3; edits = edits[3:] {
			n, value := &g.Nodes[int(edits[0])%len(g.Nodes)], int(edits[2])%(len(g.Nodes)+2)-1
			switch edits[1] % 12 {
			case 0:
				n.Op = ops[int(edits[2])%len(ops)]
			case 1:
				n.Inputs = []int{value}
			case 2:
				n.Inputs = append(n.Inputs, value)
			case 3:
				n.Width = value
			case 4:
				n.Name = fmt.Sprint(value)
			case 5:
				n.Table = !n.Table
			case 6:
				n.Set = value
			case 7:
				g.Outputs[actingOutputs[int(edits[0])%len(actingOutputs)]] = value
			case 8:
				n.Image = value
			case 9:
				w := &n.Window
				*[]*int{&w.Height, &w.Width, &w.Channels, &w.Size, &w.Stride, &w.Padding}[edits[1]/12%6] = value
			case 10: // these two often leave the widths as they were
				n.Window.Size, n.Window.Stride, n.Window.Padding = 2*value+1, 1, value
			case 11:
				n.Window.Height, n.Window.Channels = n.Window.Channels, n.Window.Height
			}
		}
		_, _ = Parse(withGraph(t, d, g)) // whose tensors may no longer fit
		d.Graph = g
		if d.Validate() != nil {
			return
		}
		policies, err := Parse(withGraph(t, d, g))
		if err != nil {
			t.Fatal(err)
		}
		actor, err := NewActor(policies[0], kernel.Available()[0])
		if err != nil {
			t.Fatal(err)
		}
		obs := slices.Repeat([]float32{1}, policies[0].Schema.Inputs.Size)
		pixels := bytes.Repeat([]byte{200}, policies[0].Schema.Inputs.PixelBytes())
		actor.Add(obs, pixels, nil, make([]float32, d.Memory), rand.New(rand.NewPCG(1, 2)))
		if err := actor.Run(1); err != nil {
			t.Fatal(err)
		}
		if action, _, finite := actor.Result(0); !finite {
			t.Errorf("the action is %v", action)
		}
	})
}
