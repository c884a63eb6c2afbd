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

var ppoSmall = []string{"worlds=64", "ppo.batch=8192", "ppo.minibatch=2048", "ppo.epochs=4", "net.hidden=[64,64]", "learning_rate=3e-4", "schedule=constant", "ppo.entropy=0"}

var shapes = []shape{
	{"ppo-small", "cartpole", "ppo-small", 227_000, 512 * 8192, 24 * 8192, ppoSmall},
	{"ppo-small-gym", "gym:CartPole-v1", "ppo-small", 227_000, 128 * 8192, 24 * 8192, ppoSmall},
	{"ppo-wide", "cartpole", "ppo-wide", 3.5e6, 32 * 8192, 12 * 8192, append(slices.Clone(ppoSmall), "net.hidden=[256,256]")},
	{"dqn", "cartpole", "dqn", 17.2e6, 60_000, 8000, []string{
		"algo=dqn", "worlds=1", "net.hidden=[256,256]", "dqn.batch=128", "dqn.learn_every=4", "dqn.burn_in=128",
		"dqn.n_step=1", "dqn.double=false", "dqn.duelling=false", "learning_rate=1e-4", "schedule=constant",
	}},
	{"sac", "pendulum", "sac", 550e6, 4000, 600, []string{"algo=sac", "net.hidden=[256,256]", "sac.burn_in=0", "sac.tau=0.005", "learning_rate=3e-4", "schedule=constant"}},
	// Both sides step Gymnasium's own CartPole. The peer has an LSTM of the GRU's size.
	{"gru", "gym:CartPole-v1", "gru", 950_000, 48 * 8192, 3 * 8192, append(slices.Clone(ppoSmall), "net.memory=64", "ppo.window=128")},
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
	limit := multiplyAddRate(kernels, cores)
	fmt.Printf("%d cores, %s kernels, %.0f GFLOP/s in all. Medians of %d.\n\n", cores, kernels.Name, limit/1e9, b.repeats)
	fmt.Println("| Shape | Steps a second | SB3's | Ratio | Share of the limit | Peak MB | SB3's |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, s := range shapes {
		if b.wants(s.name) {
			if err := b.compare(s, cores, limit); err != nil {
				return err
			}
		}
	}
	return b.measure([]extra{{"cores", b.cores}, {"busy", b.busy}, {"memory", b.memory}, {"first-agent", b.firstAgent}, {"crowd", b.crowd}, {"game", b.game}})
}

// multiplyAddRate is the best of several bursts, on every core at once.
func multiplyAddRate(kernels *kernel.Set, cores int) (best float64) {
	for range 10 {
		var burst sync.WaitGroup
		operations, began := make([]int, cores), time.Now()
		for core := range cores {
			burst.Go(func() { operations[core] = kernels.Peak(50_000_000) })
		}
		burst.Wait()
		best = max(best, float64(cores*operations[0])/time.Since(began).Seconds())
	}
	return best
}

// peer runs Stable-Baselines3.
func (b *bench) peer(task string, number, threads int) (figure float64, c cost, err error) {
	c, err = execute(&figure, b.python, filepath.Join("bench", "peer.py"), task, fmt.Sprint(number), fmt.Sprint(threads))
	return figure, c, err
}

// compare times the two in turn. The peer gets whichever thread count suits it best.
func (b *bench) compare(s shape, cores int, limit float64) error {
	var ours, memory []float64
	theirs, peerMemory := map[int][]float64{}, 0.0
	for range b.repeats {
		r, c, err := b.train(s.environment, append(slices.Clone(s.settings), fmt.Sprint("steps=", s.steps))...)
		if err != nil {
			return err
		}
		ours, memory = append(ours, r.StepsPerSecond), append(memory, c.megabytes)
		for _, threads := range slices.Compact([]int{1, min(2, cores), cores}) {
			rate, c, err := b.peer(s.peer, s.peerSteps, threads)
			if err != nil {
				return err
			}
			theirs[threads], peerMemory = append(theirs[threads], rate), c.megabytes
		}
	}
	rate, peerRate := median(ours), 0.0
	for _, rates := range theirs {
		peerRate = max(peerRate, median(rates))
	}
	fmt.Printf("| %s | %.0f | %.0f | %.1f | %.0f%% | %.0f | %.0f |\n", s.name, rate, peerRate, rate/peerRate, 100*rate*s.flops/limit, median(memory), peerMemory)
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
	_, c, err := b.train("bao", "algo=dqn", "opponent=random", "steps=2e6", "dqn.buffer=1e6", "dqn.learn_every=4096", "dqn.prioritised=true", "checkpoint.every=1s")
	if err == nil {
		fmt.Printf("Peak memory with a million bao transitions, prioritised and checkpointed each second: %.1f MB\n", c.megabytes)
	}
	return err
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
		ours, theirs = append(ours, c.seconds), append(theirs, seconds)
	}
	fmt.Printf("\n`train cartpole`, 5 seeds: %.2f s, for returns of %.0f.\nSB3 with the zoo's settings first scores 475 after %.2f s.\nRatio of the medians: %.1f\n",
		ours, returns, theirs, median(theirs)/median(ours))
	return nil
}
