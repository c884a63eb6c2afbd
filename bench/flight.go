package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// game compares the example C++ game, over loopback, with the same task built in.
func (b *bench) game() error {
	program := filepath.Join(b.scratch, "flight.exe")
	if _, err := execute(nil, "c++", "-std=c++17", "-O2", "-Isdk", filepath.Join("examples", "flight", "train.cpp"), "-o", program); err != nil {
		return err
	}
	settings := []string{"worlds=1", "steps=2e6", "gamma=0.98", "ppo.batch=12800", "ppo.minibatch=800", "ppo.epochs=4", "ppo.lambda=0.9"}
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
	fmt.Printf("\n200 aircraft train at %.0f steps a second built in, and %.0f in the C++ game: %.2f times as many.\n", builtIn, remote, remote/builtIn)
	return nil
}

// noise trains flight at one fixed noise, and resumes it at another with fewer and fewer aircraft.
func (b *bench) noise() error {
	fmt.Println("\n| Seed | At noise 0.25 | Then at 0.35, with 160 agents | Then with 1 | Findings |\n|--:|--:|--:|--:|---|")
	for seed := 1; seed <= 3; seed++ {
		r, _, err := b.train("flight", "noise.min=0.25", "noise.max=0.25", fmt.Sprint("seed=", seed))
		var scores, findings []string
		for _, changes := range [][]string{nil, {"steps=8e6", "noise.min=0.35", "noise.max=0.35", "env.agents=160"}, {"steps=8.5e6", "env.agents=1"}} {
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
			scores, findings = append(scores, fmt.Sprintf("%.2f", *scored.MeanReturn)), append(findings, codes(r)...)
		}
		fmt.Printf("| %d | %s | %s |\n", seed, strings.Join(scores, " | "), listed(slices.Compact(findings)))
	}
	return nil
}

// clone imitates the scripted pilot, goes on with PPO, and follows the return all the way.
func (b *bench) clone() error {
	fmt.Println("\n| Seed | The pilot | Its clone | The least in PPO's training, with its noise | After PPO | Findings |\n|--:|--:|--:|--:|--:|---|")
	for seed := 1; seed <= 3; seed++ {
		var pilot, clone surefoot.Result
		name, seeded := filepath.Join(b.scratch, fmt.Sprint("pilot", seed)), fmt.Sprint("seed=", seed)
		if _, err := execute(&pilot, b.binary, b.arguments([]string{seeded}, "record", "flight", "--by", "pilot", "--episodes", "200", "--out", name+".sfrec")...); err != nil {
			return err
		}
		if _, err := execute(&clone, b.binary, b.arguments([]string{seeded}, "imitate", name+".sfrec", "--out", name)...); err != nil {
			return err
		}
		tuned, _, err := b.train("flight", seeded, "from="+name, "steps=3e6")
		if err != nil {
			return err
		}
		before, beforeErr := b.evaluate(name, 200)
		after, afterErr := b.evaluate(tuned.Run, 200)
		least, err := leastReturn(tuned.Run)
		if err := errors.Join(err, beforeErr, afterErr); err != nil {
			return err
		}
		fmt.Printf("| %d | %.2f | %.2f | %.2f | %.2f | %s |\n", seed, *pilot.MeanReturn, *before.MeanReturn, least, *after.MeanReturn, listed(append(codes(clone), codes(tuned)...)))
	}
	return nil
}

func leastReturn(run string) (least float64, err error) {
	metrics, err := os.ReadFile(filepath.Join(run, "metrics.jsonl"))
	least = math.Inf(1)
	for line := range bytes.Lines(metrics) {
		var figures struct{ Groups map[string]map[string]float64 }
		err = cmp.Or(err, json.Unmarshal(line, &figures))
		if value, ok := figures.Groups[env.DefaultGroup]["mean_return"]; ok {
			least = min(least, value)
		}
	}
	return least, err
}
