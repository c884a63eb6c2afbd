package train

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// ownWork is the watchdog.Task of the trainer's own learning and saving.
type ownWork struct{ *Trainer }

// Busy counts the work of the threads and the GPU, so that an update may take any time while it makes progress.
func (w ownWork) Busy() watchdog.Busy {
	return watchdog.Busy{Call: int(w.Pool.Progress() + w.groups.devices.Progress())}
}

func (w ownWork) Abort() (stack string, ended bool) {
	return watchdog.Stack(w.Trainer, "watched"), false
}

// watched does some of the trainer's own work under the watchdog.
//
//go:noinline
func (t *Trainer) watched(phase watchdog.Phase, work func() error) error {
	if phase == watchdog.Learning {
		t.updates.begin()
		defer t.updates.end()
	}
	t.heartbeat.Enter(phase, ownWork{t}, 1)
	err := work()
	if hang := t.heartbeat.Leave(); hang != nil {
		return hang.Finding
	}
	return err
}

// report stores the episode log that reproduces a finding, and its frame. It says in the finding where they are.
func (t *Trainer) report(f *finding.Finding, episode *episodelog.Log) {
	if episode.Missing != "" {
		_ = f.With("It cannot be replayed: " + episode.Missing + ".")
		if episode.Frame == nil {
			return
		}
	}
	settings, public := t.config.Share(t.dir.ReportLocation())
	reported, folder := *f, t.dir.NextReport()
	if episode.Frame != nil {
		reported.Frame = path.Join(folder, episodelog.FrameName)
		_ = reported.With("What the agent saw: " + shell.Quote(filepath.Join(t.dir.Path(), reported.Frame)))
	}
	if episode.Missing == "" {
		reported.Report = folder
		_ = reported.With("See it again: surefoot replay " + shell.Quote(filepath.Join(t.dir.Path(), folder)))
	}
	if len(public.Withheld) > 0 && reported.Report != "" {
		_ = reported.With("So that it can be passed on, the report leaves out " + strings.Join(public.Withheld, ", ") + ".")
	}
	r := &episodelog.Report{Finding: reported, Settings: settings, Log: *episode}
	r.Finding.Message, r.Finding.Node = public.Scrub(reported.Message), ""
	if err := t.dir.SaveReport(r); err != nil {
		_ = f.With("Its report could not be written: " + err.Error())
		return
	}
	*f = reported
}
