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
	// A worker gets so many times what an order should take, and some slack, before it must send what it has.
	allowance, slack = 1.25, 25 * time.Millisecond
	// firstSteps is the order by which the speed of the first workers is found.
	firstSteps = 8
	// Off-policy, a worker has its next order while it fills one, so it never waits for the network.
	// All the orders together come to a share of ray.lag, which leaves room for uneven speeds.
	ordersAhead, lagShare = 2, 0.7
)

// pace is a worker's open orders, and how it has filled the earlier ones.
type pace struct {
	tickets []ticket
	eras    map[string]int // of the past selves that it has been sent; nil before its first order
	// rate is in steps a second, and 0 until it is known. delay is what the network adds to an order.
	rate         float64
	delay        time.Duration
	chunks, late int
	warned       bool
}

// ticket is an open order.
type ticket struct {
	steps int64
	// learned is the steps that its policies had learned from.
	learned       int64
	sent, overdue time.Time
}

// answered closes the oldest order.
func (p *pace) answered(c *chunk, at time.Time) ticket {
	t := p.tickets[0]
	p.tickets, p.chunks = p.tickets[1:], p.chunks+1
	rate := float64(c.Steps) / max(c.Spent, time.Microsecond).Seconds()
	if p.rate > 0 && p.chunks > 2 { // the first chunk paid for resets and loading
		rate = (p.rate + rate) / 2
	}
	p.rate, p.delay = rate, (p.delay+max(0, at.Sub(t.sent)-c.Spent))/2
	return t
}

func (f *WorkerSet) onPolicy() bool { return f.config.Algorithm().OnPolicy }

func (f *WorkerSet) mostLag() int64 {
	if f.onPolicy() {
		return 0
	}
	return f.config.Ray.Lag
}

// Collect gathers at least so many steps.
func (f *WorkerSet) Collect(steps int64) error {
	defer f.waiting.Store(nil)
	f.alone = time.Now() // while it learned, no worker could have been let in
	goal, progress, seen := f.learned+steps, time.Now(), f.Steps()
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
		if soon := time.Now().Add(beatEvery / 4); wake.IsZero() || wake.After(soon) {
			wake = soon
		}
		if err := f.attendOne(f.halted, wake); err != nil {
			return err
		}
		if f.Steps() > seen {
			progress, seen = time.Now(), f.Steps()
		}
		f.noteWait(time.Since(progress))
	}
}

// shareBatch orders the missing steps from the workers that are free, each by its speed. An order
// that is overdue is counted on no more. It gives the time at which the next will be, if any is open.
func (f *WorkerSet) shareBatch(whole, missing int64) (wake time.Time) {
	var free, busy []*peer
	now, peers, undone := time.Now(), f.ready(), float64(missing)
	for _, p := range peers {
		if len(p.tickets) == 0 {
			free = append(free, p)
		} else if t := p.tickets[0]; t.learned == f.learned && t.overdue.After(now) {
			missing, busy = missing-t.steps, append(busy, p)
		}
	}
	usual := usualRate(peers)
	speed := speedOf(free, usual)
	// The first to be free leaves their shares for those that soon will be.
	even := undone / (speed + speedOf(busy, usual))
	// The update waits for every order, so none may need much more than all the workers do for a whole batch.
	seconds := max(float64(whole)/speedOf(peers, usual), 1/cmp.Or(usual, 1))
	for i := 0; i < len(free) && missing > 0; i++ {
		rate := cmp.Or(free[i].rate, usual, 1)
		steps := max(1, int64(math.Round(min(float64(missing)/speed, even+1/rate)*rate)))
		missing, speed = missing-steps, speed-rate
		if usual == 0 {
			f.order(free[i], min(steps, firstSteps), 0)
		} else {
			f.order(free[i], min(steps, max(1, int64(2*seconds*rate))), max(rate, 1/seconds))
		}
	}
	for _, p := range peers {
		if len(p.tickets) > 0 {
			if t := p.tickets[0]; t.learned == f.learned && t.overdue.After(now) && (wake.IsZero() || t.overdue.Before(wake)) {
				wake = t.overdue
			}
		}
	}
	return wake
}

// keepBusy gives every worker its orders, for as long as the run has steps left to take.
func (f *WorkerSet) keepBusy() {
	peers := f.ready()
	usual, left, now := usualRate(peers), f.learner.Left()-(f.Steps()-f.learned), time.Now()
	speed := speedOf(peers, usual)
	for _, p := range peers {
		for _, t := range p.tickets {
			if t.overdue.After(now) {
				left -= t.steps
			}
		}
	}
	for ahead := range ordersAhead {
		for _, p := range peers {
			if share := cmp.Or(p.rate, usual, 1) / speed * lagShare / ordersAhead; len(p.tickets) == ahead && left > 0 {
				steps := min(max(1, int64(share*float64(f.config.Ray.Lag))), left)
				f.order(p, steps, cmp.Or(p.rate, usual))
				left -= steps
			}
		}
	}
}

// speedOf adds up some workers' rates.
func speedOf(peers []*peer, usual float64) (speed float64) {
	for _, p := range peers {
		speed += cmp.Or(p.rate, usual, 1)
	}
	return speed
}

// usualRate is the median of those that are known, or 0.
func usualRate(peers []*peer) float64 {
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

// order sends the policies as they stand, and asks for steps at a rate, which is 0 if unknown.
func (f *WorkerSet) order(p *peer, steps int64, rate float64) {
	o := &order{Steps: steps, Within: beatEvery}
	if rate > 0 {
		o.Within = time.Duration(min(float64(steps)/rate*allowance, 1e6)*float64(time.Second)) + slack
	}
	if p.eras == nil {
		first, count := host.Share(f.config.Worlds, len(f.slots), p.slot)
		start := rollout.Snapshot{Counts: f.worlds.Counts[first:][:count], Longest: f.worlds.Longest[first:][:count]}.Fit(count)
		p.eras, o.Start = map[string]int{}, &start
	}
	o.Players = f.playersFor(p)
	p.say(word{Order: o})
	now := time.Now()
	ahead := time.Duration(len(p.tickets) + 1)
	p.tickets = append(p.tickets, ticket{steps: steps, learned: f.learned, sent: now, overdue: now.Add(ahead*o.Within + 2*p.delay + slack)})
}

// playersFor shares one copy of the policies among all the orders between two updates.
func (f *WorkerSet) playersFor(p *peer) []train.PolicySnapshot {
	if f.players == nil {
		f.players = f.learner.Snapshots(func(string, int) bool { return true })
	}
	players := f.players
	if slices.ContainsFunc(players, func(each train.PolicySnapshot) bool { return each.Era != p.eras[each.Design.Name] }) {
		players = f.learner.Snapshots(func(group string, era int) bool { return p.eras[group] == era })
	}
	for _, each := range players {
		p.eras[each.Design.Name] = each.Era
	}
	return players
}

// noteWait says what the fleet is waiting for, if no steps have come for a while.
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
