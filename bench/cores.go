package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// rate trains a shape, for a share of its usual steps.
func (b *bench) rate(s shape, share float64, settings ...string) (float64, error) {
	steps := fmt.Sprint("steps=", int(share*float64(s.steps)))
	r, _, err := b.train(s.environment, slices.Concat(s.settings, settings, []string{steps})...)
	return r.StepsPerSecond, err
}

// cores times one thread against all: each built-in world's shape with the fastest kernels, and PPO's with the rest.
func (b *bench) cores() error {
	defer func() {
		_ = os.Unsetenv("SUREFOOT_KERNELS")
		_ = os.Unsetenv("GOMAXPROCS")
	}()
	all := runtime.GOMAXPROCS(0)
	printHeader("llrrrrr", "Shape", "Kernels", "One core", "Share of the limit", fmt.Sprint(all, " cores"),
		"Share of the limit", "Gain")
	for i, kernels := range kernel.Available()[:max(1, len(kernel.Available())-1)] {
		limits := [2]float64{multiplyAddRate(kernels, 1), multiplyAddRate(kernels, all)}
		_ = os.Setenv("SUREFOOT_KERNELS", kernels.Name) // the runs inherit it
		for _, s := range shapes {
			if strings.HasPrefix(s.environment, "gym:") || i > 0 && !strings.HasPrefix(s.name, "ppo-") {
				continue
			}
			one, many, err := b.oneAndAll(s, all)
			if err != nil {
				return err
			}
			fmt.Printf("| %s | %s | %.0f | %s | %.0f | %s | %.2f |\n",
				s.name, kernels.Name, one, s.share(one, limits[0]), many, s.share(many, limits[1]), many/one)
		}
	}
	return nil
}

// share is that of a multiply-add rate that a speed comes to, if the shape's arithmetic has been counted.
func (s shape) share(rate, limit float64) string {
	if s.flops == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*rate*s.flops/limit)
}

// oneAndAll gives the median speeds on one core and on all, taken in turn.
func (b *bench) oneAndAll(s shape, all int) (one, many float64, err error) {
	var rates [2][]float64
	for range b.repeats {
		for i, threads := range []int{1, all} {
			_ = os.Setenv("GOMAXPROCS", fmt.Sprint(threads))
			rate, err := b.rate(s, 0.3, fmt.Sprint("threads=", threads))
			if err != nil {
				return 0, 0, err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	return median(rates[0]), median(rates[1]), nil
}

// bfloat16 compares that precision with float32: the speeds of the wide shapes, and ppo-wide's returns.
func (b *bench) bfloat16() error {
	precisions := []string{"precision=float32", "precision=bfloat16"}
	printHeader("lrrr", "Shape", "float32", "bfloat16", "Gain")
	for _, name := range []string{"ppo-small", "ppo-wide", "dqn", "sac", "cnn"} {
		var rates [2][]float64
		for i := range 2 * b.repeats {
			rate, err := b.rate(shapeNamed(name), 0.5, precisions[i%2])
			if err != nil {
				return err
			}
			rates[i%2] = append(rates[i%2], rate)
		}
		exact, rounded := median(rates[0]), median(rates[1])
		fmt.Printf("| %s | %.0f | %.0f | %.2f |\n", name, exact, rounded, rounded/exact)
	}
	for _, environment := range []string{"cartpole", "acrobot"} {
		for _, precision := range precisions {
			var returns []float64
			for seed := 1; seed <= 5; seed++ {
				own := []string{precision, "steps=3e5", "eval.keep=last", fmt.Sprint("seed=", seed)}
				r, _, err := b.train(environment, slices.Concat(shapeNamed("ppo-wide").settings, own)...)
				if err == nil {
					r, err = b.evaluate(r.Run, 100)
				}
				if err != nil {
					return err
				}
				returns = append(returns, *r.MeanReturn)
			}
			fmt.Printf("ppo-wide on %s with %s, 5 seeds: returns of %.0f\n", environment, precision, returns)
		}
	}
	return nil
}

// busy trains beside threads of this process that never rest, as a game's do not.
func (b *bench) busy() error {
	cores := runtime.GOMAXPROCS(0)
	printHeader("lrrrr", "Shape", "Busy threads", "Fair share", "Share of its speed that training keeps",
		"That the busy threads keep")
	for _, s := range []shape{shapeNamed("ppo-small"), shapeNamed("dqn")} {
		for _, threads := range slices.Compact([]int{1, cores}) {
			var ours, theirs []float64
			for range b.repeats {
				alone, err := b.rate(s, 0.25)
				if err != nil {
					return err
				}
				var beside float64
				undisturbed := spinDuring(threads, func() { time.Sleep(time.Second) })
				disturbed := spinDuring(threads, func() { beside, err = b.rate(s, 0.25) })
				if err != nil {
					return err
				}
				ours = append(ours, beside/alone)
				theirs = append(theirs, disturbed/undisturbed)
			}
			fair := float64(cores) / float64(cores+threads)
			fmt.Printf("| %s | %d | %.0f%% | %.0f%% | %.0f%% |\n",
				s.name, threads, 100*fair, 100*median(ours), 100*median(theirs))
		}
	}
	return nil
}

// spinDuring gives the operations a second that some threads did meanwhile.
func spinDuring(threads int, work func()) float64 {
	var done atomic.Bool
	var operations atomic.Int64
	var spinners sync.WaitGroup
	began := time.Now()
	for range threads {
		spinners.Go(func() {
			for peak := kernel.Available()[0].Peak; !done.Load(); {
				operations.Add(int64(peak(100_000)))
			}
		})
	}
	work()
	done.Store(true)
	spinners.Wait()
	return float64(operations.Load()) / time.Since(began).Seconds()
}
