package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// game compares the example C++ game, over loopback, with the same task built in.
func (b *bench) game() error {
	program := filepath.Join(b.scratch, "flight.exe")
	source := filepath.Join("examples", "flight", "train.cpp")
	if _, err := execute(nil, "c++", "-std=c++17", "-O2", "-Isdk", source, "-o", program); err != nil {
		return err
	}
	settings := []string{
		"worlds=1", "steps=2e6", "gamma=0.98", "ppo.batch=12800", "ppo.minibatch=800", "ppo.epochs=4", "ppo.lambda=0.9",
	}
	var rates [2][]float64
	for range b.repeats {
		for i, environment := range []string{"flight", "exec:" + program} {
			r, _, err := b.train(environment, settings...)
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], r.StepsPerSecond)
		}
	}
	builtIn, remote := median(rates[0]), median(rates[1])
	fmt.Printf("\n200 aircraft train at %.0f steps a second built in, and %.0f in the C++ game: %.2f times as many.\n",
		builtIn, remote, remote/builtIn)
	return nil
}

// noise trains flight at one fixed noise, and resumes it at another with fewer and fewer aircraft.
func (b *bench) noise() error {
	printHeader("rrrrl", "Seed", "At noise 0.25", "Then at 0.35, with 160 agents", "Then with 1", "Findings")
	for seed := 1; seed <= 3; seed++ {
		r, _, err := b.train("flight", "noise.min=0.25", "noise.max=0.25", fmt.Sprint("seed=", seed))
		var scores, findings []string
		for _, changes := range [][]string{
			nil,
			{"steps=8e6", "noise.min=0.35", "noise.max=0.35", "env.agents=160"},
			{"steps=8.5e6", "env.agents=1"},
		} {
			if changes != nil && err == nil {
				_, err = execute(&r, b.binary, b.arguments(changes, "resume", r.Run)...)
			}
			if err != nil {
				return err
			}
			scored, err := b.evaluate(r.Run, 200, "env.agents=200")
			if err != nil {
				return err
			}
			scores = append(scores, fmt.Sprintf("%.2f", *scored.MeanReturn))
			findings = append(findings, codes(r)...)
		}
		fmt.Printf("| %d | %s | %s |\n", seed, strings.Join(scores, " | "), listed(slices.Compact(findings)))
	}
	return nil
}

// clone imitates the scripted pilot, goes on with PPO, and follows the return all the way.
func (b *bench) clone() error {
	printHeader("rrrrrl", "Seed", "The pilot", "Its clone", "The least in PPO's training, with its noise", "After PPO",
		"Findings")
	for seed := 1; seed <= 3; seed++ {
		var pilot, clone surefoot.Result
		name := filepath.Join(b.scratch, fmt.Sprint("pilot", seed))
		seeded := fmt.Sprint("seed=", seed)
		recording := name + ".sfrec"
		args := b.arguments([]string{seeded}, "record", "flight", "--by", "pilot", "--episodes", "200")
		if _, err := execute(&pilot, b.binary, append(args, "--out", recording)...); err != nil {
			return err
		}
		args = b.arguments([]string{seeded}, "imitate", recording, "--out", name)
		if _, err := execute(&clone, b.binary, args...); err != nil {
			return err
		}
		tuned, _, err := b.train("flight", seeded, "from="+name, "steps=3e6")
		if err != nil {
			return err
		}
		before, beforeErr := b.evaluate(name, 200)
		after, afterErr := b.evaluate(tuned.Run, 200)
		lowest, err := minReturn(tuned.Run)
		if err := errors.Join(err, beforeErr, afterErr); err != nil {
			return err
		}
		findings := listed(append(codes(clone), codes(tuned)...))
		fmt.Printf("| %d | %.2f | %.2f | %.2f | %.2f | %s |\n",
			seed, *pilot.MeanReturn, *before.MeanReturn, lowest, *after.MeanReturn, findings)
	}
	return nil
}

func minReturn(run string) (lowest float64, err error) {
	lines, err := readMetrics(run)
	lowest = math.Inf(1)
	for _, line := range lines {
		if value, ok := line.Groups[env.DefaultGroup]["mean_return"]; ok {
			lowest = min(lowest, value)
		}
	}
	return lowest, err
}
