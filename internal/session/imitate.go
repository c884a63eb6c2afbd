package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
)

const (
	minariPrefix = "minari:"
	// imitatedFile is a run's own copy of all that it imitates, so that a resume needs nothing else.
	imitatedFile = "imitated" + recording.Extension
	// cloneNoise is less than a new policy's, since PPO is to refine a skill and not to find one.
	cloneNoise = 0.2
)

// Imitate implements surefoot.Imitate, which documents it.
func Imitate(ctx context.Context, recordings []string, settings config.Settings, o Options) (results.Result, error) {
	if o.Out != "" {
		if err := rundir.CheckFree(o.Out); err != nil {
			return results.Failure(err)
		}
	}
	log := &finding.Log{}
	c, r, err := readDemonstrations(ctx, recordings, config.Flatten(settings), log)
	if err != nil {
		return results.Failure(err)
	}
	suitImages(&c, specOfRecording(r))
	result, err := imitateAnew(ctx, &c, r, log, o.tellingOf(&c))
	result.Translated = c.Translation().Notes
	return result, err
}

// imitateAnew makes a new run of a recording.
func imitateAnew(
	ctx context.Context, c *config.Config, r *recording.Recording, log *finding.Log, o Options,
) (results.Result, error) {
	var dir *rundir.Dir
	result, err := imitate(ctx, c, train.Start{}, r, log, o, func() (_ *rundir.Dir, err error) {
		if dir, err = rundir.Create(o.Out, c); err != nil {
			return nil, err
		}
		if err = dir.Explain(dir.Keep(imitatedFile, r.Write)); err != nil {
			dir.Discard()
		}
		return dir, err
	})
	if dir != nil {
		_ = dir.Close()
	}
	return result, err
}

func imitate(
	ctx context.Context, c *config.Config, start train.Start, r *recording.Recording,
	log *finding.Log, o Options, open openDir,
) (results.Result, error) {
	s, err := newSession(c, worldOptions{})
	if err != nil {
		return results.Failure(err)
	}
	defer s.close()
	s.Log = log
	if start.Sources, err = s.readSources(c, start.Own != nil); err != nil {
		return results.Failure(err)
	}
	imitator, err := train.NewImitator(c, s.Runtime, start, r)
	if err != nil {
		return results.Failure(err)
	}
	dir, err := open()
	if err != nil {
		return results.Failure(err)
	}
	if err := s.keepOpponents(dir, c); err != nil {
		return results.Failure(dir.Explain(err))
	}
	result, err := imitator.Run(ctx, dir, o.Progress)
	result.Environment = c.Environment
	return result, dir.Explain(err)
}

// resumeImitation goes on with a run's epochs.
func resumeImitation(
	ctx context.Context, dir *rundir.Dir, c, stored *config.Config, start train.Start, log *finding.Log, o Options,
) (results.Result, error) {
	run := dir.Path()
	if c.Steps != stored.Steps {
		return results.Failure(finding.Refuse(
			run+" imitates a recording, so its length is imitate.epochs, and not steps",
			"To go on with PPO: surefoot "+rundir.TrainOn(run, true)))
	}
	r, err := readRecording(ctx, c, filepath.Join(run, imitatedFile), nil, log)
	if err != nil {
		return results.Failure(err)
	}
	dir.KeepExisting(imitatedFile)
	open := func() (*rundir.Dir, error) { return dir, dir.Explain(dir.WriteConfig(c)) }
	return imitate(ctx, c, start, r, log, o, open)
}

// readDemonstrations gives all the recordings as one, and the settings of a run that imitates it.
func readDemonstrations(
	ctx context.Context, names []string, settings config.Settings, log *finding.Log,
) (c config.Config, all *recording.Recording, err error) {
	if len(names) == 0 {
		return c, nil, finding.Refuse("there is no recording to imitate")
	}
	var spec *env.Spec
	named := settings.Word("environment", "") != ""
	c = config.Defaults(config.DefaultAlgo)
	if named {
		if c, err = imitationConfig(nil, settings); err == nil {
			spec, err = specOf(ctx, c)
		}
	} else {
		err = c.Apply(settings).Err()
	}
	if err == nil {
		all, err = readRecordings(ctx, &c, names, spec, log)
	}
	if err != nil {
		return c, nil, err
	}
	shared, err := config.ParseShared("the settings in "+names[0], all.Settings, names[0])
	if err != nil {
		return c, nil, err
	}
	world := shared.Settings.World()
	opponent := world.Word("opponent", "")
	if strings.ContainsAny(opponent, `/\`) && !python.IsPython(opponent) && !exists(opponent) {
		delete(world, "opponent") // imitation does not need that run
		shared.Withheld = append(shared.Withheld, "opponent")
	}
	if warning := withheldWarning(names[0], shared.Withheld, settings); warning != nil && !named {
		log.Add(warning)
	}
	if named {
		world = shared.Settings.PolicyMapping()
		if shared.Settings.Word("python.mask", "") == "none" { // the recorded actions ignored any mask
			world["python.mask"] = "none"
		}
	} else if world.Word("environment", "") == "" {
		return c, nil, finding.Refuse(names[0]+" does not say which environment it is of", "Name it: --env ENV")
	}
	maps.Copy(world, shared.Settings.Perception())
	recorded, _ := config.FromStored(shared.Settings)
	isFlat := recorded.Net.Encoder == nn.Flat && followsEncoder(recorded.Environment)
	if isFlat { // its pictures were recorded as floats
		world["net.encoder"] = nn.Flat
	}
	c, err = imitationConfig(world, settings)
	if err == nil && named && isFlat && followsEncoder(c.Environment) {
		spec, err = specOf(ctx, c)
	}
	if err == nil {
		err = refusePrivileged(all, &c)
	}
	if err == nil && named {
		err = checkFit(all, spec, &c)
		all.Interval = cmp.Or(all.Interval, spec.Interval)
	}
	for _, name := range names {
		if !strings.HasPrefix(name, minariPrefix) {
			name = absolute(name)
		}
		c.Imitate.Recordings = append(c.Imitate.Recordings, name)
	}
	return c, all, err
}

// readRecordings merges the recordings into one.
func readRecordings(
	ctx context.Context, c *config.Config, names []string, spec *env.Spec, log *finding.Log,
) (all *recording.Recording, err error) {
	for _, name := range names {
		r, err := readRecording(ctx, c, name, spec, log)
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = r
		} else if err := all.Merge(r); err != nil {
			return nil, finding.Refuse(name+" does not fit "+names[0], err.Error())
		}
	}
	return all, nil
}

func imitationConfig(world, settings config.Settings) (config.Config, error) {
	all := config.Settings{"noise.initial": cloneNoise}
	maps.Copy(all, world)
	maps.Copy(all, settings)
	environment := all.Word("environment", "")
	delete(all, "environment")
	c, err := NewConfig(environment, all)
	if err == nil && !c.Algorithm().Clones {
		err = finding.Refuse("imitation trains a policy that PPO or A2C can go on from, and not one for "+c.Algo,
			"Leave out the algo setting.")
	}
	return c, err
}

func specOf(ctx context.Context, c config.Config) (spec *env.Spec, err error) {
	c.Worlds, c.Opponent = 1, ""
	_, err = withSession(ctx, &c, worldOptions{}, func(s *session) (results.Result, error) {
		spec = new(s.Hosts.Spec())
		return results.Result{}, nil
	})
	return spec, err
}

// specOfRecording describes the recorded groups. The clone can act for no other.
func specOfRecording(r *recording.Recording) env.Spec {
	spec := env.Spec{Alone: true}
	for _, s := range r.Groups {
		spec.Groups = append(spec.Groups, s.Group)
	}
	return spec
}

// refusePrivileged refuses a recording that holds a field which the clone is not to see.
func refusePrivileged(r *recording.Recording, c *config.Config) error {
	for _, s := range r.Groups {
		if i := slices.IndexFunc(s.Observation, c.Critic.Alone); i >= 0 {
			return finding.Refuse(
				fmt.Sprintf("the recording shows its player %s, which is for the critic alone", s.Observation[i].Name),
				"Record again with the same critic.fields, or leave that setting out.")
		}
	}
	return nil
}

// checkFit compares each recorded group with the world's of its name, or else with its only one.
func checkFit(r *recording.Recording, spec *env.Spec, c *config.Config) error {
	for _, recorded := range r.Groups {
		i := slices.IndexFunc(spec.Groups, func(g env.Group) bool {
			return g.Name == recorded.Name || len(spec.Groups) == 1
		})
		if i < 0 { // it may appear later, or be made by a pattern of agents' ids
			continue
		}
		if differences := recorded.Differences(policymap.Seen(c, recorded.Name, spec.Groups[i])); differences != nil {
			headline := fmt.Sprintf("group %s was recorded with other spaces than %s has", recorded.Name, c.Environment)
			return finding.Refuse(headline, differences...)
		}
	}
	return nil
}

// readRecording tells a file's format from its contents. The spec is nil unless an environment was named.
func readRecording(
	ctx context.Context, c *config.Config, name string, spec *env.Spec, log *finding.Log,
) (r *recording.Recording, err error) {
	demos := unityDemos(name)
	if info, err := os.Stat(name); err == nil && info.IsDir() && !exists(filepath.Join(name, rundir.ConfigFile)) &&
		demos == nil {
		name = minariPrefix + name
	}
	if id, isMinari := strings.CutPrefix(name, minariPrefix); isMinari {
		r, err = python.ReadDataset(ctx, c, id, log)
	} else if demos != nil {
		r, err = readUnityDemos(ctx, demos)
	} else {
		r, err = readRecordingFile(name, spec, log)
	}
	if err != nil && ctx.Err() == nil {
		err = finding.Refuse(fmt.Sprintf("cannot read %s: %v", name, err))
	}
	return r, cmp.Or(ctx.Err(), err)
}

func readRecordingFile(path string, spec *env.Spec, log *finding.Log) (*recording.Recording, error) {
	if exists(filepath.Join(path, rundir.ConfigFile)) {
		return nil, errors.New("it is a run\n  To record it first: surefoot record ENV --by " + shell.Quote(path) +
			" --out play" + recording.Extension)
	}
	raw, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case recording.Is(raw):
		r, damage, err := recording.Parse(raw)
		if damage != nil {
			log.Add(damage.Warning(path, len(r.Lives)))
		}
		return r, err
	case spec == nil:
		return nil, errors.New("it is not a recording\n" +
			"  Godot RL Agents' demonstrations need their game, for its spaces: --env godot:./game")
	case len(spec.Groups) != 1:
		return nil, fmt.Errorf(
			"it is not a recording, and demonstrations are for a game with one policy; this has %d", len(spec.Groups))
	}
	return recording.ParseGodot(raw, spec.Groups[0])
}
