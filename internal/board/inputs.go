package board

import (
	"math"
	"net/http"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rundir"
)

// The largest policy that is opened for its normaliser, and the most of its inputs that are shown.
const maxPolicy, maxInputs = 64 << 20, 256

// inputs is what a run's groups see and do.
type inputs struct {
	Groups map[string]rundir.Survey `json:"groups"`
	// FromPolicy means that there is no survey, and only means and spreads are known.
	FromPolicy bool `json:"from_policy"`
	// Raw lists the groups whose observations reach the network unscaled.
	Raw map[string]bool `json:"raw"`
}

func (b *Board) inputs(request *http.Request) (any, error) {
	r, err := b.catalog.run(request.FormValue("run"))
	if err != nil {
		return nil, err
	}
	in := inputs{Groups: map[string]rundir.Survey{}, Raw: map[string]bool{}}
	settings, _ := r.readSettings()
	raw := func(group string) bool {
		own, set := settings["groups."+group+".normalize.observations"]
		return own == false || !set && settings["normalize.observations"] == false
	}
	if s := r.readStatus(); s != nil && len(s.Groups) > 0 {
		in.Groups = s.Groups
	} else if size := stampOf(r.path, model.FileName).size; size > 0 && size <= maxPolicy {
		policies, _ := model.ReadFile(r.file(model.FileName))
		for _, p := range policies {
			if !raw(p.Design.Name) {
				in.Groups[p.Design.Name], in.FromPolicy = surveyOf(p), true
			}
		}
	}
	for name := range in.Groups {
		in.Raw[name] = raw(name)
	}
	return in, nil
}

// surveyOf reads the mean and spread of each real input from a policy's normaliser.
func surveyOf(p *model.Policy) (s rundir.Survey) {
	at, floats := 0, 0
	for _, field := range p.Schema.Observation {
		for i := 0; i < field.Size() && field.Kind == env.KindFloats; i++ {
			mean, std := float64(p.Mean.Data[floats]), 1/float64(p.Scale.Data[floats])
			if floats++; len(s.Observations) < maxInputs && math.Abs(mean)+math.Abs(std) < math.MaxFloat64 {
				s.Observations = append(s.Observations, rundir.Spread{
					Name: p.Schema.InputName(at + i), Kind: string(field.Kind), Min: mean - std, Max: mean + std, Mean: mean, Std: std,
				})
			}
		}
		at += field.Size()
	}
	return s
}
