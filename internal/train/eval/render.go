package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// A round of rendering begins no episode after this many seconds of the viewer's time.
const roundSeconds = 30

// Render plays whole episodes in one world, and shows each step. It goes no faster than show returns,
// and calls it on the caller's goroutine.
func Render(
	ctx context.Context, c *config.Config, rt runner.Runtime,
	policies []*model.Policy, round uint64, show func(render.Frame) error,
) error {
	actors := actorsFor(Options{Policies: policies})
	camera := &camera{host: rt.Hosts.Hosts[0], take: render.CapturePNG}
	mapper := policymap.New(c, actors.controllerFor, camera.nameOpponents(rt.Opponent))
	if err := mapper.Prepare(rt.Hosts.Spec()); err != nil {
		return err
	}
	rt.Hosts = render.Tap(rt.Hosts, camera.shoot)
	options := rt.Options(c, fmt.Sprint("spectate ", round), mapper)
	options.MaxEpisodeSteps = min(cmp.Or(c.MaxEpisodeSteps, runner.DefaultEpisodeLimit), runner.DefaultEpisodeLimit)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	frames, ended := make(chan render.Frame), make(chan error, 1)
	go func() {
		_, err := new(actorSet).run(ctx, options, func(collector *rollout.Collector) error {
			return camera.stream(ctx, collector, actors, frames)
		})
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			return err
		case frame := <-frames:
			if err := show(frame); err != nil {
				cancel()
				if stopped := <-ended; !errors.Is(stopped, context.Canceled) {
					return errors.Join(err, stopped)
				}
				return err
			}
		}
	}
}

// camera takes a picture after each call to a world.
type camera struct {
	host      host.Host
	take      func(host.Host, int) (render.Picture, error)
	frames    []render.Frame // of this tick
	earned    float64
	opponents []string
}

// nameOpponents notes which agents the opponent plays, since seats change between episodes.
func (c *camera) nameOpponents(opponent policymap.Opponent) policymap.Opponent {
	const maxNames = 3
	if opponent == nil {
		return nil
	}
	return func(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
		if len(c.opponents) < maxNames && !slices.Contains(c.opponents, b.Name) {
			c.opponents = append(c.opponents, b.Name)
		}
		return opponent(b, own)
	}
}

func (c *camera) shoot(w *host.World) error {
	picture, err := c.take(c.host, w.ID)
	if err != nil {
		return err
	}
	if w.Step == 0 {
		c.earned, c.opponents = 0, nil
	}
	frame := render.Frame{Picture: picture, Step: w.Step, Opponents: c.opponents}
	if agents, _ := w.Driver.Finish(); c.host.Spec().Alone && len(agents) > 0 {
		c.earned += agents[0].Reward
		if math.Abs(c.earned) <= math.MaxFloat64 {
			frame.Return = new(c.earned)
		}
	}
	c.frames = append(c.frames, frame)
	return nil
}

// stream sends a round's frames.
func (c *camera) stream(
	ctx context.Context, collector *rollout.Collector, actors *actorSet, out chan<- render.Frame,
) error {
	for seconds := 0.0; ; {
		c.frames = c.frames[:0]
		err := collector.Tick()
		collector.Flush()
		for _, actor := range actors.list {
			for _, life := range actor.controller.Batch.Lives {
				if last := len(c.frames) - 1; last >= 0 {
					c.frames[last].Ended = append(c.frames[last].Ended, life.Return)
				}
			}
		}
		for _, frame := range c.frames {
			if frame.Step == 0 && seconds >= roundSeconds {
				return nil
			}
			seconds += frame.Seconds
			select {
			case out <- frame:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
}
