package rollout

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/surefoot-rl/surefoot/env"
)

// melee is two teams whose members die, come back and are paid at random. It keeps its own account of what that means.
type melee struct {
	chaos
	spirit  float64
	members [6]member
}

type member struct {
	account
	alive bool
	ended env.Ending // of the life that open belongs to
}

func (m *melee) Reset(_ uint64, f *env.Frame) error {
	m.members = [6]member{}
	for i := range m.members {
		m.join(f, i)
	}
	return nil
}

func (m *melee) join(f *env.Frame, i int) {
	a := &m.members[i]
	slot := f.JoinTeam(fmt.Sprint(i), "g", fmt.Sprint("team", i%2))
	first := m.fresh(f.Ask(slot))
	if a.ended == env.Terminated {
		a.ended, a.open.Next = env.Truncated, first
	}
	m.settle(a)
	*a = member{account: account{slot: slot, asked: first}, alive: true}
}

func (m *melee) settle(a *member) {
	if a.open != nil {
		m.end(&a.account, a.ended, a.open.Next)
	}
}

func (m *melee) pay(f *env.Frame) {
	var own [6]float64
	var teams [2]float64
	for i := range own {
		own[i] = float64(3 * m.rng.IntN(3))
		f.RewardByName(fmt.Sprint(i), own[i])
	}
	for i := range teams {
		teams[i] = float64(m.rng.IntN(3))
		f.RewardTeam(fmt.Sprint("team", i), teams[i])
	}
	for i := range m.members {
		a, mean := &m.members[i], (own[i%2]+own[i%2+2]+own[i%2+4])/3
		a.open.Reward += float32(teams[i%2] + (1-m.spirit)*own[i] + m.spirit*mean)
		a.total += teams[i%2] + own[i]
	}
}

func (m *melee) Step(f *env.Frame) error {
	for i := range m.members {
		if a := &m.members[i]; a.alive {
			a.open = &transition{Obs: a.asked, Action: f.Action(a.slot)[0]}
		}
	}
	m.pay(f)
	over := m.rng.IntN(15) == 0
	for i := range m.members {
		a := &m.members[i]
		if a.alive && (over || m.rng.IntN(4) == 0) {
			a.alive, a.ended = false, env.Ending(1+m.rng.IntN(3))
			if final := m.fresh(f.End(a.slot, a.ended)); a.ended == env.Truncated {
				a.open.Next = final
			}
		}
		switch {
		case over:
			m.settle(a)
			f.Over(env.Terminated)
		case a.alive:
			a.asked = m.fresh(f.Ask(a.slot))
			a.open.Next = a.asked
			m.want[a.open.Obs] = *a.open
		case m.rng.IntN(4) == 0:
			m.join(f, i)
		}
	}
	return nil
}

// harvest is what the flushes of a test have given.
type harvest struct {
	steps   map[float32]transition
	ages    map[uint64]int64
	returns []float64
	arrears float64
}

func (h *harvest) flush(t interface{ Fatalf(string, ...any) }, c *Collector, controller *Controller) {
	if h.steps == nil {
		h.steps, h.ages = map[float32]transition{}, map[uint64]int64{}
	}
	c.Flush()
	for _, s := range controller.Batch.Segments {
		if s.Age != h.ages[s.Life] || !s.Fits(controller.Schema.Shape(0)) {
			t.Fatalf("segment %+v follows %d steps of its life", s, h.ages[s.Life])
		}
		h.ages[s.Life] += int64(s.Len())
		for i, reward := range s.Reward {
			step := transition{Obs: s.Obs[i], Action: s.Action[i], Reward: reward}
			if step.Terminal = i+1 == s.Rows(); !step.Terminal {
				step.Next = s.Obs[i+1]
			}
			if _, twice := h.steps[step.Obs]; twice {
				t.Fatalf("%+v came twice", step)
			}
			h.steps[step.Obs] = step
		}
	}
	for _, life := range controller.Batch.Lives {
		h.returns = append(h.returns, life.Return)
	}
	h.arrears += controller.Batch.Arrears
}

func TestRandomTeamsAgainstASimpleModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		serial := float32(0)
		m := &melee{spirit: rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "spirit")}
		m.rng = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		m.serial, m.want = &serial, map[float32]transition{}
		c, controller := collectorFor(t, func() (env.Env, error) { return m, nil }, 1, 1, 0)
		c.TeamSpirit = m.spirit
		var got harvest
		for _, batch := range rapid.SliceOfN(rapid.Int64Range(1, 40), 1, 20).Draw(t, "batches") {
			if err := c.Collect(batch); err != nil {
				t.Fatal(err)
			}
			got.flush(t, c, controller)
		}
		for c.worlds[0].running {
			if err := c.Tick(); err != nil {
				t.Fatal(err)
			}
		}
		got.flush(t, c, controller)
		anyOrder := cmpopts.SortSlices(func(a, b float64) bool { return a < b })
		if diff := cmp.Diff(m.want, got.steps) + cmp.Diff(m.returns, got.returns, anyOrder); diff != "" {
			t.Fatal(diff)
		}
		if found := c.Log.List(); len(found) > 0 {
			t.Fatalf("the findings are %+v", found)
		}
	})
}

// stage is a world whose every call is a test's function. A keeper is always there, and sees a negative number.
type stage struct {
	spec        env.Spec
	play        func(f *env.Frame, step int)
	step, calls int
}

func (s *stage) Spec() env.Spec { return s.spec }

func (s *stage) Reset(_ uint64, f *env.Frame) error {
	s.step = -1
	f.Join("keeper", "g")
	return s.Step(f)
}

func (s *stage) Step(f *env.Frame) error {
	s.step++
	s.calls++
	show(f, 0, -s.calls)
	s.play(f, s.step)
	return nil
}

func show(f *env.Frame, slot, value int) {
	obs, _ := f.Ask(slot)
	obs[0] = float32(value)
}

// staged runs a stage, with a flush after every so many ticks.
func staged(
	t *testing.T, ticks, every int, prepare func(*Collector, *Controller), play func(f *env.Frame, step int),
) (*Collector, harvest) {
	t.Helper()
	world := &stage{spec: env.Spec{Groups: []env.Group{group}, State: []env.Field{env.Floats("ball", 2)}}, play: play}
	c, controller := collectorFor(t, func() (env.Env, error) { return world, nil }, 1, 1, 0)
	c.OnFault = Contain
	if prepare != nil {
		prepare(c, controller)
	}
	var got harvest
	for tick := 1; tick <= ticks; tick++ {
		if err := c.Tick(); err != nil {
			t.Fatal(err)
		}
		if tick%every == 0 || tick == ticks {
			got.flush(t, c, controller)
		}
	}
	return c, got
}

// visitors has an agent of a new name on each of the first steps, which sees that step. It acts once, and ends.
// It is paid 1 after a delay, unless that is 0.
func visitors(count, delay int, team string) func(*env.Frame, int) {
	slot := 0
	return func(f *env.Frame, step int) {
		if step > 0 && step <= count {
			f.End(slot, env.Terminated)
		}
		if step < count {
			slot = f.JoinTeam(fmt.Sprint("v", step), "g", team)
			show(f, slot, step)
		}
		if paid := step - 1 - delay; delay > 0 && paid >= 0 && paid < count {
			f.RewardByName(fmt.Sprint("v", paid), 1)
		}
	}
}

func endless(c *Collector, _ *Controller) { c.Endless = true }

func TestLivesWaitOnlyWhereLateRewardsAreExpected(t *testing.T) {
	for name, c := range map[string]struct {
		team         string
		delay, every int
		reported     int
		arrears      float64
	}{
		"never paid late":                  {"", 0, 1, 1500, 0},
		"first paid late within one batch": {"", 3, 10, 1500 - leastWait, 0},
		"first paid late after a flush":    {"", 3, 1, 1500 - leastWait, 3},
		"paid very late":                   {"", 100, 1, 1500 - 200, 100},
		"in a team":                        {"red", 3, 1, 1500 - endlessWait, 0},
	} {
		t.Run(name, func(t *testing.T) {
			play := visitors(2000, c.delay, c.team)
			collector, got := staged(t, 1500, c.every, endless, func(f *env.Frame, step int) {
				if step == 0 {
					f.Ask(f.JoinTeam("captain", "g", c.team)) // with whom the team's match goes on
				}
				play(f, step)
			})
			total := got.arrears
			for _, r := range got.returns {
				total += r
			}
			if len(got.returns) != c.reported || got.arrears != c.arrears || c.delay > 0 && total != float64(c.reported) {
				t.Errorf("%d lives earned %v, with %v in arrears", len(got.returns), total, got.arrears)
			}
			if last := got.steps[float32(c.reported-1)]; !last.Terminal || last.Reward != float32(min(c.delay, 1)) {
				t.Errorf("the last life to be reported has %+v", last)
			}
			if w := collector.worlds[0]; len(w.departed) > endlessWait || len(w.byName) > endlessWait {
				t.Errorf("%d lives are remembered, under %d names", len(w.departed), len(w.byName))
			}
		})
	}
}

func TestALateRewardIsDiscountedOnlyForLearning(t *testing.T) {
	play := visitors(1, 2, "red")
	halving := func(_ *Collector, controller *Controller) { controller.Decay = 0.5 }
	_, got := staged(t, 5, 1, halving, func(f *env.Frame, step int) {
		if play(f, step); step == 5 {
			f.Over(env.Terminated)
		}
	})
	if got.steps[0].Reward != 0.25 || !slices.Contains(got.returns, 1) {
		t.Errorf("it learns from %+v, and the returns are %v", got.steps[0], got.returns)
	}
}

func TestInAnEndlessWorldATeamThatIsWipedOutBeginsANewMatch(t *testing.T) {
	_, got := staged(t, 2, 1, endless, func(f *env.Frame, step int) {
		if step == 0 {
			f.JoinTeam("a", "g", "red")
			f.JoinTeam("b", "g", "red")
		}
		if step > 0 {
			f.End(1, env.Terminated)
		}
		if step == 2 {
			f.End(2, env.Terminated)
		}
		show(f, 1, 10+step)
		show(f, 2, 20+step)
	})
	if got.steps[10].Next != 11 || !got.steps[11].Terminal || !got.steps[21].Terminal {
		t.Errorf("the steps are %+v", got.steps)
	}
}

func TestBadPayAndBadStatesAreContained(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		do          func(*env.Frame)
		code, agent string
		lives       int // of the keeper and the two visitors
	}{
		"a late reward": {func(f *env.Frame) { f.RewardByName("v0", nan) }, "reward.nonfinite", "v0", 2},
		"a team's":      {func(f *env.Frame) { f.RewardTeam("red", nan) }, "reward.nonfinite", "", 0},
		"a state":       {func(f *env.Frame) { f.State()[1] = float32(nan) }, "obs.nonfinite", "", 0},
		"no such agent": {func(f *env.Frame) { f.RewardByName("v9", 1) }, "reward.late", "v9", 3},
		"no such team":  {func(f *env.Frame) { f.RewardTeam("rde", 1) }, "reward.key", "", 3},
	} {
		t.Run(name, func(t *testing.T) {
			play := visitors(2, 0, "red")
			readState := func(c *Collector, _ *Controller) { c.readState(c.Hosts.Spec()) }
			collector, got := staged(t, 4, 1, readState, func(f *env.Frame, step int) {
				if play(f, step); step == 3 {
					c.do(f)
				} else if step == 4 {
					f.Over(env.Terminated)
				}
			})
			found := collector.Log.List()
			if len(found) != 1 || found[0].Code != c.code || found[0].Agent != c.agent || *found[0].Step != 3 {
				t.Errorf("the findings are %+v", found)
			}
			if _, learned := got.steps[0]; len(got.returns) != c.lives || learned != (c.lives == 3) {
				t.Errorf("the returns are %v, and the steps %+v", got.returns, got.steps)
			}
		})
	}
}
