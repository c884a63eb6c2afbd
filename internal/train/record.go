package train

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
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
)

// RecordOptions is what to record.
type RecordOptions struct {
	// Player gives the role that acts for a group, as it would for an opponent.
	Player   policymap.Opponent
	Episodes int64
	Noise    float64
	File     *recording.Writer
	Progress func(results.Progress)
}

// Record plays episodes as Evaluate does, and writes each life as it ends.
func Record(ctx context.Context, c *config.Config, m Runtime, take RecordOptions) (results.Result, error) {
	s := &scribe{file: take.File, progress: take.Progress}
	actors := &troupe{make: func(g env.Group) (*rollout.Controller, error) {
		own, err := take.Player(rollout.Birth{Group: &g}, &rollout.Controller{Name: g.Name, Schema: schema.New(g)})
		if err != nil {
			return nil, err
		}
		role := *own
		role.Name, role.Title, role.Noise, role.Schema = g.Name, own.Name, float32(take.Noise), schema.New(g)
		return s.enlist(&role)
	}}
	return play(ctx, c, m, actors, Evaluation{Episodes: take.Episodes}, s)
}

// scribe joins the stretches of the roles that it has enlisted into lives, and writes them.
type scribe struct {
	file     *recording.Writer
	progress func(results.Progress)

	mu     sync.Mutex
	open   map[uint64]*openLife
	closed bool
}

type openLife struct {
	recording.Life
	schema *schema.Schema
}

func (s *scribe) enlist(role *rollout.Controller) (*rollout.Controller, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	role.Learns = true
	return role, s.file.Check(role.Schema.Group)
}

// enlistOpponent records the other side.
func (s *scribe) enlistOpponent(opponent policymap.Opponent) policymap.Opponent {
	return policymap.PerGroup(func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
		role, err := opponent(b, own)
		if err != nil {
			return nil, err
		}
		return s.enlist(role)
	})
}

// follow plays tick by tick, so that a life is on the disk as soon as it has ended.
func (s *scribe) follow(collector *rollout.Collector, actors *troupe) (err error) {
	for shown := time.Now(); err == nil && collector.Playing(); {
		err = collector.Tick()
		actors.gather(collector)
		err = cmp.Or(s.take(collector.Flushed()), err)
		if s.progress != nil && time.Since(shown) >= reportEvery {
			s.progress(results.Progress{Result: results.Result{Status: results.Running, Steps: collector.Steps()}})
			shown = time.Now()
		}
	}
	return err
}

// take follows a harvest.
func (s *scribe) take(roles []*rollout.Controller) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, role := range roles {
		for _, stretch := range role.Batch.Segments {
			if s.open[stretch.Life] == nil {
				s.open[stretch.Life] = &openLife{recording.Life{Group: role.Schema.Name}, role.Schema}
			}
			s.open[stretch.Life].extend(stretch)
			if stretch.Ending != env.Running {
				if err := s.write(stretch.Life, stretch.Ending); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *openLife) extend(s *trajectory.Segment) {
	heads, words := l.schema.Heads.Size(), l.schema.Heads.MaskWords()
	l.Obs, l.Reward = append(l.Obs, s.Obs[:s.Len()*l.schema.Inputs.Size]...), append(l.Reward, s.Reward...)
	for step := range s.Len() {
		l.Action, l.Legal = append(l.Action, make([]float32, heads)...), schema.UnpackMask(l.Legal, s.Mask[step*words:], l.schema.MaskSize)
		l.schema.ToWorld(l.Action[len(l.Action)-heads:], s.Action[step*heads:])
	}
}

func (s *scribe) write(id uint64, ending env.Ending) error {
	l := s.open[id]
	delete(s.open, id)
	if s.closed || len(l.Reward) == 0 {
		return nil
	}
	l.Ending = ending
	return s.file.Add(l.schema.Group, l.Life)
}

// finish writes the lives that have not ended, as far as they got. Nothing is written after it.
func (s *scribe) finish() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.open)) {
		err = cmp.Or(err, s.write(id, env.Dropped))
	}
	s.closed = true
	return err
}
