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

// mostAttempts is the lost workers after which a trial is taken to be the cause.
const mostAttempts = 3

// Trials is the sweep.Runner of a cluster. Each job goes to a worker with its run's folder, and the folder comes back.
type Trials struct {
	hub
	config  *config.Config
	carried manifest
	idle    chan *station

	mu       sync.Mutex
	stations int
	alone    time.Time // since when there has been none
	room     notice
	lastEnd  string
	fault    *finding.Finding
}

// station is one life of a worker.
type station struct {
	link  *link[word, news]
	node  string
	inbox chan news
	gone  chan struct{}
	err   error // once it is gone
}

// StartTrials places workers for the trials of a sweep, whose settings are given, and returns when one is ready.
func StartTrials(ctx context.Context, configs []config.Config, workers int) (*Trials, error) {
	t := &Trials{config: &configs[0], carried: manifestOf(trialPaths, configs...), idle: make(chan *station)}
	if err := t.open(ctx, t.config, t.carried, io.Discard, callers{workers, t.attend, func(string) {}}); err != nil {
		return nil, err
	}
	t.locked(func() { t.alone = time.Now() })
	go t.heed()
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
	t.locked(func() { slots = max(1, t.stations) })
	return slots
}

// Fault is the loss of the cluster, if that is what interrupted the sweep.
func (t *Trials) Fault() (fault *finding.Finding) {
	t.locked(func() { fault = t.fault })
	return fault
}

func (t *Trials) heed() {
	for {
		select {
		case <-t.life.Done():
			return
		case n := <-t.placer.Notices():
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

func (t *Trials) attend(l *link[word, news]) {
	first, err := l.receive()
	if err != nil || first.Hello == nil {
		return
	}
	if why := t.mismatch(*first.Hello); why != "" {
		_ = l.send(word{Refusal: why}) // which Ray passes back, as the worker's last words
		_, _ = l.receive()
		return
	}
	s := &station{link: l, node: first.Hello.Node, inbox: make(chan news), gone: make(chan struct{})}
	_ = l.send(word{Terms: &terms{Carried: t.carried, CPUs: t.config.Ray.CPUs}})
	t.locked(func() { t.stations++ })
	defer close(s.gone)
	defer t.locked(func() { t.stations, t.alone = t.stations-1, time.Now() })
	go speak(l, nil, s.gone)
	go t.offer(s)
	for {
		var n news
		if n, s.err = l.receive(); n.Failure != nil {
			s.err = errors.New(n.Failure.Text)
		}
		if s.err != nil {
			return
		} else if n.Receipt != nil {
			select {
			case s.inbox <- n:
			case <-t.life.Done():
			}
		}
	}
}

func (t *Trials) offer(s *station) {
	select {
	case t.idle <- s:
	case <-s.gone:
	}
}

// claim waits for an idle worker. If it is for the first of all, any worker's end is a refusal.
func (t *Trials) claim(ctx context.Context, first bool, tell func(string)) (*station, error) {
	for began, told := time.Now(), (time.Time{}); ; {
		select {
		case s := <-t.idle:
			return s, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(beatEvery / 4):
		}
		room, err := t.despair(first)
		if err != nil {
			return nil, err
		}
		if (isFull(room) || time.Since(began) > showAfter) && time.Since(told) > 30*time.Second {
			told = time.Now()
			tell(awaiting(t.config, room, "a worker", time.Since(began)))
		}
	}
}

func (t *Trials) despair(first bool) (room notice, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	headline, lines := noWorker(t.config, t.room, t.lastEnd)
	switch lost := t.stations == 0 && time.Since(t.alone) > t.config.Ray.Patience; {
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
		loss := finding.New(finding.Fault, "worker.lost", fmt.Sprintf("the trial's worker, on node %s, is lost: %v", s.node, err))
		loss.Node = s.node
		if len(losses)+1 == mostAttempts {
			return sweep.Outcome{Status: sweep.Stopped, Steps: job.From, Fault: true, Error: loss.Error(), Findings: append(losses, loss.Signposted())}
		}
		losses = append(losses, loss.With("Gave the trial to another.").Signposted())
	}
}

// attempt fails only if the worker is gone.
func (t *Trials) attempt(ctx context.Context, s *station, job sweep.Job, progress func(sweep.Progress)) (outcome sweep.Outcome, _ error) {
	send := func(e errand) error { return s.link.send(word{Errand: &e}) }
	if !job.Probe && exists(job.Run) {
		if err := ship(job.Run, func(piece []byte) error { return send(errand{Cargo: piece}) }); err != nil {
			s.link.close()
			return outcome, fmt.Errorf("its folder could not be sent: %w", err)
		}
	}
	_ = send(errand{Job: asJSON(job)})
	defer context.AfterFunc(ctx, func() { _ = send(errand{Stop: true}) })()
	var cargo crate
	var from whereabouts
	var unsaved error
	defer cargo.discard()
	for {
		var r *receipt
		select {
		case n := <-s.inbox:
			r = n.Receipt
		case <-s.gone:
			return outcome, s.err
		}
		switch now := (sweep.Progress{}); {
		case r.Cargo != nil:
			cargo.add(r.Cargo)
		case r.From != nil:
			from = *r.From
			unsaved = t.gather(&cargo, from, job)
		case json.Unmarshal(r.Progress, &now) == nil:
			progress(now)
		default:
			err := json.Unmarshal(r.Outcome, &outcome)
			if err = cmp.Or(err, unsaved); err != nil {
				return sweep.Outcome{Status: sweep.Stopped, Machine: unsaved != nil, Steps: job.From, Error: "its run cannot be kept here: " + err.Error()}, nil
			}
			return onNode(outcome, s.node, t.fromNode(from, job)), nil
		}
	}
}

// gather puts a copy of a run that has arrived in the place of the last.
func (t *Trials) gather(cargo *crate, from whereabouts, job sweep.Job) error {
	defer cargo.discard()
	if from.Torn || job.Probe || cargo.file == nil {
		return cargo.err
	}
	if job.Locate != nil { // the sweep may have been renamed
		job.Run = job.Locate()
	}
	staging := filepath.Join(filepath.Dir(job.Run), ".arriving-"+filepath.Base(job.Run))
	defer func() { _ = os.RemoveAll(staging) }()
	err := cmp.Or(os.RemoveAll(staging), cargo.unpack(staging))
	if err == nil {
		err = naturalise(staging, job.Run, t.fromNode(from, job), t.config.Python.Executable)
	}
	if err == nil {
		err = supplant(job.Run, staging)
	}
	return err
}

// fromNode changes a node's paths to this machine's.
func (t *Trials) fromNode(from whereabouts, job sweep.Job) func(string) string {
	pairs := []string{from.Run, job.Run}
	for _, root := range slices.Concat(t.carried.Roots, t.carried.Parents) {
		pairs = append(pairs, from.Carried+"/"+placeOf(root), root, filepath.Join(from.Carried, placeOf(root)), root)
	}
	return strings.NewReplacer(pairs...).Replace
}

func onNode(o sweep.Outcome, node string, change func(string) string) sweep.Outcome {
	for i, f := range o.Findings {
		f.Node, f.Message = node, change(f.Message)
		o.Findings[i] = *f.With("It happened on node " + node + ".")
	}
	if o.Error != "" {
		o.Error = change(o.Error) + "\n  It happened on node " + node + "."
	}
	return o
}
