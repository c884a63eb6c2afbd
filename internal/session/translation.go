package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// This file does what a file of another trainer's settings asks for, beyond the settings themselves.

// tellingOf adds to each report of progress how the file was taken. The config may change until the first.
func (o Options) tellingOf(c *config.Config) Options {
	if report := o.Progress; report != nil {
		o.Progress = func(p results.Progress) {
			p.Translated = c.Translation().Notes
			report(p)
		}
	}
	return o
}

// checkDemonstrations refuses any that are missing, before a game is started for nothing.
func checkDemonstrations(c *config.Config) error {
	all := c.Translation().Demonstrations
	if len(all) != 1 { // the game may have only some of the behaviours
		return nil
	}
	for _, paths := range all {
		for _, path := range paths {
			if !exists(path) {
				return finding.Refuse("demo_path is "+path+", which does not exist",
					"A path is taken from the folder of the file of settings, or else from the current one.")
			}
		}
	}
	return nil
}

// cloneDemonstrations makes a run that imitates each group's, and has the group start from it.
func cloneDemonstrations(ctx context.Context, c *config.Config, spec env.Spec, out string, log *finding.Log) error {
	all := c.Translation().Demonstrations
	for _, name := range slices.Sorted(maps.Keys(all)) {
		i := slices.IndexFunc(spec.Groups, func(g env.Group) bool { return g.Name == name })
		if i < 0 {
			return finding.Refuse("demo_path needs an environment that shows its groups as it starts",
				"Clone the demonstrations with surefoot imitate, and train with --from.")
		}
		suffix, prefix := "-clone", ""
		if len(spec.Groups) > 1 {
			suffix = "-clone-" + name
		}
		if len(spec.Groups) > 1 || spec.LateGroups && !strings.Contains(name, ".") { // no other may start from this clone
			prefix = "groups." + name + "."
		}
		own := env.Spec{Groups: spec.Groups[i : i+1], Interval: spec.Interval}
		clone, err := cloneGroup(ctx, c, &own, all[name], rundir.Beside(out, c.Environment, suffix), log)
		if err != nil {
			return err
		}
		changes := config.Settings{prefix + "from": absolute(clone)}
		if !slices.Contains(c.Given(), "noise.initial") {
			changes[prefix+"noise.initial"] = cloneNoise
		}
		if err := c.Apply(changes).Err(); err != nil {
			return err
		}
	}
	return nil
}

// cloneGroup imitates recordings of a spec's only group, and gives the new run's folder.
func cloneGroup(
	ctx context.Context, training *config.Config, spec *env.Spec, paths []string, out string, log *finding.Log,
) (string, error) {
	name, defaults := spec.Groups[0].Name, config.Defaults(training.Algo)
	c := *training.ForGroup(name)
	c.Groups, c.Opponent, c.Cluster, c.Eval = nil, "", "", defaults.Eval
	c.LearningRate, c.Schedule, c.PPO.Minibatch = defaults.LearningRate, defaults.Schedule, defaults.PPO.Minibatch
	c.Noise.Initial = cloneNoise
	r, err := readRecordings(ctx, &c, paths, spec, log)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(refusePrivileged(r, &c), checkFit(r, spec, &c)); err != nil {
		return "", err
	}
	r.Interval = cmp.Or(r.Interval, spec.Interval)
	for _, path := range paths {
		c.Imitate.Recordings = append(c.Imitate.Recordings, absolute(path))
	}

	const remindEvery = 15 * time.Second
	var told time.Time
	tell := func(p results.Progress) {
		if time.Since(told) >= remindEvery {
			told = time.Now()
			watchdog.Tell(ctx, fmt.Sprintf("Imitating the demonstrations of %s first, in %s: %d%%",
				name, out, 100*p.Steps/max(p.Total, 1)))
		}
	}
	result, err := imitateAnew(ctx, &c, r, log, Options{Out: out, Progress: tell})
	return result.Run, err
}
