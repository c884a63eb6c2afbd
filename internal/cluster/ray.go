package cluster

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
)

//go:embed driver.py
var driverSource string

// bootstrap is the only code on the command line. The rest comes on standard input, as UTF-8 whatever the system's
// code page.
const bootstrap = `import json,sys;sys.stdin.reconfigure(encoding='utf-8');` +
	`exec(compile(json.loads(sys.stdin.readline()),'<surefoot>/driver.py','exec'))`

// closingTime is how long the driver gets to leave Ray tidily.
const closingTime = 5 * time.Second

// ray is the Python process that is the run's job on a Ray cluster. Its actors end when it does,
// and it ends when its standard input closes, as that does if the learner dies.
type ray struct {
	process *proc.Process
	head    string
	notices chan notice
	closed  chan struct{}
}

// startRay joins a running cluster, and sends it the archive. It never starts a cluster.
func startRay(ctx context.Context, c *config.Config, l *workArchive, output io.Writer) (scheduler, error) {
	python, err := python.FindPython(c.Python.Executable)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(python, "-c", bootstrap)
	cmd.Env = append([]string{"RAY_USAGE_STATS_ENABLED=0"}, os.Environ()...)
	process, err := proc.Start(cmd, proc.Options{Output: output, PipeStdin: true, PipeStdout: true})
	if err != nil {
		return nil, finding.Refuse("cannot start Python: "+err.Error(), "Name an interpreter that has Ray: --python PATH")
	}
	r := &ray{process: process, notices: make(chan notice, 16), closed: make(chan struct{})}
	go r.readNotices()
	r.send(driverSource)
	r.send(map[string]any{
		"cluster": c.Cluster, "cpus": c.Ray.CPUs, "archive": l.archive, "home": l.home,
		"program": programName, "platform": runtime.GOOS + "/" + runtime.GOARCH,
	})
	if err := r.awaitJoin(ctx, c.Ray.Patience); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *ray) awaitJoin(ctx context.Context, timeout time.Duration) error {
	slow := time.After(2 * showAfter)
	tooSlow := time.After(max(timeout, time.Minute))
	for {
		select {
		case n := <-r.notices:
			r.head = n.Head
			if n.Failure != "" {
				return finding.Refuse(strings.ReplaceAll(strings.TrimSpace(n.Failure), "\n", "\n  "))
			}
			return nil
		case <-slow:
			watchdog.Tell(ctx, "Waiting for Ray to answer, and to take the run's files")
		case <-tooSlow:
			return finding.Refuse(fmt.Sprintf("Ray has not answered in %v", max(timeout, time.Minute)),
				"See whether its head is up: ray status", "If it is only slow, raise ray.patience.")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// send cannot fail unless the driver has died, which a notice then says.
func (r *ray) send(message any) { _ = json.NewEncoder(r.process.Stdin).Encode(message) }

// readNotices passes on the driver's notices, and then its end.
func (r *ray) readNotices() {
	pass := func(n notice) {
		select {
		case r.notices <- n:
		case <-r.closed:
		}
	}
	lines := bufio.NewReader(r.process.Stdout)
	for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
		if n := (notice{}); json.Unmarshal(line, &n) == nil {
			pass(n)
		}
	}
	pass(notice{Failure: "the process that talks to Ray " + r.process.HowItEnded() + "\n" + r.process.LastOutput()})
}

func (r *ray) Head() string { return r.head }

func (r *ray) Notices() <-chan notice { return r.notices }

func (r *ray) Place(placement WorkerConfig, count int) {
	r.send(map[string]any{"post": placement, "count": count})
}

func (r *ray) Close() {
	close(r.closed)
	r.process.Stop(closingTime)
}
