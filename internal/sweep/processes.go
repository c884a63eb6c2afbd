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

// A trial's process speaks once in each heartbeat, whatever its worlds do. It is ended after so many without a word.
const (
	heartbeat   = time.Second
	silentBeats = 120
)

// Processes is the [Runner] for this machine. Each job has a process, since a Go world that is
// stuck or out of memory can be ended in no other way. That is this program again, with the same
// arguments, so that it registers the same worlds; [IsTrial] tells it what it is for.
type Processes struct {
	program      string
	slots, cores int
}

// NewProcesses makes a runner with so many slots. With 0 they fill the cores, given what a run of c asks for.
func NewProcesses(slots int, c *config.Config) (*Processes, error) {
	program, err := os.Executable()
	cores := runtime.GOMAXPROCS(0)
	return &Processes{program, cmp.Or(slots, max(1, cores/max(1, c.Threads, c.Workers))), cores}, err
}

// Slots implements [Runner].
func (p *Processes) Slots() int { return p.slots }

// Do implements [Runner]. A process that dies may have been killed from outside, so its job gets one more try.
func (p *Processes) Do(ctx context.Context, job Job, progress func(Progress)) Outcome {
	o, death := p.attempt(ctx, job, progress)
	if death != nil && death.Code == "env.crash" && ctx.Err() == nil {
		first := *death
		if o, death = p.attempt(ctx, job, progress); death == nil {
			o.Findings = append([]finding.Finding{first.With("Started it again, and it went on.").Signposted()}, o.Findings...)
		} else {
			death.Count++
		}
	}
	switch {
	case death == nil:
	case ctx.Err() != nil:
		o.Status = Interrupted
	default:
		o.Status, o.Fault, o.Error, o.Findings = Stopped, true, death.Error(), []finding.Finding{death.Signposted()}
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
		_ = json.NewEncoder(process.Stdin).Encode(order{version, max(1, p.cores/max(1, job.Abreast)), job, job.Owner})
	})
	work.Go(func() { l.listen(process.Stdout) })
	silent := l.await(process)
	work.Wait()
	if l.outcome != nil {
		return *l.outcome, nil
	}
	partial := Outcome{Steps: l.steps}
	if silent {
		headline := fmt.Sprintf("the trial's process did not respond for %v, and was killed", silentBeats*heartbeat)
		return partial, finding.New(finding.Fault, "env.hang", headline, l.tail.Quote())
	}
	headline := "the trial's process " + process.HowItEnded()
	return partial, finding.New(finding.Fault, "env.crash", headline, l.cause, l.tail.Quote())
}

// listener takes what a trial's process writes: its messages, and what its Go worlds print.
type listener struct {
	job      Job
	progress func(Progress)
	silence  atomic.Int64 // in heartbeats
	steps    int64
	outcome  *Outcome

	mu     sync.Mutex
	output rundir.Output
	tail   proc.Tail
	cause  string // the line with which Go gave up, which its stacks push out of the tail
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
	lines, attached := bufio.NewScanner(from), false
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
		l.silence.Store(0)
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

// await counts beats, and not time, so that a machine that has slept does not end its trials.
func (l *listener) await(process *proc.Process) (silent bool) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-process.Exited():
			return silent
		case <-ticker.C:
			if l.silence.Add(1) >= silentBeats {
				silent = true
				process.Kill()
			}
		}
	}
}
