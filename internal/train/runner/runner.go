// Package runner holds the worlds and threads that a command has opened, and turns a run's settings
// into the options of a rollout. Training and evaluation both start from it.
package runner

import (
	"cmp"
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// DefaultEpisodeLimit cuts scored episodes when max_episode_steps is not set, so that an evaluation
// always ends. Longer episodes that are known to end raise it.
const DefaultEpisodeLimit = 10_000

// Runtime is what a command runs on.
type Runtime struct {
	Hosts    host.Set
	Kernels  *kernel.Set
	Pool     *threadpool.Pool
	Log      *finding.Log
	Watchdog *watchdog.Watchdog
	// Opponent is nil if every agent plays for itself.
	Opponent policymap.Opponent
}

// Options gives the options for running the worlds. The purpose names the seeds, so each has episodes of its own.
func (r Runtime) Options(c *config.Config, purpose string, mapper *policymap.Mapper) rollout.Options {
	onFault := rollout.Contain
	if c.Guard.OnFault == "stop" {
		onFault = rollout.Stop
	}
	return rollout.Options{
		Hosts:           r.Hosts,
		PolicyMapping:   mapper.Map,
		Kernels:         r.Kernels,
		Pool:            r.Pool,
		Log:             r.Log,
		Watchdog:        r.Watchdog,
		Seed:            seeds.Seed(c.Seed).Named(purpose),
		Reseed:          c.Reseed,
		MaxEpisodeSteps: c.MaxEpisodeSteps,
		Parameters:      c.Plan().Delegate(r.Hosts.Draws),
		OnFault:         onFault,
		StallSteps:      c.Guard.StallSteps,
		Endless:         c.Endless || r.Hosts.Spec().Endless,
		Opposed:         r.Opponent != nil,
		Rounds:          c.Opponent == policymap.SelfPlay,
		Raw:             func(group string) bool { return !c.ForGroup(group).Normalize.Observations },
		Images:          func(g env.Group) []preprocess.Image { return algo.Images(c.ForGroup(g.Name), g) },
		Teams:           c.TeamNames(),
		InTeam:          c.InTeam,
		CriticOnly:      c.Critic.Alone,
		Privileged:      c.Algorithm().Asymmetric,
		State:           c.ReadsState(),
	}
}

// TrainingOptions gives the options for collecting a run's experience.
func (r Runtime) TrainingOptions(c *config.Config, mapper *policymap.Mapper, report rollout.Reporter) rollout.Options {
	firstWorld, _ := r.Hosts.Hosts[0].Range()
	options := r.Options(c, "train", mapper)
	options.Report = report
	options.WatchCameras = true
	options.TeamSpirit = c.TeamSpirit
	options.WatchResets = c.Reseed && !r.Hosts.Live && !options.Endless
	options.Mates = c.ReadsMates(r.Hosts.Spec())
	options.AllWorlds = c.Worlds
	options.CheckSeeding = c.Reseed && !r.Hosts.Live && firstWorld == 0
	return options
}

// ScoringOptions gives the options for scoring n whole episodes, or n lives if the world is endless.
// Call [rollout.Collector.Expect] on their collector.
func (r Runtime) ScoringOptions(c *config.Config, purpose string, mapper *policymap.Mapper, n int64) rollout.Options {
	options := r.Options(c, purpose, mapper)
	options.Scored, options.Rounds = true, false
	options.Privileged, options.State = false, false
	options.Episodes = n
	options.MaxEpisodeSteps = cmp.Or(c.MaxEpisodeSteps, DefaultEpisodeLimit)
	options.LimitGrows = c.MaxEpisodeSteps == 0
	if options.Endless {
		options.Lives = n
	}
	return options
}

// CheckInterval warns if a group's policy was trained at another time between decisions than the worlds have now.
func CheckInterval(log *finding.Log, group string, trained, now float64) {
	warning := finding.IntervalChanged(trained, now, "group "+group+"'s policy was trained at", "the environment")
	if warning != nil {
		log.Add(finding.Apart(warning, fmt.Sprint(trained, now)))
	}
}
