package train

import (
	"errors"
	"fmt"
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
	Snapshot    rollout.Snapshot `json:"snapshot"`
}

// The names within a checkpoint. Policies are under their groups' names, as in a policy file.
const (
	stateKey    = "state"
	warningsKey = "warnings"
	worldsKey   = "worlds"
)

func learnerPrefix(group string) string { return "learner:" + group + "/" }

// save writes a checkpoint, then the policy. If a world cannot save itself, the weights still are.
func (t *Trainer) save() error {
	var worldErr error
	if !t.midBatch {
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
	err := errors.Join(checkpoint.Encode(stateKey, t.state), checkpoint.Encode(warningsKey, warnings), t.recorder.file.Sync())
	var policies []*model.Policy
	for _, g := range t.roster.list() {
		prefix := learnerPrefix(g.role.Name)
		policies = append(policies, g.role.Policy)
		err = errors.Join(err, g.learner.Export(checkpoint, prefix), checkpoint.Encode(prefix+"score", g.score))
	}
	policyFile, policyErr := model.NewFile(policies)
	if err := errors.Join(err, policyErr, model.Export(checkpoint, policies)); err != nil {
		return err
	}
	if err := t.dir.SaveCheckpoint(checkpoint, t.Steps, t.config.Checkpoint.Keep); err != nil {
		return err
	}
	t.savedAt = time.Now()
	return errors.Join(t.dir.Replace(model.FileName, policyFile.Write), worldErr)
}

// Adopt takes each group's weights, normalisers and optimiser from a checkpoint.
func (t *Trainer) Adopt(checkpoint *tensorfile.File) error {
	policies, err := model.Import(checkpoint)
	if err != nil {
		return err
	}
	for _, p := range policies {
		g := t.roster.find(p.Design.Name)
		if g == nil { // it first appeared in mid-run
			if g, err = t.roster.group(p.Design.Group); err != nil {
				return err
			}
		}
		if differences := p.Schema.Differences(g.role.Schema.Group); differences != nil {
			return finding.Refuse(fmt.Sprintf("the environment has changed since group %s was trained", p.Design.Name),
				append(differences, "Change it back, or train a new run.")...)
		}
		if err := g.learner.Import(checkpoint, learnerPrefix(p.Design.Name), p); err != nil {
			return fmt.Errorf("the checkpoint does not fit the settings: %w", err)
		}
	}
	return nil
}

// Restore goes on from a checkpoint of this run. Unless sameWorlds, they begin new episodes.
func (t *Trainer) Restore(checkpoint *tensorfile.File, sameWorlds bool) error {
	if err := t.Adopt(checkpoint); err != nil {
		return err
	}
	var warnings []finding.Finding
	err := errors.Join(checkpoint.Decode(stateKey, &t.state), checkpoint.Decode(warningsKey, &warnings))
	for _, g := range t.roster.list() {
		if key := learnerPrefix(g.role.Name) + "score"; checkpoint.Has(key) {
			err = errors.Join(err, checkpoint.Decode(key, &g.score))
		}
	}
	if err == nil && sameWorlds && checkpoint.Has(worldsKey) {
		t.Snapshot.Worlds, err = tensorfile.Get[byte](checkpoint, worldsKey)
	}
	if err != nil {
		return err
	}
	t.Log.AddAll(warnings)
	return t.collector.Load(t.Snapshot)
}
