package model

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// Design is all of a policy but its numbers.
type Design struct {
	env.Group
	// Kind is Values for DQN's network and Squashed for SAC's. Otherwise the outputs are logits and means.
	Kind string `json:"kind,omitempty"`
	// Duelling adds a last output, the state's value, which acting does not need.
	Duelling   bool               `json:"duelling,omitempty"`
	Hidden     []int              `json:"hidden"`
	Activation compute.Activation `json:"activation"`
	LayerNorm  bool               `json:"layer_norm,omitempty"`
	// SetHeads is the heads of attention on each set, and Memory the size of the GRU, if there are any.
	SetHeads int `json:"set_heads,omitempty"`
	Memory   int `json:"memory,omitempty"`
	// Images says which fields are read as images, and ImageNetwork is what nn.Builder.Images makes of each.
	Images       []preprocess.Image `json:"images,omitempty"`
	ImageNetwork string             `json:"image_network,omitempty"`
	// Repeat, if over 1, is for how many of an agent's observations each action is taken. The policy decides
	// at the first of them, and also whenever the mask forbids the action that it holds.
	Repeat int `json:"repeat,omitempty"`
	// Graph is the networks. If it has no nodes, as in a file of version 1, they are built from the members above.
	Graph nn.Graph `json:"graph,omitzero"`
	// StdBounds is the least and the greatest standard deviation of a Squashed network's actions.
	StdBounds [2]float32 `json:"spread,omitzero"`
	// InputLimit bounds each real input after it has been centred and scaled.
	InputLimit float32 `json:"input_limit"`
	// Interval is the seconds of game time between the decisions that it was last trained on, or 0 if unknown.
	Interval float64 `json:"interval,omitempty"`
	// Masked means that a mask forbade some action in training, so the policy must not act without one.
	Masked bool `json:"masked,omitempty"`
	// Noise is how the policy acts unless it is told otherwise: 0 takes the best action, and 1 draws one.
	// With Values, it is the chance of a random action.
	Noise float32 `json:"noise,omitempty"`
}

const (
	// Values is the kind of network whose outputs are the values of the options.
	Values = "values"
	// Squashed is the kind whose outputs are means and log standard deviations, of a Gaussian that tanh squashes.
	Squashed = "squashed"
)

// MaxNoise is the most by which a policy's noise may be scaled.
const MaxNoise = 100

// MaxRepeat bounds [Design.Repeat].
const MaxRepeat = 1000

// The limits on a network's size.
const (
	MaxWeights          = 1 << 30
	maxLayers, maxWidth = 64, 1 << 14
)

// The outputs of a policy's graph.
const (
	ActorOutput  = "actor"   // what the Kind of the design says
	LogStdOutput = "log_std" // of the continuous actions, if the Kind is empty
	MemoryOutput = "memory"  // for the agent's next step
	CriticOutput = "critic"  // the value of the state, if the Kind is empty
	// A Squashed network has two critics, which each give the value of an action.
	Critic1Output = "critic1"
	Critic2Output = "critic2"
)

// Encoder is how the names begin of the nodes that turn an observation into the actor's features.
const Encoder = "body"

// actingOutputs are those that acting needs.
var actingOutputs = []string{ActorOutput, LogStdOutput, MemoryOutput}

// outputWidths gives the outputs that the design's graph has.
func (d Design) outputWidths() map[string]int {
	_, options, _ := d.Sizes()
	continuous := d.inputSizes().Action
	widths := map[string]int{ActorOutput: options + continuous, MemoryOutput: d.Memory}
	switch {
	case d.Kind == Squashed:
		widths[ActorOutput] += continuous
		widths[Critic1Output], widths[Critic2Output] = 1, 1
	case d.Duelling:
		widths[ActorOutput]++
	case d.Kind == "":
		widths[LogStdOutput], widths[CriticOutput] = continuous, 1
	}
	maps.DeleteFunc(widths, func(_ string, width int) bool { return width == 0 })
	return widths
}

// BuildGraph states the networks that the design's settings call for.
func (d Design) BuildGraph() nn.Graph {
	sizes, encoder, mlp := d.inputSizes(), d.encoder(), d.mlp()
	b := nn.NewBuilder(sizes)
	features := d.buildActor(b)
	switch d.Kind {
	case "":
		b.Output(CriticOutput, b.MLP(CriticOutput, features, mlp, 1))
	case Squashed: // whose critics share an encoder of their own, but for images
		encoder.Memory = 0
		features, _ = b.Encoder(CriticOutput, encoder)
		features = b.Concat(features, b.Node(nn.Node{Op: nn.Action, Width: sizes.Action}))
		b.Output(Critic1Output, b.MLP(Critic1Output, features, mlp, 1))
		b.Output(Critic2Output, b.MLP(Critic2Output, features, mlp, 1))
	}
	return b.Graph
}

// buildActor adds all that acts, and gives the features that it reads.
func (d Design) buildActor(b *nn.Builder) (features int) {
	widths := d.outputWidths()
	b.Images(Encoder, d.ImageNetwork, d.LayerNorm)
	features, memory := b.Encoder(Encoder, d.encoder())
	b.Output(MemoryOutput, memory)
	b.Output(ActorOutput, b.MLP(ActorOutput, features, d.mlp(), widths[ActorOutput]))
	b.Output(LogStdOutput, b.Node(nn.Node{Op: nn.Parameter, Name: LogStdOutput, Width: widths[LogStdOutput]}))
	return features
}

func (d Design) encoder() nn.Encoder {
	return nn.Encoder{SetHeads: d.SetHeads, Memory: d.Memory, Activation: d.Activation}
}

func (d Design) mlp() nn.MLP {
	return nn.MLP{Hidden: d.Hidden, Activation: d.Activation, LayerNorm: d.LayerNorm}
}

func (d Design) graph() nn.Graph {
	if len(d.Graph.Nodes) == 0 {
		return d.BuildGraph()
	}
	return d.Graph
}

// SameNetwork reports whether the weights of one design mean the same in another that has the same spaces.
func (d Design) SameNetwork(other Design) bool {
	sameInputs := d.InputLimit == other.InputLimit && slices.Equal(d.Images, other.Images)
	return d.Kind == other.Kind && sameInputs && reflect.DeepEqual(d.graph(), other.graph())
}

// Cost is the size of the network that acts.
func (d Design) Cost() nn.Cost { return d.graph().Cost(d.inputSizes(), actingOutputs...) }

// inputSizes counts from the fields alone. A schema takes memory for every value, which a small file must not ask for.
func (d Design) inputSizes() nn.Sizes {
	sizes := fieldSizes(preprocess.Rest(d.Group, d.Images).Observation)
	sizes.Images = preprocess.Layout(d.Group, d.Images)
	for _, h := range d.Action {
		if h.Kind == env.KindContinuous {
			sizes.Action += h.Size()
		}
	}
	return sizes
}

func fieldSizes(fields []env.Field) (sizes nn.Sizes) {
	for _, f := range fields {
		switch {
		case f.HasElements():
			sizes.Sets = append(sizes.Sets, fieldSizes(f.Element))
		case f.Kind == env.KindCategories:
			sizes.Categories += f.Size()
			for i := range f.Size() {
				low, high := f.Bounds(i)
				sizes.Classes += int(high-low) + 1
			}
		default:
			sizes.Floats += f.Size()
		}
	}
	return sizes
}

// Validate checks a design that is in a file, or is to go in one.
func (d Design) Validate() error {
	if d.Kind != "" && d.Kind != Values && d.Kind != Squashed {
		return fmt.Errorf("group %q has an unknown kind of network, %q", d.Name, d.Kind)
	}
	if d.Activation != compute.Tanh && d.Activation != compute.ReLU {
		return fmt.Errorf("group %q has an unknown activation, %q", d.Name, d.Activation)
	}
	if len(d.Hidden) > maxLayers {
		return fmt.Errorf("group %q has %d hidden layers; the limit is %d", d.Name, len(d.Hidden), maxLayers)
	}
	if slices.ContainsFunc(d.Hidden, func(width int) bool { return width < 1 || width > maxWidth }) {
		return fmt.Errorf("group %q has hidden layers of widths %v", d.Name, d.Hidden)
	}
	if err := (env.Spec{Groups: []env.Group{d.Group}}).Validate(); err != nil {
		return err
	}
	if err := preprocess.Check(d.Group, d.Images); err != nil {
		return fmt.Errorf("group %q: %w", d.Name, err)
	}
	if !slices.Contains([]string{"", nn.Flat, nn.Small, nn.Nature, nn.Impala}, d.ImageNetwork) {
		return fmt.Errorf("group %q has an unknown network for images, %q", d.Name, d.ImageNetwork)
	}
	_, options, _ := d.Sizes()
	hasSets := slices.ContainsFunc(d.Observation, env.Field.HasElements)
	hasContinuous := slices.ContainsFunc(d.Action, func(h env.Head) bool { return h.Kind == env.KindContinuous })
	switch {
	case !(d.Noise >= 0 && d.Noise <= MaxNoise):
		return fmt.Errorf("group %q has a noise of %v; it must be from 0 to %d", d.Name, d.Noise, MaxNoise)
	case d.Repeat < 0 || d.Repeat > MaxRepeat:
		return fmt.Errorf("group %q repeats each action %d times; the limit is %d", d.Name, d.Repeat, MaxRepeat)
	case d.Masked && options == 0:
		return fmt.Errorf("group %q needs a mask, but has no discrete or binary action", d.Name)
	case min(d.Memory, d.SetHeads) < 0 || max(d.Memory, d.SetHeads) > maxWidth || hasSets && d.SetHeads == 0:
		return fmt.Errorf("group %q has a memory of %d, and %d heads of attention", d.Name, d.Memory, d.SetHeads)
	case d.Kind == Values && hasContinuous, d.Kind != Values && d.Duelling,
		d.Kind == Squashed && (options > 0 || !(0 < d.StdBounds[0] && d.StdBounds[0] <= d.StdBounds[1])):
		return fmt.Errorf("group %q has a network of kind %q, which does not suit its actions", d.Name, d.Kind)
	}
	if err := d.validateGraph(); err != nil {
		return fmt.Errorf("group %q has a graph that cannot be used: %w", d.Name, err)
	}
	if d.inputCost() > inputAllowance(d.Cost().Weights) {
		return d.largeInputError()
	}
	return nil
}

func (d Design) validateGraph() error {
	g := d.graph()
	sizes, widths := d.inputSizes(), d.outputWidths()
	if err := g.Check(sizes); err != nil {
		return err
	}
	for _, name := range slices.Concat(actingOutputs, criticOutputs) {
		if g.Width(name) != widths[name] {
			return fmt.Errorf("its output %q has %d values, and the group needs %d", name, g.Width(name), widths[name])
		}
	}
	acts := g.Needed(actingOutputs...)
	memory, hasMemory := g.Outputs[MemoryOutput]
	logStd, hasLogStd := g.Outputs[LogStdOutput]
	for i, n := range g.Nodes {
		switch {
		case (n.Op == nn.GRU) != (hasMemory && i == memory):
			return fmt.Errorf("its output %q must be its only %s", MemoryOutput, nn.GRU)
		case (n.Op == nn.Parameter) != (hasLogStd && i == logStd):
			return fmt.Errorf("its output %q must be its only %s", LogStdOutput, nn.Parameter)
		case n.Op == nn.Action && (acts[i] || d.Kind != Squashed):
			return fmt.Errorf("node %d is an action, which only the critics of a squashed policy may read", i)
		}
	}
	if d.Duelling && !endsInLinear(g, ActorOutput) { // an export drops the state's value from that layer
		return fmt.Errorf("its output %q must be a %s that no node reads, as it is duelling", ActorOutput, nn.Linear)
	}
	return cmp.Or(checkCost(g, sizes, actingOutputs), checkCost(g, sizes, criticOutputs))
}

func endsInLinear(g nn.Graph, output string) bool {
	last := g.Outputs[output]
	readsLast := func(n nn.Node) bool { return slices.Contains(n.Inputs, last) }
	return g.Nodes[last].Op == nn.Linear && !slices.ContainsFunc(g.Nodes, readsLast)
}

// checkCost bounds the memory for the nodes' results by the number of weights, which the file must hold.
func checkCost(g nn.Graph, sizes nn.Sizes, outputs []string) error {
	// A file may leave out a critic's weights. They are laid out all the same, and no offset may overflow.
	const maxLaidOut = 1 << 48
	cost := g.Cost(sizes, outputs...)
	switch {
	case cost.Weights > maxLaidOut:
		return fmt.Errorf("it has %.0f weights, and no file holds so many", cost.Weights)
	case cost.Values > 8*(cost.Weights+float64(sizes.Floats))+maxWidth:
		return fmt.Errorf("its nodes give %.0f values, which is too many for %.0f weights", cost.Values, cost.Weights)
	}
	return checkWindows(g, outputs, cost)
}
