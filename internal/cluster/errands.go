package cluster

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// shipEvery is how often a trial's folder is sent back while it trains, and so the most that losing a node costs.
const shipEvery = 30 * time.Second

// runErrands carries out a sweep's jobs, one after another, each in a process of its own as on one machine.
func (w *worker) runErrands(ctx context.Context, post WorkerConfig, t terms) error {
	runtime.GOMAXPROCS(max(1, int(math.Ceil(t.CPUs)))) // which is what the runner shares out
	runner, err := sweep.NewProcesses(1, &config.Config{})
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "surefoot-trial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	here := whereabouts{Run: filepath.Join(scratch, "run"), Carried: post.Carried}
	toNode := func(text string) string { return post.unpacked(t.Carried.relocate(text)) }
	for {
		job, err := w.takeJob(ctx, here.Run)
		if err == nil {
			err = naturalise(here.Run, here.Run, toNode, post.Python)
		}
		if err == nil {
			err = moveJob(&job, here.Run, toNode, post.Python)
		}
		if err == nil {
			err = w.runErrand(ctx, runner, job, here)
		}
		if err != nil {
			return err
		}
	}
}

func (w *worker) takeJob(ctx context.Context, run string) (job sweep.Job, err error) {
	var cargo crate
	defer cargo.discard()
	for {
		message, err := next(ctx, w.answers)
		switch {
		case err != nil:
			return job, err
		case message.Errand.Cargo != nil:
			cargo.add(message.Errand.Cargo)
		case message.Errand.Job != nil:
			if err := os.RemoveAll(run); err != nil {
				return job, err
			} else if err := cargo.unpack(run); err != nil {
				return job, err
			}
			err := json.Unmarshal(message.Errand.Job, &job)
			return job, err
		}
	}
}

// moveJob makes a job an ordinary one of this node's.
func moveJob(job *sweep.Job, run string, toNode func(string) string, python string) error {
	c, err := revise(job.Config, toNode, nil)
	if err != nil {
		return err
	}
	changes := map[string]string{}
	maps.Copy(changes, job.Changes)
	changes["cluster"], changes["python.executable"] = "none", python
	for key, value := range job.EvalChanges {
		job.EvalChanges[key] = toNode(value)
	}
	job.Run, job.Config, job.Changes, job.Concurrent = run, string(c.TOML()), changes, 1
	return nil
}

func (w *worker) runErrand(ctx context.Context, runner sweep.Runner, job sweep.Job, here whereabouts) error {
	send := func(r receipt) error { return w.link.send(news{Receipt: &r}) }
	// shipRun fails if a file goes while it is being sent, as old checkpoints do. The learner then has no use for the pieces.
	shipRun := func() (err error) {
		from := here
		if exists(here.Run) {
			err = ship(here.Run, func(piece []byte) error { return send(receipt{Cargo: piece}) })
		}
		from.Torn = err != nil
		_ = send(receipt{From: &from})
		return err
	}
	work, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan sweep.Outcome)
	go func() {
		done <- runner.Do(work, job, func(p sweep.Progress) { _ = send(receipt{Progress: asJSON(p)}) })
	}()
	for due := time.After(shipEvery); ; {
		select {
		case <-w.answers: // which can only be a call to stop
			stop()
		case <-due:
			began := time.Now()
			_ = shipRun()
			due = time.After(max(shipEvery, 10*time.Since(began)))
		case outcome := <-done:
			if err := shipRun(); err != nil {
				return err
			}
			return send(receipt{Outcome: asJSON(outcome)})
		}
	}
}

func asJSON(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}
