package session

import (
	"maps"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
)

func TestOnlyLongRunsOfTeamworkGetTheDefaultsForTeams(t *testing.T) {
	team := env.Spec{Teams: []string{"crew"}, MaxAgents: 3}
	crowd := env.Spec{MaxAgents: 3}
	seeing := team
	seeing.Groups = []env.Group{{Name: "crew", Observation: []env.Field{env.Image("eye", 32, 32, 3)}}}
	for name, c := range map[string]struct {
		environment string
		spec        env.Spec
		settings    config.Settings
		suited      bool
	}{
		"a team":                  {"exec:./game", team, nil, true},
		"a Python world's agents": {"world.py:World", crowd, nil, true},
		"an engine's copies":      {"exec:./game", crowd, nil, false},
		"a duel":                  {"exec:./game", env.Spec{Teams: []string{"red", "blue"}, MaxAgents: 2}, nil, false},
		"a short run":             {"exec:./game", team, config.Settings{"steps": 100_000}, false},
		"self-play":               {"exec:./game", team, config.Settings{"opponent": "self"}, false},
		"images":                  {"exec:./game", seeing, nil, false},
		"a chosen rate":           {"exec:./game", team, config.Settings{"learning_rate": 1e-4}, false},
	} {
		settings := config.Settings{"steps": 1_000_000}
		maps.Copy(settings, c.settings)
		run, err := NewConfig(c.environment, settings)
		if err != nil {
			t.Fatal(name, err)
		}
		suitTeams(&run, c.spec)
		if suited := run.LearningRate == run.Algorithm().ForTeams["learning_rate"]; suited != c.suited {
			t.Errorf("%s: the defaults changed are %v", name, run.Suited())
		}
	}
}
