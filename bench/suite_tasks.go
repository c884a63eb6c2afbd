package main

import "strings"

// suiteTask is learned with no setting but its steps, and those that say what the task is.
type suiteTask struct {
	name, environment string
	settings          []string
	steps             int
	// A score is 0 at random play's return, and 1 at the best that is known.
	random, good, best float64
	// heldOut means that the defaults were chosen without it.
	heldOut bool
}

func tuning(name, line string, steps int, random, good, best float64) suiteTask {
	words := strings.Fields(line)
	return suiteTask{
		name: name, environment: words[0], settings: words[1:], steps: steps, random: random, good: good, best: best,
	}
}

func heldOut(name, line string, steps int, random, good, best float64) suiteTask {
	t := tuning(name, line, steps, random, good, best)
	t.heldOut = true
	return t
}

func (t suiteTask) String() string {
	return strings.Join(append([]string{t.environment}, t.settings...), " ")
}

var suiteTasks = []suiteTask{
	tuning("cartpole", "cartpole", 60_000, 22, 475, 500),
	tuning("acrobot", "acrobot", 200_000, -500, -100, -78),
	tuning("mountaincar", "mountaincar", 400_000, -200, -120, -98),
	tuning("pendulum", "pendulum", 200_000, -1200, -200, -145),
	tuning("cartpole-dqn", "cartpole algo=dqn", 100_000, 22, 475, 500),
	tuning("pendulum-sac", "pendulum algo=sac", 15_000, -1200, -200, -145),
	tuning("lander", "gym:LunarLander-v3", 250_000, -180, 200, 285),
	tuning("taxi", "gym:Taxi-v4", 100_000, -195, 7, 7.9),
	tuning("cliff", "gym:CliffWalking-v1 max_episode_steps=200", 60_000, -2100, -17, -13),
	tuning("car", "gym:MountainCarContinuous-v0", 100_000, -33, 90, 97),
	tuning("cheetah", "gym:HalfCheetah-v5", 250_000, -280, 1000, 4000),
	tuning("flight", "flight", 2_000_000, 0, 15, 18.3),
	tuning("bao", "bao opponent=random", 150_000, 0, 0.8, 1),

	heldOut("traffic", "traffic", 200_000, -0.5, 0.6, 0.69),
	heldOut("double-pendulum", "gym:InvertedDoublePendulum-v5", 120_000, 50, 8000, 9360),
	heldOut("lake", "gym:FrozenLake-v1", 150_000, 0.014, 0.6, 0.74),
	heldOut("reacher", "gym:Reacher-v5", 150_000, -43, -6, -3.6),
	heldOut("lava", "bench/lava.py:make", 60_000, 0.03, 0.85, 0.95),
	heldOut("lander-dqn", "gym:LunarLander-v3 algo=dqn", 200_000, -180, 200, 285),
	heldOut("balance-sac", "gym:InvertedPendulum-v5 algo=sac", 15_000, 5, 950, 1000),
}
