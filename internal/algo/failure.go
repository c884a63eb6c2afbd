package algo

import (
	"fmt"
	"math"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Failure is an update that was not finite, and the sample that Blame points to.
type Failure struct {
	At     Progress
	Blame  graph.Blame
	Schema *schema.Schema
	// Origin says where the sample came from.
	Origin string
	// Obs holds one observation or more. Action is on the policy's scale, and nil if none was taken.
	Obs, Action []float32
	// Central is the sample's inputs for a central critic, if it has any, and CentralSchema is theirs.
	Central       []float32
	CentralSchema *schema.Schema
	// Rewards describes those that the sample's target was made from.
	Rewards string
	// Runaway, if not zero, is a scale of values from which the next overflowed. No sample is to blame.
	Runaway float64
}

func (s Setup) explain(f Failure, outcome string) *finding.Finding {
	return finding.New(finding.Fault, "learner.nonfinite",
		fmt.Sprintf("group %s's loss or gradient was not finite, in the update after step %d", s.Group.Name, f.At.Steps),
		f.evidence()...,
	).With(outcome, s.advice(f)).In(s.Group.Name)
}

func (f Failure) evidence() []string {
	if f.Runaway != 0 {
		const format = "The critic had fed on its own estimates until their scale, %s, overflowed for every sample."
		return []string{fmt.Sprintf(format, schema.Number(f.Runaway))}
	}
	b := f.Blame
	size := schema.Number(float64(b.Size))
	stage := fmt.Sprintf("It overflowed from the largest number in the pass, %s, in %s.", size, b.Stage)
	if math.IsNaN(float64(b.Size)) {
		stage = "The first number that was not finite was a NaN, in " + b.Stage + "."
	} else if b.Size > math.MaxFloat32 {
		stage = "The first number that was not finite was an infinity, in " + b.Stage + "."
	}
	if b.Onset != "" {
		stage += fmt.Sprintf("\nThe sample's numbers first passed %.0e in %s.", graph.Huge, b.Onset)
	}
	sample := "The sample: " + f.Origin + "."
	if len(b.HugeRows) > 1 {
		sample += fmt.Sprintf(" In all, %d of the %d in that pass reached numbers over %.0e.",
			len(b.HugeRows), b.Tried, graph.Huge)
	}
	var contents []string
	if len(f.Obs) > 0 { // an image's values are all from 0 to 1
		largest := Largest(f.Obs)
		input, value := f.Schema.InputName(largest%f.Schema.Inputs.Size), schema.Number(float64(f.Obs[largest]))
		contents = append(contents, fmt.Sprintf("Its largest input was %s, at %s.", input, value))
	}
	if len(f.Central) > 0 {
		largest := Largest(f.Central)
		input, value := f.CentralSchema.InputName(largest), schema.Number(float64(f.Central[largest]))
		contents = append(contents, fmt.Sprintf("The largest that only its critic saw was %s, at %s.", input, value))
	}
	if f.Action != nil {
		action := make([]float32, len(f.Action))
		f.Schema.ToWorld(action, f.Action)
		contents = append(contents, "Its action was "+f.Schema.DescribeAction(action)+".")
	}
	return []string{stage, sample, strings.Join(contents, " "), f.Rewards}
}

func (s Setup) advice(f Failure) string {
	switch c := s.Config; {
	case !c.Normalize.Observations && (hasHuge(f.Obs) || hasHuge(f.Central)):
		return "Mend that input, give its field a scale, or train with normalize.observations=true."
	case !c.Normalize.Rewards:
		return "If rewards are huge, mend them or train with normalize.rewards=true. " +
			fmt.Sprintf("If not, lower learning_rate from %v.", c.LearningRate)
	default:
		return fmt.Sprintf("The weights have probably grown too large: lower learning_rate from %v.", c.LearningRate)
	}
}

func hasHuge(inputs []float32) bool {
	return len(inputs) > 0 && math.Abs(float64(inputs[Largest(inputs)])) >= graph.Huge
}

// Largest finds the value of greatest size.
func Largest(values []float32) (at int) {
	for i, v := range values {
		if max(v, -v) > max(values[at], -values[at]) {
			at = i
		}
	}
	return at
}
