package tests

import (
	"image/color"
	"image/gif"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// printed runs eval as a person does, and requires some words of it.
func (r result) printed(want string, args ...string) {
	r.t.Helper()
	args = append([]string{"eval", r.Run, "--episodes", "20"}, args...)
	command := exec.CommandContext(r.t.Context(), program, args...)
	if out, _ := command.CombinedOutput(); !strings.Contains(string(out), want) {
		r.t.Errorf("%v did not say %q:\n%s", args, want, out)
	}
}

func TestAPythonGameThatEndsBeforeTheLearnerMovesIsScored(t *testing.T) {
	for _, game := range []string{"FoldInTurns", "Fold", "FoldInParallel"} {
		t.Run(game, func(t *testing.T) {
			t.Parallel()
			r := train(t, "games.py:"+game, "opponent=random", "steps=200").finished()
			if r.MeanReturn > 0 {
				t.Errorf("training's mean, %v, counts lives that never acted", r.MeanReturn)
			}
			const want = "return 1 over 20 episodes (standard deviation 0, from 1 to 1), " +
				"0 steps long on average.\n  Won 20,"
			r.printed(want, "--set", "seat=second")
		})
	}
}

func TestMatchesAreCountedAndLivesAreNotCalledEpisodes(t *testing.T) {
	const allWon = "over 80 lives in 20 episodes (standard deviation 0.5, from -1 to 0), " +
		"1.5 steps long on average.\n" +
		"  Won 20, drew 0, lost 0: a win rate of 100.0% (95% interval 83.9% to 100.0%)"
	const oneInFour = "In 20 matches, its agents won 20, drew 0, lost 60: a win rate of 25.0% (95% interval 11.2%"
	for name, c := range map[string]struct {
		world, want string
		settings    []string
	}{
		"a team":              {"Skirmish", allWon, nil},
		"told at every death": {"Skirmish", allWon, []string{"env.told=true"}},
		"against an opponent": {"Skirmish", allWon, []string{"env.rivals=true", "opponent=random", "seat=second"}},
		"each on its own":     {"Race", oneInFour, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			train(t, "games.py:"+c.world, append(c.settings, "steps=200")...).finished().printed(c.want)
		})
	}
}

func TestAPythonWorldIsFilmedWithoutChangingItsScore(t *testing.T) {
	t.Parallel()
	r := train(t, "games.py:Lamp", "steps=200").finished()
	path := filepath.Join(t.TempDir(), "lamp.gif")
	r.printed("return 2 over 1 episode ", "--episodes", "1", "--video", path)
	r.printed("only as text", "--set", "env.text=true", "--video", path)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	animation, err := gif.DecodeAll(file)
	if err != nil || !slices.Equal(animation.Delay, []int{25, 25, 25}) {
		t.Fatalf("got %v, %v", animation, err)
	}
	first, last := animation.Image[0].At(9, 9), animation.Image[2].At(9, 9)
	if first != (color.RGBA{R: 255, A: 255}) || last != (color.RGBA{B: 255, A: 255}) || animation.Config.Width != 320 {
		t.Errorf("it goes from %v to %v, and is %d wide", first, last, animation.Config.Width)
	}
}
