package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/cli"
)

func TestEvalSaysWhenBestActionsScoreFarBelowTraining(t *testing.T) {
	run := filepath.Join(t.TempDir(), "run")
	say := func(words ...string) string {
		t.Helper()
		var out strings.Builder
		if cli.Run(t.Context(), words, strings.NewReader(""), &out, &out) != 0 {
			t.Fatal(&out)
		}
		return out.String()
	}
	say("train", "cartpole", "--steps", "512", "--out", run, "--set", "threads=1")
	const advice = " --noise 1"
	for _, c := range []struct {
		trained string
		more    []string
		want    bool
	}{
		{"5000", nil, true},
		{"5", nil, false},
		{"5000", []string{"--noise", "1"}, false},
		{"5000", []string{"--set", "max_episode_steps=5"}, false},
	} {
		putFile(t, filepath.Join(run, "metrics.jsonl"), []byte(`{"groups":{"default":{"mean_return":`+c.trained+"}}}\n"))
		printed := say(append([]string{"eval", run, "--episodes", "20"}, c.more...)...)
		if strings.Contains(printed, advice) != c.want {
			t.Errorf("after a return of %s, with %q:\n%s", c.trained, c.more, printed)
		}
	}
}
