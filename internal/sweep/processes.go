package sweep

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// A trial's process sends a message at each heartbeat, whatever its worlds do. It is killed if it misses too many.
const (
	heartbeat           = time.Second
	maxMissedHeartbeats = 120
)

// Processes is the [Runner] for this machine. Each job has a process, since a Go world that is
// stuck or out of memory can be ended in no other way. That is this program again, with the same
// arguments, so that it registers the same worlds; [IsTrial] tells it what it is for.
type Processes struct {
	program      string
	slots, cores int
}

// NewProcesses makes a runner with the given number of slots. With 0, it has as many as runs of c fit on the cores.
func NewProcesses(slots int, c *config.Config) (*Processes, error) {
	program, err := os.Executable()
	cores := runtime.GOMAXPROCS(0)
	coresEach := max(1, c.Threads, c.Workers)
	return &Processes{program: program, slots: cmp.Or(slots, max(1, cores/coresEach)), cores: cores}, err
}

// Slots implements [Runner].
func (p *Processes) Slots() int { return p.slots }

// Do implements [Runner]. A process that dies may have been killed from outside, so its job gets one more try.
func (p *Processes) Do(ctx context.Context, job Job, progress func(Progress)) Outcome {
	o, crash := p.attempt(ctx, job, progress)
	if crash != nil && crash.Code == "env.crash" && ctx.Err() == nil {
		first := *crash
		o, crash = p.attempt(ctx, job, progress)
		if crash == nil {
			restarted := first.With("Started it again, and it went on.").WithExplainHint()
			o.Findings = append([]finding.Finding{restarted}, o.Findings...)
		} else {
			crash.Count++
		}
	}
	switch {
	case crash == nil:
	case ctx.Err() != nil:
		o.Status = Interrupted
	default:
		o.Status = Stopped
		o.Fault = true
		o.Error = crash.Error()
		o.Findings = []finding.Finding{crash.WithExplainHint()}
	}
	return o
}

// attempt gives the process's outcome, or else how it died.
func (p *Processes) attempt(ctx context.Context, job Job, progress func(Progress)) (Outcome, *finding.Finding) {
	l := &listener{job: job, progress: progress}
	defer l.output.Close()
	cmd := exec.Command(p.program, os.Args[1:]...)
	cmd.Env = append(os.Environ(), trialVariable+"=1")
	process, err := proc.Start(cmd, proc.Options{Output: l, PipeStdin: true, PipeStdout: true})
	if err != nil {
		return Outcome{Status: Stopped, Machine: true, Error: "cannot start the trial's process: " + err.Error()}, nil
	}
	defer context.AfterFunc(ctx, func() { _ = process.Stdin.Close() })()

	var work sync.WaitGroup
	work.Go(func() {
		cores := max(1, p.cores/max(1, job.Concurrent))
		_ = json.NewEncoder(process.Stdin).Encode(trialRequest{Version: version, Cores: cores, Job: job, Owner: job.Owner})
	})
	work.Go(func() { l.listen(process.Stdout) })
	silent := l.await(process)
	work.Wait()
	if l.outcome != nil {
		return *l.outcome, nil
	}
	partial := Outcome{Steps: l.steps}
	if silent {
		headline := fmt.Sprintf("the trial's process did not respond for %v, and was killed", maxMissedHeartbeats*heartbeat)
		return partial, finding.New(finding.Fault, "env.hang", headline, l.tail.Quote())
	}
	headline := "the trial's process " + process.HowItEnded()
	return partial, finding.New(finding.Fault, "env.crash", headline, l.cause, l.tail.Quote())
}

// listener takes what a trial's process writes: its messages, and what its Go worlds print.
type listener struct {
	job              Job
	progress         func(Progress)
	missedHeartbeats atomic.Int64
	steps            int64
	outcome          *Outcome

	mu     sync.Mutex
	output rundir.Output
	tail   proc.Tail
	cause  string // the first line of a Go panic, which its stacks push out of the tail
}

// Write implements io.Writer, for prints.
func (l *listener) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) {
			l.cause = fmt.Sprintf("%.500s", line)
		}
	}
	_, _ = l.tail.Write(text)
	return l.output.Write(text)
}

func (l *listener) listen(from io.Reader) {
	defer func() { _, _ = io.Copy(l, from) }()
	lines := bufio.NewScanner(from)
	attached := false
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		printed, text, found := bytes.Cut(lines.Bytes(), []byte(marker))
		if !found || len(printed) > 0 {
			_, _ = l.Write(fmt.Appendf(nil, "%s\n", printed))
		}
		var m message
		if !found || json.Unmarshal(text, &m) != nil {
			continue
		}
		l.missedHeartbeats.Store(0)
		if m.Run != "" && !attached {
			if run, err := os.OpenRoot(m.Run); err == nil {
				defer func() { _ = run.Close() }()
				l.output.AttachTo(run)
			}
			attached = true
		}
		if m.Progress != nil {
			l.steps, m.Progress.Run = m.Progress.Steps, m.Run
			l.progress(*m.Progress)
		}
		l.outcome = cmp.Or(m.Outcome, l.outcome)
	}
}

// await waits for the process to end, and kills it if it falls silent. It counts heartbeats, and not time, so that a
// machine that has been asleep does not kill its trials.
func (l *listener) await(process *proc.Process) (silent bool) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-process.Exited():
			return silent
		case <-ticker.C:
			if l.missedHeartbeats.Add(1) >= maxMissedHeartbeats {
				silent = true
				process.Kill()
			}
		}
	}
}
