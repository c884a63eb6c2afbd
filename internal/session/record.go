package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// byGame names the game's own player, such as a person at its keyboard.
const byGame = "game"

// Record implements surefoot.Record, which documents it.
func Record(ctx context.Context, c config.Config, o RecordOptions) (results.Result, error) {
	if err := cmp.Or(resolve(&c, nil), checkPlay(o.Episodes, o.Noise)); err != nil {
		return results.Failure(err)
	}
	if c.Opponent == policymap.SelfPlay { // the player takes both sides, and both are recorded
		c.Opponent = ""
	}
	player, err := resolvePlayer(&c, o)
	if err != nil {
		return results.Failure(err)
	}
	suitFlatRuns(&c, o.By, c.Opponent)
	episodes := fitWorlds(&c, o.Episodes)
	result, err := withSession(ctx, &c, worldOptions{}, func(s *session) (results.Result, error) {
		if err := c.Retranslate(s.spec().Groups).Err(); err != nil {
			return results.Failure(err)
		}
		options := eval.RecordOptions{Player: player, Episodes: episodes, Noise: o.Noise, Progress: o.Progress}
		if s.spec().AtariFrameSkip > 0 && !isPolicy(o.By) {
			suitAtariScreen(&c) // for a clone of the recording
		}
		if player == nil {
			by := c
			by.Opponent = o.By
			var closePlayer func()
			if options.Player, closePlayer, err = s.openOpponent(ctx, &by); err != nil {
				return results.Failure(err)
			}
			defer closePlayer()
		}
		return s.recordTo(o.Out, &c, func(file *recording.Writer) (results.Result, error) {
			options.File = file
			return eval.Record(ctx, &c, s.Runtime, options)
		})
	})
	result.Translated = c.Translation().Notes
	return result, err
}

func (s *session) recordTo(
	path string, c *config.Config, play func(*recording.Writer) (results.Result, error),
) (results.Result, error) {
	settings, public := c.Share(path)
	file, err := recording.Open(path, recording.Header{Settings: settings, Interval: s.Hosts.Spec().Interval}, s.Log)
	if err != nil {
		return results.Failure(err)
	}
	result, err := play(file)
	result.Recorded, result.Withheld = new(file.Added), public.Withheld
	return result, cmp.Or(file.Close(), err)
}

// resolvePlayer refuses an unknown player, and gives c the groups that the player was trained with.
// It gives no player if By is to be opened as an opponent would be.
func resolvePlayer(c *config.Config, o RecordOptions) (policymap.Opponent, error) {
	definition, _ := lookup(c.Environment)
	scripts := goOpponents(c)
	maps.Copy(scripts, definition.Controllers)
	switch {
	case o.Out == "":
		return nil, finding.Refuse("the recording needs a file's name", "Add: --out play"+recording.Extension)
	case o.Player != nil:
		return scripted(c, "the player", o.Player), nil
	case scripts[o.By] != nil:
		return scripted(c, o.By, scripts[o.By]), nil
	case o.By == byGame && !connector.For(c.Environment).ReportsActions:
		return nil, finding.Refuse("only a game on exec: or listen: can say what its player did",
			"Godot RL Agents and Unity ML-Agents record demonstrations by themselves, and surefoot imitate reads them.")
	case o.By == byGame:
		dropAgentIDs(c)
		return policymap.External(), nil
	case o.By == randomOpponent || python.IsPython(o.By):
		dropAgentIDs(c)
		return nil, nil
	case isPolicy(o.By):
		inherited, err := inherit(o.By)
		perception := inherited.Perception() // for a clone to see as the run does
		maps.DeleteFunc(perception, func(key string, _ any) bool { return slices.Contains(c.Given(), key) })
		return nil, cmp.Or(err, c.Apply(inherited.PolicyMapping()).Err(), c.Apply(perception).Err())
	}
	names := slices.Concat(slices.Sorted(maps.Keys(scripts)), []string{randomOpponent, "me", byGame})
	return nil, finding.Refuse(
		fmt.Sprintf("there is nobody named %q to record, nor a run with a policy in that folder", o.By),
		"--by may be "+strings.Join(names, ", ")+", a run's folder, or file.py:function.")
}

func scripted(c *config.Config, name string, play env.Opponent) policymap.Opponent {
	dropAgentIDs(c)
	return policymap.Scripted(name, policymap.Function(play), nil)
}

// dropAgentIDs is for a script, which sees only what the world gives.
func dropAgentIDs(c *config.Config) {
	none := config.Settings{"agent_ids": 0}
	for _, name := range c.GroupNames() {
		none["groups."+name+".agent_ids"] = 0
	}
	c.Apply(none)
}
