// Package finding holds what Surefoot has to say about a run: faults, warnings and refusals.
package finding

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	// Seconds is the time that they have all cost, for hangs, crashes and stalls.
	Seconds float64 `json:"seconds_lost,omitempty"`

	kind string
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

// Signposted is the finding with a last line that points to its entry in the manual.
func (f Finding) Signposted() Finding {
	if line := "\n  Causes and cures: surefoot explain " + f.Code; !strings.HasSuffix(f.Message, line) {
		f.Message += line
	}
	return f
}

// Place is where in a run something happened.
type Place struct {
	World int
	Step  int64
	Agent string
}

// At puts the place in the finding, and at the front of its message.
func (f *Finding) At(p Place) *Finding {
	f.World, f.Step, f.Agent = &p.World, &p.Step, p.Agent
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

func indent(details []string) string {
	var text strings.Builder
	for _, detail := range details {
		for line := range strings.Lines(detail) {
			text.WriteString("\n  " + strings.TrimRight(line, "\r\n"))
		}
	}
	return text.String()
}

// Log gathers findings from any goroutine. Like ones are merged and counted.
type Log struct {
	mu   sync.Mutex
	list []Finding
}

// fieldsPerCode bounds the log: past it, a code's findings are merged whatever their field.
const fieldsPerCode = 10

// Add records a finding.
func (l *Log) Add(f *Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.like(f); old != nil {
		old.Count, old.Seconds = old.Count+f.Count, old.Seconds+f.Seconds
	} else {
		l.list = append(l.list, f.Signposted())
	}
}

// Note records the finding that an error holds, unless one like it has been.
func (l *Log) Note(err error) {
	if f, ok := errors.AsType[*Finding](err); ok && !l.Has(f) {
		l.Add(f)
	}
}

// Withdraw removes the finding of f's code, severity and field, which has stopped being true.
func (l *Log) Withdraw(f *Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.list, func(old Finding) bool {
		return old.Code == f.Code && old.Severity == f.Severity && old.Field == f.Field
	}); i >= 0 {
		l.list = slices.Delete(l.list, i, i+1)
	}
}

// Has reports whether a finding would be merged with an earlier one.
func (l *Log) Has(f *Finding) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.like(f) != nil
}

func (l *Log) like(f *Finding) *Finding {
	alike := 0
	for i := range l.list {
		if old := &l.list[i]; old.Code == f.Code && old.Severity == f.Severity {
			if alike++; (old.Field == f.Field && old.kind == f.kind) || alike == fieldsPerCode {
				return old
			}
		}
	}
	return nil
}

// AddAll records findings.
func (l *Log) AddAll(findings []Finding) {
	for i := range findings {
		l.Add(&findings[i])
	}
}

// List gives the findings in the order in which each first came. It is never nil.
func (l *Log) List() []Finding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]Finding{}, l.list...)
}

// Refusal is a request that was turned down before any work: a wrong setting, say, or a
// missing package. Its text gives the cause and what to do.
type Refusal struct{ text string }

// Refuse makes a Refusal from a cause and lines of advice.
func Refuse(cause string, advice ...string) error { return &Refusal{cause + indent(advice)} }

// Error implements error.
func (r *Refusal) Error() string { return r.text }
