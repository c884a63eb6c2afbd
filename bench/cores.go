package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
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

// cores times one thread against all, with each set of assembly kernels.
func (b *bench) cores() error {
	defer func() {
		_ = os.Unsetenv("SUREFOOT_KERNELS")
		_ = os.Unsetenv("GOMAXPROCS")
	}()
	all := runtime.GOMAXPROCS(0)
	printHeader("llrrrrr", "Shape", "Kernels", "One core", "Share of the limit", fmt.Sprint(all, " cores"),
		"Share of the limit", "Gain")
	for _, kernels := range kernel.Available()[:max(1, len(kernel.Available())-1)] {
		limits := [2]float64{multiplyAddRate(kernels, 1), multiplyAddRate(kernels, all)}
		for _, s := range []shape{shapeNamed("ppo-small"), shapeNamed("ppo-wide")} {
			var rates [2][]float64
			for range b.repeats {
				for i, threads := range []int{1, all} {
					// The runs inherit these.
					_ = os.Setenv("SUREFOOT_KERNELS", kernels.Name)
					_ = os.Setenv("GOMAXPROCS", fmt.Sprint(threads))
					rate, err := b.rate(s, 0.3*float64(threads), fmt.Sprint("threads=", threads))
					if err != nil {
						return err
					}
					rates[i] = append(rates[i], rate)
				}
			}
			one, many := median(rates[0]), median(rates[1])
			fmt.Printf("| %s | %s | %.0f | %.0f%% | %.0f | %.0f%% | %.2f |\n",
				s.name, kernels.Name, one, 100*one*s.flops/limits[0], many, 100*many*s.flops/limits[1], many/one)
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
