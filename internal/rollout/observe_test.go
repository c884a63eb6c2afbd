package rollout

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// clockFace is one pixel, which shows the world's step, plus 100 for each slot.
var (
	clockFace  = env.Image("face", 1, 1, 1)
	clockGroup = env.Group{Name: "g", Observation: []env.Field{clockFace}, Action: []env.Head{env.Discrete("move", 50)}}
)

// clock pays every agent the number of the step, on or off its turn.
type clock struct {
	agents int
	turns  bool
	// Every so many steps, lives end in that way, and begin again.
	lifespan int
	ending   env.Ending
	// On this step, the mask forbids each agent's last action.
	forbidAt int

	step    int
	asked   []int
	actions map[int][]float32 // by slot
}

func (*clock) Spec() env.Spec { return env.Spec{Groups: []env.Group{clockGroup}} }

func (c *clock) Reset(_ uint64, f *env.Frame) error {
	c.step = 1
	for slot := range c.agents {
		f.Join(fmt.Sprint(slot), "g")
	}
	c.ask(f)
	return nil
}

func (c *clock) Step(f *env.Frame) error {
	c.step++
	for _, slot := range c.asked {
		c.actions[slot] = append(c.actions[slot], f.Action(slot)[0])
	}
	for slot := range c.agents {
		f.Reward(slot, float64(c.step))
		if c.lifespan > 0 && (c.step-1)%c.lifespan == 0 {
			final, _ := f.End(slot, c.ending)
			clockFace.Pixels(final)[0] = byte(200 + c.step)
		}
	}
	c.ask(f)
	return nil
}

func (c *clock) ask(f *env.Frame) {
	c.asked = c.asked[:0]
	for slot := range c.agents {
		if c.turns && slot != (c.step-1)%c.agents {
			continue
		}
		obs, legal := f.Ask(slot)
		clockFace.Pixels(obs)[0] = byte(100*slot + c.step)
		if taken := c.actions[slot]; c.step == c.forbidAt {
			legal[int(taken[len(taken)-1])] = false
		}
		c.asked = append(c.asked, slot)
	}
}

func (c *clock) Save() ([]byte, error) { return []byte{byte(c.step)}, nil }

func (c *clock) Load(state []byte) error {
	c.step, c.asked = int(state[0]), []int{0}
	return nil
}

// seeing makes a collector whose policy acts at random, and reads its images in one way.
func seeing(
	t *testing.T, worlds int, newWorld func() env.Env, o preprocess.Options, repeat int,
) (*Collector, *Controller) {
	t.Helper()
	set, err := host.Local(func() (env.Env, error) { return newWorld(), nil }, 0, worlds, 1)
	if err != nil {
		t.Fatal(err)
	}
	g := set.Spec().Groups[0]
	p := model.New(model.Design{
		Group: g, Activation: "tanh", InputLimit: 1, Images: preprocess.Choose(g, o), ImageNetwork: nn.Flat, Repeat: repeat,
	})
	controller := &Controller{Schema: p.Schema, Policy: p, Noise: 1, Learns: true}
	return New(Options{
		Hosts:         set,
		PolicyMapping: func(Birth) (*Controller, error) { return controller, nil },
		Kernels:       kernel.Available()[0],
		Pool:          threadpool.New(1, 0),
		Log:           &finding.Log{},
		Watchdog:      watchdog.New(watchdog.Limits{}),
	}), controller
}

// watching is seeing for a clock.
func watching(t *testing.T, world *clock, stack, repeat int) (*Collector, *Controller) {
	t.Helper()
	world.actions = map[int][]float32{}
	return seeing(t, 1, func() env.Env { return world }, preprocess.Options{Stack: stack}, repeat)
}

// stretch is a segment's images and rewards.
type stretch struct {
	Images  []byte
	Rewards []float32
}

func stretches(t *testing.T, c *Collector, controller *Controller, ticks int) (all []stretch) {
	t.Helper()
	for range ticks {
		if err := c.Tick(); err != nil {
			t.Fatal(err)
		}
	}
	c.Flush()
	for _, s := range controller.Batch.Segments {
		var images []byte // without each row's padding
		for row := range slices.Chunk(s.Image, controller.Schema.Inputs.PixelBytes()) {
			images = append(images, row[:controller.Policy.Design.Images[0].Stack]...)
		}
		all = append(all, stretch{images, slices.Clone(s.Reward)})
	}
	if found := c.Log.List(); len(found) > 0 {
		t.Errorf("it found %v", found)
	}
	return all
}

func same(t *testing.T, got any, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAStackBeginsAgainAtEachBirth(t *testing.T) {
	for ending, final := range map[env.Ending][]byte{env.Terminated: nil, env.Truncated: {2, 3, 204}} {
		c, controller := watching(t, &clock{agents: 1, lifespan: 3, ending: ending}, 3, 1)
		same(t, stretches(t, c, controller, 4), []stretch{
			{append([]byte{0, 0, 1, 0, 1, 2, 1, 2, 3}, final...), []float32{2, 3, 4}},
			{[]byte{0, 0, 4, 0, 4, 5}, []float32{5}},
		})
		same(t, stretches(t, c, controller, 1), []stretch{{[]byte{0, 4, 5, 4, 5, 6}, []float32{6}}})
	}
}

func TestRepeatedActionsAddUpTheirRewards(t *testing.T) {
	world := &clock{agents: 2, lifespan: 5, ending: env.Truncated}
	c, controller := watching(t, world, 2, 3)
	same(t, stretches(t, c, controller, 6), []stretch{
		{[]byte{0, 1, 1, 4, 4, 206}, []float32{2 + 3 + 4, 5 + 6}},
		{[]byte{0, 101, 101, 104, 104, 206}, []float32{2 + 3 + 4, 5 + 6}},
	})
	for slot, s := range controller.Batch.Segments {
		first, second := s.Action[0], s.Action[1]
		same(t, world.actions[slot][:5], []float32{first, first, first, second, second})
	}
	same(t, controller.Batch.Lives[0], Life{Return: 20, Length: 2})
	same(t, c.Steps(), int64(2*3)) // each new life has decided at once
}

func TestAMaskThatForbidsTheHeldActionBringsADecision(t *testing.T) {
	world := &clock{agents: 1, forbidAt: 3}
	c, controller := watching(t, world, 1, 4)
	same(t, stretches(t, c, controller, 6), []stretch{{[]byte{1, 3, 7}, []float32{2 + 3, 4 + 5 + 6 + 7}}})
	first, second := controller.Batch.Segments[0].Action[0], controller.Batch.Segments[0].Action[1]
	same(t, world.actions[0], []float32{first, first, second, second, second, second})
	if first == second {
		t.Errorf("it took %v again, which was forbidden", first)
	}
}

func TestAnActionIsRepeatedOnAnAgentsOwnTurns(t *testing.T) {
	world := &clock{agents: 2, turns: true}
	c, controller := watching(t, world, 2, 2)
	same(t, stretches(t, c, controller, 5), []stretch{
		{[]byte{0, 1, 1, 5}, []float32{2 + 3 + 4 + 5}},
		{[]byte{0, 102, 102, 106}, []float32{3 + 4 + 5 + 6}},
	})
	for slot, s := range controller.Batch.Segments {
		same(t, world.actions[slot][:2], []float32{s.Action[0], s.Action[0]})
	}
}

func TestASnapshotKeepsTheStackAndTheHeldAction(t *testing.T) {
	for before := 1; before <= 8; before++ {
		original, restored := &clock{agents: 1, lifespan: 7, ending: env.Truncated}, &clock{}
		*restored = *original
		c, controller := watching(t, original, 3, 3)
		stretches(t, c, controller, before)
		var s Snapshot
		c.Count(&s)
		again, otherController := watching(t, restored, 3, 3)
		if err := c.Save(&s); err != nil {
			t.Fatal(err)
		}
		if err := again.Load(s); err != nil {
			t.Fatal(err)
		}
		same(t, stretches(t, again, otherController, 12), stretches(t, c, controller, 12))
		same(t, restored.actions[0], original.actions[0][before:])
	}
}
