package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Options say how to go through a sweep this time.
type Options struct {
	// Changes are settings, as typed, that do not affect what a trial learns. See [CheckChanges].
	Changes map[string]string
	// Retry runs the trials that were stopped again.
	Retry bool
	// Show, if set, is called several times a second, on the goroutine that called Run.
	Show func(Live)
}

// Configs gives each candidate's settings, under some changes, for choosing a [Runner].
func (s *Sweep) Configs(changes map[string]string) (all []config.Config, _ error) {
	for candidate := range s.state.configs {
		settings, err := config.Parse(filepath.Join(s.Path(), configsFile), []byte(s.configOf(candidate)))
		c := config.Defaults(settings.Word("algo", config.DefaultAlgo))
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

// machineSettings say where trials run, and with what limits. They do not affect what is learned.
var machineSettings = []string{
	"threads", "workers", "cluster", "ray.*", "checkpoint.*", "python.executable", "godot.engine", "unity.base_port",
	"guard.step_timeout", "guard.start_timeout", "guard.memory_gb",
}

func isAmong(key string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return key == name || strings.HasPrefix(key, strings.TrimSuffix(name, ".*")+".")
	})
}

// CheckChanges refuses a change that would make the trials still to come unlike those that are done.
func CheckChanges(changes map[string]string) error {
	mayChange := func(key string) bool { return isAmong(key, machineSettings) }
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), mayChange)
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
	d := &driver{Sweep: s, Options: o, runner: runner, cancel: cancel, active: map[int]Progress{}}
	d.world = s.movedWorld()
	err := d.probe(ctx)
	if _, refused := errors.AsType[*finding.Refusal](err); refused {
		return nil, err
	}
	s.made = nil
	if err == nil {
		err = d.advance(ctx)
	}
	d.ensureFolder()
	r := d.result(false)
	saveErr := s.publish(r)
	if err := cmp.Or(d.fatalErr, saveErr); err != nil {
		r.Status = Stopped
		return r, fmt.Errorf("%w\n  Once that is fixed, go on: surefoot resume %s", err, shell.Quote(s.Path()))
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
