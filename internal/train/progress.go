package train

import (
	"fmt"
	"maps"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// show passes the run's progress to the status file and to the caller.
func (t *Trainer) show(progress OnProgress, status results.Status, steps int64, seconds float64, waiting string) {
	now := t.progress(status, steps, seconds)
	now.Waiting, now.Learning = waiting, t.updates.describe()
	t.status.note(now)
	if progress != nil {
		progress(now)
		t.wantScores.Store(true)
	}
}

func (t *Trainer) progress(status results.Status, steps int64, seconds float64) results.Progress {
	p := results.Progress{Result: t.result(status, steps, seconds), Total: t.config.Steps, Machinery: t.describe()}
	p.Notes = t.notes
	t.addNetworks(&p)
	return p
}

// now is where the run is, between updates too. Any goroutine may call it.
func (t *Trainer) now() (steps int64, seconds float64) {
	return t.firstStep + t.collector.Steps(), t.firstSeconds + time.Since(t.began).Seconds()
}

// waiting says what is taking unusually long, if anything is.
func (t *Trainer) waiting() string {
	if t.evaluator != nil && t.evaluator.worlds.Watchdog.Waiting() != "" {
		return t.evaluator.worlds.Watchdog.Waiting()
	}
	if t.remote != nil && t.Watchdog.Waiting() == "" {
		return t.remote.Waiting()
	}
	return t.Watchdog.Waiting()
}

// publishScores copies the scores to where other goroutines may read them.
func (t *Trainer) publishScores() {
	scores := map[string]results.Group{}
	for _, g := range t.groups.list() {
		summary := g.score.summary()
		summary.Masked, summary.Metrics = g.learner.Policy().Design.Masked, g.metrics
		scores[g.controller.Name] = summary
	}
	t.scores.Store(&results.Result{
		Steps:       t.Steps,
		Seconds:     t.Seconds,
		Groups:      scores,
		Counts:      maps.Clone(t.Counts),
		World:       maps.Clone(t.metrics.world),
		Parameters:  t.Teacher.Results(),
		Evaluations: t.evaluations(),
		SelfPlay:    t.League.Summary(t.config.SelfPlay.Priority),
	})
}

func (t *Trainer) result(status results.Status, steps int64, seconds float64) results.Result {
	r := *t.scores.Load()
	r.Status = status
	r.Run = t.dir.Path()
	r.Steps, r.Seconds = steps, seconds
	r.Findings = t.Log.List()
	r.GPU, r.ActsOnGPU = t.groups.devices.InUse(), t.groups.devices.ActsOnGPU()
	r.Hindsight = t.groups.goalRewards != nil
	r.Groups = t.previewed(r.Groups)
	r.Complete()
	return r
}

// describe says in one line what the run is running on.
func (t *Trainer) describe() string {
	text := t.config.Algo + ", " + english.Plural(t.config.Worlds, "world", "")
	switch {
	case t.remote != nil:
		text += " in " + t.remote.Describe()
	case t.Hosts.Async:
		text = t.config.Algo + ", up to " + english.Plural(t.config.Worlds, "game", "")
	case t.Hosts.Remote:
		text += " in " + english.Plural(len(t.Hosts.Hosts), "worker", "")
	}
	text += ", " + t.describeCPU() + t.groups.devices.Describe()
	if why := t.whyActingStaysOnCPU(); why != "" && t.groups.devices.InUse() != "" {
		text += ", acting on the CPU, since " + why
	}
	return text
}

func (t *Trainer) describeCPU() string {
	return fmt.Sprintf("%s, %s kernels", english.Plural(t.Pool.Size(), "thread", ""), t.Kernels.Name)
}

// previewed gives the groups' scores, with those of the batch under way for any that has none yet.
// In a slow world, the first update may be many minutes off. Any goroutine may call it.
func (t *Trainer) previewed(scores map[string]results.Group) map[string]results.Group {
	collector, isLocal := t.collector.(*rollout.Collector)
	if !isLocal {
		return scores
	}
	scores = maps.Clone(scores)
	for _, g := range t.groups.list() {
		score := scores[g.controller.Name]
		if score.MeanReturn != nil {
			continue
		}
		if sum := collector.Preview(g.controller); sum.Lives > 0 {
			lives := float64(sum.Lives)
			score.Episodes, score.ManyLives = sum.Lives, sum.Later
			score.MeanReturn, score.MeanLength = new(sum.Return/lives), new(float64(sum.Length)/lives)
			scores[g.controller.Name] = score
		}
	}
	return scores
}

// lastResult is the result of a run that has ended, perhaps between two updates.
func (t *Trainer) lastResult(err error) results.Result {
	saved := t.scores.Load()
	steps, seconds := t.now()
	if results.StatusOf(err) != results.Interrupted || steps <= saved.Steps {
		return t.result(results.StatusOf(err), saved.Steps, saved.Seconds)
	}
	r := t.result(results.Interrupted, steps, seconds)
	r.SavedSteps = &saved.Steps
	return r
}
