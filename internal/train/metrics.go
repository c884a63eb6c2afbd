package train

import (
	"context"
	"maps"
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// A line of metrics is written after an update, if the run has gone this share of its steps,
// or some time, since the last. So small updates do not flood the file. That time grows with the
// run, from what keeps the board's curves moving to what keeps the file of a week's run small.
const (
	linesPerRun                       = 500
	lineEveryAtFirst, lineEveryAtMost = 2 * time.Second, 10 * time.Second
)

// recorder is what has happened since the last line of metrics.
type recorder struct {
	file                 *rundir.Metrics
	world                map[string]float64 // the latest mean of each of its numbers
	steps                int64
	at                   time.Time
	collecting, learning time.Duration
}

func (r *recorder) spent(collecting, learning time.Duration) {
	r.collecting, r.learning = r.collecting+collecting, r.learning+learning
}

// record evaluates the run, and writes a line of metrics, if either is due.
func (t *Trainer) record(ctx context.Context) (err error) {
	r, began := &t.recorder, time.Now()
	lineEvery := min(max(time.Since(t.began)/1000, lineEveryAtFirst), lineEveryAtMost)
	var evaluated map[string]results.Group
	if t.evaluationDue() {
		if evaluated, err = t.evaluate(ctx); err != nil {
			return err
		}
	} else if t.Steps-r.steps < t.config.Steps/linesPerRun && time.Since(r.at) < lineEvery && t.Steps < t.config.Steps {
		return nil
	}
	acting := r.collecting.Seconds() * t.collector.ActingShare()
	line := rundir.Line{
		Steps: t.Steps, Seconds: t.Seconds, StepsPerSecond: float64(t.Steps-r.steps) / max(time.Since(r.at), 1).Seconds(),
		Time:   map[string]float64{"environment": r.collecting.Seconds() - acting, "acting": acting, "learning": r.learning.Seconds()},
		Counts: t.Counts, World: t.measures.TakeMeans(), Groups: map[string]map[string]float64{},
	}
	if t.Remote != nil {
		line.Cluster = t.Remote.Metrics()
	}
	if evaluated != nil {
		line.Time["evaluating"] = time.Since(began).Seconds()
	}
	for _, g := range t.roster.list() {
		score := g.score.summary()
		figures := map[string]float64{"episodes": float64(score.Episodes)}
		if score.MeanReturn != nil {
			figures["mean_return"], figures["mean_length"] = *score.MeanReturn, *score.MeanLength
		}
		if games := score.AgainstRandom; games != nil {
			figures["wins_against_random"] = games.WinRate
		}
		if mean := evaluated[g.role.Name].MeanReturn; mean != nil {
			figures["eval_return"] = *mean
		}
		learned := g.learner.Metrics()
		maps.DeleteFunc(learned, func(_ string, v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) // JSON has neither
		maps.Copy(figures, learned)
		if learned != nil {
			g.metrics = learned
		}
		line.Groups[g.role.Name] = figures
	}
	maps.Copy(r.world, line.World)
	*r = recorder{file: r.file, world: r.world, steps: t.Steps, at: time.Now()}
	return r.file.Append(line)
}
