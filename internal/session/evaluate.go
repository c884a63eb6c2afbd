package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/sysmem"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// Evaluate implements surefoot.Evaluate, which documents it.
func Evaluate(ctx context.Context, run string, o EvalOptions) (results.Result, error) {
	if err := cmp.Or(checkPlay(o.Episodes, o.Noise), rundir.CheckEarlier(run)); err != nil {
		return results.Failure(err)
	}
	if o.Record != "" && o.Opponent == nil {
		return results.Failure(finding.Refuse("EvalOptions.Record is for the play of EvalOptions.Opponent",
			"To record the run's own, use Record."))
	}
	run, file := rundir.Policy(run)
	c, e, err := readEvaluation(run, file, o.Settings)
	if err != nil {
		return results.Failure(err)
	}
	e.Episodes = fitWorlds(&c, o.Episodes)
	e.Noise, e.Greedy = o.Noise, o.Greedy
	video, err := makeVideo(ctx, c, e, o)
	if err != nil {
		return results.Failure(err)
	}
	result, err := withSession(ctx, &c, worldOptions{}, func(s *session) (results.Result, error) {
		if o.Opponent != nil {
			s.Opponent = policymap.Scripted("function", policymap.Function(o.Opponent), nil)
		}
		play := func(file *recording.Writer) (results.Result, error) {
			e.File = file
			result, err := eval.Evaluate(ctx, &c, s.Runtime, e)
			result.Run = run
			return result, err
		}
		if o.Record == "" {
			return play(nil)
		}
		recorded := c
		dropAgentIDs(&recorded)
		return s.recordTo(o.Record, &recorded, play)
	})
	result.Environment, result.Video = c.Environment, video
	if o.Opponent == nil {
		result.Opponent = rundir.ShortName(c.Opponent)
	}
	return result, err
}

// readEvaluation reads a policy file, and the settings of the run that it is in.
// With no run, the changes must name the world.
func readEvaluation(run, file string, changes config.Settings) (c config.Config, e eval.Options, err error) {
	stored, err := rundir.LoadSettings(run)
	fileOnly := exists(file) && !exists(filepath.Join(run, rundir.ConfigFile))
	namesWorld := config.Flatten(changes)["environment"] != nil
	if err != nil && (!fileOnly || !namesWorld) {
		return c, e, err
	}
	if err := sysmem.CheckFile(file); err != nil {
		return c, e, err
	}
	raw, err := model.ReadBytes(file)
	if err == nil {
		e.Policies, err = model.Parse(raw)
	}
	if err != nil {
		advice := "To have it written: surefoot resume " + shell.Quote(run)
		if filepath.Base(file) == rundir.BestFile {
			advice += " --set eval.every=20000"
		}
		return c, e, finding.Refuse(fmt.Sprintf("cannot read the policy %s: %v", file, err), advice)
	}
	training, recorded := train.ReadTraining(raw)
	e.Longest = training.LongestEpisode
	needsMask := !recorded || slices.ContainsFunc(e.Policies, func(p *model.Policy) bool { return p.Design.Masked })
	delete(stored.Settings, "cluster") // these two play no part in an evaluation
	delete(stored.Settings, "eval.opponent")
	if err := dropNamedCode(stored.Settings, changes, needsMask); err != nil {
		return c, e, err
	}
	_, c, err = changedConfig(stored, changes)
	if fileOnly && readFlat(e.Policies) {
		c.Net.Encoder = nn.Flat
	}
	return c, e, err
}

func checkPlay(episodes int, noise float64) error {
	if episodes < 0 || !(noise >= 0 && noise <= 100) {
		return finding.Refuse(fmt.Sprintf(
			"cannot play %d episodes with noise %v: episodes must be at least 1, and noise from 0 to 100", episodes, noise))
	}
	return nil
}

// fitWorlds makes no more worlds than there are episodes. It returns the number of episodes.
func fitWorlds(c *config.Config, asked int) int64 {
	episodes := cmp.Or(asked, 100)
	c.Worlds = min(c.Worlds, episodes)
	if connector.For(c.Environment).UserStarted {
		c.Worlds = 1 // or it would wait for a second game, which may never connect
	}
	return int64(episodes)
}
