package rundir

import (
	"io"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// newerPrefix marks a policy that could not take its own name.
const newerPrefix = "newer-"

// ReplacePolicy is Replace for the files that games and scripts load. On Windows one that another program
// has open cannot be replaced. That must not end a run, so the policy is then written beside it.
func (d *Dir) ReplacePolicy(name string, write func(io.Writer) error, log *finding.Log) error {
	err := d.Replace(name, write)
	if err == nil {
		_ = d.current().Remove(newerPrefix + name)
	} else if isHeld(err) && d.Replace(newerPrefix+name, write) == nil {
		warning := finding.New(finding.Warning, "policy.held", name+" could not be replaced: another program has it open",
			"While that lasts, the newest is in "+newerPrefix+name+". Training goes on.")
		log.Add(finding.Apart(warning, name))
		return nil
	}
	return err
}

// renameNewerPolicies gives each policy with newerPrefix its proper name, if that file is free by now.
func (f *folder) renameNewerPolicies() {
	for _, name := range []string{model.FileName, BestFile} {
		newer := newerPrefix + name
		waiting, err := f.Stat(newer)
		if err != nil {
			continue
		}
		if named, err := f.Stat(name); err == nil && named.ModTime().After(waiting.ModTime()) {
			_ = f.Remove(newer) // it was itself held, when a later one was saved
		} else {
			_ = f.Rename(newer, name)
		}
	}
}
