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
	"github.com/surefoot-rl/surefoot/internal/train/league"
)

// A worker gets a warning once it has sent this many chunks, and over half of them came too late.
const minChunksToWarn = 10

// batch is the experience that has arrived for the next update.
type batch struct {
	steps       atomic.Int64 // in all, since the learner started
	learned     int64        // of those, before this batch
	arrived     []arrival
	controllers []*rollout.Controller  // those whose Batch has been filled
	policies    []train.PolicySnapshot // the policies sent with its requests, or nil until one needs them
	odds        league.Odds            // sent with them

	// The matches that have arrived become the results at a flush.
	matches, results []rollout.Result

	counts   map[string]int64
	measures rollout.Measures
	since    counters
}

type arrival struct {
	slot       int
	controller *rollout.Controller
	rollout.Batch
}

// counters are sums since the last line of metrics.
type counters struct {
	steps, dropped, lag, maxLag int64
	spent, acting               float64
}

func newBatch() batch { return batch{counts: map[string]int64{}, measures: rollout.Measures{}} }

// take adds a chunk to the batch, unless the policy that acted is too old. Its lives count either way.
func (f *WorkerSet) take(p *peer, c *chunk, at time.Time) error {
	first, count := host.Share(f.config.Worlds, len(f.slots), p.slot)
	if len(p.requests) == 0 || len(c.Worlds.Counts) != count || len(c.Worlds.Longest) != count || c.Steps < 0 {
		return fmt.Errorf("it has %d steps of %d worlds, for %d requests", c.Steps, len(c.Worlds.Counts), len(p.requests))
	}
	lag := f.learned - p.answered(c, at).learned
	late := lag > f.maxLag()
	arrived := f.arrived // a copy, so that nothing of a refused chunk is kept
	for _, b := range c.Groups {
		controller := f.learner.Controller(b.Group)
		segments, err := b.unpack(controller)
		if err != nil {
			return fmt.Errorf("group %s: %w", b.Group, err)
		}
		if late {
			segments = f.endMarkers(controller, segments)
		}
		received := rollout.Batch{Segments: segments, Lives: b.Lives, Arrears: b.Arrears}
		arrived = append(arrived, arrival{slot: p.slot, controller: controller, Batch: received})
	}
	f.arrived, f.slots[p.slot].losses = arrived, 0
	f.matches = append(f.matches, c.Results...)
	copy(f.worlds.Counts[first:], c.Worlds.Counts)
	copy(f.worlds.Longest[first:], c.Worlds.Longest)
	for name, n := range c.Counts {
		f.counts[name] += n
	}
	f.measures.Drain(c.Measures)
	f.since.spent += c.Spent.Seconds()
	f.since.acting += c.Spent.Seconds() * c.Acting
	if late {
		f.since.dropped += c.Steps
		f.noteLate(p)
		return nil
	}
	f.steps.Add(c.Steps)
	f.since.steps += c.Steps
	f.since.lag += lag * c.Steps
	f.since.maxLag = max(f.since.maxLag, lag)
	return nil
}

// endMarkers replace segments that are dropped. Each ends its life, so that a replay buffer does not join the segments
// before and after the gap.
func (f *WorkerSet) endMarkers(controller *rollout.Controller, dropped []*trajectory.Segment) []*trajectory.Segment {
	if f.onPolicy() {
		return nil
	}
	for _, s := range dropped {
		s.Truncate(controller.Schema.Shape(0), 0)
		s.Ending = env.Dropped
	}
	return dropped
}

func (f *WorkerSet) noteLate(p *peer) {
	p.late++
	if p.chunks < minChunksToWarn || 2*p.late <= p.chunks || p.warned {
		return
	}
	advice := "One step of its worlds takes longer than the other workers need for a whole batch. " +
		"Fix that node, or raise " + f.config.Algorithm().Section + ".batch."
	if !f.onPolicy() {
		advice = "Fix that node, or raise ray.lag, which should be several times the total number of agents."
	}
	headline := fmt.Sprintf("most of the experience of worker %d, on node %s, comes too late to be learned from",
		p.slot, p.node)
	warning := finding.New(finding.Warning, "worker.late", headline, advice)
	p.warned, warning.Node = true, p.node
	f.log.Add(finding.Apart(warning, p.node))
}

// Flush gives each controller the experience that has arrived for it, in the order of the workers.
func (f *WorkerSet) Flush() {
	for _, controller := range f.controllers {
		controller.Batch = rollout.Batch{}
	}
	f.controllers = f.controllers[:0]
	slices.SortStableFunc(f.arrived, func(a, b arrival) int { return a.slot - b.slot })
	for _, a := range f.arrived {
		h := &a.controller.Batch
		h.Segments = append(h.Segments, a.Segments...)
		h.Lives = append(h.Lives, a.Lives...)
		h.Arrears += a.Arrears
		if !slices.Contains(f.controllers, a.controller) {
			f.controllers = append(f.controllers, a.controller)
		}
	}
	f.arrived = nil
	f.results, f.matches = f.matches, nil
	f.policies = nil
	f.learned = f.steps.Load()
}

// Results lists the matches of self-play that the last flush took.
func (f *WorkerSet) Results() []rollout.Result { return f.results }

// Rivals lists none, since each worker keeps the past selves that its own worlds are playing.
func (*WorkerSet) Rivals() []int64 { return nil }

// Steps counts the steps that arrived in time to be learned from. Any goroutine may call it.
func (f *WorkerSet) Steps() int64 { return f.steps.Load() }

// Totals gives what the worlds have counted and measured.
func (f *WorkerSet) Totals() (map[string]int64, rollout.Measures) { return f.counts, f.measures }

// ActingShare is the fraction of the workers' time, since the last Metrics, that was spent choosing actions.
func (f *WorkerSet) ActingShare() float64 {
	return f.since.acting / max(f.since.spent, math.SmallestNonzeroFloat64)
}

// Metrics implements train.Remote.
func (f *WorkerSet) Metrics() map[string]float64 {
	s := f.since
	f.since = counters{}
	return map[string]float64{
		"workers": float64(len(f.ready())), "dropped_steps": float64(s.dropped),
		"mean_lag": float64(s.lag) / float64(max(s.steps, 1)), "max_lag": float64(s.maxLag),
		"bytes_in": float64(f.traffic.in.Swap(0)), "bytes_out": float64(f.traffic.out.Swap(0)),
	}
}
