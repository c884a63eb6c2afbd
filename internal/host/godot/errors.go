package godot

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// These bound what is kept of a game that prints errors for ever.
const maxErrors, maxErrorLines, maxLineLength = 4, 8, 400

var (
	colorCodes  = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	engineError = regexp.MustCompile(`^(USER )?ERROR: .*res://`) // about one of the project's files
	// A script's own error, or a C# script that is missing from the game or has thrown.
	scriptError = regexp.MustCompile(`^(USER )?SCRIPT ERROR: |^(USER )?ERROR: (` +
		`No loader found for resource: \S.*\.cs\b|Cannot instan\w+ (C# )?script|System\.\S*Exception)`)
)

var knownCauses = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{
		regexp.MustCompile(`No loader found for resource: .*\.blend\b`),
		"Godot imports .blend files with Blender. Install it, and give its path in Godot's Editor Settings.",
	},
	{
		regexp.MustCompile(`No loader found for resource: .*\.cs\b`),
		"C# scripts need the .NET build of Godot. Name it: --set godot.engine=PATH",
	},
}

// errorReader finds the errors in what Godot prints. After an error in a script, the engine gives up
// that function and plays on, so nothing else tells the trainer that the game is broken.
type errorReader struct {
	// fatal means that an error in a script is a fault, and not a warning.
	fatal bool
	// scriptErrorSeen is closed at the first error in a script.
	scriptErrorSeen chan struct{}

	mu      sync.Mutex
	partial []byte
	// scripts has the first errors in scripts, and engine those of the engine's own that came before them.
	scripts, engine []printedError
	// open is the list whose last error may have more lines to come.
	open *[]printedError
}

// printedError is a headline, and the indented lines that say where.
type printedError []string

func newErrorReader(fatal bool) *errorReader {
	return &errorReader{fatal: fatal, scriptErrorSeen: make(chan struct{})}
}

// Write implements io.Writer.
func (r *errorReader) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for line := range bytes.Lines(text) {
		r.partial = append(r.partial, line[:min(len(line), maxLineLength-len(r.partial))]...)
		if line[len(line)-1] == '\n' {
			r.readLine(strings.ToValidUTF8(colorCodes.ReplaceAllString(string(r.partial), ""), ""))
			r.partial = r.partial[:0]
		}
	}
	return len(text), nil
}

func (r *errorReader) readLine(line string) {
	text := strings.TrimSpace(line)
	switch {
	case scriptError.MatchString(line):
		if r.scripts == nil {
			close(r.scriptErrorSeen)
		}
		r.begin(&r.scripts, text)
	case engineError.MatchString(line) && r.scripts == nil:
		r.begin(&r.engine, text)
	case text == "" || line[0] != ' ' && line[0] != '\t':
		r.open = nil
	case r.open != nil:
		if last := &(*r.open)[len(*r.open)-1]; len(*last) < maxErrorLines {
			*last = append(*last, text)
		}
	}
}

func (r *errorReader) begin(list *[]printedError, headline string) {
	r.open = nil
	seen := slices.ContainsFunc(*list, func(e printedError) bool { return e[0] == headline })
	if len(*list) < maxErrors && !seen {
		*list = append(*list, printedError{headline})
		r.open = list
	}
}

func (r *errorReader) hasScriptError() bool {
	select {
	case <-r.scriptErrorSeen:
		return true
	default:
		return false
	}
}

// Fatal implements [launcher.ErrorReader].
func (r *errorReader) Fatal() <-chan struct{} {
	if !r.fatal {
		return nil
	}
	return r.scriptErrorSeen
}

// Await implements [launcher.ErrorReader]. It is needed because the socket is quicker than the output's pipe.
func (r *errorReader) Await(exited <-chan struct{}) {
	select {
	case <-r.scriptErrorSeen:
	case <-exited:
	case <-time.After(launcher.PrintTime):
	}
}

// Fault implements [launcher.ErrorReader].
func (r *errorReader) Fault(when string) *finding.Finding {
	return r.finding(finding.Fault, when).With("If the game works in spite of it: --set godot.errors=warning")
}

// Hint implements [launcher.ErrorReader].
func (r *errorReader) Hint() string {
	if !r.hasScriptError() {
		return ""
	}
	return "Perhaps the cause is that " + r.finding(finding.Warning, "earlier").Message
}

// finding describes the errors in scripts. There must have been one.
func (r *errorReader) finding(severity finding.Severity, when string) *finding.Finding {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, first, _ := strings.Cut(r.scripts[0][0], "ERROR: ")
	headline := "a script of the game had an error " + when + ": " + first
	f := finding.New(severity, "env.error", headline, r.scripts[0][1:]...)
	for _, e := range r.scripts[1:] {
		f = f.With(strings.Join(e[:min(len(e), 2)], "\n  "))
	}
	if r.engine != nil {
		f = f.With("Before that, the engine had reported:")
	}
	for _, e := range r.engine {
		f = f.With("  " + e[0])
	}
	for _, c := range knownCauses {
		if c.sign.MatchString(f.Message) {
			f = f.With(c.advice)
		}
	}
	return finding.Apart(f, first)
}
