package api_test

import (
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// In each world, one particular mistake of a trainer changes what is learned.
func TestEveryAlgorithmLearnsWhatIsRight(t *testing.T) {
	// Key 0 pays 1 and goes on, up to a limit of two steps. The others pay 4 and end it.
	wait := func(limit env.Ending) rules {
		return rules{step: func(p *puzzle, key int) (float64, env.Ending) {
			if key > 0 {
				return 4, env.Terminated
			}
			return 1, []env.Ending{env.Running, limit}[p.age-1]
		}}
	}
	// From state 0, key 0 pays nothing but is cut off in sight of a prize, and the others in sight of a fine.
	cutOff := func(p *puzzle, key int) (float64, env.Ending) {
		if p.state > 0 {
			return float64(24 - 16*p.state), env.Terminated
		}
		p.state = 1 + min(key, 1)
		return float64(min(key, 1)), env.Truncated
	}
	// Key 1 pays well in state 1, but is forbidden to those who walk there from state 0.
	vault := func(p *puzzle, key int) (float64, env.Ending) {
		if p.state == 0 && key == 1 {
			p.state = 1
			return 0, env.Running
		}
		return []float64{1, float64(9 * (key % 2)), 0}[p.state], env.Terminated
	}
	locked := func(p *puzzle, _ []float32, legal []bool) { legal[1] = p.age == 0 }
	offset := func(p *puzzle, key int) (float64, env.Ending) {
		reward, end := echo(p, key)
		return 1e4 + reward/100, end
	}
	wild := func(p *puzzle, key int) (float64, env.Ending) {
		reward, end := echo(p, key)
		if p.total == 50 {
			reward = -1e30
		}
		return reward, end
	}
	prize := func(p *puzzle, key int) (float64, env.Ending) { // the last key decides between two large prizes
		p.state = p.age / 29
		if p.age < 30 {
			return -1.0 / 128, env.Running
		}
		return []float64{50, 100, 50}[key], env.Terminated
	}
	units := func(p *puzzle, obs []float32, _ []bool) {
		obs[0], obs[1], obs[2] = obs[0]+1e6, obs[1]*1e-7, obs[2]*1e12
		if p.total == 30 {
			obs[1] = 1e35
		}
	}
	all, onPolicy := []string{"ppo", "a2c", "dqn", "pqn"}, []string{"ppo", "a2c"}
	plain := rules{start: anyState, step: echo}
	unitsWithNoOutlier := func(p *puzzle, obs []float32, legal []bool) {
		p.total = 0
		units(p, obs, legal)
	}
	for name, c := range map[string]struct {
		trained, evaluated rules
		want               float64
		algos, findings    []string
	}{
		"time-limit":  {wait(env.Truncated), wait(env.Truncated), 2, all, nil},
		"termination": {wait(env.Terminated), wait(env.Terminated), 4, onPolicy, nil},
		// The best policy's reward comes after the time limit, so its return is no higher.
		"final-observation": {rules{start: anyState, step: cutOff}, rules{step: cutOff}, 0, all, []string{"return.flat"}},
		"mask-in-target":    {rules{anyState, vault, locked}, rules{nil, vault, locked}, 1, []string{"dqn", "pqn"}, nil},
		"reward-offset":     {rules{start: anyState, step: offset}, plain, 10, all, nil},
		"wild-reward":       {rules{start: anyState, step: wild}, plain, 10, onPolicy, []string{"reward.outlier"}},
		"large-prize":       {rules{step: prize}, rules{step: prize}, 100 - 29.0/128, all, nil},
		"odd-units": {
			rules{anyState, echo, units}, rules{anyState, echo, unitsWithNoOutlier}, 10, all, []string{"obs.outlier"},
		},
	} {
		world, evaluated := c.trained.register(name), c.evaluated.register(name+"-evaluated")
		for _, algo := range c.algos {
			t.Run(name+"/"+algo, func(t *testing.T) {
				t.Parallel()
				// What is learned is the newest policy's best actions. An earlier policy, or drawn actions, may earn more.
				settings := surefoot.Settings{"algo": algo, "steps": 60_000, "threads": 1, "eval.keep": "last"}
				if algo == "dqn" {
					settings = with(settings, surefoot.Settings{
						"steps": 15_000, "net.hidden": "32,32", "dqn.n_step": 1, "dqn.prioritised": true,
					})
				}
				result := trained(t, world, settings)
				options := surefoot.EvalOptions{Greedy: true, Settings: surefoot.Settings{"environment": evaluated}}
				scored, err := surefoot.Evaluate(t.Context(), result.Run, options)
				must(t, err)
				got := *scored.MeanReturn
				if math.Abs(got-c.want) > 1e-6 || !slices.Equal(codes(result), c.findings) {
					t.Errorf("the return is %v, want %v; findings: %v", got, c.want, result.Findings)
				}
			})
		}
	}
}

func TestEveryAlgorithmLearnsWithLayerNorm(t *testing.T) {
	world := rules{start: anyState, step: echo}.register("layer-norm")
	for algo, steps := range map[string]int{"ppo": 30_000, "a2c": 30_000, "dqn": 8000} {
		settings := surefoot.Settings{"algo": algo, "steps": steps, "net.hidden": "32,32", "net.layer_norm": true}
		run := trained(t, world, settings).Run
		scored, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Greedy: true})
		must(t, err)
		if *scored.MeanReturn != 10 || !policies(t, run)[0].Design.LayerNorm {
			t.Errorf("%s: the return is %v, want 10, or the policy is not normalised", algo, *scored.MeanReturn)
		}
		refusesToResume(t, run, surefoot.Settings{"net.layer_norm": false, "steps": 2 * steps}, "net.layer_norm")
	}
}

func TestCartPoleReaches475(t *testing.T) {
	if got := *evaluate(t, trained(t, "cartpole", nil).Run, nil).MeanReturn; got < 475 {
		t.Errorf("the return is %v", got)
	}
}

func TestAgentsThatSeeAlikeAreWarnedAndCanBeToldApart(t *testing.T) {
	name := register("pair", func() env.Env { return pair{} })
	for _, c := range []struct {
		settings surefoot.Settings
		want     float64
		groups   int
		findings []string
	}{
		{surefoot.Settings{}, 0.5, 1, []string{"agents.alike", "return.flat"}},
		{surefoot.Settings{"agent_ids": 2}, 1, 1, nil},
		{
			surefoot.Settings{"groups.reds": "red_*", "groups.reds.net.hidden": 8, "groups.greens": "green*"},
			1, 2, []string{"group.unused"},
		},
	} {
		c.settings["steps"] = 20_000
		result := trained(t, name, c.settings)
		got := evaluate(t, result.Run, nil)
		if *got.MeanReturn != c.want || len(got.Groups) != c.groups || !found(result, c.findings...) {
			t.Errorf("%v: the return is %v in %d groups; findings: %v",
				c.settings, *got.MeanReturn, len(got.Groups), result.Findings)
		}
	}
}

func TestAFrozenGroupKeepsTheWeightsThatItCameWith(t *testing.T) {
	name := register("frozen-pair", func() env.Env { return pair{} })
	first := trained(t, name, surefoot.Settings{"steps": 4096, "groups.reds": "red_*"})
	second := trained(t, name, surefoot.Settings{
		"steps": 4096, "groups.reds": "red_*", "groups.reds.frozen": true, "from": first.Run,
	})
	before, after := policies(t, first.Run), policies(t, second.Run) // default, then reds
	kept := func(group int) bool { return slices.Equal(before[group].Params.Data, after[group].Params.Data) }
	if kept(0) || !kept(1) {
		t.Error("the wrong group learned")
	}
	if lives := second.Groups["reds"].Episodes; lives != 4096 {
		t.Errorf("the frozen group had %d lives, so its decisions were counted as steps", lives)
	}
}
