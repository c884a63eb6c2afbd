// Package guard explains what is wrong with the data that a world gave. The quick tests are
// the schema's; what is here runs only once one has failed, and may take its time.
package guard

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// HistoryLength is how many earlier observations a message shows.
const HistoryLength = 3

// Scene is what is known of an agent when its data is found wrong.
type Scene struct {
	finding.Place
	Schema *schema.Schema
	// Action is its latest, in the world's units, or nil if it has not acted.
	Action []float32
	// History is its latest observations, end to end, oldest first.
	History []float32
	// source, if set, says where the data came from, in place of the action before it.
	source string
}

// Finite reports whether a number is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// UsableReward reports whether a reward is finite, also as a float32.
func UsableReward(reward float64) bool { return math.Abs(reward) <= math.MaxFloat32 }

// Reward explains a reward that is not usable.
func (s Scene) Reward(reward float64) *finding.Finding {
	headline := "the reward is " + schema.Number(reward)
	if Finite(reward) {
		headline += ", which is more than a float32 can hold"
	}
	return finding.New(finding.Fault, "reward.nonfinite", headline, s.origin(),
		"Look for a division by zero, or the log or root of a negative number. "+
			"To forbid something, mask it or end the episode.",
	).At(s.Place)
}

// Observation explains why value i of an observation is not usable.
func (s Scene) Observation(obs []float32, i int) *finding.Finding {
	name, value := s.Schema.InputName(i), float64(obs[i])
	code, headline := "obs.nonfinite", fmt.Sprintf("observation %s is %s", name, schema.Number(value))
	advice := "Look for a division by zero, a zero vector made unit, or a simulation that has blown up."
	if Finite(value) {
		code, advice = "obs.range", "Declare enough categories, or declare the field as real numbers."
		if field, _ := s.Schema.FieldAt(i); field.HasElements() {
			code = "set.overflow"
			advice = "Nothing was cut off. Give only the elements that matter most, " +
				"or make room: for a Python Sequence, with python.set_limit."
		}
		headline += ", but " + s.Schema.Flaw(i)
	}
	f := finding.New(finding.Fault, code, headline, s.origin(), s.others(obs, i), s.before(i), advice)
	return f.At(s.Place).In(name)
}

// LastObservation explains a value that is not finite in the observation that came with a termination.
func (s Scene) LastObservation(obs []float32, i int) *finding.Finding {
	f := s.Observation(obs, i).With("The life terminated on this step, so the observation is not trained on.")
	f.Severity = finding.Warning
	return f
}

// Mask explains a choice for which nothing is legal.
func (s Scene) Mask(choice int) *finding.Finding {
	name := s.Schema.ChoiceName(choice)
	options := s.Schema.Heads.Discrete[choice]
	headline := fmt.Sprintf("the mask forbids all %d choices of %s, but an action is needed", options, name)
	return finding.New(finding.Fault, "mask.empty", headline, s.origin(),
		"End the episode when no move is left, or add an action that passes. In a mask, true or 1 means allowed.",
	).At(s.Place).In(name)
}

// Overflow explains an action that is not finite, though the observation was.
func (s Scene) Overflow(obs []float32) *finding.Finding {
	const headline = "the policy's output overflowed, and no action was sent"
	if len(obs) == 0 {
		return finding.New(finding.Fault, "learner.nonfinite", headline,
			"It reads only images, which cannot be too large, so its weights are. Lower learning_rate.").At(s.Place)
	}
	largest := 0
	for i, v := range obs {
		if math.Abs(float64(v)) > math.Abs(float64(obs[largest])) {
			largest = i
		}
	}
	name := s.Schema.InputName(largest)
	return finding.New(finding.Fault, "learner.nonfinite", headline,
		fmt.Sprintf("Its largest input was %s, at %s.", name, schema.Number(float64(obs[largest]))),
		"Train with normalize.observations=true, or give the field a scale.",
	).At(s.Place).In(name)
}

func (s Scene) origin() string {
	switch {
	case s.source != "":
		return s.source
	case s.Step == 0:
		return "It came from the environment's reset, before any action."
	case s.Action == nil:
		return "It came from the environment's step, before this agent's first action."
	}
	return "It came from the environment's step. The action before it was finite: " +
		s.Schema.DescribeAction(s.Action)
}

func (s Scene) others(obs []float32, first int) string {
	var names []string
	count := 0
	for _, numbers := range s.Schema.Numbers {
		for i := numbers.First; i < numbers.End; i++ {
			if Finite(float64(obs[i])) || i == first {
				continue
			}
			count++
			if len(names) < 4 {
				names = append(names, s.Schema.InputName(i))
			}
		}
	}
	if count == 0 {
		return ""
	}
	if count > len(names) {
		names = append(names, fmt.Sprintf("and %d more", count-len(names)))
	}
	return "Also not finite: " + strings.Join(names, ", ")
}

func (s Scene) before(i int) string {
	var values []string
	for row := range slices.Chunk(s.History, s.Schema.Inputs.Size) {
		values = append(values, schema.Number(float64(row[i])))
	}
	if len(values) == 0 {
		return ""
	}
	values = values[max(0, len(values)-HistoryLength):]
	steps := [HistoryLength]string{"step", "two steps", "three steps"}[len(values)-1]
	return fmt.Sprintf("%s on the %s before: %s", s.Schema.InputName(i), steps, strings.Join(values, ", "))
}

// TooManyAgents explains a step that asked more agents than the world's spec promised.
func TooManyAgents(at finding.Place, asked, limit int) *finding.Finding {
	return finding.New(finding.Fault, "env.protocol",
		fmt.Sprintf("%d agents were asked to act, but the world declared at most %d", asked, limit),
		"Raise MaxAgents in the world's Spec, or leave it 0.").At(at)
}

// OpponentFailed explains an opponent that gave no action.
func OpponentFailed(at finding.Place, opponent string, cause error) *finding.Finding {
	headline, details, _ := strings.Cut(cause.Error(), "\n")
	headline = fmt.Sprintf("the opponent %s failed: %s", opponent, headline)
	return finding.New(finding.Fault, "opponent.error", headline, details).At(at)
}

// OpponentIllegal explains an opponent's action that is not legal.
func OpponentIllegal(at finding.Place, opponent, wrong string) *finding.Finding {
	return finding.New(finding.Fault, "opponent.illegal", fmt.Sprintf("the opponent %s played %s", opponent, wrong),
		"The action was not sent to the world. An opponent must choose among the options that are true in its mask.",
	).At(at)
}

// Alike explains agents that share a policy and cannot be told apart.
func Alike(at finding.Place, other string, agents, steps int) *finding.Finding {
	return finding.New(finding.Warning, "agents.alike",
		fmt.Sprintf("it shares a policy with %s, and the two have seen the same thing on all %d steps so far",
			other, steps),
		"They cannot learn to act differently. If they should not, all is well.",
		fmt.Sprintf("To show each its own id: --set agent_ids=%d", agents)).At(at)
}

// NoAgents explains worlds in which nobody acts.
func NoAgents(steps int64) *finding.Finding {
	return finding.New(finding.Fault, "env.protocol",
		fmt.Sprintf("no agent has been asked to act in %d steps of any world", steps),
		"A world may be empty for a while, but some agent must get an observation that needs an action.")
}

// NoLearners explains worlds in which only opponents and frozen groups act.
func NoLearners(steps int64) *finding.Finding {
	return finding.New(finding.Fault, "group.frozen",
		fmt.Sprintf("for %d steps, only frozen groups and opponents have acted, so nothing is learning", steps),
		"Look at the groups.NAME.frozen, opponent and seat settings.")
}

// TooMany explains why faults that were being contained have stopped the run.
func TooMany(headline string) *finding.Finding {
	return finding.New(finding.Fault, "faults.many", headline,
		"That is no longer a rare accident, and would bias what is learned, so the run stops.")
}

// Difference names the first value in which two of a group's observations differ. It is empty if none does.
func Difference(g env.Group, before, now []float32) string {
	s, at := schema.New(g), 0
	for _, f := range g.Observation {
		was, is := before[at:][:f.Size()], now[at:][:f.Size()]
		if f.Kind == env.KindImage && !bytes.Equal(f.Pixels(was), f.Pixels(is)) {
			return imageDifference(f.Name, f.Pixels(was), f.Pixels(is))
		}
		for i := 0; i < len(is) && f.Kind != env.KindImage; i++ {
			if was[i] != is[i] {
				return fmt.Sprintf("Observation %s was %s, and then %s.", s.InputName(at+i), number(was[i]), number(is[i]))
			}
		}
		at += f.Size()
	}
	return ""
}

func imageDifference(name string, was, is []byte) string {
	count, most := 0, 0
	for i := range is {
		if gap := int(max(was[i], is[i]) - min(was[i], is[i])); gap > 0 {
			count++
			most = max(most, gap)
		}
	}
	return fmt.Sprintf("Image %s differed in %d of its %d bytes, by up to %d.", name, count, len(is), most)
}
