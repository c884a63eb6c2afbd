package traffic

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	mainLane = iota
	rampLane
	lanes
)

type car struct {
	Slot         int
	Lane         int // that it entered by
	Place, Speed float64
	before       float64 // its place when this step began
	crashed      bool
}

// inLine reports whether two cars, at these places, have to keep clear of each other.
func inLine(a, b *car, placeA, placeB float64) bool {
	return a.Lane == b.Lane || max(placeA, placeB) >= mergePoint
}

// state is all that changes in an episode.
type state struct {
	Cars    []car // the furthest along first
	Entered int
	Steps   int
	Chance  *rand.PCG
}

type road struct {
	state
	entryChance [lanes]float64
	seconds     float64
}

func (r *road) Reset(seed uint64, f *env.Frame) error {
	r.state = state{Cars: r.Cars[:0], Chance: rand.NewPCG(seed, 0)}
	r.admit(f)
	r.ask(f)
	return nil
}

func (r *road) Step(f *env.Frame) error {
	r.drive(f)
	r.collide()
	r.release(f)
	r.admit(f)
	r.ask(f)
	r.Steps++
	if float64(r.Steps)*tick >= r.seconds {
		f.Over(env.Truncated)
	}
	return nil
}

func (r *road) drive(f *env.Frame) {
	for i := range r.Cars {
		c := &r.Cars[i]
		speed := min(max(c.Speed+tick*float64(f.Action(c.Slot)[0]), 0), maxSpeed)
		c.before = c.Place
		c.Place += tick * (c.Speed + speed) / 2
		c.Speed = speed
		f.Reward(c.Slot, (min(c.Place, roadLength)-c.before)/roadLength-timeCost*tick)
		f.Measure("speed", speed)
	}
}

// collide marks cars that overlap, or that passed through each other within the step.
// The cars are still in the order that they had before they moved.
func (r *road) collide() {
	const reach = carLength + maxSpeed*tick
	for i := range r.Cars {
		front := &r.Cars[i]
		for j := i + 1; j < len(r.Cars) && front.before-r.Cars[j].before < reach; j++ {
			back := &r.Cars[j]
			gap := front.Place - back.Place
			overlap := max(gap, -gap) < carLength && inLine(front, back, front.Place, back.Place)
			passed := gap < 0 && inLine(front, back, front.before, back.before)
			if overlap || passed {
				front.crashed, back.crashed = true, true
			}
		}
	}
}

// release takes off the road every car that has crashed or reached its end.
func (r *road) release(f *env.Frame) {
	staying := r.Cars[:0]
	for _, c := range r.Cars {
		switch {
		case c.crashed:
			f.Reward(c.Slot, -collisionCost)
			f.Count("crashed_cars")
		case c.Place >= roadLength:
			f.Count("arrived_cars")
		default:
			staying = append(staying, c)
			continue
		}
		f.End(c.Slot, env.Terminated)
	}
	r.Cars = staying
}

// admit may start a car on each lane. One that finds the entrance blocked never comes.
func (r *road) admit(f *env.Frame) {
	for lane, chance := range r.entryChance {
		if r.uniform() >= chance {
			continue
		}
		speed := slowestEntry + (fastestEntry-slowestEntry)*r.uniform()
		place := speed * tick * r.uniform() // it came at some moment during the step
		if slices.ContainsFunc(r.Cars, func(c car) bool { return c.Lane == lane && c.Place < place+entryGap }) {
			continue
		}
		r.Entered++
		slot := f.Join("car_"+strconv.Itoa(r.Entered), env.DefaultGroup)
		r.Cars = append(r.Cars, car{Slot: slot, Lane: lane, Place: place, Speed: speed})
	}
}

func (r *road) ask(f *env.Frame) {
	slices.SortStableFunc(r.Cars, func(a, b car) int { return cmp.Compare(b.Place, a.Place) })
	for i, c := range r.Cars {
		obs, _ := f.Ask(c.Slot)
		r.observe(i, obs)
	}
}

func (r *road) uniform() float64 { return float64(r.Chance.Uint64()>>11) / (1 << 53) }
