package train

import (
	"context"
	"maps"
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// A line of metrics is written after an update, once the run has gone 1/linesPerRun of its steps or some time
// since the last, so that small updates do not flood the file. That time grows with the run: short at first,
// to keep the board's curves moving, and then longer, to keep the file small.
const (
	linesPerRun                       = 500
	lineEveryAtFirst, lineEveryAtMost = 2 * time.Second, 10 * time.Second
)

// metricsWriter holds the file, and what has happened since its last line.
type metricsWriter struct {
	file                 *rundir.Metrics
	world                map[string]float64 // the latest mean of each number that the worlds report
	steps                int64
	at                   time.Time
	collecting, learning time.Duration
}

// noteTimes follows an update. With overlap, the time of learning is only that for which the worlds stood still.
func (t *Trainer) noteTimes(collecting, learning time.Duration) {
	t.metrics.collecting += collecting
	t.metrics.learning += learning
	t.collecting += collecting
	t.learning += learning
}

func (t *Trainer) lineDue() bool {
	every := min(max(time.Since(t.began)/1000, lineEveryAtFirst), lineEveryAtMost)
	farEnough := t.Steps-t.metrics.steps >= t.config.Steps/linesPerRun
	return farEnough || time.Since(t.metrics.at) >= every || t.Steps >= t.config.Steps
}

// record evaluates the run, and writes a line of metrics, if either is due.
func (t *Trainer) record(ctx context.Context) (err error) {
	m, began := &t.metrics, time.Now()
	var evaluated map[string]results.Group
	if t.evaluationDue() {
		if evaluated, err = t.evaluate(ctx); err != nil {
			return err
		}
	} else if !t.lineDue() {
		return nil
	}
	acting := m.collecting.Seconds() * t.collector.ActingShare()
	line := rundir.Line{
		Steps:          t.Steps,
		Seconds:        t.Seconds,
		StepsPerSecond: float64(t.Steps-m.steps) / max(time.Since(m.at), 1).Seconds(),
		Time: map[string]float64{
			"environment": m.collecting.Seconds() - acting,
			"acting":      acting,
			"learning":    m.learning.Seconds(),
		},
		Counts: t.Counts,
		World:  t.measures.TakeMeans(),
		Groups: map[string]map[string]float64{},
	}
	line.Parameters = t.Teacher.Metrics()
	if t.remote != nil {
		line.Cluster = t.remote.Metrics()
	}
	if evaluated != nil {
		line.Time["evaluating"] = time.Since(began).Seconds()
	}
	for _, g := range t.groups.list() {
		line.Groups[g.controller.Name] = g.takeMetrics(evaluated[g.controller.Name])
		if t.League.Rated && g.controller.Learns {
			line.Groups[g.controller.Name]["rating"] = t.League.Rating
		}
	}
	maps.Copy(m.world, line.World)
	*m = metricsWriter{file: m.file, world: m.world, steps: t.Steps, at: time.Now()}
	return m.file.Append(line)
}

// takeMetrics gives the group's part of a line.
func (g *group) takeMetrics(evaluated results.Group) map[string]float64 {
	score := g.score.summary()
	values := map[string]float64{"episodes": float64(score.Episodes)}
	if score.MeanReturn != nil {
		values["mean_return"], values["mean_length"] = *score.MeanReturn, *score.MeanLength
	}
	if games := score.AgainstRandom; games != nil {
		values["wins_against_random"] = games.WinRate
	}
	if evaluated.MeanReturn != nil {
		values["eval_return"] = *evaluated.MeanReturn
	}
	learned := g.learner.Metrics()
	if learned != nil && g.config.Gamma == config.Auto {
		learned["gamma"] = g.gamma()
	}
	if learned != nil && g.explorer.Used {
		learned["exploration"] = g.explorer.Weight
	}
	// JSON has neither NaN nor infinity.
	maps.DeleteFunc(learned, func(_ string, v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	maps.Copy(values, learned)
	if learned != nil {
		g.metrics = learned
	}
	return values
}
