package train

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/health"
	"github.com/surefoot-rl/surefoot/internal/train/league"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
)

// state is the run at an update, apart from its groups.
type state struct {
	Steps       int64            `json:"steps"`
	Seconds     float64          `json:"seconds"`
	MetricsSize int64            `json:"metrics_size"`
	Counts      map[string]int64 `json:"counts"`
	Snapshot    rollout.Snapshot `json:"snapshot"`
	ZeroSum     health.ZeroSum   `json:"contest"`
	Rivalry     health.Rivalry   `json:"rivalry"`
	Evaluated   evalResult       `json:"evaluated,omitzero"`

	Teacher curriculum.Teacher `json:"curriculum,omitzero"`
	League  league.League      `json:"league,omitzero"`
}

// The names within a checkpoint. Policies are under their groups' names, as in a policy file.
const (
	stateKey    = "state"
	settingsKey = "settings"
	findingsKey = "warnings" // with the faults too, from version 2
	worldsKey   = "worlds"

	// These follow a learner's prefix.
	scoreKey    = "score"
	healthKey   = "health"
	deviceKey   = "device"
	scheduleKey = "schedule"
	horizonKey  = "horizon"
	explorerKey = "explorer"
)

// SavedSettings is what a checkpoint records of its run's settings, since config.toml may be edited.
type SavedSettings struct {
	// Steps are those done, and Total those that the run was to take.
	Steps int64 `json:"-"`
	Total int64 `json:"total"`
	// Fixed and Worlds are the config's Fixed and WorldDigest.
	Fixed  config.Fixed `json:"fixed"`
	Worlds string       `json:"worlds"`
}

func savedSettings(c *config.Config) SavedSettings {
	return SavedSettings{Total: c.Steps, Fixed: c.Fixed().WithoutPaths(), Worlds: c.WorldDigest()}
}

// ReadSavedSettings reads them from a checkpoint. Version 1 has none, so there the stored settings are believed.
func ReadSavedSettings(checkpoint *safetensors.File, stored *config.Config) (saved SavedSettings, err error) {
	if checkpoint.Has(settingsKey) {
		err = checkpoint.Decode(settingsKey, &saved)
	} else {
		saved = savedSettings(stored)
	}
	var s state
	err = cmp.Or(err, checkpoint.Decode(stateKey, &s))
	saved.Steps = s.Steps
	return saved, err
}

func learnerPrefix(group string) string { return "learner:" + group + "/" }

// awaitSave waits for the checkpoint that is being written, if there is one.
func (t *Trainer) awaitSave() error {
	if t.saving == nil {
		return nil
	}
	defer func() { t.saving = nil }()
	return <-t.saving
}

// save begins to write a checkpoint and then the policy, while training goes on.
// If a world cannot save itself, the weights still are saved.
func (t *Trainer) save() error {
	earlierErr := t.awaitSave()
	var worldErr error
	if !t.midBatch && t.collector != nil {
		t.collector.Count(&t.Snapshot)
		worldErr = t.collector.Save(&t.Snapshot)
	}
	t.MetricsSize = t.metrics.file.Size()
	checkpoint, err := t.checkpoint()
	if err != nil {
		return err
	}
	var policyFile *safetensors.File
	if !t.policyFileIsFinal() {
		if policyFile, err = t.ship(t.chooseByTraining(), ""); err != nil {
			return err
		}
	}
	pastFiles, err := t.pastFiles()
	if err != nil {
		return err
	}
	steps, metrics := t.Steps, t.metrics.file
	done := make(chan error, 1)
	t.savedAt, t.saving = time.Now(), done
	t.savedBytes = checkpoint.Bytes()
	go func() {
		err := errors.Join(metrics.Sync(), t.dir.SaveCheckpoint(checkpoint, steps, t.config.Checkpoint.Keep))
		if err == nil && policyFile != nil {
			err = t.dir.ReplacePolicy(model.FileName, policyFile.Write, t.Log)
		}
		if err == nil && len(pastFiles) > 0 {
			err = t.dir.SavePastSelves(pastFiles)
		}
		done <- err
		runtime.GC() // left to itself, Go would wait until garbage had doubled a replay buffer's memory
	}()
	return errors.Join(earlierErr, worldErr)
}

// saveAndWait returns once the checkpoint is on the disk.
func (t *Trainer) saveAndWait() error { return errors.Join(t.save(), t.awaitSave()) }

func (t *Trainer) checkpoint() (*safetensors.File, error) {
	file := rundir.NewCheckpoint()
	if t.Snapshot.Worlds != nil {
		safetensors.Put(file, worldsKey, t.Snapshot.Worlds)
	}
	err := errors.Join(
		file.Encode(stateKey, t.state),
		file.Encode(settingsKey, savedSettings(t.config)),
		file.Encode(findingsKey, t.Log.Store()),
	)
	for _, g := range t.groups.list() {
		err = errors.Join(err, g.export(file))
	}
	return file, errors.Join(err, t.exportOverlap(file), t.history.Export(file), model.Export(file, t.groups.policies()))
}

func (g *group) export(file *safetensors.File) error {
	prefix := learnerPrefix(g.controller.Name)
	err := errors.Join(
		g.learner.Export(file, prefix),
		file.Encode(prefix+scoreKey, g.score),
		file.Encode(prefix+healthKey, g.health),
		file.Encode(prefix+deviceKey, g.placed),
		file.Encode(prefix+scheduleKey, g.schedule),
		file.Encode(prefix+horizonKey, g.horizon),
		g.explorer.Export(file, prefix+explorerKey),
		g.exportWhole(file, prefix),
	)
	if g.pool != nil {
		g.pool.export(file, prefix)
	}
	return err
}

// restore goes on from a checkpoint of this run.
func (t *Trainer) restore(checkpoint *safetensors.File, saved SavedSettings) error {
	var findings []finding.Stored
	policies, err := model.Import(checkpoint)
	err = errors.Join(err, checkpoint.Decode(stateKey, &t.state), checkpoint.Decode(findingsKey, &findings))
	if err != nil {
		return err
	}
	t.Log.Restore(slices.DeleteFunc(findings, isUnreadParameter))
	t.faultsInStatus = !checkpoint.Has(settingsKey)
	t.groups.steps = t.Steps
	for _, p := range policies {
		if err := t.restoreGroup(checkpoint, p, saved.Total); err != nil {
			return err
		}
	}
	if err := t.restoreLeague(checkpoint, saved.Total); err != nil {
		return fmt.Errorf("reading the past selves: %w", err)
	}
	changed := saved.Worlds != t.config.WorldDigest()
	newCritics := t.noteNewCritics(checkpoint)
	for _, g := range t.groups.list() {
		if changed {
			g.health.BeginLesson()
		}
		if changed || newCritics || !checkpoint.Has(worldsKey) {
			g.health.BeginWorlds()
		}
	}
	if changed { // episodes and returns do not carry over
		t.Teacher.Forget()
		return nil
	}
	if newCritics { // the steps that were under way lack their inputs
		return t.history.Restore(checkpoint, t.groups.policies())
	}
	if checkpoint.Has(worldsKey) {
		t.Snapshot.Worlds, err = safetensors.Get[byte](checkpoint, worldsKey)
	}
	return errors.Join(err, t.restoreOverlap(checkpoint), t.history.Restore(checkpoint, t.groups.policies()))
}

func (t *Trainer) restoreGroup(checkpoint *safetensors.File, p *model.Policy, savedTotal int64) error {
	prefix := learnerPrefix(p.Design.Name)
	placed := placement.Choice{Setting: placement.Auto} // a checkpoint that names no device is the CPU's
	if checkpoint.Has(prefix + deviceKey) {
		if err := checkpoint.Decode(prefix+deviceKey, &placed); err != nil {
			return err
		}
	}
	p.RestoreClamps(t.config.Python.Categories)
	whole, err := t.groups.restoreWhole(checkpoint, prefix, p.Design.Name)
	if err != nil {
		return err
	}
	g, err := t.groups.add(p.Design.Group, whole, nil, placed)
	if err != nil {
		return err
	}
	if !g.controller.Policy.Design.SameNetwork(p.Design) {
		return finding.Refuse(
			fmt.Sprintf("the settings call for another network than group %s has trained", p.Design.Name),
			"Change algo, net, image, normalize and dqn.duelling in "+rundir.ConfigFile+
				" back to what they were, or start a new run.")
	}
	t.groups.inherit(g, p.Design)
	schedule, err := readSchedule(checkpoint, prefix, savedTotal)
	*g.schedule = schedule.Retotal(g.config.Schedule, t.Steps, t.config.Steps)
	if checkpoint.Has(prefix + horizonKey) {
		err = errors.Join(err, checkpoint.Decode(prefix+horizonKey, &g.horizon))
	}
	err = errors.Join(err, g.explorer.Import(checkpoint, prefix+explorerKey))
	g.setNoise(t.Steps)
	err = errors.Join(
		err,
		g.learner.Import(checkpoint, prefix, p, true),
		checkpoint.Decode(prefix+scoreKey, &g.score),
		g.health.Restore(checkpoint, prefix+healthKey),
	)
	g.publish()
	if err != nil {
		return fmt.Errorf("the checkpoint does not fit the settings of group %s: %w", p.Design.Name, err)
	}
	return nil
}

// readSchedule reads a group's schedule. In version 1, which has none, it is a plain one to the run's total.
func readSchedule(checkpoint *safetensors.File, prefix string, total int64) (s algo.Schedule, err error) {
	s = algo.NewSchedule(total)
	if checkpoint.Has(prefix + scheduleKey) {
		err = checkpoint.Decode(prefix+scheduleKey, &s)
	}
	return s, err
}
