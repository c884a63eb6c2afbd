// Package sweep searches settings. It plans trials, has a [Runner] carry them out in stages, and
// ranks the settings by evaluation over seeds. Every decision follows from the plan and from the
// trials' scores, so neither timing, nor the number of slots, nor a kill changes the result.
package sweep

import (
	"context"
	"regexp"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Runner carries out jobs, here or elsewhere.
type Runner interface {
	// Slots is how many jobs it may be given at once.
	Slots() int
	// Do carries out a job, and leaves the run in the job's folder. Once ctx ends, it saves and returns. Any failure
	// is reported in the outcome.
	Do(ctx context.Context, job Job, progress func(Progress)) Outcome
}

// Job is to advance a trial's run, and then to evaluate it. It may be run again, however far an earlier attempt got.
type Job struct {
	// Run is the trial's folder, which need not exist yet.
	Run string `json:"run"`
	// Config is every setting, in TOML. Changes override it, and are as a user would type them.
	Config  string            `json:"config"`
	Changes map[string]string `json:"changes,omitempty"`
	// From is the step at which the trial's last job left it. Until is the step at which to pause; 0 is the run's end.
	From  int64 `json:"from"`
	Until int64 `json:"until"`
	// Episodes and EvalChanges are for the evaluation.
	Episodes    int               `json:"episodes"`
	EvalChanges map[string]string `json:"eval_changes,omitempty"`
	// Probe asks only whether the run would be refused. It has no folder, and leaves nothing.
	Probe bool `json:"probe,omitempty"`
	// Given, in a probe, lists the settings that somebody chose. The run may change the rest to suit its world.
	Given []string `json:"given,omitempty"`
	// Concurrent is how many jobs run at once, counting this one, for sharing out the cores.
	Concurrent int `json:"abreast"`

	// These are for a runner on the sweep's own machine. Owner is what the sweep's ownerFile holds,
	// and Locate gives Run as it is now, since the sweep may be renamed.
	Owner  string        `json:"-"`
	Locate func() string `json:"-"`
}

// Progress is the state of a running job.
type Progress struct {
	Steps      int64    `json:"steps"`
	MeanReturn *float64 `json:"mean_return,omitempty"`
	Evaluating bool     `json:"evaluating,omitempty"`
	// Waiting says what the job is waiting for, if that has lasted.
	Waiting string `json:"waiting,omitempty"`
	// Run is where the trial is being saved, if that is on this machine.
	Run string `json:"-"`
}

// Status is where a sweep, its settings or a trial stands.
type Status string

// The statuses. The first three mean what they do for a run.
const (
	Finished    Status = "finished"
	Interrupted Status = "interrupted"
	Stopped     Status = "stopped" // by a fault or an error
	Pruned      Status = "pruned"  // for being weak
	Running     Status = "running"
	Waiting     Status = "waiting"
	Paused      Status = "paused" // at a job's Until
)

// Outcome is what came of a job.
type Outcome struct {
	// Suited, from a probe, is the settings that its run changed.
	Suited map[string]string `json:"suited,omitempty"`
	// Status is Paused or Finished, with a score; or else Stopped or Interrupted.
	Status   Status            `json:"status"`
	Steps    int64             `json:"steps"`
	Seconds  float64           `json:"seconds"`
	Score    *Score            `json:"score,omitempty"`
	Findings []finding.Finding `json:"findings,omitempty"`
	// Error is what stopped it. Fault says that this was a finding, and Refused that no work was begun.
	Error   string `json:"error,omitempty"`
	Fault   bool   `json:"fault,omitempty"`
	Refused bool   `json:"refused,omitempty"`
	// Machine says that it was stopped for want of a disk or a process, as any trial might have been.
	Machine bool `json:"machine,omitempty"`
	// Cumulative says that a fault's count includes the trial's earlier stages.
	Cumulative bool `json:"cumulative,omitempty"`
	// Note says how the trial's run had been changed by hand, and what was done about that.
	Note string `json:"note,omitempty"`
}

// isMachineFailure reports whether a trial was stopped by the machine, and so is still to be done. A Python world, a
// cluster node and an earlier release report a full disk only in the error's text.
func (o *Outcome) isMachineFailure() bool {
	return o.Status == Stopped && (o.Machine || fullDisk.MatchString(o.Error))
}

var fullDisk = regexp.MustCompile(`(?i)the disk is full|no space left on device|disk quota exceeded`)

// Score sums up the returns in an evaluation.
type Score struct {
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Episodes counts the independent ones: lives that share an episode are not.
	Episodes int64 `json:"episodes"`
}
