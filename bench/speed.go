package main

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// shape is one workload. peer.py gives Stable-Baselines3 the same networks and rows.
type shape struct {
	name, environment, peer string
	flops                   float64 // in one step
	steps, peerSteps        int
	settings                []string
}

var ppoSmall = []string{
	"worlds=64", "ppo.batch=8192", "ppo.minibatch=2048", "ppo.epochs=4", "net.hidden=[64,64]", "learning_rate=3e-4",
	"schedule=constant", "ppo.entropy=0",
}

var shapes = []shape{
	{
		name: "ppo-small", environment: "cartpole", peer: "ppo-small",
		flops: 227_000, steps: 512 * 8192, peerSteps: 24 * 8192,
		settings: ppoSmall,
	},
	{
		name: "ppo-small-gym", environment: "gym:CartPole-v1", peer: "ppo-small",
		flops: 227_000, steps: 128 * 8192, peerSteps: 24 * 8192,
		settings: ppoSmall,
	},
	{
		name: "ppo-wide", environment: "cartpole", peer: "ppo-wide",
		flops: 3.5e6, steps: 32 * 8192, peerSteps: 12 * 8192,
		settings: append(slices.Clone(ppoSmall), "net.hidden=[256,256]"),
	},
	{
		name: "dqn", environment: "cartpole", peer: "dqn",
		flops: 17.2e6, steps: 60_000, peerSteps: 8000,
		settings: []string{
			"algo=dqn", "worlds=1", "net.hidden=[256,256]", "dqn.batch=128", "dqn.learn_every=4", "dqn.burn_in=128",
			"dqn.n_step=1", "dqn.double=false", "dqn.duelling=false", "learning_rate=1e-4", "schedule=constant",
			"dqn.sync_every=500", "dqn.loss=huber",
		},
	},
	{
		name: "sac", environment: "pendulum", peer: "sac",
		flops: 550e6, steps: 4000, peerSteps: 600,
		settings: []string{
			"algo=sac", "net.hidden=[256,256]", "sac.burn_in=0", "sac.tau=0.005", "learning_rate=3e-4",
			"sac.batch=256", "sac.n_step=1", "schedule=constant",
		},
	},
	{
		name: "cnn", environment: "static", peer: "cnn",
		flops: 217e6, steps: 12 * 1024, peerSteps: 3 * 1024,
		settings: []string{
			"worlds=8", "net.encoder=nature", "ppo.batch=1024", "ppo.minibatch=256", "ppo.epochs=4", "learning_rate=2.5e-4",
			"schedule=constant", "device=cpu",
		},
	},
	// These have the default settings, and no peer.
	{name: "pendulum", environment: "pendulum", steps: 1_600_000},
	{name: "flight", environment: "flight", steps: 1_600_000},
	{name: "static", environment: "static", steps: 40 * 1024},
	{name: "cartpole-dqn", environment: "cartpole", steps: 200_000, settings: []string{"algo=dqn"}},
	{name: "pendulum-sac", environment: "pendulum", steps: 10_000, settings: []string{"algo=sac"}},
	{ // Both sides step Gymnasium's own CartPole. The peer has an LSTM of the GRU's size.
		name: "gru", environment: "gym:CartPole-v1", peer: "gru",
		flops: 950_000, steps: 48 * 8192, peerSteps: 3 * 8192,
		settings: append(slices.Clone(ppoSmall), "net.memory=64", "ppo.window=128"),
	},
}

func shapeNamed(name string) shape {
	return shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })]
}

func (b *bench) speed() error {
	kernels, err := kernel.Choose()
	if err != nil {
		return err
	}
	cores := runtime.GOMAXPROCS(0)
	fmt.Printf("%d cores, %s kernels. Medians of %d.\n", cores, kernels.Name, b.repeats)
	printHeader("lrrrrrr", "Shape", "Steps a second", "SB3's", "Ratio", "Share of the limit", "Peak MB", "SB3's")
	for _, s := range shapes {
		if b.wants(s.name) && s.peer != "" {
			if err := b.compare(s, kernels, cores); err != nil {
				return err
			}
		}
	}
	return b.measure([]extra{
		{"memory", b.memory}, // before this process grows, since Linux counts its size in a child's peak
		{"cores", b.cores},
		{"many-cores", b.manyCores},
		{"bfloat16", b.bfloat16},
		{"busy", b.busy},
		{"first-agent", b.firstAgent},
		{"crowd", b.crowd},
		{"mates", b.mates},
		{"game", b.game},
	})
}

// multiplyAddRate is the best of several bursts, on every core at once.
func multiplyAddRate(kernels *kernel.Set, cores int) (best float64) {
	for range 10 {
		var burst sync.WaitGroup
		operations := make([]int, cores)
		began := time.Now()
		for core := range cores {
			burst.Go(func() { operations[core] = kernels.Peak(50_000_000) })
		}
		burst.Wait()
		best = max(best, float64(cores*operations[0])/time.Since(began).Seconds())
	}
	return best
}

// peer runs Stable-Baselines3.
func (b *bench) peer(task string, number, threads int) (value float64, c cost, err error) {
	script := filepath.Join("bench", "peer.py")
	c, err = execute(&value, b.python, script, task, fmt.Sprint(number), fmt.Sprint(threads))
	return value, c, err
}

// compare times the two in turn. The peer gets whichever thread count suits it best.
func (b *bench) compare(s shape, kernels *kernel.Set, cores int) error {
	limit := 0.0 // a shared machine's changes from minute to minute, so it is measured beside each run
	var ours, memory []float64
	theirs, peerMemory := map[int][]float64{}, 0.0
	for range b.repeats {
		limit = max(limit, multiplyAddRate(kernels, cores))
		r, c, err := b.train(s.environment, append(slices.Clone(s.settings), fmt.Sprint("steps=", s.steps))...)
		if err != nil {
			return err
		}
		ours = append(ours, r.StepsPerSecond)
		memory = append(memory, c.megabytes)
		for _, threads := range slices.Compact([]int{1, min(2, cores), cores}) {
			rate, c, err := b.peer(s.peer, s.peerSteps, threads)
			if err != nil {
				return err
			}
			theirs[threads] = append(theirs[threads], rate)
			peerMemory = c.megabytes
		}
	}
	rate, peerRate := median(ours), 0.0
	for _, rates := range theirs {
		peerRate = max(peerRate, median(rates))
	}
	fmt.Printf("| %s | %.0f | %.0f | %.1f | %.0f%% | %.0f | %.0f |\n",
		s.name, rate, peerRate, rate/peerRate, 100*rate*s.flops/limit, median(memory), peerMemory)
	return nil
}

func (b *bench) memory() error {
	fmt.Println()
	for _, steps := range []int{shapes[0].steps, 10 * shapes[0].steps} {
		_, c, err := b.train("cartpole", append(slices.Clone(ppoSmall), fmt.Sprint("steps=", steps))...)
		if err != nil {
			return err
		}
		fmt.Printf("Peak memory of ppo-small over %d steps: %.1f MB\n", steps, c.megabytes)
	}
	// Learning is rare only so that the buffer fills soon.
	_, c, err := b.train("bao", "algo=dqn", "opponent=random", "steps=2e6", "dqn.buffer=1e6", "dqn.learn_every=4096",
		"dqn.prioritised=true", "checkpoint.every=1s")
	if err != nil {
		return err
	}
	fmt.Printf("Peak memory with a million bao transitions, prioritised and checkpointed each second: %.1f MB\n",
		c.megabytes)
	return b.frameMemory()
}

// frameMemory finds what a frame costs in replay, from the peaks with two sizes of buffer. Each ring turns over.
func (b *bench) frameMemory() error {
	const few, many = 10_000, 60_000
	peaks := map[int]float64{}
	for _, frames := range []int{few, many} {
		_, c, err := b.train("orchard", "algo=dqn", "env.size=84", "image.grey=true", "image.stack=4", "dqn.learn_every=512",
			fmt.Sprint("steps=", 2*many), fmt.Sprint("dqn.buffer=", frames), "checkpoint.every=1s")
		if err != nil {
			return err
		}
		peaks[frames] = c.megabytes
	}
	fmt.Printf("Peak memory with %d stacked 84x84 frames in replay, checkpointed each second: %.1f MB, and %.0f bytes "+
		"for each more\n", many, peaks[many], 1e6*(peaks[many]-peaks[few])/(many-few))
	return nil
}

// firstAgent times whole processes, from their start to a CartPole policy that scores 475.
func (b *bench) firstAgent() error {
	var ours, theirs, returns []float64
	for seed := 1; seed <= 5; seed++ {
		r, c, err := b.train("cartpole", fmt.Sprint("seed=", seed))
		if err != nil {
			return err
		}
		if r, err = b.evaluate(r.Run, 100); err != nil {
			return err
		}
		returns = append(returns, *r.MeanReturn)
		if *r.MeanReturn < 475 {
			c.seconds = math.Inf(1)
		}
		seconds, _, err := b.peer("first-agent", seed, 1)
		if err != nil {
			return err
		}
		ours = append(ours, c.seconds)
		theirs = append(theirs, seconds)
	}
	fmt.Printf("\n`train cartpole`, 5 seeds: %.2f s, for returns of %.0f.\n", ours, returns)
	fmt.Printf("SB3 with the zoo's settings first scores 475 after %.2f s.\n", theirs)
	fmt.Printf("Ratio of the medians: %.1f\n", median(theirs)/median(ours))
	return nil
}
