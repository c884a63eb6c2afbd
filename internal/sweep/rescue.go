package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// If a sweep's folder is removed while it runs, it makes another, and each running trial saves itself under the old
// path, with "-rescued" added. The sweep then moves those into its new folder.

var rescuedName = regexp.MustCompile(`^\d+-seed\d+-rescued(-\d+)?$`)

// holdsOnlyRescued reports whether a folder has only rescued trials, which their own sweep is about to move.
func holdsOnlyRescued(trials string) bool {
	entries, err := os.ReadDir(trials)
	isOther := func(e os.DirEntry) bool { return !rescuedName.MatchString(e.Name()) }
	return err == nil && !slices.ContainsFunc(entries, isOther)
}

// ensureFolder makes a new folder if the sweep's has been removed, and puts back what is missing. It counts each move.
func (d *driver) ensureFolder() {
	root, err := d.dir.Root()
	if err != nil {
		d.check(err)
		return
	}
	if d.root != nil && root != d.root {
		d.notes = append(d.notes, fmt.Sprintf(
			"%s was removed while the sweep ran. Its scores and its running trials were kept, "+
				"and paused trials begin again.",
			d.path))
	}
	if root != d.root || d.Path() != d.path {
		d.root = root
		d.path = d.Path()
		d.shown = nil
		d.moves++
	}
}

// collectRescued keeps the sweep and its running trials in one folder.
func (d *driver) collectRescued() {
	d.ensureFolder()
	for trial, p := range d.progress() {
		if !p.Evaluating { // an evaluation reads the run by its path
			d.moveBack(trial, p.Run)
		}
	}
}

// moveBack moves a rescued trial into its proper folder. One that is still training follows the move.
func (d *driver) moveBack(trial int, from string) {
	if !rescuedName.MatchString(filepath.Base(from)) || !exists(from) {
		return
	}
	to := d.folderOf(trial)
	_ = os.MkdirAll(filepath.Dir(to), 0o777)
	if err := os.Rename(from, to); err != nil {
		note := fmt.Sprintf("The folder of %s was removed while it trained, and it is saved in %s.",
			d.state.runOf(trial), from)
		if !slices.Contains(d.notes, note) {
			d.notes = append(d.notes, note)
		}
		return
	}
	d.moves++
	trials := filepath.Dir(from)
	if old := filepath.Dir(trials); filepath.Base(trials) == trialsDir && !exists(filepath.Join(old, lockFile)) {
		_ = os.Remove(trials)
		_ = os.Remove(old)
	}
}
