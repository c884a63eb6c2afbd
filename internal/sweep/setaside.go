package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// A trial is an ordinary run, which its user may have resumed, edited or tidied since its last job.
// Such a run cannot be compared with the others. It is set aside whole, and the trial begins again.

// whyUnusable says why a trial's run cannot be taken to a step under some settings, or gives "".
func whyUnusable(run string, c *config.Config, to int64) string {
	if rundir.CheckFree(run) == nil {
		return ""
	}
	stored, err := rundir.ReadSettings(run)
	if err != nil {
		return "its " + rundir.ConfigFile + " was gone or damaged"
	}
	wanted, _ := config.Parse("the trial's settings", c.TOML())
	if keys := differences(stored, wanted); keys != nil {
		return "its " + strings.Join(keys, " and ") + " had been changed"
	}
	newest, _, err := rundir.NewestCheckpoint(run)
	if err == nil && newest == nil {
		newest, _, err = rundir.NewestCheckpoint(filepath.Join(run, stageStart))
	}
	reached := positionOf(newest).Steps
	switch {
	case errors.Is(err, rundir.ErrNoneWhole), err == nil && newest == nil && rundir.HasSaved(run):
		return "its checkpoints were gone or damaged"
	case to < c.Steps && updatedWithin(run, to, reached):
		return "it had been trained past its stop, to step " + humanize.Comma(reached)
	}
	return ""
}

// differences lists the settings that affect what is learned, and are not the same in both.
func differences(stored, wanted config.Settings) (keys []string) {
	all := maps.Clone(stored)
	maps.Copy(all, wanted)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		// A run from an earlier release lacks the settings that have come since.
		newer := stored[key] == nil && !isAmong(key, []string{"env", "parameters", "groups"})
		ignored := newer || isAmong(key, machineSettings) || key == "python.path"
		if !ignored && comparableForm(stored[key]) != comparableForm(wanted[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// pathNoise matches the parts of a path that do not matter: its folder, and the checksums that copies add to its name.
var pathNoise = regexp.MustCompile(`(?s)^.*[/\\]([^/\\]*?)(-[0-9a-f]{8})*$`)

func comparableForm(value any) string {
	shorten := func(text string) string { return pathNoise.ReplaceAllString(text, "$1") }
	return fmt.Sprint(config.MapText(value, shorten))
}

// updatedWithin reports whether a run's metrics have an update at a step in [from, before).
func updatedWithin(run string, from, before int64) bool {
	if before <= from {
		return false
	}
	text, _ := readPlain(filepath.Join(run, rundir.MetricsFile))
	for line := range bytes.Lines(text) {
		var m runPosition
		if json.Unmarshal(line, &m) == nil && m.Steps >= from && m.Steps < before {
			return true
		}
	}
	return false
}

const asidePrefix = "set-aside-"

// setAside moves a run into a new folder within its own, and names that.
func setAside(run string) (string, error) {
	entries, err := os.ReadDir(run)
	if err != nil {
		return "", err
	}
	aside := asidePrefix + "1"
	for n := 2; exists(filepath.Join(run, aside)); n++ {
		aside = fmt.Sprint(asidePrefix, n)
	}
	move := func(name string) error { return os.Rename(filepath.Join(run, name), filepath.Join(run, aside, name)) }
	// The settings go first, so that a half-moved run is never taken for a valid one.
	err = os.Mkdir(filepath.Join(run, aside), 0o777)
	if err == nil && exists(filepath.Join(run, rundir.ConfigFile)) {
		err = move(rundir.ConfigFile)
	}
	for _, entry := range entries {
		name := entry.Name()
		if err == nil && name != rundir.ConfigFile && !rundir.IsTransient(name) && !strings.HasPrefix(name, asidePrefix) {
			err = move(name)
		}
	}
	return aside, rundir.WriteFailure(filepath.Join(run, aside), err)
}
