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
	rival string
}

var tasks = []task{
	{"cartpole", "cartpole", 5, 475, nil, ""},
	{"acrobot", "acrobot", 5, -100, nil, ""},
	{"mountaincar", "mountaincar", 5, -120, nil, ""},
	{"pendulum", "pendulum", 5, -200, nil, ""},
	{"flight", "flight", 5, 16.4, nil, ""}, // nine tenths of the scripted pilot's
	{"obstacles", "flight", 1, 15, []string{"env.obstacles=30"}, ""},
	{"obstacles-unseen", "flight", 1, 15, []string{"env.obstacles=30", "env.radar=0"}, ""},
	{"blind", "examples/blind_cartpole.py:make", 5, 450, []string{"steps=3e5", "net.memory=32"}, ""},
	{"blind-forgetful", "examples/blind_cartpole.py:make", 5, 450, []string{"steps=3e5"}, ""},
	{"sac-pendulum", "pendulum", 5, -170, []string{"algo=sac", "steps=2e4"}, ""},
	{"sac-lander", "gym:LunarLanderContinuous-v3", 2, 200, []string{"algo=sac"}, ""},
	{"lander", "gym:LunarLander-v3", 5, 200, nil, ""},
	{"hopper", "examples/hopper.toml", 3, 2000, nil, ""},
	{"spread", "py:mpe2.simple_spread_v4:parallel_env", 3, -20.2, nil, ""}, // three quarters of random play's
	{"spread-near", "py:mpe2.simple_spread_v4:parallel_env", 3, -20.2, []string{"gamma=0.95"}, ""},
	{"bao-random", "bao", 3, 97, []string{"algo=dqn", "opponent=random"}, "random"},
	{"bao-greedy", "bao", 3, 80, []string{"algo=dqn", "opponent=greedy"}, "greedy"},
	{"connect-four", "py:pettingzoo.classic.connect_four_v3:env", 1, 90, []string{"opponent=random", "steps=1e5"}, "random"},
	{"tictactoe", "py:pettingzoo.classic.tictactoe_v3:env", 3, 99, []string{"opponent=self", "steps=5e5"}, "random"},
}

func (b *bench) learning() error {
	fmt.Println("| Task | Steps | Median seconds | Score, seeds 1 and up | Target | Seeds that reach it | Findings |\n|---|--:|--:|---|--:|--:|---|")
	for _, t := range tasks {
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
			steps, seconds, returns = trained.Steps, append(seconds, c.seconds), append(returns, fmt.Sprintf("%.4g", score))
			findings = append(findings, codes(trained)...)
			if score >= t.target {
				reached++
			}
		}
		name := strings.Join(append([]string{t.environment}, t.settings...), " ")
		fmt.Printf("| `%s` | %d | %.1f | %s | %g | %d of %d | %s |\n", name, steps, median(seconds), strings.Join(returns, ", "), t.target, reached, t.seeds, listed(findings))
	}
	return b.measure([]extra{{"noise", b.noise}, {"clone", b.clone}})
}

// score is the mean return of 100 episodes. For a game it is the percentage won, or in
// tic-tac-toe, where a draw is the best that can be forced, the percentage not lost.
func (b *bench) score(t task, run string) (float64, error) {
	episodes, settings := 100, []string(nil)
	if t.rival != "" {
		episodes, settings = 1000, []string{"opponent=" + t.rival}
	}
	r, err := b.evaluate(run, episodes, settings...)
	switch games := r.Groups[env.DefaultGroup].Games; {
	case err != nil:
		return 0, err
	case t.rival == "":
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
