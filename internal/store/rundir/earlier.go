package rundir

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// stepsIn lists the steps of the files in one of a run's folders, in order.
func stepsIn(run fs.FS, folder string) (all []int64) {
	entries, _ := fs.ReadDir(run, folder)
	for _, entry := range entries {
		if steps, ok := model.StepOf(entry.Name()); ok {
			all = append(all, steps)
		}
	}
	return all
}

// PastSelves lists the steps of those that have a file.
func (d *Dir) PastSelves() []int64 { return stepsIn(d.current().FS(), model.PastSelvesDir) }

// SavePastSelves leaves the run with the past selves of just these steps. A nil file stays as it is.
func (d *Dir) SavePastSelves(files map[int64]*safetensors.File) error {
	nameOf := func(steps int64) string { return filepath.Join(model.PastSelvesDir, model.StepFile(steps)) }
	for _, steps := range slices.Sorted(maps.Keys(files)) {
		if files[steps] == nil {
			continue
		}
		if err := d.Replace(nameOf(steps), files[steps].Write); err != nil && !isHeld(err) {
			return err
		}
	}
	for _, steps := range d.PastSelves() {
		if _, wanted := files[steps]; !wanted {
			d.Remove(nameOf(steps))
		}
	}
	return nil
}

// EarlierSteps lists the steps of a run's past selves and checkpoints, in order.
func EarlierSteps(run string) []int64 {
	all := append(stepsIn(os.DirFS(run), model.PastSelvesDir), stepsIn(os.DirFS(run), checkpointsDir)...)
	slices.Sort(all)
	return slices.Compact(all)
}

// EarlierName names a run's policy of a step.
func EarlierName(run string, steps int64) string { return fmt.Sprint(filepath.Clean(run), "@", steps) }

// ShortName is RUN@STEPS for the file of an earlier policy. Any other name stays as it is.
func ShortName(name string) string {
	run, file, ok := model.Earlier(name)
	if !ok {
		return name
	}
	steps, _ := model.StepOf(file)
	return EarlierName(run, steps)
}

// CheckEarlier refuses RUN@STEPS if the run has no policy of that step. It accepts any other name.
func CheckEarlier(name string) error {
	run, file, ok := model.Earlier(name)
	if _, err := os.Stat(file); !ok || err == nil {
		return nil
	}
	if err := checkIsRun(run); err != nil {
		return err
	}
	wanted, _ := model.StepOf(file)
	return finding.Refuse(fmt.Sprintf("%s has no policy of step %d", run, wanted), listEarlier(run, wanted),
		"A run keeps only some of its earlier policies, and lets go of more as it trains on.")
}

// listEarlier is a sentence with the steps of a run's earlier policies. Of many, it gives those near one step.
func listEarlier(run string, near int64) string {
	const maxListed = 20
	all := EarlierSteps(run)
	if len(all) == 0 {
		return "It has no past self or checkpoint."
	}
	at, _ := slices.BinarySearch(all, near)
	first := max(0, min(at-maxListed/2, len(all)-maxListed))
	var listed []string
	for _, steps := range all[first:min(first+maxListed, len(all))] {
		listed = append(listed, fmt.Sprint(steps))
	}
	return "It has those of steps " + strings.Join(listed, ", ") + "."
}

// explainEarlier is for a name that is no run. It refuses one that is, or is meant as, RUN@STEPS of a run that exists.
func explainEarlier(name string) error {
	at := strings.LastIndex(name, "@")
	if at < 1 {
		return nil
	}
	run := name[:at]
	if _, err := os.Stat(filepath.Join(run, ConfigFile)); err != nil {
		return nil
	}
	if _, _, ok := model.Earlier(name); !ok {
		return finding.Refuse(name+" names no policy, since in RUN@STEPS, STEPS has only digits", listEarlier(run, 0))
	}
	return finding.Refuse(name+" names one of a run's earlier policies, and not the run",
		"The run is "+shell.Quote(run),
		"To start a new run from that policy: surefoot train "+shell.Quote(filepath.Join(run, ConfigFile))+
			" --from "+shell.Quote(name))
}
