package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/picture"
)

var networkNames = map[string]string{
	nn.Small: "the small CNN", nn.Nature: "the Nature CNN", nn.Impala: "the IMPALA CNN", nn.Flat: "no convolutions",
}

// addNetworks says in the progress what the networks read, and which defaults were changed to suit the world.
func (t *Trainer) addNetworks(p *results.Progress) {
	p.Network, p.Suited = t.groups.describeNetworks(), t.config.Suited()
	if p.Network != "" {
		p.Machinery += "; " + p.Network
	}
}

// describeNetworks says how the groups read any images, and what any central critics see. Any goroutine may call it.
func (s *groupSet) describeNetworks() string {
	var parts []string
	add := func(text string) {
		if text != "" && !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	for _, g := range s.list() {
		add(describeNetwork(g.controller.Policy))
		if g.controller.Learns {
			add(describeCritic(g.controller.Central))
		}
	}
	return strings.Join(firstFew(parts), "; ")
}

func describeNetwork(p *model.Policy) string {
	var images []string
	for i := range p.Pipeline.Sources {
		source := &p.Pipeline.Sources[i]
		images = append(images, source.Of.Name+" as "+picture.Describe(source))
	}
	if images == nil {
		return ""
	}
	return networkNames[p.Design.ImageNetwork] + " on " + strings.Join(firstFew(images), " and ")
}

func firstFew(parts []string) []string { return firstOf(parts, 3) }

func firstOf(parts []string, most int) []string {
	if len(parts) <= most {
		return parts
	}
	return append(parts[:most-1], fmt.Sprintf("%d more", len(parts)-most+1))
}
