package train

import (
	"context"

	"github.com/surefoot-rl/surefoot/internal/cast"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/spectate"
)

// A video begins no episode after so many seconds. It ends in the middle of one at so many seconds or pictures.
const (
	videoSeconds                = 30
	longestVideo, videoPictures = 300, 20_000
)

// Film plays the first episodes of an evaluation in one world, and gives a picture of each step to add.
func Film(ctx context.Context, c *config.Config, m Machinery, e Evaluation, add func(spectate.Picture) error) (report.Video, error) {
	actors, camera := troupeOf(e), &camera{host: m.Hosts.Hosts[0], take: spectate.Shoot}
	director := cast.New(c, actors.roleFor, m.Opponent)
	if err := director.Prepare(m.Hosts.Spec()); err != nil {
		return report.Video{}, err
	}
	m.Hosts = spectate.Tap(m.Hosts, camera.shoot)
	var video report.Video
	r, err := perform(ctx, m, actors, m.episodes(c, evalPurpose, director, e.Episodes), func(collector *rollout.Collector) (err error) {
		collector.Expect(e.Longest)
		video, err = camera.record(collector, add)
		return err
	})
	if err != nil {
		return report.Video{}, err
	}
	if video.Episodes == 0 { // faults left nothing to see
		return video, firstFault(r.Findings)
	}
	return video, nil
}

// record adds the pictures between ticks, so that the time which that takes is not blamed on the world.
func (c *camera) record(collector *rollout.Collector, add func(spectate.Picture) error) (video report.Video, err error) {
	for pictures := 0; collector.Playing(); {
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
