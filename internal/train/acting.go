package train

import (
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
)

// whyActingStaysOnCPU is empty if the run's groups may act on its GPU.
func (t *Trainer) whyActingStaysOnCPU() string {
	switch {
	case t.remote != nil:
		return "the worlds are on a cluster"
	case t.Hosts.Async:
		return "each game goes at its own pace"
	}
	return ""
}

// gpuCollector gives the collector if a GPU could act for it. Otherwise it gives nil.
func (t *Trainer) gpuCollector() *rollout.Collector {
	if t.whyActingStaysOnCPU() != "" {
		return nil
	}
	return t.collector.(*rollout.Collector)
}

// endActing follows a batch, and comes before its update. A group's first steps decide where it acts.
func (t *Trainer) endActing() {
	collector := t.gpuCollector()
	if collector == nil {
		return
	}
	ticks := collector.Ticks() - t.ticks
	t.ticks = collector.Ticks() // even with no GPU in use, since a later group may take one
	if t.groups.devices.InUse() == "" {
		return
	}
	for _, g := range t.groups.list() {
		batch := placement.FirstBatch{Policy: g.controller.Policy, Segments: g.controller.Batch.Segments, Ticks: ticks}
		for _, s := range batch.Segments {
			batch.Steps += int64(s.Len())
		}
		g.imageCache.EndBatch(int(batch.Steps))
		if g.placed.AwaitsActing() && batch.Steps > 0 {
			t.groups.devices.PlaceActing(&g.placed, batch)
		}
	}
}

// beginActing comes before a batch, and moves to the GPU the groups that are to act there.
func (t *Trainer) beginActing() error {
	collector := t.gpuCollector()
	if collector == nil || t.groups.devices.InUse() == "" {
		return nil
	}
	return t.watched(watchdog.Acting, func() error { return t.useBatchers(collector) })
}

// useBatchers may open a second device on the GPU.
func (t *Trainer) useBatchers(collector *rollout.Collector) error {
	for _, g := range t.groups.list() {
		if g.batcher != nil {
			continue
		}
		gpu := t.groups.devices.Acting(g.placed)
		if gpu == nil {
			continue
		}
		var err error
		gpu = &watchedGPU{GPU: gpu, trainer: t, heartbeat: t.Watchdog.Heartbeat(nil)}
		if g.batcher, err = model.NewBatcher(g.controller.Policy, gpu, g.imageCache); err != nil {
			return err
		}
		collector.UseBatcher(g.controller, g.batcher)
	}
	return nil
}

// watchedGPU acts under the watchdog, since a driver may hang in a call that has no time-out.
type watchedGPU struct {
	model.GPU
	trainer   *Trainer
	heartbeat *watchdog.Heartbeat
}

// Do implements model.GPU. A hang stops the run from another goroutine.
//
//go:noinline
func (w *watchedGPU) Do(work func()) bool {
	w.heartbeat.Enter(watchdog.Acting, w, 1)
	sound := w.GPU.Do(work)
	_ = w.heartbeat.Leave()
	return sound
}

// Busy implements watchdog.Task.
func (w *watchedGPU) Busy() watchdog.Busy {
	return watchdog.Busy{Call: int(w.trainer.groups.devices.Progress())}
}

// Abort implements watchdog.Task.
func (w *watchedGPU) Abort() (stack string, ended bool) { return watchdog.Stack(w, "Do"), false }
