package api_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// toy is a world with one agent, whose reset clears only its age. A test supplies the rest.
type toy struct {
	toyRules
	*rand.Rand
	age  int
	x, y float64
	// shown is what Observe gives.
	shown []float32
}

type toyRules struct {
	// size is that of the observation. With 0 options, the action is continuous.
	size, options int
	start         func(t *toy)
	step          func(t *toy, action float64) (float64, env.Ending)
	see           func(t *toy) []float64
	// stale is how many of the values, from the first, only reset fills in.
	stale int
}

func (t *toy) Spaces() ([]env.Field, []env.Head) {
	head := env.Continuous("push", -1, 1)
	if t.options > 0 {
		head = env.Discrete("key", t.options)
	}
	return []env.Field{env.Floats("view", t.size)}, []env.Head{head}
}

func (t *toy) Reset(seed uint64) error {
	t.Rand, t.age = rand.New(rand.NewPCG(seed, 0)), 0
	if t.start != nil {
		t.start(t)
	}
	t.shown = make([]float32, t.size)
	t.refresh(0)
	return nil
}

func (t *toy) refresh(from int) {
	for i, v := range t.see(t)[from:] {
		t.shown[from+i] = float32(v)
	}
}

func (t *toy) Step(action []float32) (float64, env.Ending, error) {
	t.age++
	reward, end := t.step(t, float64(action[0]))
	t.refresh(t.stale)
	return reward, end, nil
}

func (t *toy) Observe(obs []float32, _ []bool) { copy(obs, t.shown) }

func (t *toy) uniform() float64 { return 2*t.Float64() - 1 }

func (t *toy) endsAt(age int, how env.Ending) env.Ending {
	if t.age >= age {
		return how
	}
	return env.Running
}

func (r toyRules) register(name string) string {
	return register(name, func() env.Env { return env.OneAgent(&toy{toyRules: r}) })
}

func (r toyRules) staleIn(values int) toyRules {
	r.stale = values
	return r
}

// seeing replaces the observation.
func (r toyRules) seeing(size int, see func(*toy) []float64) toyRules {
	r.size, r.see = size, see
	return r
}

// withNoise adds values that mean nothing.
func (r toyRules) withNoise(values int) toyRules {
	return r.seeing(r.size+values, func(t *toy) []float64 { return slices.Concat(r.see(t), noise(values)(t)) })
}

func noise(size int) func(*toy) []float64 {
	return func(t *toy) (values []float64) {
		for range size {
			values = append(values, t.uniform())
		}
		return values
	}
}

func seeX(t *toy) []float64 { return []float64{t.x} }

func seeBoth(t *toy) []float64 { return []float64{t.x, t.y} }

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func drawCard(t *toy) { t.x = float64(t.IntN(3)) }

func drawMark(t *toy) { t.x = t.uniform() }

// cards pays for naming a card, which is new on each step.
func cards(length int) toyRules {
	return toyRules{size: 1, options: 3, start: drawCard, see: seeX,
		step: func(t *toy, key float64) (float64, env.Ending) {
			defer drawCard(t)
			return oneIf(key == t.x), t.endsAt(length, env.Terminated)
		}}
}

// marks pays for being near a mark, which moves on each step unless it is held.
func marks(held bool, noise float64) toyRules {
	return toyRules{size: 1, start: drawMark, see: seeX, step: func(t *toy, push float64) (float64, env.Ending) {
		reward := 1 - math.Abs(push-t.x) + noise*t.NormFloat64()
		if !held {
			drawMark(t)
		}
		return reward, t.endsAt(10, env.Terminated)
	}}
}

// walk pays for getting nearer to a goal. The walker begins at 0, unless reset forgets.
func walk(forgets bool) toyRules {
	start := func(t *toy) { t.x, t.y = t.x*oneIf(forgets), t.uniform() }
	return toyRules{size: 2, start: start, see: seeBoth, step: func(t *toy, push float64) (float64, env.Ending) {
		before := math.Abs(t.x - t.y)
		t.x = min(max(t.x+0.3*push, -3), 3)
		return before - math.Abs(t.x-t.y), t.endsAt(12, env.Truncated)
	}}
}

// tightrope ends when the walker strays. It pays a wage for each step, and a fine for the last.
func tightrope(wage, fine float64) toyRules {
	start := func(t *toy) { t.x = 0.2 * t.uniform() }
	return toyRules{size: 1, options: 2, start: start, see: seeX, step: func(t *toy, key float64) (float64, env.Ending) {
		if t.x += 0.2*(2*key-1) + 0.2*t.uniform(); math.Abs(t.x) > 1 || t.age == 150 {
			return wage - fine, env.Terminated
		}
		return wage, env.Running
	}}
}

// farGoal charges for effort, and pays only at a place that chance does not reach.
func farGoal(options int) toyRules {
	return toyRules{size: 1, options: options, start: drawMark, see: seeX,
		step: func(t *toy, push float64) (float64, env.Ending) {
			push -= float64(options / 2)
			if t.x += 0.1 * push; t.x > 4.5 {
				return 50, env.Terminated
			}
			return -0.1 * push * push, t.endsAt(50, env.Truncated)
		}}
}

// savings pays 1 at once, or else some deposits later. It may also pay a little on each step for naming a card.
type savings struct {
	// The deposits are paid from one age to another. With quits, taking the 1 ends the life.
	from, to, length int
	deposit, wage    float64
	quits            bool
}

func (s savings) rules() toyRules {
	see := func(t *toy) []float64 {
		return []float64{t.x, t.y, float64(t.age) / float64(s.length), oneIf(t.age == 0)}
	}
	start := func(t *toy) { t.x, t.y = 0, 0 }
	return toyRules{size: 4, options: 2, start: start, see: see, step: func(t *toy, key float64) (float64, env.Ending) {
		reward := s.wage * oneIf(key == t.x)
		t.x = float64(t.IntN(2))
		if t.age == 1 {
			t.y, reward = key, 1-key
		}
		if s.quits && t.y == 0 {
			return reward, env.Terminated
		}
		// A negative deposit is the price of having taken the 1.
		if t.age >= s.from && t.age <= s.to && (t.y == 1) == (s.deposit > 0) {
			reward += s.deposit
		}
		return reward, t.endsAt(s.length, env.Terminated)
	}}
}

// counted is cards in a world that counts in y, and never starts again from 0.
func counted(step func(t *toy, reward float64) (float64, env.Ending)) toyRules {
	r := cards(10)
	r.step = func(t *toy, key float64) (float64, env.Ending) {
		reward, _ := cards(10).step(t, key)
		return step(t, reward)
	}
	return r
}

// cardTable is a team of agents who each see a card, and share what they earn by naming a card that they may not see.
type cardTable struct {
	agents, age int
	// blind hides the cards. With rivals, they play for one prize, and each step costs a little.
	blind, rivals bool
	cards         []int
	rng           *rand.Rand
}

func (*cardTable) Spec() env.Spec { return pair{}.Spec() }

func (c *cardTable) Reset(seed uint64, f *env.Frame) error {
	c.rng, c.age, c.cards = rand.New(rand.NewPCG(seed, 0)), 0, make([]int, c.agents)
	for i := range c.agents {
		f.Join(string(rune('a'+i)), env.DefaultGroup)
	}
	c.deal(f)
	return nil
}

func (c *cardTable) deal(f *env.Frame) {
	for slot := range c.cards {
		obs, _ := f.Ask(slot)
		c.cards[slot] = c.rng.IntN(2)
		obs[0] = float32(c.cards[slot])
		if c.blind {
			obs[0] = c.rng.Float32()
		}
	}
}

func (c *cardTable) Step(f *env.Frame) error {
	right := func(slot int) float64 { return oneIf(int(f.Action(slot)[0]) == c.cards[slot]) }
	var all float64
	for slot := range c.cards {
		all += right(slot)
	}
	for slot := range c.cards {
		if c.rivals {
			f.Reward(slot, 2*right(slot)-all-0.02*c.rng.Float64())
		} else {
			f.Reward(slot, all)
		}
	}
	c.deal(f)
	if c.age++; c.age == 3 {
		f.Over(env.Terminated)
	}
	return nil
}

func (c cardTable) register(name string) string {
	return register(name, func() env.Env { return new(c) })
}

// relay has two agents, who see only which they are. The first is paid for its first key at once,
// and the second for that same key a step later.
type relay struct {
	age int
	key float64
}

func (*relay) Spec() env.Spec { return pair{}.Spec() }

func (r *relay) Reset(_ uint64, f *env.Frame) error {
	r.age = 0
	f.Join("first", env.DefaultGroup)
	f.Join("second", env.DefaultGroup)
	return r.ask(f)
}

func (*relay) ask(f *env.Frame) error {
	for slot := range 2 {
		obs, _ := f.Ask(slot)
		obs[0] = float32(slot)
	}
	return nil
}

func (r *relay) Step(f *env.Frame) error {
	if r.age == 0 {
		r.key = float64(f.Action(0)[0])
	}
	if r.age < 2 {
		f.Reward(r.age, r.key)
	}
	if r.age++; r.age == 4 {
		f.Over(env.Terminated)
		return nil
	}
	return r.ask(f)
}
