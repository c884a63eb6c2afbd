package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train"
)

const (
	// A request's deadline is allowance times the time that it should take, plus slack.
	allowance, slack = 1.25, 25 * time.Millisecond
	// firstSteps is the size of the first requests, which measure the workers' speeds.
	firstSteps = 8
	// Off-policy, a worker has its next request while it works on one, so it never waits for the network. All open
	// requests add up to lagShare of ray.lag, which leaves room for uneven speeds.
	requestsAhead, lagShare = 2, 0.7
)

// throughput is a worker's open requests, and how fast it answered the earlier ones.
type throughput struct {
	requests []openRequest
	eras     map[string]int // the version of each opponent pool that it has; nil before its first request
	// rate is in steps a second, and 0 until it is known. delay is the time that the network adds to a request.
	rate         float64
	delay        time.Duration
	chunks, late int
	warned       bool
}

// openRequest is a sampleRequest that has not been answered.
type openRequest struct {
	steps int64
	// learned is the number of steps that its policies had learned from.
	learned       int64
	sent, overdue time.Time
}

// answered closes the oldest request, and updates the rate and the delay.
func (p *throughput) answered(c *chunk, at time.Time) openRequest {
	t := p.requests[0]
	p.requests, p.chunks = p.requests[1:], p.chunks+1
	rate := float64(c.Steps) / max(c.Spent, time.Microsecond).Seconds()
	if p.rate > 0 && p.chunks > 2 { // the first chunk paid for resets and loading
		rate = (p.rate + rate) / 2
	}
	p.rate = rate
	p.delay = (p.delay + max(0, at.Sub(t.sent)-c.Spent)) / 2
	return t
}

func (f *WorkerSet) onPolicy() bool { return f.config.Algorithm().OnPolicy }

func (f *WorkerSet) maxLag() int64 {
	if f.onPolicy() {
		return 0
	}
	return f.config.Ray.Lag
}

// Collect gathers at least so many steps.
func (f *WorkerSet) Collect(steps int64) error {
	defer f.waiting.Store(nil)
	f.alone = time.Now() // no worker could join during the update
	goal := f.learned + steps
	progress := time.Now()
	seen := f.Steps()
	for {
		var wake time.Time
		if f.onPolicy() {
			wake = f.shareBatch(steps, goal-f.Steps())
		} else {
			f.keepBusy()
		}
		if f.Steps() >= goal && wake.IsZero() {
			return nil
		}
		if soon := time.Now().Add(heartbeat / 4); wake.IsZero() || wake.After(soon) {
			wake = soon
		}
		if err := f.handleOne(f.halted, wake); err != nil {
			return err
		}
		if f.Steps() > seen {
			progress = time.Now()
			seen = f.Steps()
		}
		f.noteWait(time.Since(progress))
	}
}

// shareBatch requests the missing steps from the idle workers, in proportion to their speeds. It no longer counts on
// an overdue request. It gives the time at which the next open request becomes overdue, if there is one.
func (f *WorkerSet) shareBatch(whole, missing int64) (wake time.Time) {
	var free, busy []*peer
	now := time.Now()
	peers := f.ready()
	undone := float64(missing)
	for _, p := range peers {
		if len(p.requests) == 0 {
			free = append(free, p)
		} else if t := p.requests[0]; t.learned == f.learned && t.overdue.After(now) {
			missing -= t.steps
			busy = append(busy, p)
		}
	}
	median := medianRate(peers)
	speed := speedOf(free, median)
	// The first worker to be idle leaves shares for those that soon will be.
	even := undone / (speed + speedOf(busy, median))
	// The update waits for every request, so none may take much longer than all the workers need for a whole batch.
	seconds := max(float64(whole)/speedOf(peers, median), 1/cmp.Or(median, 1))
	for i := 0; i < len(free) && missing > 0; i++ {
		rate := cmp.Or(free[i].rate, median, 1)
		steps := max(1, int64(math.Round(min(float64(missing)/speed, even+1/rate)*rate)))
		missing, speed = missing-steps, speed-rate
		if median == 0 {
			f.request(free[i], min(steps, firstSteps), 0)
		} else {
			f.request(free[i], min(steps, max(1, int64(2*seconds*rate))), max(rate, 1/seconds))
		}
	}
	for _, p := range peers {
		if len(p.requests) > 0 {
			if t := p.requests[0]; t.learned == f.learned && t.overdue.After(now) && (wake.IsZero() || t.overdue.Before(wake)) {
				wake = t.overdue
			}
		}
	}
	return wake
}

// keepBusy keeps requestsAhead requests open for every worker, while the run has steps left to take.
func (f *WorkerSet) keepBusy() {
	peers := f.ready()
	median := medianRate(peers)
	left := f.learner.Left() - (f.Steps() - f.learned)
	now := time.Now()
	speed := speedOf(peers, median)
	for _, p := range peers {
		for _, t := range p.requests {
			if t.overdue.After(now) {
				left -= t.steps
			}
		}
	}
	for ahead := range requestsAhead {
		for _, p := range peers {
			share := cmp.Or(p.rate, median, 1) / speed * lagShare / requestsAhead
			if len(p.requests) == ahead && left > 0 {
				steps := min(max(1, int64(share*float64(f.config.Ray.Lag))), left)
				f.request(p, steps, cmp.Or(p.rate, median))
				left -= steps
			}
		}
	}
}

// speedOf adds up some workers' rates.
func speedOf(peers []*peer, median float64) (speed float64) {
	for _, p := range peers {
		speed += cmp.Or(p.rate, median, 1)
	}
	return speed
}

// medianRate is the median of the rates that are known, or 0.
func medianRate(peers []*peer) float64 {
	var rates []float64
	for _, p := range peers {
		if p.rate > 0 {
			rates = append(rates, p.rate)
		}
	}
	slices.Sort(rates)
	if rates == nil {
		return 0
	}
	return rates[len(rates)/2]
}

// request sends the current policies, and asks for steps. The expected rate sets the deadline, and is 0 if unknown.
func (f *WorkerSet) request(p *peer, steps int64, rate float64) {
	o := &sampleRequest{Stage: f.stage, Steps: steps, Within: heartbeat}
	if rate > 0 {
		o.Within = time.Duration(min(float64(steps)/rate*allowance, 1e6)*float64(time.Second)) + slack
	}
	if p.eras == nil {
		first, count := host.Share(f.config.Worlds, len(f.slots), p.slot)
		start := rollout.Snapshot{
			Counts:  f.worlds.Counts[first:][:count],
			Longest: f.worlds.Longest[first:][:count],
		}.Fit(count)
		p.eras, o.Start = map[string]int{}, &start
	}
	o.Policies = f.policiesFor(p)
	o.Odds = f.odds
	p.send(learnerMessage{Sample: o})
	now := time.Now()
	ahead := time.Duration(len(p.requests) + 1)
	p.requests = append(p.requests, openRequest{
		steps:   steps,
		learned: f.learned,
		sent:    now,
		overdue: now.Add(ahead*o.Within + 2*p.delay + slack),
	})
}

// policiesFor shares one copy of the policies among all the requests between two updates.
func (f *WorkerSet) policiesFor(p *peer) []train.PolicySnapshot {
	if f.policies == nil {
		f.policies = f.learner.Snapshots(func(string, int) bool { return true })
		f.odds = f.learner.Odds()
	}
	policies := f.policies
	isNew := func(each train.PolicySnapshot) bool { return each.Era != p.eras[each.Design.Name] }
	if slices.ContainsFunc(policies, isNew) {
		policies = f.learner.Snapshots(func(group string, era int) bool { return p.eras[group] == era })
	}
	for _, each := range policies {
		p.eras[each.Design.Name] = each.Era
	}
	return policies
}

// noteWait records what the run is waiting for, if no steps have come for a while.
func (f *WorkerSet) noteWait(lasted time.Duration) {
	text := ""
	if peers := f.ready(); lasted >= showAfter && len(peers) == 0 {
		text = f.awaited(lasted)
	} else if lasted >= showAfter {
		for _, p := range peers {
			if own := *p.waiting.Load(); own != "" {
				text = fmt.Sprintf("%s, on node %s", own, p.node)
			}
		}
	}
	f.waiting.Store(&text)
}
