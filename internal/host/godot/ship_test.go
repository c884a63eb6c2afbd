package godot_test

import (
	"context"
	"encoding/json"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// report is what the arena prints after it has played some exports.
type report struct {
	Returns map[string][]float64
	// Ticks has those at which each agent acted.
	Ticks [][]int
}

func playShipped(t *testing.T, arguments ...string) (r report) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	arguments = append(arguments, "--path", testutil.GodotArena(t), "--headless", "--fixed-fps", "60",
		"--quit-after", "1000")
	out, err := exec.CommandContext(ctx, testutil.Godot(t), arguments...).CombinedOutput()
	if err != nil || strings.Contains(string(out), "ERROR") || strings.Contains(string(out), "WARNING") {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := json.Unmarshal([]byte(adviceIn(t, string(out), `report (.*)`)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// The arena deals the same lives to both, so the returns agree only if the memory, the mask, the ids and every
// action do.
func TestAShippedGamePlaysAsEvalDoes(t *testing.T) {
	t.Parallel()
	trained, err := trainArena(t, surefoot.Settings{
		"steps": 3200, "env.scribes": 6, "env.masks": 1, "env.scripted": 1, "net.memory": 6, "agent_ids": 5,
	})
	finished(t, trained, err)
	scored, err := surefoot.Evaluate(t.Context(), trained.Run, surefoot.EvalOptions{Episodes: 3 * 16, Greedy: true})
	finished(t, scored, err)

	var printed strings.Builder
	stem := filepath.Join(t.TempDir(), "policy")
	export := []string{"export", trained.Run, "--out", stem + ".gd", "--noise", "0"}
	if cli.Run(t.Context(), export, nil, &printed, &printed) != 0 {
		t.Fatal(&printed)
	}
	mentions(t, printed.String(), "every 0.03333 s", "action_mask")
	game := []string{"--scribes=6", "--masks=1", "--scripted=1", "--ship=" + stem + "-archer.gd," + stem + "-scribe.gd"}

	for name, c := range map[string]struct {
		arguments   []string
		gap, phases int
	}{
		"as in training":       {nil, 2, 1},
		"spread, at 120 ticks": {[]string{"--spread=1", "--ticks=120"}, 4, 2},
	} {
		shipped := playShipped(t, slices.Concat(game, c.arguments)...)
		for _, group := range []string{"archer", "scribe"} {
			mean := 0.0
			for _, r := range shipped.Returns[group] {
				mean += r / float64(len(shipped.Returns[group]))
			}
			if want := *scored.Groups[group].MeanReturn; math.Abs(mean-want) > 1e-3 || want < 0 {
				t.Errorf("%s: group %s has a mean return of %v, and eval gave %v", name, group, mean, want)
			}
		}
		phases := map[int]bool{}
		for _, ticks := range shipped.Ticks {
			phases[ticks[0]] = true
			for i := 1; i < len(ticks); i++ {
				if ticks[i]-ticks[i-1] != c.gap {
					t.Fatalf("%s: an agent acted at the ticks %v; want every %d", name, ticks, c.gap)
				}
			}
		}
		if len(phases) != c.phases {
			t.Errorf("%s: the agents began at the ticks %v", name, phases)
		}
	}
}
