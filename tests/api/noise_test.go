package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/policy"
)

func with(settings, changes surefoot.Settings) surefoot.Settings {
	all := maps.Clone(settings)
	maps.Copy(all, changes)
	return all
}

// anyNoise draws valid settings, often at their limits and often equal.
func anyNoise(rng *rand.Rand) (low, high, initial float64) {
	draw := func() float64 { return min(max(math.Pow(10, -5+8*rng.Float64()), 1e-4), 100) }
	low, high = draw(), draw()
	if rng.IntN(3) == 0 {
		high = low
	}
	return min(low, high), max(low, high), draw()
}

func TestNoValidNoiseOnAnyCheckpointGivesANumberThatIsNotFinite(t *testing.T) {
	testutil.Heavy(t)
	const steps = 1200
	rng := rand.New(rand.NewPCG(5, 6))
	small := surefoot.Settings{
		"steps": steps, "threads": 1, "ppo.batch": 400, "ppo.minibatch": 100,
		"env.life_steps": 20, "guard.on_fault": "stop",
	}
	for lineage := range 12 {
		fixed := surefoot.Settings{
			"seed": lineage, "algo": []string{"ppo", "a2c"}[lineage%2], "net.activation": []string{"tanh", "relu"}[lineage/2%2],
			"normalize.observations": lineage%3 > 0, "net.hidden": []int{16, 16},
		}
		// Each checkpoint is made from the last, under other noise and another number of agents.
		run, total := "", 0
		for range 5 {
			low, high, initial := anyNoise(rng)
			changes := with(small, surefoot.Settings{
				"noise.min": low, "noise.max": high, "env.agents": 1 + rng.IntN(3)*rng.IntN(20),
				"learning_rate": math.Pow(10, -4+3*rng.Float64()),
			})
			if rng.IntN(3) == 0 {
				changes["noise.initial"] = initial
			}
			var result surefoot.Result
			var err error
			if run != "" && rng.IntN(2) == 0 {
				result, err = tryResuming(t, run, with(changes, surefoot.Settings{"steps": total + steps}))
			} else {
				result, err = attempt(t, "flight", with(with(changes, fixed), surefoot.Settings{"from": run}))
			}
			if err == nil {
				run, total = result.Run, int(result.Steps)
				err = checkNoise(t, run, low, high)
			}
			if err != nil {
				t.Fatalf("%v with %v: %v", fixed, changes, err)
			}
		}
	}
}

func checkNoise(t *testing.T, run string, low, high float64) error {
	p := policies(t, run)[0] // which refuses weights that are not finite
	for _, logStd := range nn.Row(p.Params.Data, p.LogStd, 0) {
		if spread := math.Exp(float64(logStd)); !(spread > low*0.9999 && spread < high*1.0001) {
			return fmt.Errorf("the noise is %v", spread)
		}
	}
	// Metrics leave out a value that is not finite.
	for line := range bytes.Lines(read(t, run, "metrics.jsonl")) {
		var parsed struct{ Groups map[string]map[string]float64 }
		if err := json.Unmarshal(line, &parsed); err != nil {
			return err
		}
		for _, name := range []string{"policy_loss", "value_loss", "entropy", "kl", "gradient_norm"} {
			if _, ok := parsed.Groups["default"][name]; !ok {
				return fmt.Errorf("no %s in %s", name, line)
			}
		}
	}
	_, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Episodes: 1, Noise: 100})
	return err
}

func TestNoiseScalesTheSpreadAboutTheMean(t *testing.T) {
	run := trained(t, "pendulum", surefoot.Settings{"steps": 1, "noise.min": 0.05, "noise.max": 0.05}).Run
	shipped, err := policy.Load(run)
	if err != nil {
		t.Fatal(err)
	}
	actor, err := shipped.Actor("")
	if err != nil {
		t.Fatal(err)
	}
	act := func() float64 {
		action, err := actor.Act([]float32{1, 0, 0}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return float64(action[0])
	}
	mean := act()
	for _, noise := range []float64{0, 0.5, 2} {
		if err := actor.SetNoise(noise, 1); err != nil {
			t.Fatal(err)
		}
		const draws = 4000
		var sum, squares float64
		for range draws {
			miss := act() - mean
			sum, squares = sum+miss, squares+miss*miss
		}
		want := noise * 0.05 * 2 // the torque's range is twice the policy's
		if spread := math.Sqrt(squares / draws); math.Abs(spread-want) > 0.05*want || math.Abs(sum/draws) > 0.1*want {
			t.Errorf("noise %v gives a spread of %v, want %v, and a shift of %v", noise, spread, want, sum/draws)
		}
	}

	score := func(run string, noise float64) float64 {
		r, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Episodes: 3, Noise: noise})
		if err != nil {
			t.Fatal(err)
		}
		return *r.MeanReturn
	}
	// Resuming a finished run only changes its noise.
	wider := filepath.Join(t.TempDir(), "run")
	if err := os.CopyFS(wider, os.DirFS(run)); err != nil {
		t.Fatal(err)
	}
	if _, err := tryResuming(t, wider, surefoot.Settings{"noise.min": 0.2, "noise.max": 0.2}); err != nil {
		t.Fatal(err)
	}
	quiet, noisy := score(run, 0), score(run, 4)
	if quiet != score(wider, 0) || math.Abs(noisy-score(wider, 1)) > 0.01 || math.Abs(noisy-quiet) < 0.1 {
		t.Errorf("noise 0 scores %v and %v; 4 times 0.05 scores %v, and 0.2 scores %v",
			quiet, score(wider, 0), noisy, score(wider, 1))
	}
}
