package sweep

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// trialVariable, in a process's environment, makes it a trial's. It then reads a [trialRequest] on standard
// input, and writes each [message] as a line of standard output, after the marker.
const (
	trialVariable = "SUREFOOT_TRIAL"
	marker        = "\x1esurefoot "
)

// orphanTimeout is how long a trial has to save, once its sweep has ended.
const orphanTimeout = time.Minute

type trialRequest struct {
	Version int `json:"version"`
	Cores   int `json:"cores"`
	Job     Job `json:"job"`
	// Owner is the job's.
	Owner string `json:"owner"`
}

// message is a heartbeat if nothing is set. Run comes with progress, once the run's folder is there.
type message struct {
	Progress *Progress `json:"progress,omitempty"`
	Run      string    `json:"run,omitempty"`
	Outcome  *Outcome  `json:"outcome,omitempty"`
}

// IsTrial reports whether a sweep started this process, which should then call [Serve] and exit.
func IsTrial() bool { return os.Getenv(trialVariable) != "" }

// Serve does the job that is on standard input. When that closes, as it does however the sweep
// ends, the run saves and stops.
func Serve(ctx context.Context, commands Commands) {
	_ = os.Unsetenv(trialVariable) // a world may itself run Surefoot
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var mu sync.Mutex
	out := os.Stdout
	os.Stdout = os.Stderr
	send := func(m message) {
		text, _ := json.Marshal(m)
		mu.Lock()
		defer mu.Unlock()
		_, _ = fmt.Fprintf(out, "%s%s\n", marker, text)
	}
	var o trialRequest
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		send(message{Outcome: &Outcome{Status: Interrupted}})
		return
	} else if o.Version != version {
		send(message{Outcome: &Outcome{
			Status:  Stopped,
			Refused: true,
			Error:   "the sweep and its trial are different versions of Surefoot",
		}})
		return
	}
	ctx, stop := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
		time.Sleep(orphanTimeout)
		os.Exit(1)
	}()
	go func() {
		for range time.Tick(heartbeat) {
			send(message{})
		}
	}()
	o.Job.Owner = o.Owner
	t := &trial{Job: o.Job, Commands: commands, send: send}
	c, err := t.config()
	outcome := failed(err)
	if err == nil {
		// threads=0 and workers=0 follow this, so the run's stored settings need not name this machine's cores.
		runtime.GOMAXPROCS(max(o.Cores, c.Threads))
		outcome = t.do(ctx, c)
	}
	send(message{Outcome: &outcome})
}
