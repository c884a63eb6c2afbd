package session

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/sysmem"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/eval"
)

// earlierWhenAlone is how many of its earlier policies join a run that is named alone.
const earlierWhenAlone = 7

// withOthers adds some earlier policies of each run to a tournament's players.
// One that is named alone also meets the world's own opponents, and the random player.
func withOthers(c *config.Config, names []string, earlier *int) (all []string) {
	count := 0
	if earlier != nil {
		count = *earlier
	} else if len(names) == 1 {
		count = earlierWhenAlone
	}
	all = slices.Clone(names)
	add := func(name string) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	for _, name := range names {
		if run, _ := rundir.Policy(name); run == name && isPolicy(name) {
			for _, steps := range slices.Backward(spread(stepsBefore(run), count)) {
				add(rundir.EarlierName(run, steps))
			}
		}
	}
	if len(names) == 1 {
		definition, _ := lookup(c.Environment)
		for _, name := range append(slices.Sorted(maps.Keys(definition.Opponents)), randomOpponent) {
			add(name)
		}
	}
	return all
}

// stepsBefore lists the steps of a run's earlier policies, but for its first and the one that it ships.
func stepsBefore(run string) []int64 {
	raw, _ := model.ReadBytes(filepath.Join(run, model.FileName))
	shipped, _ := train.ReadTraining(raw)
	isLeftOut := func(steps int64) bool { return steps == 0 || steps == shipped.PolicySteps }
	return slices.DeleteFunc(rundir.EarlierSteps(run), isLeftOut)
}

// spread picks at most so many of some steps, in order. More of them are early, where skill grows fastest.
func spread(steps []int64, count int) (picked []int64) {
	if len(steps) <= count {
		return steps
	}
	for i := range count {
		share := float64(i) / float64(count)
		picked = append(picked, steps[i+int(share*share*float64(len(steps)-count))])
	}
	return picked
}

// enter reads a tournament's players. Scripts have yet to be opened, as the opponents of their own configs.
// It also gives the longest episode that any of the runs has seen end.
func enter(c *config.Config, names []string) (entrants []eval.Entrant, longest int64, err error) {
	if len(names) < 2 || len(names) > maxPlayers {
		return nil, 0, finding.Refuse(fmt.Sprintf("a tournament needs from 2 to %d players, and this has %d",
			maxPlayers, len(names)))
	}
	var known []string
	for _, name := range names {
		own := *c
		own.Opponent = name
		if err := resolveAs(&own, "player", randomOpponent); err != nil {
			return nil, 0, err
		}
		if own.Opponent == "" || own.Opponent == policymap.SelfPlay {
			return nil, 0, finding.Refuse(fmt.Sprintf("%q is no player", name), "Name a run's folder, or a script.")
		}
		resolvePaths(&own)
		if slices.Contains(known, own.Opponent) {
			return nil, 0, finding.Refuse(name + " is named twice")
		}
		known = append(known, own.Opponent)
		e := eval.Entrant{Name: name, Config: &own}
		if opponentIsRun(&own) {
			training, err := readEntrant(&e)
			if err != nil {
				return nil, 0, err
			}
			longest = max(longest, training.LongestEpisode)
		}
		entrants = append(entrants, e)
	}
	return entrants, longest, nil
}

// readEntrant reads a player's policies, and gives it the groups and the ids that they were trained with.
func readEntrant(e *eval.Entrant) (training train.Training, err error) {
	tidied := *e.Config
	tidied.Opponent = rundir.ShortName(filepath.Clean(e.Name))
	if opponentIsRun(&tidied) { // ./random must not take the name of the script
		e.Name = tidied.Opponent
	}
	run, file := rundir.Policy(e.Name)
	if err := sysmem.CheckFile(file); err != nil {
		return training, err
	}
	raw, err := model.ReadBytes(file)
	if err == nil {
		e.Policies, err = model.Parse(raw)
	}
	if err != nil {
		return training, finding.Refuse(fmt.Sprintf("cannot read the policy of %s: %v", e.Name, err))
	}
	if len(e.Policies) == 0 {
		return training, finding.Refuse(e.Name + " has no policy yet")
	}
	training, _ = train.ReadTraining(raw)
	if stored, err := rundir.ReadSettings(run); err == nil { // a policy file may stand alone
		e.Config.Groups = nil
		return training, e.Config.Apply(stored.PolicyMapping()).Err()
	}
	return training, nil
}
