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

// syncEvery is how often a trial's folder is sent back while it trains, and so the most that losing a node costs.
const syncEvery = 30 * time.Second

// runTrials carries out a sweep's jobs, one after another, each in a process of its own as on one machine.
func (w *worker) runTrials(ctx context.Context, placement WorkerConfig, t sweepSetup) error {
	runtime.GOMAXPROCS(max(1, int(math.Ceil(t.CPUs)))) // the runner shares out GOMAXPROCS
	runner, err := sweep.NewProcesses(1, &config.Config{})
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "surefoot-trial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	here := remotePaths{Run: filepath.Join(scratch, "run"), Carried: placement.Carried}
	toNode := func(text string) string { return placement.unpacked(t.Carried.relocate(text)) }
	for {
		job, err := w.takeJob(ctx, here.Run)
		if err == nil {
			err = relocateRun(here.Run, here.Run, toNode, placement.Python)
		}
		if err == nil {
			err = moveJob(&job, here.Run, toNode, placement.Python)
		}
		if err == nil {
			err = w.runTrial(ctx, runner, job, here)
		}
		if err != nil {
			return err
		}
	}
}

func (w *worker) takeJob(ctx context.Context, run string) (job sweep.Job, err error) {
	var received folderReceiver
	defer received.discard()
	for {
		message, err := next(ctx, w.answers)
		switch {
		case err != nil:
			return job, err
		case message.Trial.Archive != nil:
			received.add(message.Trial.Archive)
		case message.Trial.Job != nil:
			if err := os.RemoveAll(run); err != nil {
				return job, err
			} else if err := received.unpack(run); err != nil {
				return job, err
			}
			err := json.Unmarshal(message.Trial.Job, &job)
			return job, err
		}
	}
}

// moveJob rewrites a job's paths and settings so that it runs on this node.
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
	job.Run = run
	job.Config = string(c.TOML())
	job.Changes = changes
	job.Concurrent = 1
	return nil
}

func (w *worker) runTrial(ctx context.Context, runner sweep.Runner, job sweep.Job, here remotePaths) error {
	send := func(r trialReply) error { return w.link.send(workerMessage{TrialReply: &r}) }
	// sendRun fails if a file is removed while it is being sent, as old checkpoints are. The learner then discards the
	// pieces.
	sendRun := func() (err error) {
		from := here
		if exists(here.Run) {
			err = sendFolder(here.Run, func(piece []byte) error { return send(trialReply{Archive: piece}) })
		}
		from.Incomplete = err != nil
		_ = send(trialReply{From: &from})
		return err
	}
	work, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan sweep.Outcome)
	go func() {
		done <- runner.Do(work, job, func(p sweep.Progress) { _ = send(trialReply{Progress: asJSON(p)}) })
	}()
	for due := time.After(syncEvery); ; {
		select {
		case <-w.answers: // this can only be a request to stop
			stop()
		case <-due:
			began := time.Now()
			_ = sendRun()
			due = time.After(max(syncEvery, 10*time.Since(began)))
		case outcome := <-done:
			if err := sendRun(); err != nil {
				return err
			}
			return send(trialReply{Outcome: asJSON(outcome)})
		}
	}
}

func asJSON(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}
