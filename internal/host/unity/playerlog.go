package unity

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

const maxLineLength = 400

var (
	exception    = regexp.MustCompile(`^[\w.]*Exception(: |$)`)
	debuggerPort = regexp.MustCompile(`^Starting managed debugger on port (\d{1,5})$`)
)

// blindCamera begins what a camera sensor prints in a game that has no graphics.
const blindCamera = "GraphicsDeviceType is Null"

// playerLog is the [launcher.ErrorReader] of a build. Unity plays on after an exception in a script, and many games
// work in spite of one, so that is a warning. A camera that cannot draw is a fault.
type playerLog struct {
	log   *finding.Log
	blind chan struct{}
	// debuggerPort is 0 unless the build allows script debugging.
	debuggerPort atomic.Uint32

	mu      sync.Mutex
	partial []byte
	isBlind bool
	// thrown is the headline of an exception whose next line, which says where, has yet to come.
	thrown string
	first  *finding.Finding
}

func newPlayerLog(log *finding.Log) *playerLog {
	return &playerLog{log: log, blind: make(chan struct{})}
}

// Write implements io.Writer.
func (p *playerLog) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for line := range bytes.Lines(text) {
		p.partial = append(p.partial, line[:min(len(line), maxLineLength-len(p.partial))]...)
		if line[len(line)-1] == '\n' {
			p.readLine(strings.TrimSpace(strings.ToValidUTF8(string(p.partial), "")))
			p.partial = p.partial[:0]
		}
	}
	return len(text), nil
}

func (p *playerLog) readLine(line string) {
	if p.thrown != "" {
		p.warn(p.thrown, line)
		p.thrown = ""
	}
	switch {
	case exception.MatchString(line):
		p.thrown = line
	case strings.HasPrefix(line, blindCamera) && !p.isBlind:
		p.isBlind = true
		close(p.blind)
	case debuggerPort.MatchString(line):
		port, _ := strconv.Atoi(debuggerPort.FindStringSubmatch(line)[1])
		p.debuggerPort.Store(uint32(port))
	}
}

func (p *playerLog) warn(headline, where string) {
	warning := finding.New(finding.Warning, "env.error", "a script of the game threw "+headline, where,
		"Unity left that function and went on, so an observation or a reward may be wrong.")
	if p.first == nil {
		p.first = warning
	}
	kind, _, _ := strings.Cut(headline, ":")
	p.log.Add(finding.Apart(warning, kind+where))
}

// Fatal implements [launcher.ErrorReader].
func (p *playerLog) Fatal() <-chan struct{} { return p.blind }

// Await implements [launcher.ErrorReader].
func (p *playerLog) Await(exited <-chan struct{}) {
	select {
	case <-p.blind:
	case <-exited:
	case <-time.After(launcher.PrintTime):
	}
}

// Fault implements [launcher.ErrorReader].
func (p *playerLog) Fault(when string) *finding.Finding {
	return finding.New(finding.Fault, "env.error",
		"a camera of the game could not draw "+when+", since it has no graphics",
		"Leave out unity.headless and unity.watch_first, and do not make a Dedicated Server build.",
		"On Linux with no display, begin the command with: xvfb-run -a")
}

// Hint implements [launcher.ErrorReader].
func (p *playerLog) Hint() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first == nil {
		return ""
	}
	return "Perhaps the cause is that " + p.first.Headline()
}
