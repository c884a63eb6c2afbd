package board

import (
	"math"
	"net/http"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/inputstats"
)

// maxPolicy is the size of the largest policy file that is opened for its normaliser.
const maxPolicy = 64 << 20

// inputs is what a run's groups see and do.
type inputs struct {
	Groups map[string]rundir.InputStats `json:"groups"`
	// FromPolicy means that the run saved no input statistics, so only means and standard deviations are known.
	FromPolicy bool `json:"from_policy"`
	// Raw lists the groups whose observations reach the network unscaled.
	Raw map[string]bool `json:"raw"`
}

func (b *Board) inputs(request *http.Request) (any, error) {
	r, err := b.catalog.run(request.FormValue("run"))
	if err != nil {
		return nil, err
	}
	in := inputs{Groups: map[string]rundir.InputStats{}, Raw: map[string]bool{}}
	settings, _ := r.readSettings()
	raw := func(group string) bool {
		own, set := settings["groups."+group+".normalize.observations"]
		return own == false || !set && settings["normalize.observations"] == false
	}
	if s := r.readStatus(); s != nil && len(s.Groups) > 0 {
		in.Groups = s.Groups
	} else if size := stampOf(r.path, model.FileName).size; size > 0 && size <= maxPolicy && r.hasUpdated() {
		policies, _ := model.ReadFile(r.file(model.FileName))
		for _, p := range policies {
			if s := statsFromPolicy(p); !raw(p.Design.Name) && len(s.Observations) > 0 {
				in.Groups[p.Design.Name] = s
				in.FromPolicy = true
			}
		}
	}
	for name := range in.Groups {
		in.Raw[name] = raw(name)
	}
	return in, nil
}

// hasUpdated tells a run whose normaliser is its own from one that still has the normaliser that it began with.
func (r *run) hasUpdated() bool { return lastLine(r.file(rundir.MetricsFile)) != nil }

// statsFromPolicy reads each real input's mean and standard deviation from a policy's normaliser, if it has any.
func statsFromPolicy(p *model.Policy) (s rundir.InputStats) {
	unused := model.New(p.Design)
	if slices.Equal(p.Mean.Data, unused.Mean.Data) && slices.Equal(p.Scale.Data, unused.Scale.Data) {
		return s
	}
	at, floats := 0, 0
	for _, field := range p.Schema.Observation {
		var each []rundir.Summary
		for i := 0; i < field.Size() && field.Kind == env.KindFloats; i, floats = i+1, floats+1 {
			mean, std := float64(p.Mean.Data[floats]), 1/float64(p.Scale.Data[floats])
			if p.Scale.Data[floats] == unused.Scale.Data[floats] { // an input that has never moved keeps its scale
				std = 0
			}
			if !(math.Abs(mean)+math.Abs(std) < math.MaxFloat64) {
				return rundir.InputStats{} // no trainer wrote it
			}
			each = append(each, rundir.Summary{
				Kind: string(field.Kind), Min: mean - std, Max: mean + std, Mean: mean, Std: std,
			})
		}
		nameOf := func(i int) string { return p.Schema.InputName(at + i) }
		s.Observations = append(s.Observations, inputstats.Condense(field.Name, each, nameOf)...)
		at += field.Size()
	}
	return s
}
