package train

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
)

// A video begins no episode after so many seconds. It ends in the middle of one at so many seconds or pictures.
const (
	videoSeconds                = 30
	longestVideo, videoPictures = 300, 20_000
)

// filmNewsEvery is how often a person is told that filming goes on.
const filmNewsEvery = 10 * time.Second

// AddPicture adds one to a video.
type AddPicture func(render.Picture) error

// Film plays the first episodes of an evaluation in one world, and gives a picture of each step to add.
func Film(ctx context.Context, c *config.Config, m Runtime, e Evaluation, add AddPicture) (results.Video, error) {
	actors, camera := troupeOf(e), &camera{host: m.Hosts.Hosts[0], take: render.Capture}
	director := policymap.New(c, actors.roleFor, m.Opponent)
	if err := director.Prepare(m.Hosts.Spec()); err != nil {
		return results.Video{}, err
	}
	m.Hosts = render.Tap(m.Hosts, camera.shoot)
	var video results.Video
	options := m.episodes(c, evalPurpose, director, e.Episodes)
	r, err := perform(ctx, m, actors, options, func(collector *rollout.Collector) (err error) {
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
		if time.Since(told) >= filmNewsEvery {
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
			if video.Seconds >= longestVideo || pictures == videoPictures {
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
