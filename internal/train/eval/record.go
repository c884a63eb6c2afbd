package eval

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// progressEvery is how often a recording reports its steps.
const progressEvery = 100 * time.Millisecond

// RecordOptions say what to record.
type RecordOptions struct {
	// Player gives the controller that acts for a group, as it would for an opponent.
	Player   policymap.Opponent
	Episodes int64
	Noise    float64
	File     *recording.Writer
	Progress func(results.Progress)
}

// Record plays episodes as Evaluate does, and writes each life as it ends.
func Record(ctx context.Context, c *config.Config, rt runner.Runtime, o RecordOptions) (results.Result, error) {
	rec := newRecorder(o.File, o.Progress)
	actors := &actorSet{make: func(g env.Group) (*rollout.Controller, error) {
		player, err := o.Player(rollout.Birth{Group: &g}, &rollout.Controller{Name: g.Name, Schema: schema.New(g)})
		if err != nil {
			return nil, err
		}
		controller := *player
		controller.Name, controller.Title = g.Name, player.Name
		controller.Noise = float32(o.Noise)
		controller.Schema = schema.New(g)
		if controller.Policy != nil {
			controller.Schema = preprocess.New(g, controller.Policy.Design.Images).Schema
		}
		return rec.track(&controller)
	}}
	return actors.score(ctx, c, rt, Options{Episodes: o.Episodes}, rec)
}

// recorder joins the segments of the controllers that it tracks into whole lives, and writes them.
type recorder struct {
	file     *recording.Writer
	progress func(results.Progress) // or nil

	mu     sync.Mutex
	open   map[uint64]*openLife
	closed bool
}

type openLife struct {
	recording.Life
	schema *schema.Schema
}

func newRecorder(file *recording.Writer, progress func(results.Progress)) *recorder {
	return &recorder{file: file, progress: progress, open: map[uint64]*openLife{}}
}

// track has a controller's steps kept, if its spaces fit the recording.
func (r *recorder) track(controller *rollout.Controller) (*rollout.Controller, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	controller.Learns, controller.Verbatim = true, true
	return controller, r.file.Check(controller.Schema.World.Group)
}

// trackOpponent records the other side.
func (r *recorder) trackOpponent(opponent policymap.Opponent) policymap.Opponent {
	return policymap.PerGroup(func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
		controller, err := opponent(b, own)
		if err != nil {
			return nil, err
		}
		return r.track(controller)
	})
}

// play goes tick by tick, so that a life is on the disk as soon as it has ended.
func (r *recorder) play(collector *rollout.Collector, actors *actorSet) (err error) {
	for shown := time.Now(); err == nil && collector.Playing(); {
		err = collector.Tick()
		actors.gather(collector)
		err = cmp.Or(r.add(collector.Flushed()), err)
		if r.progress != nil && time.Since(shown) >= progressEvery {
			r.progress(results.Progress{Result: results.Result{Status: results.Running, Steps: collector.Steps()}})
			shown = time.Now()
		}
	}
	return err
}

// add takes in the controllers' batches.
func (r *recorder) add(controllers []*rollout.Controller) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, controller := range controllers {
		for _, s := range controller.Batch.Segments {
			if r.open[s.Life] == nil {
				r.open[s.Life] = &openLife{recording.Life{Group: controller.Schema.Name}, controller.Schema.World}
			}
			r.open[s.Life].extend(s)
			if s.Ending != env.Running {
				if err := r.write(s.Life, s.Ending); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *openLife) extend(s *trajectory.Segment) {
	heads, words := l.schema.Heads.Size(), l.schema.Heads.MaskWords()
	inputs := l.schema.Inputs.Size
	l.Reward = append(l.Reward, s.Reward...)
	for step := range s.Len() {
		l.Observe(l.schema, s.Obs[step*inputs:][:inputs])
		l.Legal = schema.UnpackMask(l.Legal, s.Mask[step*words:], l.schema.MaskSize)
		l.Action = append(l.Action, make([]float32, heads)...)
		l.schema.ToWorld(l.Action[len(l.Action)-heads:], s.Action[step*heads:])
	}
}

func (r *recorder) write(id uint64, ending env.Ending) error {
	l := r.open[id]
	delete(r.open, id)
	if r.closed || len(l.Reward) == 0 {
		return nil
	}
	l.Ending = ending
	return r.file.Add(l.schema.Group, l.Life)
}

// finish writes the lives that have not ended, as far as they got. Nothing is written after it.
func (r *recorder) finish() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(r.open)) {
		err = cmp.Or(err, r.write(id, env.Dropped))
	}
	r.closed = true
	return err
}
