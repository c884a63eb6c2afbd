package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// task is something to learn, with the defaults unless its file says otherwise.
type task struct {
	name, environment string
	seeds             int
	target            float64
	settings          []string
	// For a game, the score is over 1,000 games against this opponent.
	opponent string
}

func (t task) String() string {
	return strings.Join(append([]string{t.environment}, t.settings...), " ")
}

// newTask takes an environment and its settings in one line.
func newTask(name, line string, seeds int, target float64) task {
	words := strings.Fields(line)
	return task{name: name, environment: words[0], settings: words[1:], seeds: seeds, target: target}
}

func (t task) against(opponent string) task {
	t.opponent = opponent
	return t
}

const (
	blindCartPole = "examples/blind_cartpole.py:make"
	simpleSpread  = "py:mpe2.simple_spread_v4:parallel_env"
	foraging      = "gym:lbforaging:Foraging-8x8-2p-2f-coop-v3"
	ticTacToe     = "py:pettingzoo.classic.tictactoe_v3:env"
)

var tasks = []task{
	newTask("flight", "flight", 3, 16.4), // nine tenths of the scripted pilot's
	newTask("obstacles", "flight env.obstacles=30", 1, 15),
	newTask("blind", blindCartPole+" steps=3e5 net.memory=32", 3, 450),
	newTask("cartpole-dqn", "cartpole algo=dqn", 10, 475),
	newTask("car", "gym:MountainCarContinuous-v0 steps=3e5", 5, 90),
	newTask("door-key", "gym:MiniGrid-DoorKey-8x8-v0 steps=1e6 eval.every=2e4 eval.target=0.95", 3, 0.9),
	newTask("multi-room", "gym:MiniGrid-MultiRoom-N4-S5-v0 steps=5e6 eval.every=2e4 eval.target=0.6", 3, 0.5),
	newTask("cheetah", "gym:HalfCheetah-v5 steps=3e6", 1, 5000),
	newTask("walker", "gym:Walker2d-v5 steps=3e6", 1, 4000),
	newTask("ant", "gym:Ant-v5 steps=3e6", 1, 3000),
	newTask("bao-dqn", "bao algo=dqn opponent=greedy", 1, 80).against("greedy"),
	newTask("tictactoe", ticTacToe+" opponent=self steps=5e5", 1, 99).against("random"),
	newTask("orchard", "orchard", 3, 13.6), // the scripted picker's

	newTask("spread", simpleSpread+" steps=1e6", 3, -15),
	newTask("spread-longer", simpleSpread+" steps=2e6", 3, -12.5),
	newTask("spread-go", "spread steps=5e6", 3, -10.5),
	newTask("foraging", foraging+" steps=1e6", 3, 0.45), // each of the two gets half of the team's
	newTask("warehouse", "warehouse steps=2e6", 5, 30),
	newTask("warehouse-own", "warehouse steps=2e6 critic.state=false critic.team=off", 5, 30),
	newTask("warehouse-own-longer", "warehouse steps=3e6 critic.state=false critic.team=off", 5, 30),
	newTask("tanks", "tanks", 3, 90).against("squad"),
	newTask("bao", "bao", 3, 60).against("greedy"),
}

// longTasks take from minutes to an hour each, and need any package in their comment. They run only if they are named.
var longTasks = []task{
	newTask("bao-long", "examples/bao_self_play.toml", 1, 60).against("search"),
	newTask("pong", "gym:ALE/Pong-v5 steps=4e6", 1, 18),                         // ale-py
	newTask("vizdoom", "gym:VizdoomBasic-v1 env.frame_skip=4 steps=5e4", 1, 70), // vizdoom
	newTask("breakout", "gym:MinAtar/Breakout-v1 algo=pqn steps=1e7", 3, 30),    // minatar, as the rest do
	newTask("asterix", "gym:MinAtar/Asterix-v1 algo=pqn steps=1e7", 1, 25),
	newTask("freeway", "gym:MinAtar/Freeway-v1 algo=pqn steps=1e7", 1, 58),
	newTask("seaquest", "gym:MinAtar/Seaquest-v1 algo=pqn steps=1e7", 1, 54),
	newTask("invaders", "gym:MinAtar/SpaceInvaders-v1 algo=pqn steps=1e7", 1, 131),
}

func (b *bench) learning() error {
	printHeader("lrrlrrl", "Task", "Steps", "Median seconds", "Score, seeds 1 and up", "Target", "Seeds that reach it",
		"Findings")
	all := tasks
	if len(b.only) > 0 {
		all = slices.Concat(tasks, longTasks)
	}
	for _, t := range all {
		if !b.wants(t.name) {
			continue
		}
		var seconds []float64
		var returns, findings []string
		steps, reached := int64(0), 0
		for seed := 1; seed <= t.seeds; seed++ {
			trained, c, err := b.train(t.environment, append(slices.Clone(t.settings), fmt.Sprint("seed=", seed))...)
			if err != nil {
				return err
			}
			score, err := b.score(t, trained.Run)
			if err != nil {
				return err
			}
			steps = trained.Steps
			seconds = append(seconds, c.seconds)
			returns = append(returns, fmt.Sprintf("%.4g", score))
			findings = append(findings, codes(trained)...)
			if score >= t.target {
				reached++
			}
		}
		fmt.Printf("| `%v` | %d | %.1f | %s | %g | %d of %d | %s |\n",
			t, steps, median(seconds), strings.Join(returns, ", "), t.target, reached, t.seeds, listed(findings))
	}
	return b.measure([]extra{{"noise", b.noise}, {"clone", b.clone}})
}

// score is the mean return of 100 episodes. For a game it is the percentage won, or in
// tic-tac-toe, where a draw is the best that can be forced, the percentage not lost.
func (b *bench) score(t task, run string) (float64, error) {
	episodes, settings := 100, []string(nil)
	if t.opponent != "" {
		episodes, settings = 1000, []string{"opponent=" + t.opponent}
	}
	r, err := b.evaluate(run, episodes, settings...)
	switch games := r.Groups[env.DefaultGroup].Games; {
	case err != nil:
		return 0, err
	case t.opponent == "":
		return *r.MeanReturn, nil
	case t.name == "tictactoe":
		return float64(games.Wins+games.Draws) / 10, nil
	default:
		return 100 * games.WinRate, nil
	}
}

func codes(r surefoot.Result) (all []string) {
	for _, f := range r.Findings {
		all = append(all, f.Code)
	}
	return all
}

func listed(codes []string) string { return cmp.Or(strings.Join(codes, ", "), "none") }
