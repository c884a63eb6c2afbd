package sweep

import (
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// Some defaults depend on what the world turns out to be, and a plan is made before any world is. So each probe reports
// the defaults that its run changed, and the journal keeps them for all the candidates of its kind.

// suiting is the settings that some candidates have in place of the plan's.
type suiting struct {
	Candidates []int             `json:"candidates"`
	Settings   map[string]string `json:"settings"`
}

// suitedIn gives the settings that a probe's run has changed, as a user would type them.
func suitedIn(run string, before *config.Config) map[string]string {
	stored, err := rundir.ReadSettings(run)
	if err != nil {
		return nil
	}
	wanted, _ := config.Parse("the trial's settings", before.TOML())
	suited := map[string]string{}
	for _, key := range differences(stored, wanted) {
		if !slices.Contains(before.Given(), key) {
			suited[key] = stored.Word(key, config.Format(stored[key]))
		}
	}
	return suited
}

// suit records a probe's settings for every candidate of its kind.
func (s *Sweep) suit(probed int, settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	suited := &suiting{Settings: settings}
	kind := s.state.kindOf(probed)
	for candidate := range s.state.Candidates {
		if s.state.kindOf(candidate) == kind {
			suited.Candidates = append(suited.Candidates, candidate)
		}
	}
	return s.record(event{Trial: noTrial, Suited: suited})
}

// complete makes a candidate's stored settings those that its trials have now.
func (s *Sweep) complete(candidate int, settings config.Settings) {
	s.follow(settings)
	maps.Copy(settings, typed(s.state.suited[candidate]))
}
