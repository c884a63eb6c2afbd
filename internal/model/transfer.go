package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// SameLayers reports whether two designs differ in nothing but their fields and heads.
func (d Design) SameLayers(other Design) bool {
	built := func(d Design) bool { return d.SameNetwork(d.rebuilt()) }
	sameKind := d.Kind == other.Kind && d.Duelling == other.Duelling && d.InputLimit == other.InputLimit
	sameSizes := slices.Equal(d.Hidden, other.Hidden) && d.Memory == other.Memory
	sameSets := d.SetHeads == other.SetHeads || min(d.SetHeads, other.SetHeads) == 0
	sameImages := d.ImageNetwork == other.ImageNetwork || min(len(d.Images), len(other.Images)) == 0
	sameUnits := d.Activation == other.Activation && d.LayerNorm == other.LayerNorm
	return sameKind && sameSizes && sameSets && sameImages && sameUnits && built(d) && built(other)
}

func (d Design) rebuilt() Design {
	d.Graph = nn.Graph{}
	return d
}

// Transfer gives a policy of the fresh one's design, which acts as the trained one does as far as their fields and
// heads match by name. The two must have the same layers. All that the trained one lacks comes from the fresh one.
func Transfer(fresh, trained *Policy, rng *rand.Rand) (p *Policy, fields, heads Matching) {
	p = New(fresh.Design)
	p.CopyActor(fresh)
	flat := slices.Concat(p.Params.Data[:p.Layout.Size], make([]float32, p.criticLayout.Size))
	for _, critic := range criticOutputs {
		p.Network.Init(flat, rng, critic, 0.1)
	}
	source := make([]float32, trained.Network.Layout.Size)
	copy(source, trained.Params.Data)
	if trained.Critic != nil {
		copy(source[trained.Layout.Size:], trained.Critic.Params)
	}
	to := nn.Weights{Network: p.Network, Flat: flat, Labels: p.labels(trained.Design)}
	from := nn.Weights{Network: trained.Network, Flat: source, Labels: trained.labels(trained.Design)}
	nn.Transfer(to, from)

	copy(p.Params.Data, flat[:p.Layout.Size])
	if trained.Critic != nil {
		copy(p.SetCritic(trained.Critic.Units), flat[p.Layout.Size:])
	}
	p.transferNormalizer(trained, to.Labels, from.Labels)
	fields = match(valuesOfFields(to.Labels), valuesOfFields(from.Labels))
	heads = match(to.Labels.Outputs[ActorOutput], from.Labels.Outputs[ActorOutput])
	return p, fields, heads
}

// transferNormalizer gives a new input a scale of 0, for which a learner's normaliser has no history.
func (p *Policy) transferNormalizer(trained *Policy, to, from nn.Labels) {
	in, source := p.Schema.Inputs, trained.Schema.Inputs
	transfer := func(at int, labels []nn.Label, sourceAt int, sourceLabels []nn.Label) {
		places := nn.Places(sourceLabels)
		for i, label := range labels {
			if place, kept := places[label]; kept {
				p.Mean.Data[at+i] = trained.Mean.Data[sourceAt+place]
				p.Scale.Data[at+i] = trained.Scale.Data[sourceAt+place]
			} else if p.Design.InputLimit < math.MaxFloat32 {
				p.Scale.Data[at+i] = 0
			}
		}
	}
	transfer(0, to.Floats, 0, from.Floats)
	for i, set := range to.Sets {
		if j := slices.IndexFunc(from.Sets, func(s nn.InputLabels) bool { return s.Name == set.Name }); j >= 0 {
			transfer(in.Sets[i].StatsAt, set.Floats, source.Sets[j].StatsAt, from.Sets[j].Floats)
		} else {
			transfer(in.Sets[i].StatsAt, set.Floats, 0, nil)
		}
	}
	for i, image := range in.Images {
		if j := slices.Index(from.Images, to.Images[i]); j >= 0 {
			at, sourceAt := in.ImageStats(image), source.ImageStats(source.Images[j])
			copy(p.Mean.Data[at:][:image.Size()], trained.Mean.Data[sourceAt:])
			p.Scale.Data[at] = trained.Scale.Data[sourceAt]
		}
	}
}
