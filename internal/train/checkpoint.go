package train

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/tensorfile"
)

// state is the run at an update, apart from its groups.
type state struct {
	Steps       int64            `json:"steps"`
	Seconds     float64          `json:"seconds"`
	MetricsSize int64            `json:"metrics_size"`
	Counts      map[string]int64 `json:"counts"`
	Snapshot    rollout.Snapshot `json:"snapshot"`
	Contest     contest          `json:"contest"`
	Evaluated   verdict          `json:"evaluated,omitzero"`
}

// The names within a checkpoint. Policies are under their groups' names, as in a policy file.
const (
	stateKey    = "state"
	warningsKey = "warnings"
	worldsKey   = "worlds"
	healthKey   = "health" // after a learner's prefix
	deviceKey   = "device" // likewise
)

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
	t.MetricsSize = t.recorder.file.Size
	checkpoint := rundir.NewCheckpoint()
	if t.Snapshot.Worlds != nil {
		tensorfile.Put(checkpoint, worldsKey, t.Snapshot.Worlds)
	}
	var warnings []finding.Finding
	for _, f := range t.Log.List() {
		if f.Severity == finding.Warning {
			warnings = append(warnings, f)
		}
	}
	err := errors.Join(checkpoint.Encode(stateKey, t.state), checkpoint.Encode(warningsKey, warnings))
	policies := t.policies()
	for _, g := range t.roster.list() {
		prefix := learnerPrefix(g.role.Name)
		err = errors.Join(err, g.learner.Export(checkpoint, prefix), checkpoint.Encode(prefix+"score", g.score), checkpoint.Encode(prefix+healthKey, g.health), checkpoint.Encode(prefix+deviceKey, g.placed))
		if g.selves != nil {
			g.selves.export(checkpoint, prefix)
		}
	}
	policyFile, policyErr := model.NewFile(policies)
	if err := errors.Join(err, policyErr, model.Export(checkpoint, policies)); err != nil {
		return err
	}
	steps, metrics, done := t.Steps, t.recorder.file, make(chan error, 1)
	t.savedAt, t.saving = time.Now(), done
	go func() {
		err := errors.Join(metrics.Sync(), t.dir.SaveCheckpoint(checkpoint, steps, t.config.Checkpoint.Keep))
		if err == nil {
			err = t.dir.ReplacePolicy(model.FileName, policyFile.Write, t.Log)
		}
		done <- err
		runtime.GC() // left to itself, the collector would wait until garbage had doubled a replay buffer's memory
	}()
	return errors.Join(earlierErr, worldErr)
}

func (t *Trainer) policies() (policies []*model.Policy) {
	for _, g := range t.roster.list() {
		policies = append(policies, g.role.Policy)
	}
	return policies
}

// restore goes on from a checkpoint of this run.
func (t *Trainer) restore(checkpoint *tensorfile.File, sameWorlds bool) error {
	var warnings []finding.Finding
	policies, err := model.Import(checkpoint)
	if err := errors.Join(err, checkpoint.Decode(stateKey, &t.state), checkpoint.Decode(warningsKey, &warnings)); err != nil {
		return err
	}
	t.Log.AddAll(warnings)
	t.roster.steps = t.Steps
	for _, p := range policies {
		prefix, placed := learnerPrefix(p.Design.Name), placement{Setting: auto} // a checkpoint that does not say is the processor's
		if checkpoint.Has(prefix + deviceKey) {
			if err := checkpoint.Decode(prefix+deviceKey, &placed); err != nil {
				return err
			}
		}
		g, err := t.roster.add(p.Design.Group, nil, placed)
		if err != nil {
			return err
		}
		t.roster.keepTime(g.learner, p.Design.Interval)
		err = errors.Join(g.learner.Import(checkpoint, prefix, p, true), checkpoint.Decode(prefix+"score", &g.score), g.health.restore(checkpoint, prefix))
		if err == nil && g.selves != nil {
			err = g.selves.restore(checkpoint, prefix)
		}
		if err != nil {
			return fmt.Errorf("the checkpoint does not fit the settings of group %s: %w", p.Design.Name, err)
		}
	}
	if sameWorlds && checkpoint.Has(worldsKey) {
		t.Snapshot.Worlds, err = tensorfile.Get[byte](checkpoint, worldsKey)
	}
	return err
}
