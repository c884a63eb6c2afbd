package session

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const randomOpponent, noOpponent = "random", "none"

// RegisterOpponent implements surefoot.RegisterOpponent, which documents it.
func RegisterOpponent(name string, play env.Opponent) {
	registry.Lock()
	defer registry.Unlock()
	registry.opponents[name] = play
}

// goOpponents gives the opponents in Go that a config may name.
func goOpponents(c *config.Config) map[string]env.Opponent {
	definition, _ := lookup(c.Environment)
	registry.Lock()
	defer registry.Unlock()
	all := maps.Clone(registry.opponents)
	maps.Copy(all, definition.Opponents)
	return all
}

// opponentIsRun reports whether the opponent setting can only mean a run's folder, or one of its policies.
func opponentIsRun(c *config.Config) bool {
	builtIn := slices.Contains([]string{"", randomOpponent, policymap.SelfPlay}, c.Opponent)
	return !builtIn && goOpponents(c)[c.Opponent] == nil && !python.IsPython(c.Opponent)
}

// resolveOpponent refuses an unknown opponent, and makes a run's path absolute.
func resolveOpponent(c *config.Config) error {
	return resolveAs(c, "opponent", randomOpponent, policymap.SelfPlay)
}

// resolveAs is resolveOpponent with the words for its refusal: the player's role, and the built-in names to offer.
func resolveAs(c *config.Config, role string, builtIn ...string) error {
	if strings.EqualFold(c.Opponent, noOpponent) {
		c.Opponent = ""
	}
	if !opponentIsRun(c) {
		return nil
	}
	if err := rundir.CheckEarlier(c.Opponent); err != nil {
		return err
	}
	if !isPolicy(c.Opponent) {
		names := slices.Concat(builtIn, slices.Sorted(maps.Keys(goOpponents(c))))
		return finding.Refuse(
			fmt.Sprintf("there is no %s named %q, nor a run with a policy in that folder", role, c.Opponent),
			"It may be "+strings.Join(names, ", ")+", a run's folder, RUN@STEPS, or file.py:function.")
	}
	c.Opponent = policyPath(c.Opponent)
	return nil
}

// openOpponent readies the opponent that the settings name. In self-play, the trainer adds the earlier policies.
func (s *session) openOpponent(
	ctx context.Context, c *config.Config,
) (opponent policymap.Opponent, closeIt func(), err error) {
	closeIt = func() {}
	switch play := goOpponents(c)[c.Opponent]; {
	case c.Opponent == "":
	case c.Opponent == policymap.SelfPlay:
		opponent = policymap.Mirror()
	case play != nil:
		opponent = policymap.Scripted(c.Opponent, policymap.Function(play), nil)
	case c.Opponent == randomOpponent:
		opponent = policymap.Scripted(c.Opponent, policymap.Random(0), nil)
	case python.IsPython(c.Opponent):
		process, err := python.StartOpponent(ctx, c, s.prints)
		if err != nil {
			return nil, nil, err
		}
		process.Relocate(s.relocate)
		opponent = policymap.Scripted(filepath.Base(c.Opponent), process.Play, process)
		closeIt = process.Close
	default:
		policies, err := s.opponents.policies(c.Opponent)
		if err != nil {
			return nil, nil, finding.Refuse("cannot read the opponent: " + err.Error())
		}
		opponent = policymap.Trained(c.Opponent, policies)
	}
	return opponent, closeIt, nil
}

// opponentFiles holds the policy files of the runs that are a command's opponents, by name. Each is read once,
// since its run may still be training.
type opponentFiles map[string][]byte

func (r opponentFiles) read(run string) (file []byte, err error) {
	if r[run] == nil {
		_, path := rundir.Policy(run)
		r[run], err = model.ReadBytes(path)
	}
	return r[run], err
}

func (r opponentFiles) policies(run string) ([]*model.Policy, error) {
	file, err := r.read(run)
	if err != nil {
		return nil, err
	}
	return model.Parse(file)
}

// keepOpponents gives a run its own copy of each opponent that is another run, and has its settings name the copy.
func (s *session) keepOpponents(dir *rundir.Dir, c *config.Config) error {
	copied := false
	for _, opponent := range []*string{&c.Opponent, &c.Eval.Opponent} {
		named := *c
		named.Opponent = *opponent
		if *opponent == noOpponent || !opponentIsRun(&named) {
			continue
		}
		file, err := s.opponents.read(*opponent)
		if err != nil {
			return err
		}
		if *opponent, err = dir.KeepOpponent(*opponent, file); err != nil {
			return err
		}
		copied = true
	}
	if copied {
		return dir.WriteConfig(c)
	}
	return nil
}
