package train

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// teach follows a batch, and moves the parameters on if that is due. The worlds are at rest, even with overlap.
func (t *Trainer) teach() {
	if !t.Teacher.Advances() {
		return
	}
	for _, g := range t.groups.list() {
		batch, living := g.controller.Batch, 0
		for _, s := range batch.Segments {
			if s.Ending == env.Running {
				living++
			}
		}
		t.Teacher.Observe(g.controller.Name, g.controller.Learns, living, func(yield func(curriculum.Origin, float64) bool) {
			for _, life := range batch.Lives {
				if !yield(life.Origin, life.Return) {
					return
				}
			}
		})
	}
	change := t.Teacher.Review(t.Steps, t.config.Steps)
	if change == curriculum.Unchanged {
		return
	}
	t.collector.SetStage(t.Teacher.Stage())
	t.history.BeginLesson()
	for _, g := range t.groups.list() {
		g.health.BeginLesson()
		if change == curriculum.Earned {
			g.health.AssumeImproved()
		}
	}
}

// inCurrentLessons gives a controller whose batch has only the lives whose returns can be compared with those to come.
func (t *Trainer) inCurrentLessons(controller *rollout.Controller) *rollout.Controller {
	isOther := func(life rollout.Life) bool { return !t.Teacher.IsCurrent(life.Origin) }
	if !t.Teacher.Advances() || !slices.ContainsFunc(controller.Batch.Lives, isOther) {
		return controller
	}
	current := *controller
	current.Batch.Lives = slices.DeleteFunc(slices.Clone(controller.Batch.Lives), isOther)
	return &current
}

// noteUnfinishedLessons follows the last checkpoint, so that a resume does not bring its warnings back.
func (t *Trainer) noteUnfinishedLessons() {
	if t.reachedTarget() { // in the last lesson, so it needs no more
		return
	}
	var groups []string
	for _, g := range t.groups.list() {
		groups = append(groups, g.controller.Name)
	}
	for _, warning := range t.Teacher.Unfinished(t.Steps, groups) {
		t.Log.Add(warning)
	}
}

// isUnreadParameter picks the warnings that a resume finds afresh, since it may have corrected the name.
func isUnreadParameter(f finding.Stored) bool { return f.Code == guard.ParameterUnread }

// checkMeasuredGroups refuses lessons that wait for the return of a group which is known never to come.
func checkMeasuredGroups(c *config.Config, spec env.Spec) error {
	groups := c.GroupNames()
	for _, g := range spec.Groups {
		groups = append(groups, g.Name)
	}
	for _, p := range c.Plan() {
		gates := p.Gates
		if p.Widening != nil {
			gates = []curriculum.Gate{p.Widening.Gate}
		}
		for _, g := range gates {
			if spec.Alone && g.Group != "" && !slices.Contains(groups, g.Group) {
				return finding.Refuse(fmt.Sprintf("parameters.%s.group is %q, and there is no such group", p.Name, g.Group),
					"The environment has one agent, so leave that setting out.")
			}
		}
	}
	return nil
}
