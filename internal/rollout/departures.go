package rollout

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
)

// A world may pay an agent after its end. So each life that ends within an episode is remembered, until the
// episode ends or its name is born again. If such a reward is expected, the life is also held: its return and its
// last transition wait. Any other life is passed on at once, and is called back if a reward comes after all.

const (
	// maxDeparted bounds the lives that a world remembers, and endlessWait the steps for which an endless one does.
	maxDeparted, endlessWait = 4096, 1000
	// Where no episode is known to end, a life with no team is held for twice the longest delay so far, or leastWait.
	leastWait = 32
)

// departures is a world's lives that have ended and may yet be paid.
type departures struct {
	departed []*departure // oldest first
	byName   map[string]*departure
	held     int
	unused   []*departure
	// lateness is the most steps after a life's end at which it has been paid by name. Worlds share it at each flush.
	lateness int64
	arrears  []arrear
}

// departure is a life that has ended. Checkpoints store its exported fields by name.
type departure struct {
	controller *Controller
	player     int // its place among the world's players, from 1, or 0

	Life        Life
	Name, Team  string
	Group, Side int
	Round       round
	Number      int64
	Left        int64   // the world's step
	Pace        float64 // the world's steps for each of its decisions
	Counted     bool    // its return is to be reported
	Held        bool
	Spoiled     bool // nothing more of it is wanted
	Superseded  bool // another of its name has left since

	// Stretch is its last segment while it is held, and Reward is that of the segment's last step.
	Stretch  *trajectory.Segment
	Shape    trajectory.Shape
	Reward   float64
	Epilogue trajectory.Epilogue
}

// arrear is a reward for a life that a flush has taken.
type arrear struct {
	controller *Controller
	reward     float64
}

func (w *world) newDeparture(l *life, lastReward float64, cut bool) *departure {
	if len(w.unused) == 0 {
		w.unused = append(w.unused, &departure{})
	}
	d := w.unused[len(w.unused)-1]
	w.unused = w.unused[:len(w.unused)-1]
	*d = departure{
		controller: l.controller,
		Life:       Life{Return: l.Return, Length: l.Length, Cut: cut, Later: l.Later, Origin: w.origin},
		Name:       l.Name, Team: l.Team, Group: l.Group, Side: l.Side, Round: l.Round, Number: l.Number,
		Left:    w.Step,
		Pace:    max(1, float64(w.Step-l.Born)/float64(max(l.Length, 1))),
		Counted: w.worker.counts(l.Number) && !l.Extra,
		Spoiled: l.Spoiled,
		Stretch: l.Stretch, Shape: w.shape(l), Reward: lastReward,
	}
	return d
}

// depart remembers a life that has just ended, unless it can no longer be paid.
func (w *world) depart(d *departure, reborn bool) {
	if s := d.Stretch; s != nil && (s.Ending == env.Dropped || w.worker.replaying) { // no reward of it will be learned
		w.segments = append(w.segments, doneSegment{s, d.controller})
		d.Stretch = nil
	}
	if !d.Spoiled {
		w.hold(d)
	}
	if !w.running || reborn && d.Team == "" {
		w.release(d)
		w.unused = append(w.unused, d)
		return
	}
	if !w.expectsPay(d) && !w.worker.scoring() {
		w.release(d)
	}
	if namesake := w.byName[d.Name]; namesake != nil {
		namesake.Superseded = true
	}
	w.departed = append(w.departed, d)
	w.byName[d.Name] = d
}

func (w *world) hold(d *departure) {
	d.Held = true
	w.held++
}

// expectsPay reports whether there is reason to think that a life will be paid after its end.
func (w *world) expectsPay(d *departure) bool { return d.Team != "" || w.lateness > 0 }

// scoring reports whether whole episodes are played for a score, which loses nothing by waiting for their ends.
func (c *Collector) scoring() bool { return c.Scored && c.Episodes > 0 && !c.Endless }

// waitsByTime reports whether the lives that have no team are held for a time, and not until the episode ends.
func (w *world) waitsByTime() bool {
	c := w.worker
	return w.lateness > 0 && !c.scoring() && (c.Endless || w.longest == 0)
}

// release passes on the last segment and the return of a life that is held.
func (w *world) release(d *departure) {
	if !d.Held {
		return
	}
	if s := d.Stretch; s != nil {
		s.Reward[s.Len()-1] = float32(d.Reward)
		d.Epilogue.Return = d.Life.Return
		s.Epilogue = d.Epilogue
		w.segments = append(w.segments, doneSegment{s, d.controller})
	}
	if d.Counted {
		w.ended = append(w.ended, doneLife{d.Life, d.controller, d.Number})
		w.reported++
	}
	d.Held, d.Stretch = false, nil
	w.held--
}

// recall undoes release, unless a flush has come since.
func (w *world) recall(d *departure) {
	i := slices.IndexFunc(w.ended, func(done doneLife) bool { return done.number == d.Number })
	if i < 0 {
		return
	}
	w.ended = slices.Delete(w.ended, i, i+1)
	w.reported--
	w.hold(d)
	id := trajectory.LifeID(w.ID, d.Number)
	i = slices.IndexFunc(w.segments, func(s doneSegment) bool { return s.Life == id && s.Ending > env.Dropped })
	if i >= 0 && !w.worker.replaying {
		d.Stretch = w.segments[i].Segment
		d.Stretch.Epilogue = trajectory.Epilogue{}
		w.segments = slices.Delete(w.segments, i, i+1)
	}
}

// discard gives up a life that is held, as a fault does one that is alive.
func (w *world) discard(d *departure) {
	if d.Held {
		if s := d.Stretch; s != nil {
			s.Truncate(d.Shape, s.Len()-1)
		}
		w.drop(&life{controller: d.controller, Number: d.Number, Stretch: d.Stretch})
		w.held--
	}
	d.Held, d.Spoiled, d.Stretch = false, true, nil
}

// payLate credits what the last call paid to agents that had left.
func (w *world) payLate() {
	for _, p := range w.Driver.LateRewards() {
		d := w.byName[p.To]
		if d == nil {
			w.worker.Log.Add(guard.TooLate(w.Place(p.To), p.Reward, w.remembersFor(), maxDeparted))
			continue
		}
		if d.Team == "" {
			w.lateness = max(w.lateness, w.Step-d.Left)
		}
		w.credit(d, p.Reward, p.Reward)
	}
}

// credit adds to the return of a life that has ended, and to the reward that its last action is learned from.
func (w *world) credit(d *departure, paid, learned float64) {
	if d.Spoiled || paid == 0 && learned == 0 {
		return
	}
	if !d.Held {
		w.recall(d)
	}
	waited := float64(w.Step-d.Left) / d.Pace
	discounted := learned * math.Pow(1-d.controller.Decay, waited)
	if !guard.UsableReward(paid) || !guard.UsableReward(d.Reward+discounted) {
		w.discard(d)
		w.tainted = true
		w.faults = append(w.faults, pendingFault{Finding: guard.LateReward(w.Place(d.Name), d.Reward+learned)})
		return
	}
	d.Life.Return += paid
	w.match.pay(d.Round, d.Side, paid)
	d.Reward += discounted
	d.Epilogue.Waited = int64(waited)
	d.Epilogue.Forgone += float32(learned - discounted)
	if d.player > 0 {
		w.players[d.player-1].Return += paid
	}
	if !d.Held && d.Counted {
		w.arrears = append(w.arrears, arrear{d.controller, paid})
	}
}

// remembersFor is in steps. A world that is not declared endless may be so all the same.
func (w *world) remembersFor() int64 {
	if w.worker.Endless {
		return endlessWait
	}
	return endlessAfter(w.longest)
}

// reviewDeparted follows each call, and lets go of the lives that have waited long enough.
func (w *world) reviewDeparted() {
	if len(w.departed) == 0 {
		return
	}
	expired, since := max(0, len(w.departed)-maxDeparted), w.Step-w.remembersFor()
	for expired < len(w.departed) && (!w.running || w.departed[expired].Left <= since) {
		expired++
	}
	w.forgetDeparted(0, expired)
	if w.held == 0 || !w.waitsByTime() {
		return
	}
	for _, d := range w.departed {
		if d.Team == "" && w.Step-d.Left >= max(leastWait, 2*w.lateness) {
			w.release(d)
		}
	}
}

// forgetDeparted releases and forgets a range of the lives.
func (w *world) forgetDeparted(first, end int) {
	for _, d := range w.departed[first:end] {
		w.release(d)
		if !d.Superseded {
			delete(w.byName, d.Name)
		}
		w.unused = append(w.unused, d)
	}
	w.departed = slices.Delete(w.departed, first, end)
}

func (w *world) forgetDeparture(d *departure) {
	i := slices.Index(w.departed, d)
	w.forgetDeparted(i, i+1)
}

// abandonDeparted is for an episode that is given up. The lives that might have been paid yet count in no mean.
func (w *world) abandonDeparted() {
	for _, d := range w.departed {
		if w.expectsPay(d) {
			w.discard(d)
		}
	}
	w.forgetDeparted(0, len(w.departed))
}

// cutDeparted passes on all but the last step of each life that is held.
func (w *world) cutDeparted() {
	for i := 0; i < len(w.departed) && w.held > 0; i++ {
		d := w.departed[i]
		if s := d.Stretch; s != nil && s.Len() > 1 {
			d.Stretch = w.worker.newSegment(s.Agent, s.Life, s.Age+int64(s.Len()-1))
			d.Stretch.TakeLast(d.Shape, s)
			w.segments = append(w.segments, doneSegment{s, d.controller})
		}
	}
}

func (w *world) loadDeparted(saved []*departure) (err error) {
	w.departed = saved
	for _, d := range saved {
		if d.controller, err = w.worker.PolicyMapping(w.birth(d.Name, d.Group, d.Team, d.Side, d.Round)); err != nil {
			return err
		}
		if !d.Superseded {
			w.byName[d.Name] = d
		}
		if d.Held {
			w.held++
		}
	}
	return nil
}

func (c *Collector) lateness() (steps int64) {
	for _, w := range c.worlds {
		steps = max(steps, w.lateness)
	}
	return steps
}
