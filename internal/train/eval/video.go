package eval

import (
	"context"
	"fmt"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

const (
	// A video begins no episode after videoSeconds. It stops in the middle of one at either maximum.
	videoSeconds     = 30
	maxVideoSeconds  = 300
	maxVideoPictures = 20_000
)

// videoProgressEvery is how often a person is told that the video is still being made.
const videoProgressEvery = 10 * time.Second

// AddPicture adds one frame to a video.
type AddPicture func(render.Picture) error

// Video plays the first episodes of an evaluation in one world, and gives a picture of each step to add.
func Video(ctx context.Context, c *config.Config, rt runner.Runtime, e Options, add AddPicture) (results.Video, error) {
	actors := actorsFor(e)
	camera := &camera{host: rt.Hosts.Hosts[0], take: render.Capture}
	mapper := policymap.New(c, actors.controllerFor, rt.Opponent)
	if err := mapper.Prepare(rt.Hosts.Spec()); err != nil {
		return results.Video{}, err
	}
	rt.Hosts = render.Tap(rt.Hosts, camera.shoot)
	var video results.Video
	options := rt.ScoringOptions(c, evalPurpose, mapper, e.Episodes)
	r, err := actors.run(ctx, options, func(collector *rollout.Collector) (err error) {
		collector.Expect(e.Longest)
		video, err = camera.record(ctx, collector, add)
		return err
	})
	if err != nil {
		return results.Video{}, err
	}
	if video.Episodes == 0 { // faults left nothing to see
		return video, firstFault(r.Findings)
	}
	return video, nil
}

// record adds the pictures between ticks, so that the time which that takes is not blamed on the world.
func (c *camera) record(ctx context.Context, collector *rollout.Collector, add AddPicture) (results.Video, error) {
	var video results.Video
	told := time.Now()
	for pictures := 0; collector.Playing(); {
		if time.Since(told) >= videoProgressEvery {
			watchdog.Tell(ctx, fmt.Sprintf("Making the video (%.0fs of it so far)", video.Seconds))
			told = time.Now()
		}
		c.frames = c.frames[:0]
		if err := collector.Tick(); err != nil {
			return video, err
		}
		for _, frame := range c.frames {
			begins := frame.Step == 0
			if begins && video.Seconds >= videoSeconds {
				return video, nil
			}
			if video.Seconds >= maxVideoSeconds || pictures == maxVideoPictures {
				video.Cut = !begins
				return video, nil
			}
			if err := add(frame.Picture); err != nil {
				return video, err
			}
			if begins {
				video.Episodes++
			}
			video.Seconds += frame.Seconds
			pictures++
		}
	}
	return video, nil
}
