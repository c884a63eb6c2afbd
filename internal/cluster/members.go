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
	// lossesInARow stop the run, if one worker has them with no experience between.
	lossesInARow = 5
	// causeTime is how long a loss waits for Ray to say what caused it.
	causeTime = 2 * time.Second

	nodesNeed = "Each node needs the world's packages installed. Of your own files, it gets those that ray.carry names."
)

// slot is the place of one worker, which has a share of the worlds.
type slot struct {
	peer   *peer // or nil
	losses int
	// loss is a finding that waits for its cause, and cause one that came first.
	loss    *finding.Finding
	cause   string
	changed time.Time
}

// peer is one life of a worker.
type peer struct {
	link    *link[word, news]
	outbox  chan word
	waiting atomic.Pointer[string]

	slot  int
	node  string
	ready bool
	pace
}

// event is news from a peer, or with err the end of it.
type event struct {
	from *peer
	news news
	err  error
	at   time.Time
}

// attend carries one worker's messages, both ways, until it is gone.
func (f *WorkerSet) attend(l *link[word, news]) {
	p := &peer{link: l, outbox: make(chan word, 16)}
	gone := make(chan struct{})
	defer close(gone)
	go speak(l, p.outbox, gone) // on a goroutine of its own, so that no worker can hold up the learner
	for {
		n, err := l.receive()
		p.waiting.Store(&n.Waiting)
		if err == nil && n.isBeat() {
			continue
		}
		select {
		case f.events <- event{from: p, news: n, err: err, at: time.Now()}:
		case <-f.life.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (f *WorkerSet) noteStranger(host string) {
	f.log.Add(finding.New(finding.Warning, "worker.refused", fmt.Sprintf("a caller from %s does not have this run's token, and was turned away", host),
		"It may be a worker of an earlier run that listened on the same port."))
}

// say never waits. A worker has a few messages due at most, so one with a full outbox is broken.
func (p *peer) say(message word) {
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
	f.summary.Store(new(english.Plural(len(peers), "worker", "") + " on " + english.Plural(len(slices.Compact(nodes)), "Ray node", "")))
}

func (f *WorkerSet) handle(e event) error {
	p, n := e.from, e.news
	switch {
	case n.Hello != nil:
		return f.welcome(p, *n.Hello)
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
		if t.Tape != nil && !f.log.Has(found) {
			f.learner.Report(found, t.Tape)
		}
		f.log.Add(found)
	}
	switch {
	case n.Spec != nil:
		return f.enlist(p, n.Spec)
	case n.Need != nil:
		f.supply(p, *n.Need)
	case n.Chunk != nil:
		if err := f.take(p, n.Chunk, e.at); err != nil {
			return f.lose(p, "its experience cannot be read: "+err.Error())
		}
	case n.Failure != nil:
		return f.fail(p, n.Failure)
	}
	return nil
}

func (f *WorkerSet) welcome(p *peer, h hello) error {
	f.heardFrom[h.Node] = true
	switch why := f.mismatch(h); {
	case why != "":
		p.say(word{Refusal: why})
		return f.turnDown(h.Node, why)
	case h.Slot < 0 || h.Slot >= len(f.slots) || f.slots[h.Slot].peer != nil:
		p.say(word{Refusal: fmt.Sprintf("the learner already has a worker %d", h.Slot)}) // which may yet prove to be lost
		return nil
	}
	p.slot, p.node, f.slots[h.Slot].peer = h.Slot, cmp.Or(h.Node, "(unnamed)"), p
	first, count := host.Share(f.config.Worlds, len(f.slots), h.Slot)
	p.say(word{Job: &job{Settings: f.settings, First: first, Worlds: count}})
	return nil
}

// turnDown deals with a node that cannot work. That refuses a run that has yet to begin.
func (f *WorkerSet) turnDown(node, why string) error {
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

func (f *WorkerSet) enlist(p *peer, spec *env.Spec) error {
	if f.spec = cmp.Or(f.spec, spec); !reflect.DeepEqual(f.spec, spec) {
		f.dismiss(p)
		return f.turnDown(p.node, "Its copy of the environment has other spaces than the other workers' have.")
	}
	p.ready = true
	f.describe()
	return nil
}

// supply answers a worker whose worlds have shown a new group.
func (f *WorkerSet) supply(p *peer, g env.Group) {
	if _, err := f.learner.RoleFor(g); err != nil {
		p.say(word{Refusal: err.Error()})
		return
	}
	f.players = nil
	players := f.learner.Snapshots(func(string, int) bool { return false })
	p.say(word{Player: &players[slices.IndexFunc(players, func(p train.PolicySnapshot) bool { return p.Design.Name == g.Name })]})
}

func (f *WorkerSet) dismiss(p *peer) {
	p.link.close()
	f.slots[p.slot].peer = nil
	f.describe()
}

func (f *WorkerSet) fail(p *peer, why *failure) error {
	f.dismiss(p)
	switch {
	case why.Fault != nil && !p.ready:
		return f.turnDown(p.node, why.Fault.on(p.node).Error()+"\n"+nodesNeed)
	case !p.ready:
		return f.turnDown(p.node, why.Text+"\n"+nodesNeed)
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
	return f.tally(&f.slots[p.slot], fault)
}

// lose gives up a worker that has not said why it is gone.
func (f *WorkerSet) lose(p *peer, how string) error {
	f.dismiss(p)
	s := &f.slots[p.slot]
	_ = f.fileLoss(s)
	s.loss = finding.New(finding.Fault, "worker.lost", fmt.Sprintf("worker %d, on node %s, is lost: %s", p.slot, p.node, how))
	s.loss.Node = p.node
	if s.cause != "" && time.Since(s.changed) < causeTime {
		return f.fileLoss(s)
	}
	s.cause, s.changed = "", time.Now()
	return nil
}

func (f *WorkerSet) fileLoss(s *slot) error {
	loss := s.loss
	if loss == nil {
		return nil
	}
	_ = finding.Apart(loss.With(s.cause), loss.Node)
	s.loss, s.cause, f.lastEnd = nil, "", loss.Message
	err := f.tally(s, loss)
	if err == nil {
		_ = loss.With("Gave up its open episodes, and went on. Ray starts it again where there is room.")
	}
	f.log.Add(loss)
	return err
}

// tally counts a worker's end, and returns its fault if that must stop the run.
func (f *WorkerSet) tally(s *slot, fault *finding.Finding) error {
	s.losses++
	if s.losses >= lossesInARow {
		f.log.Add(guard.TooMany(fmt.Sprintf("one worker has ended %d times in a row, with no progress between them", s.losses)))
	} else if f.config.Guard.OnFault != "stop" && f.serving {
		return nil
	}
	return fault
}

func (f *WorkerSet) heed(n notice) error {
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
		return f.fileLoss(s)
	case s.peer != nil:
		s.cause, s.changed = n.Ended, time.Now()
	case !f.serving, n.Node != "" && !f.heardFrom[n.Node]: // as when a node that joins is behind a firewall
		return f.turnDown(cmp.Or(n.Node, "(unnamed)"), n.Ended)
	default:
		f.lastEnd = n.Ended
	}
	return nil
}

func (f *WorkerSet) noteRoom(n notice) {
	f.room = n
	warning := finding.New(finding.Warning, "worker.pending", fmt.Sprintf("there is room for only %d of the %d workers: each needs %s, and %s", *n.Room, len(f.slots), cpus(f.config), n.Resources),
		"The rest start if nodes join. To fit more on each node, lower ray.cpus.")
	if *n.Room < len(f.slots) && f.config.Workers > 0 && !f.serving && !f.log.Has(warning) {
		f.log.Add(warning)
	}
}

// checkPatience files the losses whose causes have not come, and ends a wait for workers that none answers.
func (f *WorkerSet) checkPatience() (err error) {
	working, starting := false, false
	for i := range f.slots {
		s := &f.slots[i]
		if s.loss != nil && time.Since(s.changed) >= causeTime {
			err = cmp.Or(err, f.fileLoss(s))
		}
		// One that is making its worlds has guard.start_timeout for that, and says so if it fails.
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
