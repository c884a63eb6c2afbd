package rollout

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/testutil/beacon"
)

// mortalGPU is the CPU, which does so many pieces of work and then fails.
type mortalGPU struct {
	compute.Device
	life, done int
}

func (g *mortalGPU) Do(work func()) bool {
	if g.done == g.life {
		return false
	}
	g.done++
	work()
	return g.done < g.life
}

func newMortalGPU(life int) *mortalGPU {
	return &mortalGPU{Device: cpu.New(kernel.Available()[0], nil), life: life}
}

// beacons has masks, a set, stacked images, faults, and an agent for whom an opponent acts.
func beacons(t *testing.T, design model.Design, hosts int) (*Collector, *Controller) {
	newWorld := func() (env.Env, error) { return &beacon.World{Agents: 3, Extras: true, NaN: true}, nil }
	set, err := host.Local(newWorld, 0, 5, hosts)
	if err != nil {
		t.Fatal(err)
	}
	design.Group, design.Hidden = set.Spec().Groups[0], []int{9}
	design.Images, design.ImageNetwork = preprocess.Choose(design.Group, preprocess.Options{Stack: 2}), nn.Flat
	design.Activation, design.SetHeads, design.InputLimit = "tanh", 1, 5
	p := model.New(design)
	learner := &Controller{Schema: p.Schema, Policy: p, Noise: 0.5, Learns: true}
	opponent := &Controller{Schema: p.Schema, Policy: model.New(design), Noise: 1}
	pool := threadpool.New(hosts, 0)
	t.Cleanup(pool.Close)
	return New(Options{
		Hosts: set, Kernels: kernel.Available()[0], Pool: pool, Log: &finding.Log{}, Reseed: true, OnFault: Continue,
		Watchdog: watchdog.New(watchdog.Limits{}),
		PolicyMapping: func(b Birth) (*Controller, error) {
			return map[bool]*Controller{true: opponent, false: learner}[b.Name == "keeper_1"], nil
		},
	}), learner
}

// collectBatches changes the weights before each, and joins them all.
func collectBatches(t *testing.T, c *Collector, learner *Controller, after func()) (tables []trajectory.Segment) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		learner.Policy.Network.Init(learner.Policy.Params.Data, rng, model.ActorOutput, 1)
		learner.Policy.Network.Init(learner.Policy.Params.Data, rng, model.Encoder, 0)
		if err := c.Collect(70); err != nil {
			t.Fatal(err)
		}
		c.Flush()
		tables = append(tables, trajectory.Segment{})
		tables[len(tables)-1].Concat(learner.Shape(), learner.Batch.Segments)
		after()
	}
	return tables
}

func useBatcher(t *testing.T, c *Collector, learner *Controller, gpu model.GPU, cache *model.ImageCache) {
	batcher, err := model.NewBatcher(learner.Policy, gpu, cache)
	if err != nil {
		t.Fatal(err)
	}
	c.UseBatcher(learner, batcher)
}

func TestABatcherChangesNoStepWheneverItsGPUFails(t *testing.T) {
	const immortal = 1000
	for _, design := range []model.Design{{Memory: 3}, {Kind: model.Values, Duelling: true, Repeat: 2}} {
		c, learner := beacons(t, design, 1)
		want := collectBatches(t, c, learner, func() {})
		for i, life := range []int{immortal, immortal, 1, 2, 3, 10, 11, 17} {
			c, learner := beacons(t, design, 1+i%3)
			gpu := newMortalGPU(life)
			useBatcher(t, c, learner, gpu, nil)
			if !reflect.DeepEqual(want, collectBatches(t, c, learner, func() {})) {
				t.Fatalf("the steps differ with a GPU that lasts for %d", life)
			}
			const others = 1 + 5 // making it, and loading the weights
			if life == immortal && design.Repeat == 0 && int64(gpu.done-others) != c.Ticks() {
				t.Errorf("%d ticks took %d batches", c.Ticks(), gpu.done-others)
			}
		}
	}
}

func TestTheActionsComeFromTheBatchersOutputs(t *testing.T) {
	c, learner := beacons(t, model.Design{}, 2)
	even, err := model.NewBatcher(model.New(learner.Policy.Design), newMortalGPU(1000), nil)
	if err != nil {
		t.Fatal(err)
	}
	c.UseBatcher(learner, even)
	collectBatches(t, c, learner, func() {
		for _, s := range learner.Batch.Segments {
			if slices.ContainsFunc(s.LogProb, func(p float32) bool { return fmt.Sprintf("%.3f", p) != "-0.693" }) {
				t.Fatalf("two legal options of equal logits have log-probabilities %v", s.LogProb)
			}
		}
	})
}

func TestTheCacheHoldsTheImagesOfNearlyEveryStep(t *testing.T) {
	for _, repeat := range []int{0, 3} {
		c, learner := beacons(t, model.Design{Repeat: repeat}, 3)
		cache, size := &model.ImageCache{}, learner.Shape().Image
		useBatcher(t, c, learner, newMortalGPU(1000), cache)
		cache.EndBatch(65) // which is too few
		var steps, found int
		collectBatches(t, c, learner, func() {
			var table trajectory.Segment
			table.Concat(learner.Shape(), learner.Batch.Segments)
			cache.EndBatch(80)
			held, copies := cache.Find(learner.Batch.Segments, size)
			pixels := compute.Contents(held)
			for _, c := range copies {
				if !slices.Equal(pixels[c.From:][:c.Len], compute.Words(table.Image)[c.To:][:c.Len]) {
					t.Fatalf("%+v is another image", c)
				}
			}
			found += len(copies)
			for _, s := range learner.Batch.Segments {
				steps += s.Len()
			}
		})
		if found >= steps || found < steps*8/10 {
			t.Errorf("with a repeat of %d, it had %d of %d", repeat, found, steps)
		}
	}
}
