package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// maxAttempts is how many workers a trial may lose before the trial is taken to be the cause.
const maxAttempts = 3

// Trials is the sweep.Runner of a cluster. Each job goes to a worker with its run's folder, and the folder comes back.
type Trials struct {
	coordinator
	config  *config.Config
	carried manifest
	idle    chan *trialWorker

	mu      sync.Mutex
	workers int
	alone   time.Time // since when there has been none
	room    notice
	lastEnd string
	fault   *finding.Finding
}

// trialWorker is the connection to one run of a worker's process.
type trialWorker struct {
	link  *link[learnerMessage, workerMessage]
	node  string
	inbox chan workerMessage
	gone  chan struct{}
	err   error // once it is gone
}

// StartTrials places workers for the trials of a sweep, whose settings are given, and returns when one is ready.
func StartTrials(ctx context.Context, configs []config.Config, workers int) (*Trials, error) {
	t := &Trials{config: &configs[0], carried: manifestOf(trialPaths, configs...), idle: make(chan *trialWorker)}
	o := workerOptions{count: workers, serveWorker: t.serveWorker, rejected: func(string) {}}
	if err := t.open(ctx, t.config, t.carried, io.Discard, o); err != nil {
		return nil, err
	}
	t.locked(func() { t.alone = time.Now() })
	go t.readNotices()
	first, err := t.claim(ctx, true, func(waiting string) { watchdog.Tell(ctx, waiting) })
	if err != nil {
		t.Close()
		return nil, err
	}
	go t.offer(first)
	return t, nil
}

func (t *Trials) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// Slots is the number of workers that there are now, so a node that joins is used.
func (t *Trials) Slots() (slots int) {
	t.locked(func() { slots = max(1, t.workers) })
	return slots
}

// Fault is the loss of the cluster, if that is what interrupted the sweep.
func (t *Trials) Fault() (fault *finding.Finding) {
	t.locked(func() { fault = t.fault })
	return fault
}

func (t *Trials) readNotices() {
	for {
		select {
		case <-t.life.Done():
			return
		case n := <-t.scheduler.Notices():
			t.locked(func() {
				switch {
				case n.Failure != "":
					t.fault = cmp.Or(t.fault, rayLost(n.Failure))
				case n.Room != nil:
					t.room = n
				default:
					t.lastEnd = fmt.Sprintf("A worker ended on node %s. %s", cmp.Or(n.Node, "(unnamed)"), n.Ended)
				}
			})
		}
	}
}

func (t *Trials) serveWorker(l *link[learnerMessage, workerMessage]) {
	first, err := l.receive()
	if err != nil || first.Hello == nil {
		return
	}
	if why := t.mismatch(*first.Hello); why != "" {
		_ = l.send(learnerMessage{Refusal: why}) // the worker prints it, and Ray reports that
		_, _ = l.receive()
		return
	}
	s := &trialWorker{link: l, node: first.Hello.Node, inbox: make(chan workerMessage), gone: make(chan struct{})}
	_ = l.send(learnerMessage{Sweep: &sweepSetup{Carried: t.carried, CPUs: t.config.Ray.CPUs}})
	t.locked(func() { t.workers++ })
	defer close(s.gone)
	defer t.locked(func() {
		t.workers--
		t.alone = time.Now()
	})
	go sendLoop(l, nil, s.gone)
	go t.offer(s)
	for {
		var n workerMessage
		n, s.err = l.receive()
		if n.Failure != nil {
			s.err = errors.New(n.Failure.Text)
		}
		if s.err != nil {
			return
		} else if n.TrialReply != nil {
			select {
			case s.inbox <- n:
			case <-t.life.Done():
			}
		}
	}
}

func (t *Trials) offer(s *trialWorker) {
	select {
	case t.idle <- s:
	case <-s.gone:
	}
}

// claim waits for an idle worker. While it waits for the sweep's first, any worker that ends refuses the sweep.
func (t *Trials) claim(ctx context.Context, first bool, show func(string)) (*trialWorker, error) {
	var lastShown time.Time
	for began := time.Now(); ; {
		select {
		case s := <-t.idle:
			return s, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(heartbeat / 4):
		}
		room, err := t.checkTimeout(first)
		if err != nil {
			return nil, err
		}
		if (isFull(room) || time.Since(began) > showAfter) && time.Since(lastShown) > 30*time.Second {
			lastShown = time.Now()
			show(awaiting(t.config, room, "a worker", time.Since(began)))
		}
	}
}

func (t *Trials) checkTimeout(first bool) (room notice, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	headline, lines := noWorker(t.config, t.room, t.lastEnd)
	switch lost := t.workers == 0 && time.Since(t.alone) > t.config.Ray.Patience; {
	case t.fault != nil:
		return t.room, t.fault
	case first && t.lastEnd != "":
		return t.room, finding.Refuse("a worker cannot start", t.lastEnd)
	case first && lost:
		return t.room, finding.Refuse(headline, lines...)
	case lost:
		t.fault = finding.New(finding.Fault, "cluster.lost", headline, lines...)
		return t.room, t.fault
	}
	return t.room, nil
}

// Do implements sweep.Runner. A job whose worker is lost goes to another, from the last copy of its folder.
func (t *Trials) Do(ctx context.Context, job sweep.Job, progress func(sweep.Progress)) sweep.Outcome {
	var losses []finding.Finding
	for {
		s, err := t.claim(ctx, false, func(waiting string) { progress(sweep.Progress{Steps: job.From, Waiting: waiting}) })
		if err != nil {
			return sweep.Outcome{Status: sweep.Interrupted}
		}
		outcome, err := t.attempt(ctx, s, job, progress)
		if err == nil {
			go t.offer(s)
			outcome.Findings = append(losses, outcome.Findings...)
			return outcome
		}
		headline := fmt.Sprintf("the trial's worker, on node %s, is lost: %v", s.node, err)
		loss := finding.New(finding.Fault, "worker.lost", headline)
		loss.Node = s.node
		if len(losses)+1 == maxAttempts {
			return sweep.Outcome{
				Status:   sweep.Stopped,
				Steps:    job.From,
				Fault:    true,
				Error:    loss.Error(),
				Findings: append(losses, loss.WithExplainHint()),
			}
		}
		losses = append(losses, loss.With("Gave the trial to another worker.").WithExplainHint())
	}
}

// attempt fails only if the worker is gone.
func (t *Trials) attempt(
	ctx context.Context, s *trialWorker, job sweep.Job, progress func(sweep.Progress),
) (outcome sweep.Outcome, _ error) {
	send := func(e trialRequest) error { return s.link.send(learnerMessage{Trial: &e}) }
	if !job.Probe && exists(job.Run) {
		if err := sendFolder(job.Run, func(piece []byte) error { return send(trialRequest{Archive: piece}) }); err != nil {
			s.link.close()
			return outcome, fmt.Errorf("its folder could not be sent: %w", err)
		}
	}
	_ = send(trialRequest{Job: asJSON(job)})
	defer context.AfterFunc(ctx, func() { _ = send(trialRequest{Stop: true}) })()
	var received folderReceiver
	var from remotePaths
	var unsaved error
	defer received.discard()
	for {
		var r *trialReply
		select {
		case n := <-s.inbox:
			r = n.TrialReply
		case <-s.gone:
			return outcome, s.err
		}
		switch now := (sweep.Progress{}); {
		case r.Archive != nil:
			received.add(r.Archive)
		case r.From != nil:
			from = *r.From
			unsaved = t.saveRun(&received, from, job)
		case json.Unmarshal(r.Progress, &now) == nil:
			progress(now)
		default:
			err := json.Unmarshal(r.Outcome, &outcome)
			if err = cmp.Or(err, unsaved); err != nil {
				return sweep.Outcome{
					Status:  sweep.Stopped,
					Machine: unsaved != nil,
					Steps:   job.From,
					Error:   "its run cannot be saved on this machine: " + err.Error(),
				}, nil
			}
			return onNode(outcome, s.node, t.fromNode(from, job)), nil
		}
	}
}

// saveRun replaces a trial's run with the copy that has arrived.
func (t *Trials) saveRun(received *folderReceiver, from remotePaths, job sweep.Job) error {
	defer received.discard()
	if from.Incomplete || job.Probe || received.file == nil {
		return received.err
	}
	if job.Locate != nil { // the sweep may have been renamed
		job.Run = job.Locate()
	}
	staging := filepath.Join(filepath.Dir(job.Run), ".arriving-"+filepath.Base(job.Run))
	defer func() { _ = os.RemoveAll(staging) }()
	err := cmp.Or(os.RemoveAll(staging), received.unpack(staging))
	if err == nil {
		err = relocateRun(staging, job.Run, t.fromNode(from, job), t.config.Python.Executable)
	}
	if err == nil {
		err = replaceRun(job.Run, staging)
	}
	return err
}

// fromNode changes a node's paths to this machine's.
func (t *Trials) fromNode(from remotePaths, job sweep.Job) func(string) string {
	pairs := []string{from.Run, job.Run}
	for _, root := range slices.Concat(t.carried.Roots, t.carried.Parents) {
		pairs = append(pairs, from.Carried+"/"+archivePath(root), root, filepath.Join(from.Carried, archivePath(root)), root)
	}
	return strings.NewReplacer(pairs...).Replace
}

func onNode(o sweep.Outcome, node string, change func(string) string) sweep.Outcome {
	for i, f := range o.Findings {
		f.Node = node
		f.Message = change(f.Message)
		o.Findings[i] = *f.With("It happened on node " + node + ".")
	}
	if o.Error != "" {
		o.Error = change(o.Error) + "\n  It happened on node " + node + "."
	}
	return o
}
