package godot

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// These bound what is kept of a game that prints errors for ever.
const mostErrors, mostErrorLines, longestLine = 4, 8, 400

var (
	colours     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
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
	// raised is closed at the first error in a script.
	raised chan struct{}

	mu      sync.Mutex
	partial []byte
	// scripts has the first errors in scripts, and engine those of the engine's own that came before them.
	scripts, engine []printedError
	// open is the list whose last error may have more lines to come.
	open *[]printedError
}

// printedError is a headline, and the indented lines that say where.
type printedError []string

func newErrorReader() *errorReader { return &errorReader{raised: make(chan struct{})} }

// Write implements io.Writer.
func (r *errorReader) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for line := range bytes.Lines(text) {
		r.partial = append(r.partial, line[:min(len(line), longestLine-len(r.partial))]...)
		if line[len(line)-1] == '\n' {
			r.readLine(strings.ToValidUTF8(colours.ReplaceAllString(string(r.partial), ""), ""))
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
			close(r.raised)
		}
		r.begin(&r.scripts, text)
	case engineError.MatchString(line) && r.scripts == nil:
		r.begin(&r.engine, text)
	case text == "" || line[0] != ' ' && line[0] != '\t':
		r.open = nil
	case r.open != nil:
		if last := &(*r.open)[len(*r.open)-1]; len(*last) < mostErrorLines {
			*last = append(*last, text)
		}
	}
}

func (r *errorReader) begin(list *[]printedError, headline string) {
	r.open = nil
	if len(*list) < mostErrors && !slices.ContainsFunc(*list, func(e printedError) bool { return e[0] == headline }) {
		*list = append(*list, printedError{headline})
		r.open = list
	}
}

func (r *errorReader) hasRaised() bool {
	select {
	case <-r.raised:
		return true
	default:
		return false
	}
}

// finding tells of the errors in scripts. There must have been one.
func (r *errorReader) finding(severity finding.Severity, when string) *finding.Finding {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, first, _ := strings.Cut(r.scripts[0][0], "ERROR: ")
	f := finding.New(severity, "env.error", "a script of the game had an error "+when+": "+first, r.scripts[0][1:]...)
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
