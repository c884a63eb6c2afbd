package train

import (
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// ownWork is the watch.Task of the trainer's own learning and saving.
type ownWork struct{ *Trainer }

// Busy counts the team's jobs and a card's, so that an update may be as long as it likes while it gets on.
func (w ownWork) Busy() watchdog.Busy {
	return watchdog.Busy{Call: int(w.Pool.Jobs() + w.roster.devices.progress())}
}

func (w ownWork) Abort() (stack string, ended bool) {
	return watchdog.Stack(w.Trainer, "watched"), false
}

// watched does some of the trainer's own work under the watchdog.
//
//go:noinline
func (t *Trainer) watched(phase watchdog.Phase, work func() error) error {
	t.pulse.Enter(phase, ownWork{t}, 1)
	err := work()
	if hang := t.pulse.Leave(); hang != nil {
		return hang.Finding
	}
	return err
}

// report stores the tape that shows a finding, and says in the finding how to play it.
func (t *Trainer) report(f *finding.Finding, episode *episodelog.Log) {
	if episode.Missing != "" {
		_ = f.With("It cannot be replayed: " + episode.Missing + ".")
		return
	}
	settings, public := t.config.Share(t.dir.ReportLocation())
	told := *f
	told.Report = t.dir.NextReport()
	_ = told.With("See it again: surefoot replay " + shell.Quote(filepath.Join(t.dir.Path(), told.Report)))
	if len(public.Withheld) > 0 {
		_ = told.With("So that it can be passed on, the report leaves out " + strings.Join(public.Withheld, ", ") + ".")
	}
	r := &episodelog.Report{Finding: told, Settings: settings, Log: *episode}
	r.Finding.Message, r.Finding.Node = public.Scrub(told.Message), ""
	if err := t.dir.SaveReport(r); err != nil {
		_ = f.With("Its report could not be written: " + err.Error())
		return
	}
	*f = told
}
