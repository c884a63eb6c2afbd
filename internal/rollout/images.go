package rollout

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/picture"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// imageChecks follows one group's images, in one worker's worlds.
type imageChecks struct {
	// pipeline is the policy's, or for a script the one that a policy would have.
	pipeline *preprocess.Pipeline
	shades   *guard.Shades
	cameras  *guard.Cameras
	latest   *world // that the cameras looked at
}

// imageChecksFor finds the checks of a controller's images. It gives nil if there are none.
func (c *worker) imageChecksFor(r *Controller) *imageChecks {
	p := r.pipeline()
	if p != asItIs && len(p.Sources) == 0 {
		return nil
	}
	if checks, known := c.scriptChecks[r]; known {
		return checks
	}
	if p == asItIs {
		p = c.pipelineFor(r.Schema.Group)
		c.scriptChecks[r] = c.imageChecksOf(p)
	}
	return c.imageChecksOf(p)
}

func (c *worker) pipelineFor(g env.Group) *preprocess.Pipeline {
	if c.Images == nil {
		return asItIs
	}
	images := c.Images(g)
	if len(images) == 0 || preprocess.Check(g, images) != nil {
		return asItIs
	}
	return preprocess.New(g, images)
}

func (c *worker) imageChecksOf(p *preprocess.Pipeline) *imageChecks {
	if len(p.Sources) == 0 {
		return nil
	}
	sameImage := func(a, b preprocess.Source) bool { return a.Image == b.Image && a.At == b.At }
	for _, k := range c.imageChecks {
		other := k.pipeline
		if other.Schema.Name == p.Schema.Name && other.Schema.Inputs.Size == p.Schema.Inputs.Size &&
			slices.EqualFunc(other.Sources, p.Sources, sameImage) {
			return k
		}
	}
	k := &imageChecks{pipeline: p, shades: guard.NewShades(p), cameras: guard.NewCameras(p)}
	c.imageChecks = append(c.imageChecks, k)
	return k
}

// sources lists the fields that are read as images.
func (k *imageChecks) sources() []preprocess.Source {
	if k == nil {
		return nil
	}
	return k.pipeline.Sources
}

// unusableImage finds what keeps a field of a seen observation from being read as an image.
func (w *world) unusableImage(a *env.Agent, l *life, obs []float32) *finding.Finding {
	if l.images == nil {
		return nil
	}
	scene := func() guard.Scene {
		s := w.scene(a, l)
		s.Schema, s.History = s.Schema.World, nil
		return s
	}
	if i := l.images.pipeline.Unusable(obs); i >= 0 {
		return scene().Observation(obs, i)
	}
	return l.images.shades.Check(obs, scene, w.worker.Log)
}

// watchCameras warns of a picture that has long been blank, frozen or too dark.
func (w *world) watchCameras(l *life, obs []float32) {
	k := l.images
	if k == nil || !w.worker.WatchCameras {
		return
	}
	k.latest = w
	step := w.worker.called / int64(len(w.worker.own))
	if !k.cameras.Look(obs, &l.glimpse, step) || w.worker.replaying { // a replay is judged at its end
		return
	}
	for _, f := range k.cameras.Judge(guard.Usual, w.Place(l.Name)) {
		w.recordWith(f, w.frameOf(f, l, obs))
	}
}

// NoteCameras warns, as a run ends, of cameras that have looked wrong for long enough.
func (c *Collector) NoteCameras(p guard.Patience) {
	for _, worker := range c.workers {
		for _, k := range worker.imageChecks {
			if w := k.latest; w != nil {
				for _, f := range k.cameras.Judge(p, w.Place("")) {
					w.record(f)
				}
			}
		}
	}
}

// flushImageChecks counts the warnings that have come again, and withdraws those that are true of no world.
func (c *Collector) flushImageChecks() {
	for _, worker := range c.workers {
		for _, k := range worker.imageChecks {
			k.shades.Flush(c.Log)
			for _, f := range k.cameras.Withdrawn() {
				if !c.anyCameras(func(other *guard.Cameras) bool { return other.Holds(f) }) {
					c.Log.Withdraw(f)
				}
			}
		}
	}
}

func (c *Collector) anyCameras(test func(*guard.Cameras) bool) bool {
	return slices.ContainsFunc(c.workers, func(w *worker) bool {
		return slices.ContainsFunc(w.imageChecks, func(k *imageChecks) bool { return test(k.cameras) })
	})
}

// frameOf is a PNG of a life's images for the report of a finding, if that is to have one. They are as the network
// would get them with a seen observation, or if that is nil as it last got them.
func (w *world) frameOf(f *finding.Finding, l *life, obs []float32) []byte {
	if len(l.Frames) == 0 || obs == nil && l.Length == 0 || w.worker.Report == nil || w.worker.Log.Has(f) {
		return nil
	}
	frames := slices.Clone(l.Frames)
	if obs != nil {
		l.pipeline.Push(frames, obs, &preprocess.Scratch{})
	}
	return picture.Sheet(l.pipeline, frames)
}

// lastFrame is frameOf for the agent that a finding names, or else for any in this episode that sees an image.
func (w *world) lastFrame(f *finding.Finding) []byte {
	for i := range w.lives {
		l := &w.lives[i]
		if l.pipeline == nil || l.episode != w.episodes || f.Agent != "" && f.Agent != l.Name {
			continue
		}
		if frame := w.frameOf(f, l, nil); frame != nil {
			return frame
		}
	}
	return nil
}
