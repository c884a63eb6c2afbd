package cluster

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
	"github.com/surefoot-rl/surefoot/internal/train"
)

const (
	// lossesInARow stops the run, if one worker is lost that often without sending experience.
	lossesInARow = 5
	// causeTime is how long a loss waits for Ray to say what caused it.
	causeTime = 2 * time.Second

	nodeAdvice = "Each node needs the world's packages installed. Of your own files, it gets those that ray.carry names."
)

// slot is one worker's share of the worlds. It outlasts the worker's restarts.
type slot struct {
	peer   *peer // or nil
	losses int
	// loss is a finding that is waiting for Ray to give its cause. cause is one that came before its loss.
	loss    *finding.Finding
	cause   string
	changed time.Time
}

// peer is the connection to one run of a worker's process.
type peer struct {
	link    *link[learnerMessage, workerMessage]
	outbox  chan learnerMessage
	waiting atomic.Pointer[string]

	slot  int
	node  string
	ready bool
	throughput
}

// event is a message from a peer, or the error that ended its connection.
type event struct {
	from    *peer
	message workerMessage
	err     error
	at      time.Time
}

// serveWorker carries one worker's messages, both ways, until it is gone.
func (f *WorkerSet) serveWorker(l *link[learnerMessage, workerMessage]) {
	p := &peer{link: l, outbox: make(chan learnerMessage, 16)}
	gone := make(chan struct{})
	defer close(gone)
	go sendLoop(l, p.outbox, gone) // on a goroutine of its own, so that no worker can hold up the learner
	for {
		n, err := l.receive()
		p.waiting.Store(&n.Waiting)
		if err == nil && n.isHeartbeat() {
			continue
		}
		select {
		case f.events <- event{from: p, message: n, err: err, at: time.Now()}:
		case <-f.life.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (f *WorkerSet) noteRejected(host string) {
	headline := fmt.Sprintf("a caller from %s does not have this run's token, and was turned away", host)
	f.log.Add(finding.New(finding.Warning, "worker.refused", headline,
		"It may be a worker of an earlier run that listened on the same port."))
}

// send never blocks. Only a few messages are ever due to a worker, so one with a full outbox is broken.
func (p *peer) send(message learnerMessage) {
	select {
	case p.outbox <- message:
	default:
		p.link.close()
	}
}

func (f *WorkerSet) ready() (peers []*peer) {
	for _, s := range f.slots {
		if s.peer != nil && s.peer.ready {
			peers = append(peers, s.peer)
		}
	}
	return peers
}

func (f *WorkerSet) describe() {
	var nodes []string
	peers := f.ready()
	for _, p := range peers {
		nodes = append(nodes, p.node)
	}
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	f.summary.Store(new(english.Plural(len(peers), "worker", "") + " on " + english.Plural(len(nodes), "Ray node", "")))
}

func (f *WorkerSet) handle(e event) error {
	p, n := e.from, e.message
	switch {
	case n.Hello != nil:
		return f.handleHello(p, *n.Hello)
	case p.node == "" || f.slots[p.slot].peer != p:
		return nil
	case e.err != nil:
		return f.lose(p, e.err.Error())
	}
	for line := range bytes.Lines(n.Prints) {
		_, _ = fmt.Fprintf(f.prints, "[%s] %s", p.node, line)
	}
	for _, t := range n.Findings {
		found := t.on(p.node)
		if t.EpisodeLog != nil && !f.log.Has(found) {
			f.learner.Report(found, t.EpisodeLog)
		}
		f.log.Add(found)
	}
	switch {
	case n.Spec != nil:
		return f.handleSpec(p, n.Spec)
	case n.Need != nil:
		f.sendPolicy(p, *n.Need)
	case n.Chunk != nil:
		if err := f.take(p, n.Chunk, e.at); err != nil {
			return f.lose(p, "its experience cannot be read: "+err.Error())
		}
	case n.Failure != nil:
		return f.handleFailure(p, n.Failure)
	}
	return nil
}

func (f *WorkerSet) handleHello(p *peer, h hello) error {
	f.heardFrom[h.Node] = true
	switch why := f.mismatch(h); {
	case why != "":
		p.send(learnerMessage{Refusal: why})
		return f.rejectNode(h.Node, why)
	case h.Slot < 0 || h.Slot >= len(f.slots) || f.slots[h.Slot].peer != nil:
		// That worker may turn out to be lost, and Ray will then start this one again.
		p.send(learnerMessage{Refusal: fmt.Sprintf("the learner already has a worker %d", h.Slot)})
		return nil
	}
	p.slot = h.Slot
	p.node = cmp.Or(h.Node, "(unnamed)")
	f.slots[h.Slot].peer = p
	first, count := host.Share(f.config.Worlds, len(f.slots), h.Slot)
	p.send(learnerMessage{Job: &job{Settings: f.settings, First: first, Worlds: count}})
	return nil
}

// rejectNode deals with a node that cannot run a worker. Before the run has begun, that refuses the run.
func (f *WorkerSet) rejectNode(node, why string) error {
	headline := fmt.Sprintf("a worker cannot start on node %s", node)
	f.lastEnd = headline + "\n" + why
	if !f.serving {
		return finding.Refuse(headline, why)
	}
	warning := finding.New(finding.Warning, "worker.refused", headline, why, "Training goes on without it.")
	warning.Node = node
	f.log.Add(finding.Apart(warning, node))
	return nil
}

func (f *WorkerSet) handleSpec(p *peer, spec *env.Spec) error {
	f.spec = cmp.Or(f.spec, spec)
	if !reflect.DeepEqual(f.spec, spec) {
		f.disconnect(p)
		return f.rejectNode(p.node, "Its copy of the environment has other spaces than the other workers' have.")
	}
	p.ready = true
	f.describe()
	return nil
}

// sendPolicy answers a worker whose worlds have shown a new group.
func (f *WorkerSet) sendPolicy(p *peer, g neededGroup) {
	if _, err := f.learner.ControllerFor(g.Spaces, g.Whole); err != nil {
		p.send(learnerMessage{Refusal: err.Error()})
		return
	}
	f.policies = nil
	policies := f.learner.Snapshots(func(string, int) bool { return false })
	i := slices.IndexFunc(policies, func(p train.PolicySnapshot) bool { return p.Design.Name == g.Spaces.Name })
	p.send(learnerMessage{Policy: &policies[i]})
}

func (f *WorkerSet) disconnect(p *peer) {
	p.link.close()
	f.slots[p.slot].peer = nil
	f.describe()
}

func (f *WorkerSet) handleFailure(p *peer, why *failure) error {
	f.disconnect(p)
	switch {
	case why.Fault != nil && !p.ready:
		return f.rejectNode(p.node, why.Fault.on(p.node).Error()+"\n"+nodeAdvice)
	case !p.ready:
		return f.rejectNode(p.node, why.Text+"\n"+nodeAdvice)
	case why.Refused:
		return finding.Refuse(why.Text, "That was found on node "+p.node+".")
	case why.Fault == nil:
		return fmt.Errorf("on node %s: %s", p.node, why.Text)
	}
	fault := why.Fault.on(p.node)
	if !why.Stuck {
		f.log.Note(fault)
		return fault
	}
	f.log.Add(fault)
	return f.countLoss(&f.slots[p.slot], fault)
}

// lose handles a worker that has gone without saying why.
func (f *WorkerSet) lose(p *peer, how string) error {
	f.disconnect(p)
	s := &f.slots[p.slot]
	_ = f.reportLoss(s)
	headline := fmt.Sprintf("worker %d, on node %s, is lost: %s", p.slot, p.node, how)
	s.loss = finding.New(finding.Fault, "worker.lost", headline)
	s.loss.Node = p.node
	if s.cause != "" && time.Since(s.changed) < causeTime {
		return f.reportLoss(s)
	}
	s.cause = ""
	s.changed = time.Now()
	return nil
}

func (f *WorkerSet) reportLoss(s *slot) error {
	loss := s.loss
	if loss == nil {
		return nil
	}
	_ = finding.Apart(loss.With(s.cause), loss.Node)
	s.loss = nil
	s.cause = ""
	f.lastEnd = loss.Message
	err := f.countLoss(s, loss)
	if err == nil {
		_ = loss.With("Discarded its unfinished episodes, and went on. Ray starts it again where there is room.")
	}
	f.log.Add(loss)
	return err
}

// countLoss counts a worker's end, and returns its fault if that must stop the run.
func (f *WorkerSet) countLoss(s *slot, fault *finding.Finding) error {
	s.losses++
	if s.losses >= lossesInARow {
		why := fmt.Sprintf("one worker has ended %d times in a row, with no progress between them", s.losses)
		f.log.Add(guard.TooMany(why))
	} else if f.config.Guard.OnFault != "stop" && f.serving {
		return nil
	}
	return fault
}

func (f *WorkerSet) handleNotice(n notice) error {
	switch {
	case n.Failure != "" && f.serving:
		return rayLost(n.Failure)
	case n.Failure != "":
		return finding.Refuse(n.Failure)
	case n.Room != nil:
		f.noteRoom(n)
		return nil
	}
	switch s := &f.slots[n.Slot]; {
	case s.loss != nil:
		s.cause = n.Ended
		return f.reportLoss(s)
	case s.peer != nil:
		s.cause = n.Ended
		s.changed = time.Now()
	case !f.serving, n.Node != "" && !f.heardFrom[n.Node]: // as when a node that joins is behind a firewall
		return f.rejectNode(cmp.Or(n.Node, "(unnamed)"), n.Ended)
	default:
		f.lastEnd = n.Ended
	}
	return nil
}

func (f *WorkerSet) noteRoom(n notice) {
	f.room = n
	headline := fmt.Sprintf("there is room for only %d of the %d workers: each needs %s, and %s",
		*n.Room, len(f.slots), cpus(f.config), n.Resources)
	warning := finding.New(finding.Warning, "worker.pending", headline,
		"The rest start if nodes join. To fit more on each node, lower ray.cpus.")
	if *n.Room < len(f.slots) && f.config.Workers > 0 && !f.serving && !f.log.Has(warning) {
		f.log.Add(warning)
	}
}

// checkTimeouts reports the losses whose causes have not come, and fails if there has been no worker for ray.patience.
func (f *WorkerSet) checkTimeouts() (err error) {
	working, starting := false, false
	for i := range f.slots {
		s := &f.slots[i]
		if s.loss != nil && time.Since(s.changed) >= causeTime {
			err = cmp.Or(err, f.reportLoss(s))
		}
		// A worker that is making its worlds has guard.start_timeout for that, and reports its own failure.
		working, starting = working || s.peer != nil && s.peer.ready, starting || s.peer != nil
	}
	if working {
		f.alone = time.Now()
	}
	if lasted := time.Since(f.alone); err != nil || starting || lasted < f.config.Ray.Patience {
		return err
	}
	headline, lines := noWorker(f.config, f.room, f.lastEnd)
	if !f.serving {
		return finding.Refuse(headline, lines...)
	}
	return finding.New(finding.Fault, "cluster.lost", headline, lines...)
}
