package main

import "fmt"

// crowd compares the cost of a step with 200 agents in one world, and with 2,000.
func (b *bench) crowd() error {
	costs := map[int][]float64{}
	for range b.repeats {
		for _, agents := range []int{200, 2000} {
			r, _, err := b.train("swarm", fmt.Sprint("env.agents=", agents), "worlds=1", "steps=2e6",
				"ppo.batch=8000", "ppo.minibatch=2000", "ppo.epochs=4")
			if err != nil {
				return err
			}
			costs[agents] = append(costs[agents], 1e6/r.StepsPerSecond)
		}
	}
	few, many := median(costs[200]), median(costs[2000])
	fmt.Printf("\nA step costs %.2f µs with 200 agents in one world, and %.2f µs with 2,000: %.2f times as much.\n",
		few, many, many/few)
	return nil
}
