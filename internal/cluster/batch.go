package cluster

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// A worker is warned of once over half of at least so many of its chunks have come too late.
const judgedChunks = 10

// batch is the experience that has arrived for the next update.
type batch struct {
	steps   atomic.Int64 // in all, since the learner started
	learned int64        // of those, before this batch
	arrived []arrival
	roles   []*rollout.Controller  // that have a harvest
	players []train.PolicySnapshot // the policies that it is ordered with, or nil until an order needs them

	counts   map[string]int64
	measures rollout.Measures
	since    figures
}

type arrival struct {
	slot int
	role *rollout.Controller
	rollout.Batch
}

// figures are sums since the last line of metrics.
type figures struct {
	steps, dropped, lag, mostLag int64
	spent, acting                float64
}

func newBatch() batch { return batch{counts: map[string]int64{}, measures: rollout.Measures{}} }

// take adds a chunk to the batch, unless the policy that acted is too old. Its lives count either way.
func (f *WorkerSet) take(p *peer, c *chunk, at time.Time) error {
	first, count := host.Share(f.config.Worlds, len(f.slots), p.slot)
	if len(p.tickets) == 0 || len(c.Worlds.Counts) != count || len(c.Worlds.Longest) != count || c.Steps < 0 {
		return fmt.Errorf("it has %d steps of %d worlds, for %d orders", c.Steps, len(c.Worlds.Counts), len(p.tickets))
	}
	lag := f.learned - p.answered(c, at).learned
	late := lag > f.mostLag()
	arrived := f.arrived // which keeps none of a chunk that is refused
	for _, b := range c.Groups {
		role := f.learner.Role(b.Group)
		stretches, err := b.unpack(role)
		if err != nil {
			return fmt.Errorf("group %s: %w", b.Group, err)
		}
		if late {
			stretches = f.closures(role, stretches)
		}
		arrived = append(arrived, arrival{p.slot, role, rollout.Batch{Segments: stretches, Lives: b.Lives}})
	}
	f.arrived, f.slots[p.slot].losses = arrived, 0
	copy(f.worlds.Counts[first:], c.Worlds.Counts)
	copy(f.worlds.Longest[first:], c.Worlds.Longest)
	for name, n := range c.Counts {
		f.counts[name] += n
	}
	f.measures.Drain(c.Numbers)
	f.since.spent, f.since.acting = f.since.spent+c.Spent.Seconds(), f.since.acting+c.Spent.Seconds()*c.Acting
	if late {
		f.since.dropped += c.Steps
		f.noteLate(p)
		return nil
	}
	f.steps.Add(c.Steps)
	f.since.steps, f.since.lag, f.since.mostLag = f.since.steps+c.Steps, f.since.lag+lag*c.Steps, max(f.since.mostLag, lag)
	return nil
}

// closures stand for stretches that are dropped. They end each life, so that a replay buffer does
// not join its next stretch to its last, across the gap.
func (f *WorkerSet) closures(role *rollout.Controller, dropped []*trajectory.Segment) []*trajectory.Segment {
	if f.onPolicy() {
		return nil
	}
	for _, s := range dropped {
		s.Truncate(role.Schema.Shape(0), 0)
		s.Ending = env.Dropped
	}
	return dropped
}

func (f *WorkerSet) noteLate(p *peer) {
	p.late++
	if p.chunks < judgedChunks || 2*p.late <= p.chunks || p.warned {
		return
	}
	cure := "One tick of its worlds takes longer than the others need for a whole batch. Mend that node, or raise ppo.batch."
	if !f.onPolicy() {
		cure = "Mend that node, or raise ray.lag, which should be several times the agents of all the worlds together."
	}
	warning := finding.New(finding.Warning, "worker.late", fmt.Sprintf("most of the experience of worker %d, on node %s, comes too late to be learned from", p.slot, p.node), cure)
	p.warned, warning.Node = true, p.node
	f.log.Add(finding.Apart(warning, p.node))
}

// Flush gives each role what has arrived, in the order of the workers.
func (f *WorkerSet) Flush() {
	for _, role := range f.roles {
		role.Batch = rollout.Batch{}
	}
	f.roles = f.roles[:0]
	slices.SortStableFunc(f.arrived, func(a, b arrival) int { return a.slot - b.slot })
	for _, a := range f.arrived {
		h := &a.role.Batch
		h.Segments, h.Lives = append(h.Segments, a.Segments...), append(h.Lives, a.Lives...)
		if !slices.Contains(f.roles, a.role) {
			f.roles = append(f.roles, a.role)
		}
	}
	f.arrived, f.players, f.learned = nil, nil, f.steps.Load()
}

// Steps is the number that have arrived in time. Any goroutine may call it.
func (f *WorkerSet) Steps() int64 { return f.steps.Load() }

// Totals gives what the worlds have counted and measured.
func (f *WorkerSet) Totals() (map[string]int64, rollout.Measures) { return f.counts, f.measures }

// ActingShare is the part of the workers' time, since the last Figures, that went on choosing actions.
func (f *WorkerSet) ActingShare() float64 {
	return f.since.acting / max(f.since.spent, math.SmallestNonzeroFloat64)
}

// Metrics implements train.Remote.
func (f *WorkerSet) Metrics() map[string]float64 {
	s := f.since
	f.since = figures{}
	return map[string]float64{
		"workers": float64(len(f.ready())), "dropped_steps": float64(s.dropped),
		"mean_lag": float64(s.lag) / float64(max(s.steps, 1)), "max_lag": float64(s.mostLag),
		"bytes_in": float64(f.traffic.in.Swap(0)), "bytes_out": float64(f.traffic.out.Swap(0)),
	}
}
