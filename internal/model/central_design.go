package model

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// These bound what a step costs, however large its team is.
const (
	// MaxMates is how many of its mates in each group an agent's critic attends over.
	MaxMates = 4
	// MaxMateGroups bounds the groups that they are taken from, and maxMateValues what is seen of each mate.
	MaxMateGroups, maxMateValues = 8, 256
)

// centralWidth is that of the critic's hidden layer, where the policy has none.
const centralWidth = 64

// CentralDesign is what a central critic reads besides the agent's own observation. A row of it has the privileged
// fields, the state, and then each group's mates.
type CentralDesign struct {
	Privileged, State []env.Field
	Mates             []Mates
	// Images says which of the privileged fields are read as images. The rest is as in [Design].
	Images       []preprocess.Image
	ImageNetwork string
	SetHeads     int
}

// Mates is the living members of the agent's team that are in one of the world's groups. Its part of a row is their
// number, the mean of each of their floats, and a set of up to [MaxMates] of them. Only that set leaves the agent out.
type Mates struct {
	Group  string
	Fields []env.Field
}

// MatesIn chooses what is seen of a mate in a world's group: those of its floats and categories that there is room for.
func MatesIn(g env.Group) Mates {
	m, room := Mates{Group: g.Name}, maxMateValues
	for _, f := range g.Observation {
		if (f.Kind == env.KindFloats || f.Kind == env.KindCategories) && f.Size() <= room {
			m.Fields = append(m.Fields, f)
			room -= f.Size()
		}
	}
	return m
}

func (m Mates) fields() []env.Field {
	prefix := "mates." + m.Group
	floats := slices.DeleteFunc(slices.Clone(m.Fields), func(f env.Field) bool { return f.Kind != env.KindFloats })
	return slices.Concat(
		[]env.Field{env.Floats(prefix + ".count")},
		named(prefix+".mean.", floats),
		[]env.Field{env.Set(prefix, MaxMates, m.Fields...)},
	)
}

func named(prefix string, fields []env.Field) []env.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Name = prefix + fields[i].Name
	}
	return fields
}

// Group describes a row, as if it were an observation.
func (c *CentralDesign) Group() env.Group {
	fields := slices.Concat(c.Privileged, named("state.", c.State))
	for _, m := range c.Mates {
		fields = append(fields, m.fields()...)
	}
	return env.Group{Observation: fields}
}

// learningGraph states a design's networks, and gives the sizes of their inputs. With a central critic, that takes
// the place of the design's own.
func (d Design) learningGraph(central *CentralDesign) (nn.Graph, nn.Sizes) {
	sizes := d.inputSizes()
	if central == nil {
		return d.graph(), sizes
	}
	sizes.Central = new(Design{Group: central.Group(), Images: central.Images}.inputSizes())
	encoder, mlp := d.encoder(), d.mlp()
	encoder.SetHeads = central.SetHeads
	if len(mlp.Hidden) == 0 {
		mlp.Hidden = []int{centralWidth}
	}
	b := nn.NewBuilder(sizes)
	features := d.buildActor(b)
	b.Output(CriticOutput, b.CentralCritic(CriticOutput, features, encoder, mlp, central.ImageNetwork))
	return b.Graph, sizes
}

// LearningNetwork lays out all the networks, with a central critic if there is one.
// The parameters that act come first, as they are in a policy.
func (d Design) LearningNetwork(central *CentralDesign) *nn.Network {
	g, sizes := d.learningGraph(central)
	return nn.NewNetwork(g, sizes, actingOutputs, criticOutputs)
}

// LearningCost is the size of those networks. A part that they share counts once.
func (d Design) LearningCost(central *CentralDesign) nn.Cost {
	g, sizes := d.learningGraph(central)
	return g.Cost(sizes, slices.Concat(actingOutputs, criticOutputs)...)
}
