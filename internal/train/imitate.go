package train

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// Imitator is a run that learns from a recording by behavioural cloning, and has no worlds.
// Its steps are those learned from, over all epochs.
type Imitator struct {
	trainer *Trainer
	cloners []groupCloner
}

type groupCloner struct {
	*ppo.Cloner
	name string
}

// NewImitator readies a run. It writes nothing.
func NewImitator(c *config.Config, rt runner.Runtime, start Start, r *recording.Recording) (_ *Imitator, err error) {
	t := newTrainer(c, rt, start)
	t.groups.interval = r.Interval
	defer t.closeDevicesOn(&err)
	if start.Own != nil {
		if err := t.restore(start.Own, start.Saved); err != nil {
			return nil, err
		}
	}
	im := &Imitator{trainer: t}
	for _, s := range r.Groups {
		if !slices.ContainsFunc(r.Lives, func(l recording.Life) bool { return l.Group == s.Name }) {
			continue
		}
		cloner, err := t.newCloner(r, s, start.Own != nil)
		if err != nil {
			return nil, err
		}
		im.cloners = append(im.cloners, groupCloner{cloner, s.Name})
	}
	t.noteUnusedImageSettings()
	if im.cloners == nil {
		return nil, finding.Refuse("there is no whole life to imitate")
	}
	return im, nil
}

// newCloner makes a recorded group's learner, and gives it the group's lives.
func (t *Trainer) newCloner(r *recording.Recording, s *schema.Schema, resumed bool) (*ppo.Cloner, error) {
	controller, err := t.groups.controllerFor(s.Group)
	if err != nil {
		return nil, err
	}
	shown := demonstrations{recording: r, recorded: s, policy: controller.Policy}
	if err := t.groups.budget.Admit(s.Name, []algo.Need{shown.need()}, t.config.Guard.MemoryGB); err != nil {
		return nil, err
	}
	lives, images, err := shown.prepare()
	if err != nil {
		return nil, err
	}
	g := t.groups.find(s.Name)
	g.noteMasks(lives)
	g.health.AssumeImproved() // a run that starts from it may have nothing left to learn
	return ppo.NewCloner(g.learner.(*ppo.Learner), lives, images, t.Kernels, resumed)
}

// Run learns until the epochs are done, ctx ends or a fault stops it, and saves in every case.
func (im *Imitator) Run(ctx context.Context, dir *rundir.Dir, progress OnProgress) (results.Result, error) {
	t := im.trainer
	defer t.groups.devices.Close()
	if err := t.attach(dir); err != nil {
		return results.Result{Status: results.Stopped}, err
	}
	defer func() { _ = t.metrics.file.Close() }()
	description := "imitation, " + t.describeCPU()
	status := newStatusWriter(dir, t.Log, nil)
	var now results.Progress
	show := func() {
		now.Learning = t.updates.describe()
		status.note(now)
		if progress != nil {
			progress(now)
		}
	}
	showLongEpoch := func() {
		if ctx.Err() != nil {
			now.Status = results.Interrupted
		}
		show()
	}
	var err error
	for shown := (time.Time{}); err == nil; {
		if time.Since(shown) >= reportEvery {
			now = results.Progress{Result: im.result(results.Running), Total: im.total()}
			now.Machinery = description + t.groups.devices.Describe()
			t.addNetworks(&now)
			show()
			shown = time.Now()
		}
		if t.Steps >= im.total() {
			break
		}
		if err = ctx.Err(); err == nil {
			err = cmp.Or(t.updates.run(im.epoch, showLongEpoch), t.groups.devices.Check())
		}
	}
	t.Log.Note(err)
	if saveErr := t.saveAndWait(); saveErr != nil {
		err = saveErr
	}
	result := im.result(results.StatusOf(err))
	status.end(result, err)
	return result, err
}

func (im *Imitator) total() (total int64) {
	for _, p := range im.cloners {
		done, all, steps := p.Progress()
		total += int64(max(done, all)) * int64(steps)
	}
	return total
}

// epoch runs one epoch for each group that has any left.
func (im *Imitator) epoch() error {
	t := im.trainer
	line := rundir.Line{Groups: map[string]map[string]float64{}}
	before, began := t.Steps, time.Now()
	for _, p := range im.cloners {
		if done, all, steps := p.Progress(); done < all {
			values, err := p.Epoch()
			t.Steps += int64(steps)
			if err != nil {
				return err
			}
			line.Groups[p.name] = values
		}
	}
	spent := max(time.Since(began), 1).Seconds()
	t.Seconds = t.firstSeconds + time.Since(t.began).Seconds()
	line.Steps, line.Seconds = t.Steps, t.Seconds
	line.StepsPerSecond = float64(t.Steps-before) / spent
	line.Time = map[string]float64{"learning": spent}
	if err := t.metrics.file.Append(line); err != nil || time.Since(t.savedAt) < t.config.Checkpoint.Every {
		return err
	}
	return t.save()
}

func (im *Imitator) result(status results.Status) results.Result {
	t := im.trainer
	r := results.Result{
		Status:   status,
		Run:      t.dir.Path(),
		Steps:    t.Steps,
		Seconds:  t.Seconds,
		Findings: t.Log.List(),
		Groups:   map[string]results.Group{},
		GPU:      t.groups.devices.InUse(),
	}
	for _, p := range im.cloners {
		r.Groups[p.name] = results.Group{HeldOut: p.Score(), Masked: p.Policy().Design.Masked}
	}
	r.Complete()
	return r
}
