package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// openHindsight readies a run for hindsight replay, if its settings and its world call for that.
func (s *session) openHindsight(ctx context.Context, c *config.Config, start *train.Start) (closeIt func(), err error) {
	closeIt = func() {}
	groups := s.spec().Groups
	at := slices.IndexFunc(groups, hasGoals)
	isGoalWorld := at >= 0 && connector.For(c.Environment).Python
	switch {
	case c.Hindsight == "off", c.Hindsight == "auto" && !isGoalWorld:
		return closeIt, nil
	case !isGoalWorld:
		return nil, finding.Refuse("hindsight is on, but this is not one of Gymnasium's goal worlds",
			"That is a Python world whose observation is a Dict with achieved_goal and desired_goal.")
	case c.Algorithm().OnPolicy && c.Hindsight == "on":
		return nil, finding.Refuse("hindsight is on, but "+c.Algo+" has no replay buffer", "Use --algo sac or --algo dqn.")
	case c.Algorithm().OnPolicy:
		start.Notes = append(start.Notes, hindsightHints(groups[at])...)
		return closeIt, nil
	}

	goals, err := s.startGoals(ctx, c, groups[at])
	unusable, isUnusable := errors.AsType[*python.NoGoals](err)
	if isUnusable {
		headline, advice := "hindsight replay cannot be used in this world: "+unusable.Lines[0], unusable.Lines[1:]
		if c.Hindsight == "on" {
			return nil, finding.Refuse(headline, advice...)
		}
		warning := finding.New(finding.Warning, "hindsight.unused", headline, advice...)
		s.Log.Add(warning.With("Training goes on without it, as with --set hindsight=off"))
		return closeIt, nil
	}
	if err != nil {
		return nil, err
	}
	start.GoalRewards = goals.Rewards
	start.Notes = append(start.Notes,
		"Using hindsight replay, since this is a goal world. To train without it: --set hindsight=off")
	return goals.Close, nil
}

func (s *session) startGoals(ctx context.Context, c *config.Config, g env.Group) (*python.Goals, error) {
	if lines := hindsightObstacle(c.ForGroup(g.Name), g); lines != nil {
		return nil, &python.NoGoals{Lines: lines}
	}
	return python.Python{Output: s.prints, Relocate: s.relocate}.StartGoals(ctx, c)
}

// goalField finds the field of a goal, or the first of its parts if it has several. It gives -1 if there is none.
func goalField(g env.Group, name string) int {
	return slices.IndexFunc(g.Observation, func(f env.Field) bool { return strings.HasPrefix(f.Name+".", name+".") })
}

func hasGoals(g env.Group) bool {
	return goalField(g, replay.AchievedGoal) >= 0 && goalField(g, replay.DesiredGoal) >= 0
}

// hindsightHints is for an algorithm that has no replay buffer. It names one that has, if that takes the actions.
func hindsightHints(g env.Group) []string {
	isReal := func(h env.Head) bool { return h.Kind == env.KindContinuous }
	other := "dqn"
	if slices.ContainsFunc(g.Action, isReal) {
		other = "sac"
		if slices.ContainsFunc(g.Action, func(h env.Head) bool { return !isReal(h) }) {
			return nil
		}
	}
	const format = "This is a goal world. If its goals are seldom reached, try --algo %s, which has hindsight replay."
	return []string{fmt.Sprintf(format, other)}
}

// hindsightObstacle gives a cause and advice, if the settings or the spaces rule hindsight replay out.
func hindsightObstacle(c *config.Config, g env.Group) []string {
	if !hasGoals(schema.ForPolicy(g, c.Critic.Alone)) {
		return []string{"critic.fields keeps a goal from the policy", "Leave both goals out of that setting."}
	}
	places := []int{goalField(g, replay.AchievedGoal), goalField(g, replay.DesiredGoal)}
	achieved, desired := g.Observation[places[0]], g.Observation[places[1]]
	isGoal := func(im preprocess.Image) bool { return slices.Contains(places, im.Field) }
	switch {
	case achieved.Name != replay.AchievedGoal || desired.Name != replay.DesiredGoal, achieved.HasElements(), achieved.Text:
		return []string{"its goals are not plain arrays", "Make each a Box, Discrete, MultiDiscrete or MultiBinary."}
	case slices.ContainsFunc(algo.Images(c, g), isGoal):
		return []string{"its goals are read as images", "To read them as numbers: --set net.encoder=none"}
	case achieved.Kind != desired.Kind || !slices.Equal(achieved.Shape, desired.Shape) || !classesFit(achieved, desired):
		return []string{"an achieved goal cannot stand for a desired one", "Give the two the same space."}
	case c.ActionRepeat > 1:
		return []string{"action_repeat adds up the rewards of steps whose goals are not kept", "Leave that setting out."}
	case c.Normalize.RewardSign:
		return []string{"normalize.reward_sign keeps too little of each reward", "Leave that setting out."}
	}
	return nil
}

// classesFit reports whether a network that reads one field can read any value of another, of its kind and shape.
func classesFit(values, field env.Field) bool {
	for i := 0; field.Kind == env.KindCategories && i < field.Size(); i++ {
		low, high := values.Bounds(i)
		if least, most := field.Bounds(i); low < least || high > most {
			return false
		}
	}
	return true
}
