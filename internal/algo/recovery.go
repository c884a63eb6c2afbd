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
	// probation is how many sound gradients must follow some weights before they count as good.
	// The weights just before a failure are often on the brink of it.
	probation = 256
	// persistent is how many updates in a row are skipped before a learner goes back.
	persistent = 3
	// mostRetreats is how often it goes back to the same weights before it gives up.
	mostRetreats = 3
)

// Recovery decides what follows an update that was not finite, and keeps the good weights to go
// back to. A Scale is what gives the network's values their units, and is kept with them.
type Recovery[Scale any] struct {
	setup  Setup
	layout *nn.Layout
	params compute.Floats
	scale  *Scale
	goBack func(weights []float32)

	recoveryState[Scale]
}

type recoveryState[Scale any] struct {
	Good  kept[Scale] `json:"good"`
	Trial kept[Scale] `json:"trial"`
	// OnTrial is false until Trial holds weights. Sound counts the gradients since it last changed.
	OnTrial bool `json:"on_trial"`
	Sound   int  `json:"sound"`
	// Skipped counts the updates since one was applied, and Retreats the returns to Good.
	Skipped  int `json:"skipped"`
	Retreats int `json:"retreats"`
}

type kept[Scale any] struct {
	// Steps is the run's count at the update that gave the weights.
	Steps   int64 `json:"steps"`
	Scale   Scale `json:"scale"`
	weights []float32
}

// NewRecovery trusts the weights that params holds now. goBack must make the weights that it is
// given the learner's, and have the optimiser start afresh. The scale is put back for it.
func NewRecovery[Scale any](setup Setup, layout *nn.Layout, params compute.Floats, scale *Scale, goBack func(weights []float32)) *Recovery[Scale] {
	r := &Recovery[Scale]{setup: setup, layout: layout, params: params, scale: scale, goBack: goBack}
	r.Good.weights, r.Trial.weights = make([]float32, layout.Size), make([]float32, layout.Size)
	r.Trust()
	return r
}

// Trust takes the weights that a run starts from as good.
func (r *Recovery[Scale]) Trust() { r.keep(&r.Good, r.setup.FirstStep) }

func (r *Recovery[Scale]) keep(k *kept[Scale], steps int64) {
	k.Steps, k.Scale = steps, *r.scale
	r.params.Read(0, k.weights)
}

// Applied follows a sound update.
func (r *Recovery[Scale]) Applied(gradients int, at Progress) {
	r.Skipped, r.Sound = 0, r.Sound+gradients
	if at.Suspect {
		r.OnTrial, r.Sound = false, 0
	}
	if r.Sound < probation {
		return
	}
	if r.OnTrial {
		r.Good, r.Trial, r.Retreats = r.Trial, r.Good, 0
	}
	r.keep(&r.Trial, at.Steps)
	r.OnTrial, r.Sound = true, 0
}

// Failed follows an update that has been left out. It returns the fault if that stops the run.
func (r *Recovery[Scale]) Failed(f Failure) error {
	good := fmt.Sprintf("the last good weights, from step %d", r.Good.Steps)
	outcome, stop := "The update was skipped, so the weights are as they were. Training goes on.", r.setup.Config.Guard.OnFault == "stop"
	kind := "skipped"
	r.Skipped++
	switch {
	case stop && (f.Runaway != 0 || f.Blame.Widespread()):
		r.retreat()
		outcome = "The update was not applied. Since the weights may be to blame, the run is saved with " + good + "."
	case stop:
		outcome = "The update was not applied, so the run is saved with the weights as they were."
	case r.Skipped >= persistent && r.Retreats >= mostRetreats:
		r.retreat()
		kind, stop = "stopped", true
		outcome = fmt.Sprintf("Going back %d times did not help, so the run stops. It is saved with %s.", mostRetreats, good)
	case r.Skipped >= persistent:
		r.retreat()
		r.Retreats++
		kind, outcome = "went back", fmt.Sprintf("That is %d updates in a row, so training went back to %s, and goes on.", persistent, good)
	}
	fault := finding.Apart(r.setup.explain(f, outcome), kind)
	if stop {
		r.Skipped, r.Retreats = 0, 0 // a resume, with the cause mended, starts clean
		return fault
	}
	r.setup.Log.Add(fault)
	return nil
}

func (r *Recovery[Scale]) retreat() {
	r.OnTrial, r.Sound, r.Skipped, *r.scale = false, 0, 0, r.Good.Scale
	r.goBack(r.Good.weights)
}

// Export adds the kept weights to a checkpoint.
func (r *Recovery[Scale]) Export(file *safetensors.File, prefix string) error {
	r.layout.Export(file, prefix+"good/", r.Good.weights)
	if r.OnTrial {
		r.layout.Export(file, prefix+"trial/", r.Trial.weights)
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
	err := errors.Join(file.Decode(prefix+"recovery", &r.recoveryState), r.layout.Import(file, prefix+"good/", r.Good.weights))
	if r.OnTrial {
		err = errors.Join(err, r.layout.Import(file, prefix+"trial/", r.Trial.weights))
	}
	return err
}
