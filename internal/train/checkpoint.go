package train

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// state is the run at an update, apart from its groups.
type state struct {
	Steps       int64            `json:"steps"`
	Seconds     float64          `json:"seconds"`
	MetricsSize int64            `json:"metrics_size"`
	Counts      map[string]int64 `json:"counts"`
	Snapshot    rollout.Snapshot `json:"snapshot"`
	Contest     contest          `json:"contest"`
	Evaluated   evalResult       `json:"evaluated,omitzero"`
}

// The names within a checkpoint. Policies are under their groups' names, as in a policy file.
const (
	stateKey    = "state"
	settingsKey = "settings"
	findingsKey = "warnings" // with the faults too, from version 2
	worldsKey   = "worlds"
	healthKey   = "health"   // after a learner's prefix
	deviceKey   = "device"   // likewise
	scheduleKey = "schedule" // likewise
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

func beganWith(c *config.Config) SavedSettings {
	return SavedSettings{Total: c.Steps, Fixed: c.Fixed().WithoutPaths(), Worlds: c.WorldDigest()}
}

// ReadSavedSettings reads a checkpoint's record. Version 1 has none, so there the stored settings are believed.
func ReadSavedSettings(checkpoint *safetensors.File, stored *config.Config) (began SavedSettings, err error) {
	if checkpoint.Has(settingsKey) {
		err = checkpoint.Decode(settingsKey, &began)
	} else {
		began = beganWith(stored)
	}
	var s state
	err = cmp.Or(err, checkpoint.Decode(stateKey, &s))
	began.Steps = s.Steps
	return began, err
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
	t.MetricsSize = t.recorder.file.Size()
	checkpoint := rundir.NewCheckpoint()
	if t.Snapshot.Worlds != nil {
		safetensors.Put(checkpoint, worldsKey, t.Snapshot.Worlds)
	}
	err := errors.Join(
		checkpoint.Encode(stateKey, t.state), checkpoint.Encode(settingsKey, beganWith(t.config)), checkpoint.Encode(findingsKey, t.Log.Store()))
	policies := t.roster.policies()
	for _, g := range t.roster.list() {
		prefix := learnerPrefix(g.role.Name)
		err = errors.Join(err, g.learner.Export(checkpoint, prefix),
			checkpoint.Encode(prefix+"score", g.score), checkpoint.Encode(prefix+healthKey, g.health),
			checkpoint.Encode(prefix+deviceKey, g.placed), checkpoint.Encode(prefix+scheduleKey, g.schedule))
		if g.selves != nil {
			g.selves.export(checkpoint, prefix)
		}
	}
	var policyFile *safetensors.File
	if err == nil && !t.chosen() {
		policyFile, err = t.pack(t.byTraining(), nil, "")
	}
	if err := errors.Join(err, t.candidates.export(checkpoint), model.Export(checkpoint, policies)); err != nil {
		return err
	}
	steps, metrics, done := t.Steps, t.recorder.file, make(chan error, 1)
	t.savedAt, t.saving = time.Now(), done
	go func() {
		err := errors.Join(metrics.Sync(), t.dir.SaveCheckpoint(checkpoint, steps, t.config.Checkpoint.Keep))
		if err == nil && policyFile != nil {
			err = t.dir.ReplacePolicy(model.FileName, policyFile.Write, t.Log)
		}
		done <- err
		runtime.GC() // left to itself, the collector would wait until garbage had doubled a replay buffer's memory
	}()
	return errors.Join(earlierErr, worldErr)
}

// restore goes on from a checkpoint of this run.
func (t *Trainer) restore(checkpoint *safetensors.File, began SavedSettings) error {
	var findings []finding.Stored
	policies, err := model.Import(checkpoint)
	if err := errors.Join(err, checkpoint.Decode(stateKey, &t.state), checkpoint.Decode(findingsKey, &findings)); err != nil {
		return err
	}
	t.Log.Restore(findings)
	t.faultsInStatus = !checkpoint.Has(settingsKey)
	t.roster.steps = t.Steps
	for _, p := range policies {
		prefix, placed := learnerPrefix(p.Design.Name), placement{Setting: auto} // a checkpoint that does not say is the processor's
		if checkpoint.Has(prefix + deviceKey) {
			if err := checkpoint.Decode(prefix+deviceKey, &placed); err != nil {
				return err
			}
		}
		p.RestoreClamps(t.config.Python.Categories)
		g, err := t.roster.add(p.Design.Group, nil, placed)
		if err != nil {
			return err
		}
		if !sameNetwork(g.role.Policy.Design, p.Design) {
			return finding.Refuse(fmt.Sprintf("the settings call for another network than group %s has trained", p.Design.Name),
				"Change algo, net, normalize and dqn.duelling in "+rundir.ConfigFile+" back to what they were, or start a new run.")
		}
		t.roster.inherit(g, p.Design)
		*g.schedule, err = readSchedule(checkpoint, prefix, began.Total)
		*g.schedule = g.schedule.Retotal(g.config.Schedule, t.Steps, t.config.Steps)
		g.explore(t.Steps)
		err = errors.Join(err, g.learner.Import(checkpoint, prefix, p, true),
			checkpoint.Decode(prefix+"score", &g.score), g.health.restore(checkpoint, prefix))
		if err == nil && g.selves != nil {
			err = g.selves.restore(checkpoint, prefix)
		}
		if err != nil {
			return fmt.Errorf("the checkpoint does not fit the settings of group %s: %w", p.Design.Name, err)
		}
	}
	if began.Worlds != t.config.WorldDigest() { // neither its episodes nor its returns carry over
		return nil
	}
	if checkpoint.Has(worldsKey) {
		t.Snapshot.Worlds, err = safetensors.Get[byte](checkpoint, worldsKey)
	}
	return errors.Join(err, t.candidates.restore(checkpoint, t.roster.policies()))
}

// readSchedule reads a group's. In version 1, which has none, it is a plain one to the run's total.
func readSchedule(checkpoint *safetensors.File, prefix string, total int64) (s algo.Schedule, err error) {
	s = algo.NewSchedule(total)
	if checkpoint.Has(prefix + scheduleKey) {
		err = checkpoint.Decode(prefix+scheduleKey, &s)
	}
	return s, err
}
