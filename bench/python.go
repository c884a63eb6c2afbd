package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
)

// pythonWorld is an environment that is trained with the default settings. bare.py knows it by its name.
type pythonWorld struct {
	name, environment string
	steps             int
}

var pythonWorlds = []pythonWorld{
	{name: "lander", environment: "gym:LunarLander-v3", steps: 200_000},
	{name: "rally", environment: filepath.Join("bench", "rally.py") + ":Rally", steps: 400_000},
	{name: "connect-four", environment: "pettingzoo:classic/connect_four-v3", steps: 100_000},
	{name: "spread", environment: "py:mpe2.simple_spread_v4", steps: 150_000},
}

// pythonShares compares training on each Python world with stepping it on every core, with no trainer at all.
func (b *bench) pythonShares() error {
	printHeader("lrrrrr", "World", "Steps a second", "The bare world's", "Share of that", "Learning", "All else")
	for _, w := range pythonWorlds {
		if !b.wants(w.name) {
			continue
		}
		var rates, bareRates, learningShares []float64
		for range b.repeats {
			bareRate, err := b.bareRate(w)
			if err != nil {
				return err
			}
			r, _, err := b.train(w.environment, fmt.Sprint("steps=", w.steps))
			if err != nil {
				return err
			}
			learning, err := learningSeconds(r.Run)
			if err != nil {
				return err
			}
			rates = append(rates, r.StepsPerSecond)
			bareRates = append(bareRates, bareRate)
			learningShares = append(learningShares, learning/r.Seconds)
		}
		share, learning := median(rates)/median(bareRates), median(learningShares)
		fmt.Printf("| %s | %.0f | %.0f | %.0f%% | %.0f%% | %.0f%% |\n",
			w.name, median(rates), median(bareRates), 100*share, 100*learning, 100*(1-share-learning))
	}
	return nil
}

// bareRate sums the steps a second of a process on each core.
func (b *bench) bareRate(w pythonWorld) (total float64, err error) {
	cores := runtime.GOMAXPROCS(0)
	rates, problems := make([]float64, cores), make([]error, cores)
	var running sync.WaitGroup
	for core := range cores {
		running.Go(func() {
			_, problems[core] = execute(&rates[core], b.python, "-B", filepath.Join("bench", "bare.py"), w.name)
		})
	}
	running.Wait()
	for _, rate := range rates {
		total += rate
	}
	return total, errors.Join(problems...)
}

func learningSeconds(run string) (seconds float64, err error) {
	lines, err := readMetrics(run)
	for _, line := range lines {
		seconds += line.Time["learning"]
	}
	return seconds, err
}
