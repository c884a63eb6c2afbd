package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
	"github.com/surefoot-rl/surefoot/internal/train/tournament"
)

const maxPlayers, maxGames = 64, 1_000_000

// Tournament implements surefoot.Tournament, which documents it.
func Tournament(ctx context.Context, names []string, o TournamentOptions) (results.Result, error) {
	if err := checkTournament(names, o); err != nil {
		return results.Failure(err)
	}
	c, title, err := tournamentConfig(names, o.Settings)
	if err != nil {
		return results.Failure(err)
	}
	entrants, longest, err := enter(&c, withOthers(&c, names, o.Earlier))
	if err != nil {
		return results.Failure(err)
	}
	options := tournament.Options{
		Acting: eval.Options{Noise: o.Noise, Greedy: o.Greedy, Longest: longest},
		Games:  2 * fitWorlds(&c, (cmp.Or(o.Games, 100)+1)/2),
	}
	if o.Opening != nil {
		options.Opening = new(int64(*o.Opening))
	}
	if began := time.Now(); o.Progress != nil {
		options.Progress = func(played, total int64) {
			r := results.Result{Status: results.Running, Steps: played, Seconds: time.Since(began).Seconds()}
			r.Complete()
			o.Progress(results.Progress{Result: r, Total: total})
		}
	}
	result, err := withSession(ctx, &c, worldOptions{}, func(s *session) (results.Result, error) {
		closeScripts, err := s.openScripts(ctx, entrants, o.Labels)
		defer closeScripts()
		if err != nil {
			return results.Failure(err)
		}
		t, err := tournament.New(&c, s.Runtime, entrants, options)
		if err != nil {
			return results.Failure(err)
		}
		defer t.Close()
		dir, err := rundir.CreateTournament(o.Out, title)
		if err != nil {
			return results.Failure(err)
		}
		return playInto(ctx, t, dir, c.Environment)
	})
	result.Environment = c.Environment
	return result, err
}

func checkTournament(names []string, o TournamentOptions) error {
	var problems []string
	refuseIf := func(wrong bool, format string, values ...any) {
		if wrong {
			problems = append(problems, fmt.Sprintf(format, values...))
		}
	}
	refuseIf(len(names) == 0, "it needs players")
	refuseIf(len(names) > maxPlayers, "it has %d players, and the limit is %d", len(names), maxPlayers)
	refuseIf(o.Games < 0 || o.Games > maxGames, "the games for each pair must be from 1 to %d", maxGames)
	refuseIf(o.Earlier != nil && *o.Earlier < 0, "the number of earlier policies must not be negative")
	refuseIf(o.Opening != nil && *o.Opening < 0, "the steps of the opening must not be negative")
	refuseIf(checkPlay(0, o.Noise) != nil, "the noise must be from 0 to 100")
	for _, key := range []string{"opponent", "seat"} {
		refuseIf(config.Flatten(o.Settings)[key] != nil,
			"%s cannot be set, since each player meets every other from both seats", key)
	}
	if problems != nil {
		return finding.Refuse("cannot play the tournament", problems...)
	}
	if o.Out != "" {
		return rundir.CheckFree(o.Out)
	}
	return nil
}

// tournamentConfig gives the world's settings, which are those of the first policy's run, and a name for the folder.
func tournamentConfig(names []string, changes config.Settings) (c config.Config, title string, err error) {
	settings := config.Settings{"opponent": ""}
	maps.Copy(settings, config.Flatten(changes))
	for _, name := range names {
		if err := rundir.CheckEarlier(name); err != nil {
			return c, "", err
		}
	}
	if i := slices.IndexFunc(names, isPolicy); i >= 0 {
		run, file := rundir.Policy(names[i])
		c, _, err = readEvaluation(run, file, settings)
		return c, filepath.Base(absolute(run)), err
	}
	environment := settings.Word("environment", "")
	if environment == "" {
		return c, "", explainNoWorld(names)
	}
	c, err = NewConfig(environment, settings)
	return c, rundir.NameFor(c.Environment), err
}

// explainNoWorld is for players of which none is a run. One that is a path was probably meant to be.
func explainNoWorld(names []string) error {
	for _, name := range names {
		if python.IsPython(name) || filepath.Base(name) == name {
			continue
		}
		run, _ := rundir.Policy(name)
		if _, err := rundir.LoadSettings(run); err != nil {
			return err
		}
	}
	return finding.Refuse("no player is a run with a policy, so the world is not known",
		"Name a run's folder. For scripts alone, name their world: --env ENV")
}

// openScripts readies the entrants that have no policies. The function that closes them is never nil.
func (s *session) openScripts(
	ctx context.Context, entrants []eval.Entrant, labels map[string]string,
) (closeAll func(), err error) {
	var closers []func()
	for i := 0; i < len(entrants) && err == nil; i++ {
		e := &entrants[i]
		if e.Policies != nil {
			continue
		}
		e.Name = cmp.Or(labels[e.Name], e.Name)
		var closeIt func()
		err = watchdog.Start(ctx, e.Config.Guard.StartTimeout, func(ctx context.Context) (err error) {
			e.Script, closeIt, err = s.openOpponent(ctx, e.Config)
			return err
		})
		if err == nil {
			closers = append(closers, closeIt)
		}
	}
	return func() {
		for _, closeIt := range closers {
			closeIt()
		}
	}, err
}

// playInto plays a tournament, and stores as much of its table as there is. It closes the folder.
func playInto(
	ctx context.Context, t *tournament.Tournament, dir *rundir.Dir, environment string,
) (results.Result, error) {
	result, err := t.Play(ctx)
	if result.Tournament == nil {
		dir.Discard()
		return result, err
	}
	stored := rundir.Tournament{Status: result.Status, Environment: environment, Tournament: *result.Tournament}
	writeErr := dir.WriteTournament(stored)
	if writeErr == nil {
		result.Run = dir.Path()
	}
	return result, errors.Join(err, writeErr, dir.Close())
}
