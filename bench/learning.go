package main

import (
	"fmt"
	"slices"
	"strings"
)

// task is something to learn, with the defaults unless its file says otherwise.
type task struct {
	name, environment string
	seeds             int
	target            float64
	settings          []string
}

var tasks = []task{
	{"cartpole", "cartpole", 5, 475, nil},
	{"acrobot", "acrobot", 5, -100, nil},
	{"mountaincar", "mountaincar", 5, -120, nil},
	{"pendulum", "pendulum", 5, -200, nil},
	{"lander", "gym:LunarLander-v3", 5, 200, nil},
	{"hopper", "examples/hopper.toml", 3, 2000, nil},
}

func (b *bench) learning() error {
	fmt.Println("| Task | Steps | Median seconds | Mean return over 100 episodes, seeds 1 and up | Target | Seeds that reach it |\n|---|--:|--:|---|--:|--:|")
	for _, t := range tasks {
		if !b.wants(t.name) {
			continue
		}
		var seconds []float64
		var returns []string
		steps, reached := int64(0), 0
		for seed := 1; seed <= t.seeds; seed++ {
			trained, c, err := b.train(t.environment, append(slices.Clone(t.settings), fmt.Sprint("seed=", seed))...)
			if err != nil {
				return err
			}
			scored, err := b.evaluate(trained.Run, 100)
			if err != nil {
				return err
			}
			steps, seconds, returns = trained.Steps, append(seconds, c.seconds), append(returns, fmt.Sprintf("%.4g", *scored.MeanReturn))
			if *scored.MeanReturn >= t.target {
				reached++
			}
		}
		name := strings.Join(append([]string{t.environment}, t.settings...), " ")
		fmt.Printf("| `%s` | %d | %.1f | %s | %g | %d of %d |\n", name, steps, median(seconds), strings.Join(returns, ", "), t.target, reached, t.seeds)
	}
	return nil
}
