package finding

import (
	"errors"
	"slices"
	"strings"
	"sync"
)

// Log gathers findings from any goroutine. Those with the same code and field are merged and counted.
type Log struct {
	mu   sync.Mutex
	list []Finding
	// first is told of the first of each kind, with the lock held.
	first func(Finding)
}

// fieldsPerCode bounds the log: past it, a code's findings are merged whatever their field.
const fieldsPerCode = 10

// Add records a finding.
func (l *Log) Add(f *Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.like(f)
	if old != nil && !old.earlier {
		old.Count += f.Count
		old.Seconds += f.Seconds
		return
	}
	added := f.WithExplainHint()
	if old == nil {
		l.list = append(l.list, added)
	} else { // the world may have been changed since the resume, so the new message replaces the old
		added.Count += old.Count
		added.Seconds += old.Seconds
		*old = added
	}
	if l.first != nil {
		l.first(added)
	}
}

// Follow has first called with each finding that is the first of its kind, those so far included.
// It must not use the log.
func (l *Log) Follow(first func(Finding)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.first = first
	for _, f := range l.list {
		first(f)
	}
}

// Drain gives the findings that have come since the last call, each with its count since then.
func (l *Log) Drain() (fresh []Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, f := range l.list {
		if f.Count > 0 || f.Seconds > 0 {
			fresh = append(fresh, f)
			l.list[i].Count, l.list[i].Seconds = 0, 0
		}
	}
	return fresh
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

// Has reports whether a finding would only add to the count of an earlier one.
func (l *Log) Has(f *Finding) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.like(f)
	return old != nil && !old.earlier
}

func (l *Log) like(f *Finding) *Finding {
	alike := 0
	for i := range l.list {
		if old := &l.list[i]; old.Code == f.Code && old.Severity == f.Severity {
			alike++
			if (old.Field == f.Field && old.kind == f.kind) || alike == fieldsPerCode {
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
// It leaves out the faults from before a resume that have not come again.
func (l *Log) List() []Finding {
	return slices.DeleteFunc(l.All(), func(f Finding) bool { return f.earlier })
}

// All is List with those too.
func (l *Log) All() []Finding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]Finding{}, l.list...)
}

// Stored is a finding as a checkpoint keeps it.
type Stored struct {
	Finding
	Kind string `json:"kind,omitempty"`
}

// Store gives all the findings.
func (l *Log) Store() []Stored {
	stored := []Stored{}
	for _, f := range l.All() {
		stored = append(stored, Stored{f, f.kind})
	}
	return stored
}

const notSince = "\n  That was before the run was resumed, and it has not come again."

// Restore adds the findings of a checkpoint, so that a run has one count of each however often it is resumed.
func (l *Log) Restore(stored []Stored) {
	for _, s := range stored {
		f := s.Finding
		f.kind, f.earlier = s.Kind, f.Severity == Fault
		if f.earlier {
			f.Message = strings.TrimSuffix(strings.TrimSuffix(f.Message, f.explainHint()), notSince) + notSince
		}
		l.Add(&f)
	}
}
