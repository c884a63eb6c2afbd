package board

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// settingsSummary is what the list needs of a run's settings.
type settingsSummary struct {
	Environment string `json:"environment"`
	Algo        string `json:"algo"`
	Seed        string `json:"seed"`
	// Family is the same for runs that differ only in their seeds.
	Family string `json:"family"`
	// Settings changes whenever any of them does.
	Settings string `json:"settings"`

	total     int64
	evaluates bool
	problem   string
}

// incidental settings do not change what a run learns.
var incidental = []string{"seed", "threads", "workers", "checkpoint.every", "checkpoint.keep"}

func (r *run) readSettings() (config.Settings, error) {
	if stampOf(r.path, rundir.ConfigFile) == (stamp{}) {
		return nil, refuse(http.StatusNotFound, "the run has no %s", rundir.ConfigFile)
	}
	return config.ReadFile(r.file(rundir.ConfigFile))
}

// ownOpponent is the path of a run's copy of an opponent. Its end tells one policy from another.
var ownOpponent = regexp.MustCompile(`(?s)^.*[/\\](opponents[/\\][^/\\]*-[0-9a-f]{8})$`)

// comparableSettings are the same in runs that each have a copy of one opponent.
func (r *run) comparableSettings() (config.Settings, error) {
	settings, err := r.readSettings()
	for _, key := range []string{"opponent", "eval.opponent"} {
		if path := settings.Word(key, ""); path != "" {
			settings[key] = ownOpponent.ReplaceAllString(path, "$1")
		}
	}
	return settings, err
}

func (r *run) summariseSettings() settingsSummary {
	settings, err := r.comparableSettings()
	if err != nil {
		return settingsSummary{Family: r.id, problem: "Its settings cannot be read: " + clip(err.Error())}
	}
	every := fmt.Sprint(settings["eval.every"])
	p := settingsSummary{
		Environment: clip(settings.Word("environment", "")),
		Algo:        clip(settings.Word("algo", "")),
		Seed:        clip(fmt.Sprint(cmp.Or[any](settings["seed"], ""))),
		evaluates:   settings["eval.every"] != nil && every != "0",
	}
	p.total, _ = settings["steps"].(int64)
	p.Settings = digest(fmt.Append(nil, settings))
	for _, key := range incidental {
		delete(settings, key)
	}
	p.Family = digest(fmt.Append(nil, settings))
	return p
}

// settings gives those of each run that is named and can be read, as TOML would write them.
func (b *Board) settings(request *http.Request) (any, error) {
	runs, err := b.named(request)
	all := map[string]map[string]string{}
	for _, r := range runs {
		settings, _ := r.comparableSettings()
		all[r.id] = map[string]string{}
		for key, value := range settings {
			all[r.id][key] = clip(textOf(value))
		}
	}
	return all, err
}

func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return config.Format(value)
}
