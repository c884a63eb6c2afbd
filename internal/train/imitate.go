package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// Imitator is a run that learns from a recording, and has no worlds. Its steps are those learned from, over all epochs.
type Imitator struct {
	trainer *Trainer
	pupils  []pupil
}

type pupil struct {
	*ppo.Cloner
	name string
}

// NewImitator readies a run. It writes nothing.
func NewImitator(c *config.Config, m Runtime, start Start, r *recording.Recording) (_ *Imitator, err error) {
	t := newTrainer(c, m, start, r.Interval)
	defer t.closeDevicesOn(&err)
	if start.Own != nil {
		if err := t.restore(start.Own, start.Saved); err != nil {
			return nil, err
		}
	}
	im := &Imitator{trainer: t}
	for _, s := range r.Groups {
		lives, steps := stretchesOf(r, s)
		if lives == nil {
			continue
		}
		need := algo.Need{Bytes: 4 * 3 * float64(steps) * float64(s.Inputs.Size+c.ForGroup(s.Name).Net.Memory), What: "recorded steps", Cure: "fewer episodes"}
		err := t.roster.budget.admit(s.Name, []algo.Need{need}, c.Guard.MemoryGB)
		if err == nil {
			_, err = t.roster.roleFor(s.Group)
		}
		if err != nil {
			return nil, err
		}
		g := t.roster.find(s.Name)
		noteMasks(g.role, lives)
		g.health.Improvement.Seen = true // a run that starts from it may have nothing left to learn
		cloner, err := ppo.NewCloner(g.learner.(*ppo.Learner), lives, m.Kernels, start.Own != nil)
		if err != nil {
			return nil, err
		}
		im.pupils = append(im.pupils, pupil{cloner, s.Name})
	}
	if im.pupils == nil {
		return nil, finding.Refuse("there is no whole life to imitate")
	}
	return im, nil
}

func stretchesOf(r *recording.Recording, s *schema.Schema) (lives []*trajectory.Segment, steps int) {
	heads, words := s.Heads.Size(), s.Heads.MaskWords()
	for i, l := range r.Lives {
		if l.Group != s.Name {
			continue
		}
		n := len(l.Reward)
		stretch := &trajectory.Segment{Obs: l.Obs, Mask: make([]uint32, n*words), Action: make([]float32, n*heads), Reward: l.Reward, Episode: i + 1}
		for step := range n {
			schema.PackMask(stretch.Mask[step*words:][:words], l.Legal[step*s.MaskSize:][:s.MaskSize])
			s.FromWorld(stretch.Action[step*heads:], l.Action[step*heads:])
		}
		lives, steps = append(lives, stretch), steps+n
	}
	return lives, steps
}

// Run learns until the epochs are done, ctx ends or a fault stops it, and saves in every case.
func (im *Imitator) Run(ctx context.Context, dir *rundir.Dir, progress func(results.Progress)) (results.Result, error) {
	t := im.trainer
	defer t.roster.devices.close()
	metrics, err := dir.OpenMetrics(t.MetricsSize)
	if err != nil {
		return results.Result{Status: results.Stopped}, err
	}
	defer func() { _ = metrics.Close() }()
	t.dir, t.began, t.savedAt, t.firstSeconds, t.recorder = dir, time.Now(), time.Now(), t.Seconds, recorder{file: metrics}
	machinery := fmt.Sprintf("imitation, %s, %s kernels", english.Plural(t.Pool.Size(), "thread", ""), t.Kernels.Name)
	t.joinLog(dir)
	status := keepStatus(dir, t.Log, nil)
	for shown := (time.Time{}); err == nil; {
		if time.Since(shown) >= reportEvery {
			now := results.Progress{Result: im.result(results.Running), Total: im.total(), Machinery: machinery + t.roster.devices.describe()}
			status.note(now)
			if progress != nil {
				progress(now)
			}
			shown = time.Now()
		}
		if t.Steps >= im.total() {
			break
		}
		if err = ctx.Err(); err == nil {
			err = cmp.Or(im.epoch(), t.roster.devices.check())
		}
	}
	t.Log.Note(err)
	if saveErr := errors.Join(t.save(), t.awaitSave()); saveErr != nil {
		err = saveErr
	}
	result := im.result(results.StatusOf(err))
	status.end(result, err)
	return result, err
}

func (im *Imitator) total() (total int64) {
	for _, p := range im.pupils {
		done, all, steps := p.Progress()
		total += int64(max(done, all)) * int64(steps)
	}
	return total
}

// epoch gives one to each group that has any left.
func (im *Imitator) epoch() error {
	t := im.trainer
	line, before, began := rundir.Line{Groups: map[string]map[string]float64{}}, t.Steps, time.Now()
	for _, p := range im.pupils {
		if done, all, steps := p.Progress(); done < all {
			figures, err := p.Epoch()
			t.Steps += int64(steps)
			if err != nil {
				return err
			}
			line.Groups[p.name] = figures
		}
	}
	spent := max(time.Since(began), 1).Seconds()
	t.Seconds = t.firstSeconds + time.Since(t.began).Seconds()
	line.Steps, line.Seconds, line.StepsPerSecond, line.Time = t.Steps, t.Seconds, float64(t.Steps-before)/spent, map[string]float64{"learning": spent}
	if err := t.recorder.file.Append(line); err != nil || time.Since(t.savedAt) < t.config.Checkpoint.Every {
		return err
	}
	return t.save()
}

func (im *Imitator) result(status results.Status) results.Result {
	t := im.trainer
	r := results.Result{Status: status, Run: t.dir.Path(), Steps: t.Steps, Seconds: t.Seconds, Findings: t.Log.List(), Groups: map[string]results.Group{}}
	for _, p := range im.pupils {
		r.Groups[p.name] = results.Group{HeldOut: p.Score(), Masked: p.Policy().Design.Masked}
	}
	r.GPU = t.roster.devices.inUse()
	r.Complete()
	return r
}
