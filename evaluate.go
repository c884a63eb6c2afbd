package surefoot

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/cast"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/recording"
	"github.com/surefoot-rl/surefoot/internal/report"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/shell"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Evaluate plays whole episodes with a run's newest policy, and changes nothing in the run.
// In place of the run, it takes a policy file in one, such as best.safetensors.
// An episode is cut at max_episode_steps, or at 10,000 steps if that is not set.
func Evaluate(ctx context.Context, run string, o EvalOptions) (Result, error) {
	if err := checkPlay(o.Episodes, o.Noise); err != nil {
		return report.Failure(err)
	} else if o.Record != "" && o.Opponent == nil {
		return report.Failure(finding.Refuse("EvalOptions.Record is for the play of EvalOptions.Opponent", "To record the run's own, use Record."))
	}
	run, file := rundir.Policy(run)
	_, c, err := runConfig(run, o.Settings)
	if err != nil {
		return report.Failure(err)
	}
	policies, err := model.ReadFile(file)
	if err != nil {
		advice := "To have it written: surefoot resume " + shell.Quote(run)
		if filepath.Base(file) == rundir.BestFile {
			advice += " --set eval.every=20000"
		}
		return report.Failure(finding.Refuse("cannot read the run's policy: "+err.Error(), advice))
	}
	e := train.Evaluation{Policies: policies, Episodes: fitWorlds(&c, o.Episodes), Noise: o.Noise}
	return withSession(ctx, &c, plan{}, func(s *session) (Result, error) {
		if o.Opponent != nil {
			s.Opponent = cast.Scripted("function", cast.Function(o.Opponent), nil)
		}
		play := func(file *recording.Writer) (Result, error) {
			e.File = file
			result, err := train.Evaluate(ctx, &c, s.Machinery, e)
			result.Run = run
			return result, err
		}
		if o.Record == "" {
			return play(nil)
		}
		recorded := c
		showNoIDs(&recorded)
		return s.recordTo(o.Record, &recorded, play)
	})
}

func checkPlay(episodes int, noise float64) error {
	if episodes < 0 || !(noise >= 0 && noise <= 100) {
		return finding.Refuse(fmt.Sprintf("cannot play %d episodes with noise %v: episodes must be at least 1, and noise from 0 to 100", episodes, noise))
	}
	return nil
}

// fitWorlds makes no more worlds than there are episodes, and gives the number of those.
func fitWorlds(c *Config, asked int) int64 {
	episodes := cmp.Or(asked, 100)
	if c.Worlds = min(c.Worlds, episodes); awaitsPlay(c.Environment) {
		c.Worlds = 1 // every world has episodes to play, and no second game need ever come
	}
	return int64(episodes)
}
