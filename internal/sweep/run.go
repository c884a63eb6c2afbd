package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/rundir"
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
	for candidate := range s.state.configs {
		settings, err := config.Parse(filepath.Join(s.Path(), configsFile), []byte(s.configOf(candidate)))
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
// ctx's own if that ended it, a finding if faults stopped every trial, and otherwise what keeps the sweep from
// going on. The result is nil only with a refusal.
func (s *Sweep) Run(ctx context.Context, runner Runner, o Options) (*Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &driver{Sweep: s, Options: o, runner: runner, cancel: cancel, active: map[int]Progress{}, world: s.movedWorld()}
	err := d.probe(ctx)
	if _, refused := errors.AsType[*finding.Refusal](err); refused {
		return nil, err
	}
	s.made = nil
	if err == nil {
		err = d.advance(ctx)
	}
	d.secure()
	r := d.result(false)
	saveErr := s.publish(r)
	if err := cmp.Or(d.obstacle, saveErr); err != nil {
		r.Status = Stopped
		return r, fmt.Errorf("%w\n  Once that is mended, go on: surefoot resume %s", err, shell.Quote(s.Path()))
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
	runner   Runner
	cancel   context.CancelFunc
	obstacle error   // the first thing to keep the sweep from going on, such as a full disk
	shown    *Result // nil once it is out of date
	probing  bool
	world    string // if it is not the plan's
	notes    []string

	// Where the folder was last seen, and how often that has changed.
	root  *os.Root
	path  string
	moves int

	mu     sync.Mutex
	active map[int]Progress
}

func (d *driver) result(alive bool) *Result {
	r := d.state.result(d.Path(), alive)
	r.Environment, r.Notes = cmp.Or(d.world, r.Environment), append(r.Notes, d.notes...)
	return r
}

// worldKeys are the settings that vary, and by which a run may be refused.
func (s *state) worldKeys() []string {
	return slices.DeleteFunc(slices.Clone(s.Keys), func(key string) bool { return !isAmong(key, worldSettings) })
}

func (d *driver) probeOf(candidate int) Job {
	return Job{Config: d.configOf(candidate), Changes: d.Changes, Probe: true, Abreast: 1}
}

// isRefusedNow reports whether a trial's kind of run is refused, although it was not when the sweep began.
// Then its world has gone missing or been broken, which is no fault of the trial's settings.
func (d *driver) isRefusedNow(ctx context.Context, trial int) bool {
	s, keys := d.state, d.state.worldKeys()
	kind := Describe(keys, s.Candidates[s.candidateOf(trial)].Settings)
	first := slices.IndexFunc(s.Candidates, func(c Candidate) bool { return Describe(keys, c.Settings) == kind })
	return d.runner.Do(ctx, d.probeOf(first), func(Progress) {}).Refused
}

// probe starts and stops one run of each kind, before the first trial, to find what only the world can say:
// that it does not exist, say, or that the algorithm cannot take its actions.
func (d *driver) probe(ctx context.Context) error {
	s := d.state
	if slices.Contains(s.busy, true) || slices.ContainsFunc(s.history, func(past []Outcome) bool { return past != nil }) {
		return nil
	}
	keys := s.worldKeys()
	var trials []int
	kinds, refusals := map[string]bool{}, map[int]string{}
	for i, c := range s.Candidates {
		if kind := Describe(keys, c.Settings); !kinds[kind] {
			kinds[kind], trials = true, append(trials, i*len(s.Seeds))
		}
	}
	d.probing = true
	d.each(ctx, trials, func(trial int) Job {
		return d.probeOf(s.candidateOf(trial))
	}, func(trial int, o Outcome, moved bool) {
		if o.Refused && !moved {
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
	for trial, past := range s.history {
		if d.Retry && s.last(trial).Status == Stopped {
			d.record(event{Trial: trial, Stage: len(past) - 1, Retry: true})
		}
	}
	if s.position().pending != nil {
		d.check(d.claim())
	}
	for at := s.position(); at.pending != nil && ctx.Err() == nil; at = s.position() {
		d.each(ctx, at.pending, func(trial int) Job {
			d.record(event{Trial: trial, Stage: at.stage, Began: true})
			d.makeFolder(trial)
			return d.job(trial, at.stage)
		}, func(trial int, o Outcome, moved bool) { d.conclude(ctx, trial, at.stage, o, moved) })
		d.check(d.journal.sync()) // no run may get ahead of the scores that let it go on
		for _, trial := range at.pending {
			if d.obstacle == nil && len(s.history[trial]) > at.stage && s.last(trial).Status != Stopped {
				d.dir.Remove(filepath.Join(s.runOf(trial), stageStart))
			}
		}
	}
	return ctx.Err()
}

// conclude records a job's outcome, unless that says nothing of its trial. The job is then given again.
func (d *driver) conclude(ctx context.Context, trial, stage int, o Outcome, moved bool) {
	s := d.state
	switch {
	case o.Status == Interrupted: // a signal that was meant for us all may reach a trial first
		d.cancel()
	case o.Status == Stopped && moved: // its paths went stale under it
	case o.blamesMachine(), o.Refused && ctx.Err() == nil && d.isRefusedNow(ctx, trial):
		cause, _, _ := strings.Cut(o.Error, "\n")
		if o.Refused {
			cause = o.Error
		}
		d.check(fmt.Errorf("%s cannot go on: %s", s.runOf(trial), cause))
	case o.Refused && ctx.Err() != nil: // there is no time to find out whose fault that is
	default:
		d.record(event{Trial: trial, Stage: stage, Outcome: &o})
		if s.busy[trial] {
			unscored := Outcome{Status: Stopped, Error: "it came back " + string(o.Status) + ", with no score to go by"}
			d.record(event{Trial: trial, Stage: stage, Outcome: &unscored})
		}
	}
}

// makeFolder also finds a link that would lead the trial out of the sweep.
func (d *driver) makeFolder(trial int) {
	root, err := d.dir.Root()
	if err == nil {
		err = rundir.WriteFailure(d.folderOf(trial), root.MkdirAll(filepath.FromSlash(d.state.runOf(trial)), 0o777))
	}
	d.check(err)
}

func (d *driver) folderOf(trial int) string {
	return filepath.Join(d.Path(), filepath.FromSlash(d.state.runOf(trial)))
}

func (d *driver) job(trial, stage int) Job {
	s := d.state
	job := Job{
		Run: d.folderOf(trial), Config: d.configOf(s.candidateOf(trial)),
		Changes: map[string]string{"seed": strconv.FormatInt(s.seedOf(trial), 10)},
		From:    s.last(trial).Steps, Episodes: s.Episodes, EvalChanges: d.evalChanges(),
		Owner: d.owner, Locate: func() string { return d.folderOf(trial) },
	}
	maps.Copy(job.Changes, d.Changes)
	if stage < len(s.StopAt) {
		job.Until = s.StopAt[stage]
	}
	return job
}

func (d *driver) record(e event) {
	d.check(d.Sweep.record(e))
	d.shown = nil
}

func (d *driver) check(err error) {
	if err != nil {
		d.obstacle = cmp.Or(d.obstacle, err)
		d.cancel()
	}
}

// each keeps the runner's slots full until the trials' jobs are done, or ctx ends and those begun have returned.
// It tells end if the sweep's folder moved during the job.
func (d *driver) each(
	ctx context.Context, trials []int, begin func(trial int) Job, end func(trial int, o Outcome, moved bool),
) {
	type ending struct {
		trial, moves int
		outcome      Outcome
	}
	endings, ticker := make(chan ending), time.NewTicker(showEvery)
	defer ticker.Stop()
	d.show(ctx)
	for running := 0; ; {
		for slots := max(1, d.runner.Slots()); running < slots && len(trials) > 0 && ctx.Err() == nil; running++ {
			d.secure()
			trial, moves, job := trials[0], d.moves, begin(trials[0])
			if ctx.Err() != nil { // its folder could not be made
				break
			}
			job.Abreast, trials = min(slots, running+len(trials)), trials[1:]
			note := func(p Progress) {
				d.mu.Lock()
				defer d.mu.Unlock()
				p.Run = cmp.Or(p.Run, d.active[trial].Run)
				d.active[trial] = p
			}
			note(Progress{Steps: job.From})
			go func() { endings <- ending{trial, moves, d.runner.Do(ctx, job, note)} }()
		}
		if running == 0 {
			return
		}
		select {
		case e := <-endings:
			running--
			d.secure()
			d.fetch(e.trial, d.progress()[e.trial].Run)
			d.mu.Lock()
			delete(d.active, e.trial)
			d.mu.Unlock()
			end(e.trial, e.outcome, e.moves != d.moves)
		case <-ticker.C:
			d.gather()
			d.show(ctx)
		}
	}
}

func (d *driver) progress() map[int]Progress {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.active)
}

func (d *driver) show(ctx context.Context) {
	if d.Show == nil {
		return
	}
	if d.shown == nil {
		d.shown = d.result(true)
	}
	d.Show(Live{Result: d.shown, Active: d.progress(), Slots: d.runner.Slots(), Probing: d.probing, Saving: ctx.Err() != nil, keep: d.state.Keep})
}
