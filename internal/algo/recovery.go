package algo

import (
	"errors"
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

const (
	// healthySteps is how many finite gradients must follow a snapshot before it counts as good.
	// The weights just before a failure are often about to overflow.
	healthySteps = 256
	// maxSkips is how many updates in a row are skipped before a rollback.
	maxSkips = 3
	// maxRollbacks is how often a learner rolls back to the same weights before it gives up.
	maxRollbacks = 3
)

// Recovery decides what follows an update that was not finite, and keeps good weights to roll back to.
// A Scale is what gives the network's values their units, and is kept with the weights.
type Recovery[Scale any] struct {
	setup   Setup
	layout  *nn.Layout
	params  compute.Floats
	scale   *Scale
	restore func(weights []float32)

	recoveryState[Scale]
}

type recoveryState[Scale any] struct {
	// Good is what a rollback restores. Candidate replaces it after enough healthy steps.
	Good         snapshot[Scale] `json:"good"`
	Candidate    snapshot[Scale] `json:"trial"`
	HasCandidate bool            `json:"on_trial"`
	// Healthy counts the finite gradients since Candidate last changed.
	Healthy int `json:"sound"`
	// Skipped counts the updates since one was applied, and Rollbacks the returns to Good.
	Skipped   int `json:"skipped"`
	Rollbacks int `json:"retreats"`
}

type snapshot[Scale any] struct {
	// Steps is the run's count at the update that gave the weights.
	Steps   int64 `json:"steps"`
	Scale   Scale `json:"scale"`
	weights []float32
}

// NewRecovery trusts the weights that params holds now. A rollback puts the scale back and then calls restore,
// which must give the learner those weights and reset its optimiser.
func NewRecovery[Scale any](
	setup Setup, layout *nn.Layout, params compute.Floats, scale *Scale, restore func(weights []float32),
) *Recovery[Scale] {
	r := &Recovery[Scale]{setup: setup, layout: layout, params: params, scale: scale, restore: restore}
	r.Good.weights = make([]float32, layout.Size)
	r.Candidate.weights = make([]float32, layout.Size)
	r.Trust()
	return r
}

// Trust takes the weights that a run starts from as good.
func (r *Recovery[Scale]) Trust() { r.save(&r.Good, r.setup.FirstStep) }

func (r *Recovery[Scale]) save(to *snapshot[Scale], steps int64) {
	to.Steps, to.Scale = steps, *r.scale
	r.params.Read(0, to.weights)
}

// Applied follows an update that was finite.
func (r *Recovery[Scale]) Applied(gradients int, at Progress) {
	r.Skipped = 0
	r.Healthy += gradients
	if at.Suspect {
		r.HasCandidate, r.Healthy = false, 0
	}
	if r.Healthy < healthySteps {
		return
	}
	if r.HasCandidate {
		r.Good, r.Candidate = r.Candidate, r.Good
		r.Rollbacks = 0
	}
	r.save(&r.Candidate, at.Steps)
	r.HasCandidate, r.Healthy = true, 0
}

// Failed follows an update that has been left out. It returns the fault if that stops the run.
func (r *Recovery[Scale]) Failed(f Failure) error {
	good := fmt.Sprintf("the last good weights, from step %d", r.Good.Steps)
	stop := r.setup.Config.Guard.OnFault == "stop"
	kind, outcome := "skipped", "The update was skipped, so the weights are as they were. Training goes on."
	r.Skipped++
	switch {
	case stop && (f.Runaway != 0 || f.Blame.Widespread()):
		r.rollBack()
		outcome = "The update was not applied. Since the weights may be to blame, the run is saved with " + good + "."
	case stop:
		outcome = "The update was not applied, so the run is saved with the weights as they were."
	case r.Skipped >= maxSkips && r.Rollbacks >= maxRollbacks:
		r.rollBack()
		kind, stop = "stopped", true
		outcome = fmt.Sprintf("Going back %d times did not help, so the run stops. It is saved with %s.", maxRollbacks, good)
	case r.Skipped >= maxSkips:
		r.rollBack()
		r.Rollbacks++
		kind = "went back"
		outcome = fmt.Sprintf("That is %d updates in a row, so training went back to %s, and goes on.", maxSkips, good)
	}
	fault := finding.Apart(r.setup.explain(f, outcome), kind)
	if stop {
		r.Skipped, r.Rollbacks = 0, 0 // a resume, with the cause mended, starts clean
		return fault
	}
	r.setup.Log.Add(fault)
	return nil
}

func (r *Recovery[Scale]) rollBack() {
	r.HasCandidate, r.Healthy = false, 0
	r.Skipped = 0
	*r.scale = r.Good.Scale
	r.restore(r.Good.weights)
}

// Export adds the kept weights to a checkpoint.
func (r *Recovery[Scale]) Export(file *safetensors.File, prefix string) error {
	r.layout.Export(file, prefix+"good/", r.Good.weights)
	if r.HasCandidate {
		r.layout.Export(file, prefix+"trial/", r.Candidate.weights)
	}
	return file.Encode(prefix+"recovery", r.recoveryState)
}

// Import follows the learner's own. A new run trusts the weights that it starts from, and so
// does one whose checkpoint kept no others.
func (r *Recovery[Scale]) Import(file *safetensors.File, prefix string, sameRun bool) error {
	if !sameRun || !file.Has(prefix+"recovery") {
		r.Trust()
		return nil
	}
	err := errors.Join(
		file.Decode(prefix+"recovery", &r.recoveryState),
		r.layout.Import(file, prefix+"good/", r.Good.weights),
	)
	if r.HasCandidate {
		err = errors.Join(err, r.layout.Import(file, prefix+"trial/", r.Candidate.weights))
	}
	return err
}
