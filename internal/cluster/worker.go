package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// WorkerConfig is what a worker is told as it starts.
type WorkerConfig struct {
	// Address is the learner's.
	Address string `json:"address"`
	Token   string `json:"token"`
	Slot    int    `json:"slot"`
	// Node names the machine, Python is its interpreter, and Carried the folder of the files sent to it.
	Node    string `json:"node"`
	Python  string `json:"python"`
	Carried string `json:"carried"`
}

// Worlds says which of a run's worlds to make.
type Worlds struct {
	Settings     config.Settings
	First, Count int
	Prints       io.Writer
}

// OpenWorlds makes worlds, does the work, and closes them.
type OpenWorlds func(ctx context.Context, w Worlds, work func(*config.Config, runner.Runtime) error) error

// maxPrints is the most of what the worlds print that goes in one message. The rest is left out.
const maxPrints = 1 << 18

// worker is the process on a node that runs some of the worlds.
type worker struct {
	link              *link[workerMessage, learnerMessage]
	requests, answers chan learnerMessage
	runtime           atomic.Pointer[runner.Runtime]

	mu          sync.Mutex
	prints      []byte
	episodeLogs map[string]*episodelog.Log // by the headline of a finding that has yet to be sent
	// sending keeps findings in the order in which they came.
	sending sync.Mutex
}

// Work serves a learner until that is gone or ctx ends.
func Work(ctx context.Context, placement WorkerConfig, version string, open OpenWorlds) error {
	l, err := dial(ctx, placement)
	if err != nil {
		return err
	}
	defer l.close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &worker{
		link:        l,
		requests:    make(chan learnerMessage, 16),
		answers:     make(chan learnerMessage, 1),
		episodeLogs: map[string]*episodelog.Log{},
	}
	_ = l.send(workerMessage{Hello: &hello{Version: version, Slot: placement.Slot, Node: placement.Node}})
	go func() { cancel(fmt.Errorf("the learner at %s is gone: %w", placement.Address, w.listen())) }()
	go w.beat(ctx)

	first, err := next(ctx, w.answers)
	if err != nil {
		return err
	}
	var worlds Worlds
	if first.Sweep != nil {
		err = w.runTrials(ctx, placement, *first.Sweep)
	} else if worlds, err = placement.worlds(first.Job, w); err == nil {
		err = open(ctx, worlds, func(c *config.Config, m runner.Runtime) error { return w.serve(ctx, c, m) })
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w.send(workerMessage{Failure: failureOf(err)})
	select { // closing first could make the system discard that message
	case <-ctx.Done():
	case <-time.After(idleTimeout):
	}
	return err
}

func dial(ctx context.Context, placement WorkerConfig) (*link[workerMessage, learnerMessage], error) {
	raw, err := (&net.Dialer{Timeout: idleTimeout / 2}).DialContext(ctx, "tcp", placement.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the learner at %s: %w\n"+
			"  If a firewall is in the way, or the nodes know that machine by another address: --set ray.listen=IP:PORT",
			placement.Address, err)
	}
	conn := tls.Client(idleTimeoutConn{raw, &traffic{}}, tlsConfig(placement.Token))
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, finding.Refuse(fmt.Sprintf("cannot talk to the learner at %s: %v", placement.Address, err))
	}
	return newLink[workerMessage, learnerMessage](conn), nil
}

// unpacked changes filesMark to this node's folder.
func (p WorkerConfig) unpacked(text string) string {
	return strings.ReplaceAll(text, filesMark, p.Carried)
}

// worlds adapts a job's settings to this node.
func (p WorkerConfig) worlds(j *job, prints io.Writer) (Worlds, error) {
	settings, err := config.Parse("the learner's settings", []byte(j.Settings))
	if err != nil {
		return Worlds{}, err
	}
	rewrite(settings, p.unpacked)
	cpus, _ := settings["ray.cpus"].(float64)
	settings["threads"] = max(1, math.Ceil(cpus))
	settings["workers"] = max(1, math.Ceil(cpus))
	settings["python.executable"] = p.Python
	return Worlds{Settings: settings, First: j.First, Count: j.Worlds, Prints: prints}, nil
}

func (w *worker) listen() error {
	for {
		message, err := w.link.receive()
		switch {
		case err != nil:
			return err
		case message.Sample != nil:
			w.requests <- message
		case message != learnerMessage{}:
			w.answers <- message
		}
	}
}

func next(ctx context.Context, from <-chan learnerMessage) (message learnerMessage, err error) {
	select {
	case message = <-from:
	case <-ctx.Done():
		select { // a refusal is followed at once by the end of the link
		case message = <-from:
		default:
			return message, context.Cause(ctx)
		}
	}
	if message.Refusal != "" {
		return message, finding.Refuse(message.Refusal)
	}
	return message, nil
}

func (w *worker) beat(ctx context.Context) {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case <-ticks:
			w.send(workerMessage{})
		case <-ctx.Done():
			return
		}
	}
}

// send sends a message, with all that has been found and printed since the last. If that fails, listen will too.
func (w *worker) send(n workerMessage) {
	w.sending.Lock()
	defer w.sending.Unlock()
	var found []finding.Finding
	if m := w.runtime.Load(); m != nil {
		found = m.Log.Drain()
		n.Waiting = m.Watchdog.Waiting()
	}
	w.mu.Lock()
	for _, f := range found {
		t := encodeFinding(&f)
		t.EpisodeLog = w.episodeLogs[f.Headline()]
		n.Findings = append(n.Findings, t)
		delete(w.episodeLogs, f.Headline())
	}
	n.Prints, w.prints = w.prints, nil
	w.mu.Unlock()
	_ = w.link.send(n)
}

// Write takes what the worlds print.
func (w *worker) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.prints) < maxPrints {
		w.prints = append(w.prints, text...)
	}
	return len(text), nil
}

func (w *worker) keepEpisodeLog(f *finding.Finding, episode *episodelog.Log) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.episodeLogs[f.Headline()] = episode.Clone()
}

// stuck is a hang in the worker's own process.
type stuck struct{ error }

func failureOf(err error) *failure {
	hang, isStuck := errors.AsType[stuck](err)
	if fault, ok := errors.AsType[*finding.Finding](cmp.Or(hang.error, err)); ok {
		return &failure{Fault: new(encodeFinding(fault)), Stuck: isStuck}
	}
	_, refused := errors.AsType[*finding.Refusal](err)
	return &failure{Text: err.Error(), Refused: refused}
}

// serve handles requests on another goroutine, so that a stuck world cannot keep the worker from ending.
func (w *worker) serve(ctx context.Context, c *config.Config, m runner.Runtime) error {
	w.runtime.Store(&m)
	defer m.Watchdog.Start(watchdog.Unobserved(ctx))()
	w.send(workerMessage{Spec: new(m.Hosts.Spec())})
	done := make(chan error, 1)
	go func() { done <- w.serveRequests(ctx, c, m) }()
	select {
	case err := <-done:
		return err
	case hang := <-m.Watchdog.Stuck():
		return stuck{hang.Finding}
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *worker) serveRequests(ctx context.Context, c *config.Config, m runner.Runtime) error {
	actors := &train.RemoteActor{Config: c, Ask: func(spaces, whole env.Group) (train.PolicySnapshot, error) {
		w.send(workerMessage{Need: &neededGroup{spaces, whole}})
		answer, err := next(ctx, w.answers)
		return *cmp.Or(answer.Policy, &train.PolicySnapshot{}), err
	}}
	var collector *rollout.Collector
	for {
		message, err := next(ctx, w.requests)
		for i := 0; err == nil && i < len(message.Sample.Policies); i++ {
			err = actors.Take(message.Sample.Policies[i])
		}
		if err == nil && collector == nil {
			if collector, err = actors.Collector(m, w.keepEpisodeLog); err == nil {
				defer collector.Close()
				defer context.AfterFunc(ctx, collector.Halt)()
				err = collector.Load(*message.Sample.Start)
			}
		}
		if err != nil {
			return err
		}
		collected, err := collect(message.Sample, collector, actors)
		if err != nil {
			return err
		}
		w.send(workerMessage{Chunk: collected})
	}
}

func collect(o *sampleRequest, collector *rollout.Collector, actors *train.RemoteActor) (*chunk, error) {
	before := collector.Steps()
	began := time.Now()
	clear(collector.Counts)
	collector.SetStage(o.Stage)
	actors.Odds = o.Odds
	if err := collector.CollectWithin(o.Steps, o.Within); err != nil {
		return nil, err
	}
	collector.Flush()
	c := &chunk{
		Steps:    collector.Steps() - before,
		Acting:   collector.ActingShare(),
		Results:  collector.Results(),
		Counts:   collector.Counts,
		Measures: rollout.Measures{},
	}
	c.Measures.Drain(collector.Measures)
	collector.Count(&c.Worlds)
	for _, controller := range collector.Flushed() {
		if actors.Owns(controller) {
			c.Groups = append(c.Groups, pack(controller))
		}
	}
	c.Spent = time.Since(began)
	return c, nil
}
