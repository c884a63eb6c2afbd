package main

import "fmt"

// crowd compares the cost of a step with 200 agents in one world, and with 2,000.
func (b *bench) crowd() error { return b.compareSwarms("agents in one world", 200, 2000) }

// mates does the same for the size of a team, which a central critic sees.
func (b *bench) mates() error { return b.compareSwarms("agents in one team", 20, 200, "teams.all=*") }

func (b *bench) compareSwarms(what string, few, many int, settings ...string) error {
	settings = append(settings, "worlds=1", "steps=2e6", "ppo.batch=8000", "ppo.minibatch=2000", "ppo.epochs=4")
	costs := map[int][]float64{}
	for range b.repeats {
		for _, agents := range []int{few, many} {
			r, _, err := b.train("swarm", append(settings, fmt.Sprint("env.agents=", agents))...)
			if err != nil {
				return err
			}
			costs[agents] = append(costs[agents], 1e6/r.StepsPerSecond)
		}
	}
	withFew, withMany := median(costs[few]), median(costs[many])
	fmt.Printf("\nA step costs %.2f µs with %d %s, and %.2f µs with %d: %.2f times as much.\n",
		withFew, few, what, withMany, many, withMany/withFew)
	return nil
}
