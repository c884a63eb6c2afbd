package train

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/selection"
)

// selectionShare is the budget of steps for choosing the policy to ship, as a share of the run's.
const selectionShare = 0.025

// interruptedSelection is how long an interrupted run may spend on choosing the policy to ship.
const interruptedSelection = time.Second

// trainingKey names a policy file's Training.
const trainingKey = "training"

// Training is what a policy file records of the run that made it.
type Training struct {
	// Steps is how far the run had got, and PolicySteps how far when it had these weights.
	Steps       int64 `json:"steps"`
	PolicySteps int64 `json:"policy_steps"`
	// Keep is the eval.keep under which the policy was chosen, if that was done in full.
	Keep string `json:"keep,omitempty"`
	// Evidence is why an earlier policy was chosen.
	Evidence string `json:"evidence,omitempty"`
	// Slight means that it was only a little better.
	Slight bool `json:"slight,omitempty"`
	// LongestEpisode is the most steps that one was seen to take.
	LongestEpisode int64 `json:"longest_episode"`
}

// ReadTraining reads that from the bytes of a policy file. Version 1 has none.
func ReadTraining(raw []byte) (t Training, recorded bool) {
	err := model.ReadNote(raw, trainingKey, &t)
	return t, err == nil
}

// shipment is what is in the run's policy file.
type shipment struct {
	Training
	draws bool
}

func (t *Trainer) longestEpisode() int64 {
	return slices.Max(append([]int64{0}, t.Snapshot.Longest...))
}

// policyFile makes the file for some policies, which are the run's as they are or were.
func (t *Trainer) policyFile(choice selection.Choice, training Training) (*safetensors.File, error) {
	var shipped []*model.Policy
	for _, g := range t.groups.list() {
		p := *g.learner.Policy()
		i := slices.IndexFunc(choice.Policies, func(q *model.Policy) bool { return q.Design.Name == p.Design.Name })
		if i >= 0 {
			p = *choice.Policies[i]
			p.Design = g.learner.Policy().Design // the newest design knows most about the world
		}
		if g.controller.Learns {
			p.Design.Noise = choice.Noise(&p)
		}
		shipped = append(shipped, &p)
	}
	training.LongestEpisode = t.longestEpisode()
	file, err := model.NewFile(shipped)
	return file, cmp.Or(err, file.Encode(trainingKey, training))
}

// readShipment reads what an earlier process shipped.
func (t *Trainer) readShipment() {
	raw, _ := os.ReadFile(filepath.Join(t.dir.Path(), model.FileName))
	policies, err := model.Parse(raw)
	if err != nil {
		return
	}
	training, recorded := ReadTraining(raw)
	same := func(a, b *model.Policy) bool { return bytes.Equal(a.MarshalWeights(), b.MarshalWeights()) }
	isNewest := slices.EqualFunc(policies, t.groups.policies(), same)
	if !recorded && isNewest {
		training = Training{Steps: t.Steps, PolicySteps: t.Steps, Keep: t.config.Eval.Keep}
	}
	if training.PolicySteps == t.Steps && !isNewest { // new noise settings have changed it, so it is chosen again
		training.Keep = ""
	}
	draws := slices.ContainsFunc(policies, func(p *model.Policy) bool { return p.Design.Noise > 0 })
	t.shipped = shipment{training, draws}
}

// policyFileIsFinal reports whether the policy file is to stay as it is. Either a complete selection chose it at
// this very step, or the run has gone back to an older checkpoint, and has yet to catch up with the file.
func (t *Trainer) policyFileIsFinal() bool {
	isAhead := t.shipped.Steps > t.Steps && t.Steps < t.config.Steps
	return isAhead || t.shipped.Steps == t.Steps && t.shipped.Keep == t.config.Eval.Keep
}

// returnsAreComparable reports whether a higher return means a better policy.
// It does not if learners play one another.
func (t *Trainer) returnsAreComparable() bool {
	zeroSum := slices.ContainsFunc(t.groups.list(), func(g *group) bool { return g.score.AgainstRandom != nil })
	return !t.playsItself() && !t.ZeroSum.Found() && !zeroSum
}

// learnersMayCompete reports whether several learners may share a world that has no opponent.
func (t *Trainer) learnersMayCompete() bool {
	groups := t.groups.list()
	return t.Opponent == nil && !t.spec().Alone && (len(groups) > 1 || groups[0].score.Many)
}

// mayShipEarlier reports whether policies other than the newest may be chosen.
func (t *Trainer) mayShipEarlier() bool {
	return t.config.Eval.Keep != "last" && t.returnsAreComparable() && !t.reachedTarget() && t.Teacher.AtLast()
}

// chooseByTraining chooses with no episode played. Whether the policies sample their actions stays as it was.
func (t *Trainer) chooseByTraining() selection.Choice {
	choice := t.history.Choose(t.groups.policies(), t.mayShipEarlier())
	choice.Draws = t.shipped.draws
	return choice
}

// ship notes a choice as the run's, and makes its policy file. Keep is as in Training.
func (t *Trainer) ship(choice selection.Choice, keep string) (*safetensors.File, error) {
	if past, found := t.betterPastSelf(); found {
		choice = past
	}
	training := Training{Steps: t.Steps, PolicySteps: t.Steps, Keep: keep, Evidence: choice.Evidence}
	if choice.Earlier {
		training.Slight = choice.Slight
		training.PolicySteps = choice.Steps
	}
	t.shipped = shipment{training, choice.Draws}
	return t.policyFile(choice, training)
}

// selectPolicy plays episodes to choose the policy to ship, and writes it. It follows the last checkpoint, and is
// given what ended the loop. If ctx ends first, training's own returns decide, and a resume chooses again.
func (t *Trainer) selectPolicy(ctx context.Context, ended error, show func()) error {
	if results.StatusOf(ended) == results.Stopped || t.policyFileIsFinal() {
		return nil
	}
	interrupted := ended != nil && !errors.Is(ended, ErrPaused)
	s := t.newSelection(interrupted)
	if interrupted || !s.Plays() {
		ctx = context.WithoutCancel(ctx)
	}
	choice, err := t.runSelection(ctx, s, t.selectionTime(interrupted), show)
	if errors.Is(err, rollout.ErrHalted) { // a world is slow to answer, so the policy saved with the checkpoint stands
		return ctx.Err()
	} else if err != nil {
		return err
	}
	keep := t.config.Eval.Keep
	if interrupted || ctx.Err() != nil {
		keep = ""
		choice.Draws = choice.Draws || !choice.Played && t.shipped.draws
	}
	file, err := t.ship(choice, keep)
	if err != nil {
		return err
	}
	return cmp.Or(t.dir.ReplacePolicy(model.FileName, file.Write, t.Log), ctx.Err())
}

// worldsAreLive reports whether the worlds go on by themselves, and cannot be reset to a seed at will.
func (t *Trainer) worldsAreLive() bool { return t.remote != nil || t.Hosts.Live }

// selectionTime limits a selection's time. It is 0, for no limit, where the choice must repeat from the seed.
func (t *Trainer) selectionTime(interrupted bool) time.Duration {
	switch {
	case interrupted:
		return interruptedSelection
	case t.worldsAreLive():
		return 2*time.Second + time.Duration(8*selectionShare*t.Seconds*float64(time.Second))
	}
	return 0
}

// newSelection gives the selection the run's own worlds, if episodes can be played and would tell anything.
func (t *Trainer) newSelection(interrupted bool) *selection.Selection {
	steps := t.Steps
	if interrupted {
		steps = t.config.Steps
	}
	budget := int64(selectionShare * float64(steps))
	s := t.history.NewSelection(t.groups.policies(), t.mayShipEarlier(), budget)
	affordable := s.Affordable(t.livesPerEpisode()) || t.worldsAreLive() && budget >= selection.LeastForRates
	// An interruption halts live worlds for good.
	unavailable := !t.loopEnded.Load() || t.worldsAreLive() && interrupted
	if unavailable || !t.returnsAreComparable() || t.reachedTarget() || !affordable {
		return s
	}
	s.OtherLesson = !t.Teacher.AtLast()
	if t.worldsAreLive() {
		t.collector.SetStage(curriculum.Stage{})
		s.PlayLive(t.collector, t.groups.learners, &t.selectionEnd)
		return s
	}
	limit := s.EpisodeLimit(t.livesPerEpisode())
	limit = min(limit, 2*cmp.Or(t.longestEpisode(), limit))
	options := t.ScoringOptions(t.config, "", policymap.New(t.config, t.groups.controllerFor, t.Opponent), 1)
	options.MaxEpisodeSteps = min(cmp.Or(t.config.MaxEpisodeSteps, limit), limit)
	s.PlaySeeded(options, seeds.Seed(t.config.Seed), t.groups.learners, t.learnersMayCompete())
	return s
}

func (t *Trainer) livesPerEpisode() float64 {
	var episodes, lives int64
	for _, count := range t.Snapshot.Counts {
		episodes += count[0]
	}
	for _, g := range t.groups.list() {
		if g.controller.Learns {
			lives += g.score.Lives
		}
	}
	if t.worldsAreLive() || t.config.Endless || t.spec().Endless { // these play lives, and not episodes
		return 1
	}
	return max(1, float64(lives)/float64(max(episodes, 1)))
}

// runSelection runs it on another goroutine, so that a stuck world is reported and ctx can end it.
// It fails only if a world does not answer. After any other trouble, the evidence so far decides.
func (t *Trainer) runSelection(
	ctx context.Context, s *selection.Selection, limit time.Duration, show func(),
) (selection.Choice, error) {
	if !s.Plays() {
		return s.Run(), nil
	}
	defer s.Close()
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	done := make(chan selection.Choice, 1)
	go func() { done <- s.Run() }()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var timeout <-chan time.Time
	for ending := ctx.Done(); ; {
		select {
		case choice := <-done:
			return choice, nil
		case hang := <-t.Watchdog.Stuck():
			return selection.Choice{}, hang.Finding
		case <-ticker.C:
			show()
		case <-ending:
			s.Halt()
			ending = nil
			timeout = time.After(grace)
		case <-timeout:
			return selection.Choice{}, rollout.ErrHalted
		}
	}
}

// reportShipment says what has shipped, if that is not the newest policies with their best actions.
func (t *Trainer) reportShipment() *results.Shipped {
	s := t.shipped
	earlier := s.PolicySteps < s.Steps
	if !earlier && !s.draws {
		return nil
	}
	if earlier && !s.Slight {
		command := "surefoot resume " + shell.Quote(t.dir.Path()) + " --set eval.keep=last"
		if t.Steps < t.config.Steps {
			command += fmt.Sprint(" --steps ", t.Steps)
		}
		measure := "return"
		if t.playsItself() {
			measure = "rating"
		}
		t.Log.Add(finding.New(finding.Warning, "return.fell",
			fmt.Sprintf("the %s fell, so the run ships its policy of step %s, and not its newest",
				measure, humanize.Comma(s.PolicySteps)),
			s.Evidence, "A resume goes on from the newest. To ship that one: "+command))
	}
	return &results.Shipped{Steps: s.PolicySteps, Draws: s.draws}
}
