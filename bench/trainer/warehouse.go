package main

import (
	"image"
	"math/rand/v2"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

// floorPlan has a # for each place in a rack, and a B for each bay.
var floorPlan = [...]string{
	"..........",
	".##.##.##.",
	".##.##.##.",
	".##.##.##.",
	".##.##.##.",
	"..........",
	"..........",
	"....BB....",
}

const (
	floorWidth, floorHeight = 10, len(floorPlan)
	rackPlaces              = 24
	robots, orders          = 4, 4
	shiftSteps              = 250
	crew                    = "crew"
)

var (
	floorArea = image.Rect(0, 0, floorWidth, floorHeight)
	// moves are a robot's first actions. Its last lifts a shelf, or sets one down.
	moves = [...]image.Point{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}
)

// load is what stands on a square, or what a robot carries.
type load uint8

const (
	nothing load = iota
	shelf
	orderedShelf
)

type robot struct {
	slot    int
	at      image.Point
	carries load
}

// warehouse has robots bring the shelves that are on order to a bay, each for a reward of 1. Another shelf is then
// ordered. A robot must put its shelf back in a rack before it can lift the next. It drives under shelves only while it
// carries none, and sees only the squares around it.
type warehouse struct {
	// apart means that there is no team, and that each robot is paid for its own deliveries.
	apart bool

	rng     *rand.Rand
	racks   []image.Point
	squares [floorHeight][floorWidth]load
	robots  [robots]robot
	steps   int
}

func newWarehouse(o env.Options) (env.Env, error) {
	w := &warehouse{apart: o["apart"].(bool)}
	for y, row := range floorPlan {
		for x, square := range row {
			if square == '#' {
				w.racks = append(w.racks, image.Pt(x, y))
			}
		}
	}
	return w, nil
}

func (w *warehouse) Spec() env.Spec {
	spec := env.Spec{
		MaxAgents: robots,
		State:     []env.Field{env.Floats("robots", robots, 4), env.Floats("racks", rackPlaces, 2)},
		Groups: []env.Group{{
			Name:        env.DefaultGroup,
			Observation: []env.Field{env.Floats("self", 4), env.Floats("in_rack"), env.Floats("around", 9, 3)},
			Action:      []env.Head{env.Discrete("move", len(moves)+1)},
		}},
	}
	if !w.apart {
		spec.Teams = []string{crew}
	}
	return spec
}

func (w *warehouse) Reset(seed uint64, f *env.Frame) error {
	w.rng, w.steps = rand.New(rand.NewPCG(seed, 0)), 0
	for _, place := range w.racks {
		*w.square(place) = shelf
	}
	for range orders {
		w.order()
	}
	team := crew
	if w.apart {
		team = ""
	}
	for i, square := range w.rng.Perm(floorWidth * floorHeight)[:robots] {
		slot := f.JoinTeam("robot_"+strconv.Itoa(i), env.DefaultGroup, team)
		w.robots[i] = robot{slot: slot, at: image.Pt(square%floorWidth, square/floorWidth)}
	}
	w.show(f)
	return nil
}

func (w *warehouse) square(at image.Point) *load { return &w.squares[at.Y][at.X] }

// order asks for one more of the shelves that are in the racks.
func (w *warehouse) order() {
	for {
		if square := w.square(w.racks[w.rng.IntN(len(w.racks))]); *square == shelf {
			*square = orderedShelf
			return
		}
	}
}

func (w *warehouse) Step(f *env.Frame) error {
	first := w.rng.IntN(robots) // who gets a square that two want
	for i := range robots {
		r := &w.robots[(first+i)%robots]
		w.act(r, int(f.Action(r.slot)[0]))
		if r.carries == orderedShelf && floorPlan[r.at.Y][r.at.X] == 'B' {
			w.deliver(f, r)
		}
	}
	w.show(f)
	w.steps++
	if w.steps == shiftSteps {
		f.Over(env.Truncated)
	}
	return nil
}

func (w *warehouse) act(r *robot, action int) {
	if action == len(moves) {
		if here := w.square(r.at); inRack(r.at) && (*here == nothing || r.carries == nothing) {
			*here, r.carries = r.carries, *here
		}
		return
	}
	to := r.at.Add(moves[action])
	if to.In(floorArea) && !w.hasRobot(to) && (r.carries == nothing || *w.square(to) == nothing) {
		r.at = to
	}
}

func inRack(at image.Point) bool { return floorPlan[at.Y][at.X] == '#' }

func (w *warehouse) hasRobot(at image.Point) bool {
	for _, r := range &w.robots {
		if r.at == at {
			return true
		}
	}
	return false
}

func (w *warehouse) deliver(f *env.Frame, r *robot) {
	r.carries = shelf
	w.order()
	if w.apart {
		f.Reward(r.slot, 1)
	} else {
		f.RewardTeam(crew, 1)
	}
}

func (w *warehouse) show(f *env.Frame) {
	state := f.State()[:0]
	for _, r := range &w.robots {
		obs, _ := f.Ask(r.slot)
		obs = r.carries.appendTo(append(obs[:0], float32(r.at.X), float32(r.at.Y)))
		state = append(state, obs...)
		obs = append(obs, flag(inRack(r.at)))
		for i := range 9 {
			at, seen := r.at.Add(image.Pt(i%3-1, i/3-1)), nothing
			if at.In(floorArea) {
				seen = *w.square(at)
			}
			obs = seen.appendTo(append(obs, flag(w.hasRobot(at))))
		}
	}
	for _, place := range w.racks {
		state = w.square(place).appendTo(state)
	}
}

func (l load) appendTo(values []float32) []float32 {
	return append(values, flag(l != nothing), flag(l == orderedShelf))
}

func flag(set bool) float32 {
	if set {
		return 1
	}
	return 0
}
