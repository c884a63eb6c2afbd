package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// sweep times a sweep on two cores beside its trials, each trained and evaluated in turn on one thread.
func (b *bench) sweep(args []string) error {
	flags := flag.NewFlagSet("sweep", flag.ContinueOnError)
	trials := flags.Int("trials", 100, "how many trials")
	cores := flags.Int("cores", 2, "how many cores the sweep may use")
	if err := flags.Parse(args); err != nil {
		return err
	} else if *cores > runtime.NumCPU() {
		return fmt.Errorf("this machine has only %d cores", runtime.NumCPU())
	}
	fmt.Printf("%d trials of cartpole, on %d cores.\n", *trials, *cores)
	printHeader("rrrrr", "Sweep, seconds", "One by one", "Ratio", "One by one, without evaluating", "Ratio")
	var ratios, strict []float64
	for range b.repeats {
		folder := filepath.Join(b.scratch, "sweep")
		var r sweep.Result
		swept, err := b.onCores(*cores, &r, "sweep", "cartpole", "--random", "learning_rate=log:1e-5:1e-2",
			"--trials", strconv.Itoa(*trials), "--out", folder)
		if err != nil {
			return err
		}
		training, evaluating, err := b.oneByOne(&r)
		if err != nil {
			return err
		}
		whole := training + evaluating
		ratios = append(ratios, whole/swept.seconds)
		strict = append(strict, training/swept.seconds)
		fmt.Printf("| %.1f | %.1f | %.2f | %.1f | %.2f |\n",
			swept.seconds, whole, whole/swept.seconds, training, training/swept.seconds)
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
	}
	fmt.Printf("\nThe median ratio is %.2f, or %.2f without evaluating. Every trial scored the same both ways.\n",
		median(ratios), median(strict))
	return nil
}

// oneByOne repeats a sweep's trials, and gives the seconds that took.
func (b *bench) oneByOne(r *sweep.Result) (training, evaluating float64, _ error) {
	for _, trial := range r.Trials {
		run := filepath.Join(r.Run, trial.Run)
		settings := filepath.Join(run, rundir.ConfigFile)
		trained, err := b.onCores(1, nil, "train", settings, "--set", "threads=1", "--out", run+"-alone")
		if err != nil {
			return 0, 0, err
		}
		var alone sweep.Trial
		scored, err := b.onCores(1, &alone, "eval", run+"-alone", "--episodes", strconv.Itoa(r.Episodes))
		if err != nil {
			return 0, 0, err
		} else if trial.MeanReturn == nil || *alone.MeanReturn != *trial.MeanReturn {
			return 0, 0, fmt.Errorf("%s has another score alone", trial.Run)
		}
		training += trained.seconds
		evaluating += scored.seconds
	}
	return training, evaluating, nil
}

func (b *bench) onCores(cores int, into any, args ...string) (cost, error) {
	if err := os.Setenv("GOMAXPROCS", strconv.Itoa(cores)); err != nil {
		return cost{}, err
	}
	return execute(into, b.binary, append(args, "--json")...)
}
