package sweep

import (
	"fmt"
	"strconv"
)

// The limits of a sweep.
const (
	maxTrials      = 10_000
	maxSeeds       = 1000
	maxKeys        = 64
	maxStops       = 20
	maxConfigBytes = 64 << 20
)

// Plan is all that a sweep will try. It is stored, so that a resume does not depend on defaults or on other files.
type Plan struct {
	Version     int    `json:"sweep_version"`
	Environment string `json:"environment"`
	// Keys are the settings that vary. Each candidate has values for them, and a trial for each seed.
	Keys        []string          `json:"keys"`
	Candidates  []Candidate       `json:"candidates"`
	Seeds       []int64           `json:"seeds"`
	Episodes    int               `json:"episodes"`
	EvalChanges map[string]string `json:"eval_changes,omitempty"`
	// AgainstSelf says that some trials are scored in games against themselves.
	AgainstSelf bool `json:"against_self,omitempty"`
	// MixedOpponents says that the trials are not all scored against one opponent.
	MixedOpponents bool `json:"unlike_rivals,omitempty"`
	// Location is the absolute path at which the plan was stored. Its paths follow it if it is moved.
	Location string `json:"location,omitempty"`
	// At each step in StopAt, the best fraction Keep of the candidates continue (successive halving).
	StopAt []int64 `json:"stop_at,omitempty"`
	Keep   float64 `json:"keep,omitempty"`
	// Given lists the settings that somebody chose, for each kind of run.
	Given map[string][]string `json:"given,omitempty"`

	configs []string // each candidate's, in TOML
}

// Candidate is one choice of settings.
type Candidate struct {
	Settings map[string]any `json:"settings"`
	Steps    int64          `json:"steps"`
}

func (p *Plan) isValid() bool {
	return p.trials() > 0 && p.trials() <= maxTrials && len(p.Seeds) <= maxSeeds && len(p.Keys) <= maxKeys &&
		len(p.StopAt) <= maxStops && p.Keep >= 0 && p.Keep <= 1
}

// Trials are numbered from 0, with each candidate's together.
func (p *Plan) trials() int { return len(p.Candidates) * len(p.Seeds) }

func (p *Plan) candidateOf(trial int) int { return trial / len(p.Seeds) }

func (p *Plan) seedOf(trial int) int64 { return p.Seeds[trial%len(p.Seeds)] }

// runOf is a trial's folder, within the sweep's.
func (p *Plan) runOf(trial int) string {
	digits := len(strconv.Itoa(len(p.Candidates)))
	return fmt.Sprintf("%s/%0*d-seed%d", trialsDir, digits, p.candidateOf(trial)+1, p.seedOf(trial))
}
