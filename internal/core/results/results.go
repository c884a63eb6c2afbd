// Package results holds the plain results that training and evaluation give.
package results

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Status is how a command ended.
type Status string

// The statuses. Running is seen only in a [Progress].
const (
	Running     Status = "running"
	Finished    Status = "finished"
	Interrupted Status = "interrupted"
	Stopped     Status = "stopped"
)

// Result is the outcome of training or evaluating. It is what --json prints.
type Result struct {
	Status Status `json:"status"`
	// Run is the run's folder.
	Run string `json:"run,omitempty"`
	// Steps and Seconds include those before a resume. Seconds leave out starting up.
	Steps          int64   `json:"steps"`
	Seconds        float64 `json:"seconds"`
	StepsPerSecond float64 `json:"steps_per_second"`
	// SavedSteps is given by training that ended between two updates, if it is fewer than Steps.
	// The run's policy has learned from so many, and a resume goes on from there.
	SavedSteps *int64 `json:"saved_steps,omitempty"`
	// MeanReturn is over agents' lives, recent ones in training, in the environment's own
	// units. It is nil before any has ended.
	MeanReturn *float64         `json:"mean_return"`
	Groups     map[string]Group `json:"groups"`
	// Episodes is given by evaluation: the whole episodes that were played. An endless world has none.
	Episodes int64 `json:"episodes,omitempty"`
	// Counts totals what the worlds counted, by name.
	Counts   map[string]int64  `json:"counts,omitempty"`
	Findings []finding.Finding `json:"findings"`
	// World gives the means of the worlds' own numbers, recent ones in training.
	World map[string]float64 `json:"world,omitempty"`
	// Parameters describes the parameters.NAME settings: as far as training has got, or as an evaluation played them.
	Parameters map[string]Parameter `json:"parameters,omitempty"`
	// Evaluations is given by training with eval.every, once there has been one.
	Evaluations *Evaluations `json:"evaluations,omitempty"`
	// Shipped is given by training, if the policy to ship is not the newest one taking its best actions.
	Shipped *Shipped `json:"shipped,omitempty"`
	// TooShort is given by training whose return has not risen, if it has had too few steps for that to be a finding.
	TooShort bool `json:"too_short,omitempty"`
	// SelfPlay is given by training with opponent=self.
	SelfPlay *SelfPlay `json:"self_play,omitempty"`
	// OverlapSaving is given by training that would clearly gain from the overlap setting: the share of its time
	// that it would save, as an estimate.
	OverlapSaving float64 `json:"overlap_saving,omitempty"`
	// Environment is given by commands that take their world from a run: the one that was used.
	Environment string `json:"environment,omitempty"`
	// Opponent is given by an evaluation against one: the opponent setting.
	Opponent string `json:"opponent,omitempty"`
	// GPU names the one that training learns on, if there is one.
	GPU string `json:"gpu,omitempty"`
	// ActsOnGPU means that some group also chooses its actions there.
	ActsOnGPU bool `json:"acts_on_gpu,omitempty"`
	// Hindsight means that training uses hindsight replay.
	Hindsight bool `json:"hindsight,omitempty"`
	// Translated is given if the settings are from another trainer's file: the keys that do not apply as written.
	Translated []Note `json:"translated,omitempty"`

	// EnvStepsPerSecond is given by a check: the speed of the environment by itself, on one core.
	EnvStepsPerSecond float64 `json:"env_steps_per_second,omitempty"`
	// Replay is given by a replay.
	Replay *Replay `json:"replay,omitempty"`
	// Recorded is given by a recording.
	Recorded *Recorded `json:"recorded,omitempty"`
	// Withheld names the settings that the recording leaves out, as private.
	Withheld []string `json:"withheld,omitempty"`
	// Video is given by an evaluation that made one.
	Video *Video `json:"video,omitempty"`
	// Tournament is given by a tournament, once any games have been played. Run is then its folder.
	Tournament *Tournament `json:"tournament,omitempty"`
}

// Note says what has become of some keys in another trainer's file of settings.
type Note struct {
	Keys []string `json:"keys"`
	Text string   `json:"text"`
}

// Parameter is what a parameter's values are drawn from.
type Parameter struct {
	// Value is for a person to read, as in "12" or "0 to 5".
	Value string `json:"value"`
	// Last means that it has no harder lesson to come, and no wider range.
	Last bool `json:"last"`
	// Lesson counts from 1, and Lessons is how many it has. Both are 0 if it has none.
	Lesson  int `json:"lesson,omitempty"`
	Lessons int `json:"lessons,omitempty"`
	// History is given by training: the lessons so far.
	History []Lesson `json:"history,omitempty"`
	// Range is given for one that widens: its low end and its high one.
	Range *[2]float64 `json:"range,omitempty"`
}

// Lesson is one that a run has begun.
type Lesson struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value"`
	// Steps is when it began.
	Steps int64 `json:"steps"`
}

// Video is an animation of an evaluation's first episodes.
type Video struct {
	File     string  `json:"file"`
	Episodes int64   `json:"episodes"`
	Seconds  float64 `json:"seconds"`
	// Cut means that it ends before its last episode does.
	Cut bool `json:"cut,omitempty"`
}

// Evaluations sums up those made during training.
type Evaluations struct {
	// Steps and MeanReturn are the latest's.
	Steps      int64   `json:"steps"`
	MeanReturn float64 `json:"mean_return"`
	// BestSteps and BestReturn are those of the policy in best.safetensors.
	BestSteps  int64   `json:"best_steps"`
	BestReturn float64 `json:"best_return"`
	// Reached means that the latest met eval.target, which finished the run.
	Reached bool `json:"reached_target,omitempty"`
}

// Shipped says which policy is in a run's policy.safetensors.
type Shipped struct {
	// Steps is how long it had trained.
	Steps int64 `json:"steps"`
	// Draws means that it draws its actions, since that scored clearly better than taking the best ones.
	Draws bool `json:"draws"`
}

// Recorded is what was added to a recording. Each agent's life is an episode.
type Recorded struct {
	Episodes int64 `json:"episodes"`
	Steps    int64 `json:"steps"`
}

// Replay is what came of playing a report's episode again.
type Replay struct {
	// Code and Step are those of the report's finding, and Met says whether it came again.
	Code string `json:"code"`
	Step int64  `json:"step"`
	Met  bool   `json:"met"`
	// Differed is the first earlier step on which the world did not repeat itself, if there was one.
	Differed *int64 `json:"differed,omitempty"`
}

// Group is how one group's lives went.
type Group struct {
	// Episodes counts the lives that have ended.
	Episodes   int64    `json:"episodes"`
	MeanReturn *float64 `json:"mean_return"`
	MeanLength *float64 `json:"mean_length"`

	// ManyLives means that a life is not an episode: one may hold several, or the world is endless.
	ManyLives bool `json:"many_lives,omitempty"`
	// Masked means that a mask has forbidden some action in training, so the policy needs one wherever it runs.
	Masked bool `json:"masked,omitempty"`
	// Metrics is given by training: the learner's values in the latest line of metrics, such as its losses.
	Metrics map[string]float64 `json:"metrics,omitempty"`

	// AgainstRandom is given by training that plays every side of a zero-sum game: how the latest side games went.
	AgainstRandom *Games `json:"against_random,omitempty"`

	// The rest is given by evaluation alone.
	StdReturn *float64 `json:"std_return,omitempty"`
	MinReturn *float64 `json:"min_return,omitempty"`
	MaxReturn *float64 `json:"max_return,omitempty"`
	// Cut counts the lives that the step limit ended.
	Cut int64 `json:"cut,omitempty"`
	// Games is nil unless there was an opponent, or the world said who won.
	*Games

	// HeldOut is given by imitation alone.
	HeldOut *HeldOut `json:"held_out,omitempty"`
}

// HeldOut is how like a recording a policy acts, on steps that it did not learn from.
type HeldOut struct {
	Steps int64 `json:"steps"`
	// Loss is minus the mean log-probability of the recorded actions.
	Loss float64 `json:"loss"`
	// Agreement is the share of discrete and binary choices on which its best is the recorded one.
	Agreement *float64 `json:"agreement,omitempty"`
	// Error is the root mean square of the continuous actions' errors, on a scale of -1 to 1.
	Error *float64 `json:"error,omitempty"`
}

// Progress is a run that has yet to end.
type Progress struct {
	Result
	// Total is the number of steps at which the run ends.
	Total int64 `json:"total"`
	// Machinery says what runs it, as in "16 worlds, 2 threads, avx512".
	Machinery string `json:"machinery"`
	// Network says how images are read, if there are any. Machinery says it too.
	Network string `json:"network,omitempty"`
	// Suited lists the defaults that a new run has changed to suit its world, each as KEY=VALUE.
	Suited []string `json:"suited,omitempty"`
	// Notes are lines to read as the run starts.
	Notes []string `json:"notes,omitempty"`
	// Learning says how the update under way is getting on, if it has lasted.
	Learning string `json:"learning,omitempty"`
	// Waiting says what the run is waiting for, if that has lasted.
	Waiting string `json:"waiting,omitempty"`
}

// Complete fills in what follows from the other members.
func (r *Result) Complete() {
	if r.Seconds > 0 {
		r.StepsPerSecond = float64(r.Steps) / r.Seconds
	}
	if r.Groups == nil {
		r.Groups = map[string]Group{}
	}
	if r.Findings == nil {
		r.Findings = []finding.Finding{}
	}
	var sum, lives float64
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		if g := r.Groups[name]; g.MeanReturn != nil {
			sum += *g.MeanReturn * float64(g.Episodes)
			lives += float64(g.Episodes)
			r.MeanReturn = g.MeanReturn
			if lives > float64(g.Episodes) {
				r.MeanReturn = new(sum / lives)
			}
		}
	}
}

// StatusOf is the status that goes with the error that ended some work.
func StatusOf(err error) Status {
	switch {
	case err == nil:
		return Finished
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return Interrupted
	}
	return Stopped
}

// Failure is the result of a command that did not get as far as any work.
func Failure(err error) (Result, error) {
	r := Result{Status: StatusOf(err)}
	if fault, ok := errors.AsType[*finding.Finding](err); ok {
		r.Findings = []finding.Finding{fault.WithExplainHint()}
	}
	r.Complete()
	return r, err
}
