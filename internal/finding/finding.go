// Package finding holds what Surefoot has to say about a run: faults, warnings and refusals.
package finding

import (
	"fmt"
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
	alike := 0
	for i := range l.list {
		if old := &l.list[i]; old.Code == f.Code && old.Severity == f.Severity {
			if alike++; old.Field == f.Field || alike == fieldsPerCode {
				old.Count += f.Count
				return
			}
		}
	}
	l.list = append(l.list, *f)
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
