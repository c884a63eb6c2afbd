package train

import (
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/internal/rundir"
)

// A line of metrics is written after an update, if the run has gone this share of its steps,
// or this long, since the last. So small updates do not flood the file.
const (
	linesPerRun = 500
	lineEvery   = 10 * time.Second
)

// recorder is what has happened since the last line of metrics.
type recorder struct {
	file                 *rundir.Metrics
	steps                int64
	at                   time.Time
	collecting, learning time.Duration
}

type metricsLine struct {
	Steps          int64                         `json:"steps"`
	Seconds        float64                       `json:"seconds"`
	StepsPerSecond float64                       `json:"steps_per_second"`
	Time           map[string]float64            `json:"time"`
	Counts         map[string]int64              `json:"counts,omitempty"`
	Groups         map[string]map[string]float64 `json:"groups"`
}

func (r *recorder) spent(collecting, learning time.Duration) {
	r.collecting, r.learning = r.collecting+collecting, r.learning+learning
}

func (t *Trainer) record() error {
	r := &t.recorder
	if t.Steps-r.steps < t.config.Steps/linesPerRun && time.Since(r.at) < lineEvery && t.Steps < t.config.Steps {
		return nil
	}
	acting := r.collecting.Seconds() * t.collector.ActingShare()
	line := metricsLine{
		Steps: t.Steps, Seconds: t.Seconds, StepsPerSecond: float64(t.Steps-r.steps) / max(time.Since(r.at), 1).Seconds(),
		Time:   map[string]float64{"environment": r.collecting.Seconds() - acting, "acting": acting, "learning": r.learning.Seconds()},
		Counts: t.Counts, Groups: map[string]map[string]float64{},
	}
	for _, g := range t.roster.list() {
		score := g.score.summary()
		figures := map[string]float64{"episodes": float64(score.Episodes)}
		if score.MeanReturn != nil {
			figures["mean_return"], figures["mean_length"] = *score.MeanReturn, *score.MeanLength
		}
		for name, value := range g.learner.Metrics() {
			if !math.IsNaN(value) && !math.IsInf(value, 0) { // JSON has neither
				figures[name] = value
			}
		}
		line.Groups[g.role.Name] = figures
	}
	*r = recorder{file: r.file, steps: t.Steps, at: time.Now()}
	return r.file.Append(line)
}
