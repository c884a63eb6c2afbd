package train

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// With the overlap setting, a batch is scored and counted as it ends, but is learned from while the next is collected.
// The worlds act with a copy of each policy, which is brought up to date only between batches. So the lag is exactly
// one update, however long anything takes. The run's last batch is learned from at once.

// deferredBatch is experience that has yet to be learned from. Checkpoints store its fields by name.
type deferredBatch struct {
	At       algo.Progress
	Segments map[string][]*trajectory.Segment // by group
}

// The names within a checkpoint. The second follows a learner's prefix.
const deferredKey, actingPrefix = "deferred", "acting/"

// actingCopy makes the policy that the worlds act with while a learner changes its own.
func actingCopy(p *model.Policy) *model.Policy {
	acting := model.New(p.Design)
	acting.CopyActor(p)
	return acting
}

// actsWithCopy reports whether the worlds have a policy apart from the learner's.
func (g *group) actsWithCopy() bool { return g.controller.Policy != g.learner.Policy() }

// publish has the worlds act with the newest weights. None may be acting meanwhile.
func (g *group) publish() {
	if g.actsWithCopy() {
		g.controller.Policy.CopyActor(g.learner.Policy())
	}
}

// deferBatch keeps the latest batch, which the collector would reuse. The collector gets the memory of the one before.
func (t *Trainer) deferBatch(at algo.Progress) {
	t.deferred = &deferredBatch{At: at, Segments: map[string][]*trajectory.Segment{}}
	for _, g := range t.groups.list() {
		batch := g.controller.Batch.Segments
		for len(g.spare) < len(batch) {
			g.spare = append(g.spare, &trajectory.Segment{})
		}
		for i, s := range batch {
			*g.spare[i], *s = *s, *g.spare[i]
		}
		t.deferred.Segments[g.controller.Name] = g.spare[:len(batch)]
	}
}

// learnDeferred makes the update that is waiting. It leaves alone all that the worlds act with.
func (t *Trainer) learnDeferred() (err error) {
	batch := t.deferred
	t.deferred = nil
	for _, g := range t.groups.list() {
		err = cmp.Or(err, g.learn(batch.Segments[g.controller.Name], batch.At))
	}
	return cmp.Or(err, t.groups.devices.Check())
}

// collectWhileLearning is collector.Collect beside the update that is waiting. It gives the time that collecting took.
// Like Trainer.collect, it lets go of the lock only while the learners are at rest.
func (t *Trainer) collectWhileLearning(steps int64) (collecting time.Duration, err error) {
	collected := make(chan error, 1)
	t.groups.learning.Lock()
	go func() {
		began := time.Now()
		err := t.collector.Collect(steps)
		collecting = time.Since(began)
		collected <- err
	}()
	learnErr := t.watched(watchdog.Learning, t.learnDeferred)
	t.groups.learning.Unlock()
	if learnErr != nil {
		t.collector.Halt()
	}
	t.mu.Unlock()
	err = <-collected
	t.mu.Lock()
	if learnErr != nil && !t.abandoned { // the learners may have gone back to good weights
		for _, g := range t.groups.list() {
			g.publish()
		}
	}
	return collecting, cmp.Or(learnErr, err)
}

// exportOverlap adds the batch that is waiting to a checkpoint, and the weights that are to collect the next.
// Those are not the newest if the run was interrupted while it collected.
func (t *Trainer) exportOverlap(file *safetensors.File) error {
	for _, g := range t.groups.list() {
		if g.actsWithCopy() {
			g.controller.Policy.Export(file, learnerPrefix(g.controller.Name)+actingPrefix)
		}
	}
	if t.deferred == nil {
		return nil
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(t.deferred)
	safetensors.Put(file, deferredKey, out.Bytes())
	return err
}

// restoreOverlap reads what exportOverlap added, if anything.
func (t *Trainer) restoreOverlap(file *safetensors.File) (err error) {
	for _, g := range t.groups.list() {
		if prefix := learnerPrefix(g.controller.Name) + actingPrefix; g.actsWithCopy() && file.Has(prefix+"input.mean") {
			err = errors.Join(err, g.controller.Policy.Import(file, prefix))
		}
	}
	if err != nil || !file.Has(deferredKey) {
		return err
	}
	raw, err := safetensors.Get[byte](file, deferredKey)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(raw)).Decode(&t.deferred)
	}
	if err != nil {
		return fmt.Errorf("reading the batch that was yet to be learned from: %w", err)
	}
	for _, g := range t.groups.list() {
		for _, s := range t.deferred.Segments[g.controller.Name] {
			if !s.Fits(g.controller.Shape()) {
				return fmt.Errorf("the batch that was yet to be learned from does not fit group %s", g.controller.Name)
			}
		}
	}
	return nil
}

// A run is told of overlap if it lasts so long, and would save so much of its time.
const (
	minTimeToAdvise   = 20 * time.Second
	minSavingToAdvise = 0.2
)

// overlapSaving is the share of its time that this run would save with overlap, if that is clearly worth having, or 0.
func (t *Trainer) overlapSaving() float64 {
	if t.config.Overlap || t.remote != nil && !t.config.Algorithm().OnPolicy { // those workers never wait anyway
		return 0
	}
	spare := runtime.GOMAXPROCS(0) - len(t.Hosts.Hosts)
	slowdown := max(1, float64(t.Pool.Size())/float64(max(spare, 1)))
	if t.groups.devices.InUse() != "" {
		slowdown = 1
	} else if spare < 1 {
		return 0
	}
	return savingOf(t.collecting, t.learning, slowdown)
}

// savingOf takes the times of the two phases, and how many times slower learning would be on the cores that are left.
func savingOf(collecting, learning time.Duration, slowdown float64) float64 {
	inTurn := collecting + learning
	saving := 1 - max(collecting.Seconds(), slowdown*learning.Seconds())/inTurn.Seconds()
	if inTurn < minTimeToAdvise || saving < minSavingToAdvise {
		return 0
	}
	return saving
}
