// Package finding holds what Surefoot has to say about a run: faults, warnings and refusals.
package finding

import (
	"fmt"
	"strings"
)

// Severity is how bad a finding is.
type Severity string

// A fault is something that cannot be trained on. A warning is something that can.
const (
	Fault   Severity = "fault"
	Warning Severity = "warning"
)

// Finding is one thing that went wrong, where it first did, and how often.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Count    int64    `json:"count"`
	World    *int     `json:"world,omitempty"`
	Agent    string   `json:"agent,omitempty"`
	// Step counts within the episode: 0 is the reset.
	Step  *int64 `json:"step,omitempty"`
	Field string `json:"field,omitempty"`
	// Message is a headline that says what and where, then indented lines of evidence and advice.
	Message string `json:"message"`
	// Report is the folder, within the run, from which the first of these can be replayed.
	Report string `json:"report,omitempty"`
	// Frame is the PNG file, within the run, of the images that the agent saw, if it has any.
	Frame string `json:"frame,omitempty"`
	// Node is the machine of a cluster on which it happened.
	Node string `json:"node,omitempty"`
	// Seconds is the time that they have all cost, for hangs, crashes and stalls.
	Seconds float64 `json:"seconds_lost,omitempty"`

	kind    string
	earlier bool // it is a fault from before a resume, and has not come since
}

// Error implements error.
func (f *Finding) Error() string { return fmt.Sprintf("%s %s: %s", f.Severity, f.Code, f.Message) }

// New makes a finding that belongs to no one world. Empty details are left out.
func New(severity Severity, code, headline string, details ...string) *Finding {
	f := &Finding{Code: code, Severity: severity, Count: 1, Message: headline}
	return f.With(details...)
}

// With adds lines to the message.
func (f *Finding) With(details ...string) *Finding {
	f.Message += indent(details)
	return f
}

// Headline is the first line of the message.
func (f *Finding) Headline() string {
	headline, _, _ := strings.Cut(f.Message, "\n")
	return headline
}

// WithExplainHint is the finding with a last line that points to its entry in the manual.
func (f Finding) WithExplainHint() Finding {
	f.Message = strings.TrimSuffix(f.Message, f.explainHint()) + f.explainHint()
	return f
}

func (f *Finding) explainHint() string { return "\n  Causes and cures: surefoot explain " + f.Code }

// Place is where in a run something happened.
type Place struct {
	World int
	Step  int64
	Agent string
}

// At puts the place in the finding, and at the front of its message.
func (f *Finding) At(p Place) *Finding {
	f.World, f.Step = &p.World, &p.Step
	f.Agent = p.Agent
	where := fmt.Sprintf("world %d, ", p.World)
	if p.Agent != "" {
		where += "agent " + p.Agent + ", "
	}
	f.Message = fmt.Sprintf("%sstep %d: %s", where, p.Step, f.Message)
	return f
}

// In names the field that the finding is about.
func (f *Finding) In(field string) *Finding {
	f.Field = field
	return f
}

// Apart keeps a finding from merging with those of its code that are of another kind, such as
// another exception, which would hide it.
func Apart(f *Finding, kind string) *Finding {
	f.kind = kind
	return f
}

// Kind is what was given to Apart.
func Kind(f *Finding) string { return f.kind }

// From adds a line that says where a finding came from. A fault stays apart from those that came
// from elsewhere, so that it does not take the place of one that has a report.
func From(f Finding, origin string) *Finding {
	f.Message = strings.TrimSuffix(f.Message, f.explainHint())
	if f.Severity == Fault {
		f.kind += origin
	}
	return f.With(origin)
}

func indent(details []string) string {
	var text strings.Builder
	for _, detail := range details {
		for line := range strings.Lines(detail) {
			text.WriteString("\n  " + strings.TrimRight(line, "\r\n"))
		}
	}
	return text.String()
}

// Refusal is a request that was turned down before any work: a wrong setting, say, or a
// missing package. Its text gives the cause and what to do.
type Refusal struct{ text string }

// Refuse makes a Refusal from a cause and lines of advice.
func Refuse(cause string, advice ...string) error { return &Refusal{cause + indent(advice)} }

// Error implements error.
func (r *Refusal) Error() string { return r.text }
