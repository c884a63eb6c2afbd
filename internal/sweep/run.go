package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/shell"
)

const showEvery = 200 * time.Millisecond

// Options say how to go through a sweep this time.
type Options struct {
	// Changes are settings, as typed, that do not affect what a trial learns. See [CheckChanges].
	Changes map[string]string
	// Retry gives the trials that were stopped another go.
	Retry bool
	// Show, if set, is called several times a second, on the goroutine that called Run.
	Show func(Live)
}

// Configs gives each candidate's settings, under some changes, for choosing a [Runner].
func (s *Sweep) Configs(changes map[string]string) (all []config.Config, _ error) {
	for _, text := range s.state.configs {
		settings, err := config.Parse(filepath.Join(s.dir.Path(), configsFile), []byte(text))
		c := config.Defaults(settings.Word("algo", "ppo"))
		if err = cmp.Or(err, append(c.Apply(settings), c.Apply(typed(changes))...).Err()); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

// Due counts the jobs that could begin now.
func (s *Sweep) Due(o Options) int {
	count := len(s.state.position().pending)
	for trial := range s.state.history {
		if o.Retry && s.state.last(trial).Status == Stopped {
			count++
		}
	}
	return count
}

// machineSettings say where and how patiently trials run.
var machineSettings = []string{"threads", "workers", "cluster", "ray.*", "checkpoint.*", "python.executable", "godot.engine", "guard.step_timeout", "guard.start_timeout", "guard.memory_gb"}

// worldSettings are those by which a run may be refused once its world is known.
var worldSettings = []string{"environment", "algo", "from", "opponent", "seat", "worlds", "agent_ids", "net", "env", "groups", "python", "godot", "dqn.buffer", "sac.buffer", "guard.memory_gb"}

func isAmong(key string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return key == name || strings.HasPrefix(key, strings.TrimSuffix(name, ".*")+".")
	})
}

// CheckChanges refuses a change that would make the trials still to come unlike those that are done.
func CheckChanges(changes map[string]string) error {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), func(key string) bool { return isAmong(key, machineSettings) })
	if len(keys) == 0 {
		return nil
	}
	return finding.Refuse("a sweep cannot change "+strings.Join(keys, " or ")+", or its trials could not be compared",
		"It can change only "+strings.Join(machineSettings, ", ")+".",
		"To take one trial further, resume that trial's own folder.")
}

// Run takes the sweep to its end, or until ctx ends. The error is a refusal if no trial was begun,
// ctx's own if that ended it, and a finding if faults stopped every trial. The result is nil only with a refusal.
func (s *Sweep) Run(ctx context.Context, runner Runner, o Options) (*Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &driver{Sweep: s, Options: o, runner: runner, cancel: cancel, active: map[int]Progress{}}
	err := d.probe(ctx)
	if _, refused := errors.AsType[*finding.Refusal](err); refused {
		return nil, err
	}
	s.made = nil
	if err == nil {
		err = d.advance(ctx)
	}
	r := s.state.result(s.dir.Path(), false)
	if saveErr := s.publish(r); saveErr != nil || d.unsaved != nil {
		r.Status = Stopped
		return r, fmt.Errorf("%w\n  Once that is mended, go on: surefoot resume %s", cmp.Or(d.unsaved, saveErr), shell.Quote(s.dir.Path()))
	}
	switch r.Status {
	case Interrupted:
		return r, cmp.Or(err, context.Canceled)
	case Stopped:
		return r, s.state.failure()
	}
	return r, nil
}

// failure is the error of a sweep in which no trial finished.
func (s *state) failure() error {
	first := ""
	for trial := range s.history {
		if o := s.last(trial); o.Fault {
			return finding.New(finding.Fault, "faults.many", "no trial finished")
		} else if first == "" {
			first = o.Error
		}
	}
	return errors.New("no trial finished: " + first)
}

type driver struct {
	*Sweep
	Options
	runner  Runner
	cancel  context.CancelFunc
	journal journal
	unsaved error   // the first failure to write the journal
	shown   *Result // nil once it is out of date
	probing bool

	mu     sync.Mutex
	active map[int]Progress
}

// probe starts and stops one run of each kind, before the first trial, to find what only the world can say:
// that it does not exist, say, or that the algorithm cannot take its actions.
func (d *driver) probe(ctx context.Context) error {
	s := d.state
	if slices.Contains(s.busy, true) || slices.ContainsFunc(s.history, func(past []Outcome) bool { return past != nil }) {
		return nil
	}
	keys := slices.DeleteFunc(slices.Clone(s.Keys), func(key string) bool { return !isAmong(key, worldSettings) })
	var trials []int
	kinds, refusals := map[string]bool{}, map[int]string{}
	for i, c := range s.Candidates {
		if kind := Describe(keys, c.Settings); !kinds[kind] {
			kinds[kind], trials = true, append(trials, i*len(s.Seeds))
		}
	}
	d.probing = true
	d.each(ctx, trials, func(trial int) Job {
		return Job{Config: s.configs[s.candidateOf(trial)], Changes: d.Changes, Probe: true}
	}, func(trial int, o Outcome) {
		if o.Refused {
			refusals[trial] = o.Error
		}
	})
	d.probing = false
	var wrong problems
	for _, trial := range slices.Sorted(maps.Keys(refusals)) {
		if text := refusals[trial]; len(refusals) == len(trials) {
			wrong.add(text)
		} else {
			wrong.add("with " + Describe(keys, s.Candidates[s.candidateOf(trial)].Settings) + ": " + text)
		}
	}
	return cmp.Or(wrong.err(), ctx.Err())
}

func (d *driver) advance(ctx context.Context) error {
	s := d.state
	if d.journal, d.unsaved = openJournal(filepath.Join(d.dir.Path(), JournalFile)); d.unsaved != nil {
		return d.unsaved
	}
	defer func() { d.check(d.journal.close()) }()
	for trial, past := range s.history {
		if d.Retry && s.last(trial).Status == Stopped {
			d.record(event{Trial: trial, Stage: len(past) - 1, Retry: true})
		}
	}
	for at := s.position(); at.pending != nil && ctx.Err() == nil; at = s.position() {
		d.each(ctx, at.pending, func(trial int) Job {
			d.record(event{Trial: trial, Stage: at.stage, Began: true})
			return d.job(trial, at.stage)
		}, func(trial int, o Outcome) {
			if o.Status == Interrupted { // a signal that was meant for us all may reach a trial first
				d.cancel()
				return
			}
			if d.record(event{Trial: trial, Stage: at.stage, Outcome: &o}); s.busy[trial] {
				d.record(event{Trial: trial, Stage: at.stage, Outcome: &Outcome{Status: Stopped, Error: "it came back " + string(o.Status) + ", with no score to go by"}})
			}
		})
		d.check(d.journal.file.Sync()) // no run may get ahead of the scores that let it go on
		for _, trial := range at.pending {
			if d.unsaved == nil && len(s.history[trial]) > at.stage && s.last(trial).Status != Stopped {
				_ = forgetStage(d.folderOf(trial))
			}
		}
	}
	return ctx.Err()
}

func (d *driver) folderOf(trial int) string {
	return filepath.Join(d.dir.Path(), filepath.FromSlash(d.state.runOf(trial)))
}

func (d *driver) job(trial, stage int) Job {
	s := d.state
	job := Job{
		Run: d.folderOf(trial), Config: s.configs[s.candidateOf(trial)],
		Changes: map[string]string{"seed": strconv.FormatInt(s.seedOf(trial), 10)},
		From:    s.last(trial).Steps, Episodes: s.Episodes, EvalChanges: s.EvalChanges,
	}
	maps.Copy(job.Changes, d.Changes)
	if stage < len(s.StopAt) {
		job.Until = s.StopAt[stage]
	}
	return job
}

func (d *driver) record(e event) {
	d.check(d.journal.append(e))
	d.state.apply(e)
	d.shown = nil
}

func (d *driver) check(err error) {
	if err != nil {
		d.unsaved = cmp.Or(d.unsaved, err)
		d.cancel()
	}
}

// each keeps the runner's slots full until the trials' jobs are done, or ctx ends and those begun have returned.
func (d *driver) each(ctx context.Context, trials []int, begin func(trial int) Job, end func(trial int, o Outcome)) {
	type ending struct {
		trial   int
		outcome Outcome
	}
	endings, ticker := make(chan ending), time.NewTicker(showEvery)
	defer ticker.Stop()
	d.show(ctx)
	for running := 0; ; {
		for slots := max(1, d.runner.Slots()); running < slots && len(trials) > 0 && ctx.Err() == nil; running++ {
			trial, job := trials[0], begin(trials[0])
			job.Abreast, trials = min(slots, running+len(trials)), trials[1:]
			note := func(p Progress) {
				d.mu.Lock()
				defer d.mu.Unlock()
				d.active[trial] = p
			}
			note(Progress{Steps: job.From})
			go func() { endings <- ending{trial, d.runner.Do(ctx, job, note)} }()
		}
		if running == 0 {
			return
		}
		select {
		case e := <-endings:
			running--
			d.mu.Lock()
			delete(d.active, e.trial)
			d.mu.Unlock()
			end(e.trial, e.outcome)
		case <-ticker.C:
			d.show(ctx)
		}
	}
}

func (d *driver) show(ctx context.Context) {
	if d.Show == nil {
		return
	}
	if d.shown == nil {
		d.shown = d.state.result(d.dir.Path(), true)
	}
	d.mu.Lock()
	active := maps.Clone(d.active)
	d.mu.Unlock()
	d.Show(Live{Result: d.shown, Active: active, Slots: d.runner.Slots(), Probing: d.probing, Saving: ctx.Err() != nil, keep: d.state.Keep})
}
