package sdk_test

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func compileFlight(t *testing.T, name string, args ...string) string {
	t.Helper()
	return compile(t, "c++", name, slices.Concat(cpp17, args, []string{"-O1", "../examples/flight/" + name + ".cpp"})...)
}

func TestTheExampleLearnsAndThenFliesAlone(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := train(t, "exec:"+compileFlight(t, "train"), surefoot.Settings{
		"steps":         500_000,
		"gamma":         0.98,
		"net.hidden":    []int{32, 32},
		"learning_rate": 3e-3,
		"ppo.batch":     6400,
		"ppo.minibatch": 400,
		"ppo.epochs":    3,
	})
	wantFindings(t, r)

	folder := t.TempDir()
	var said strings.Builder
	export := []string{"export", r.Run, "--format", "c", "--out", filepath.Join(folder, "policy.h")}
	if cli.Run(t.Context(), export, nil, &said, &said) != 0 {
		t.Fatal(said.String())
	}
	out, err := exec.CommandContext(t.Context(), compileFlight(t, "fly", "-isystem", folder)).CombinedOutput()
	var goals float64
	if _, scanErr := fmt.Sscanf(string(out), "%f goals per thousand steps", &goals); err != nil || scanErr != nil {
		t.Fatalf("%v, %v\n%s", err, scanErr, out)
	}
	inGo := surefoot.EvalOptions{Episodes: 200, Settings: surefoot.Settings{"environment": "flight"}}
	builtIn, err := surefoot.Evaluate(t.Context(), r.Run, inGo)
	wantFindings(t, builtIn)
	if err != nil {
		t.Fatal(err)
	}
	// Random play reaches 0.02 goals, and the scripted pilot 18.4.
	t.Logf("%v goals alone, and %v built in", goals, *builtIn.MeanReturn)
	if goals < 9 || math.Abs(goals-*builtIn.MeanReturn) > 1.5 {
		t.Error("want over 9 goals, and the same task")
	}
}

// play runs the example by itself, as an editor would.
func play(t *testing.T, address string, variables ...string) (*exec.Cmd, *bufio.Scanner) {
	t.Helper()
	game := exec.CommandContext(t.Context(), compileFlight(t, "train"))
	game.Env = append(append(os.Environ(), "SUREFOOT_ADDRESS="+address), variables...)
	said, err := game.StderrPipe()
	if err == nil {
		err = game.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = game.Wait() })
	return game, bufio.NewScanner(said)
}

func listen(t *testing.T, address string, settings surefoot.Settings) *testutil.Trainer {
	t.Helper()
	c := configure(t, "listen:"+address, settings)
	out := filepath.Join(t.TempDir(), "run")
	return testutil.Listen(t, func(ctx context.Context, progress func(surefoot.Progress)) (surefoot.Result, error) {
		return surefoot.Train(ctx, c, surefoot.Options{Out: out, Progress: progress})
	})
}

func TestGamesComeAndGoWhileTrainingGoesOn(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	compileFlight(t, "train")
	trainer := listen(t, "127.0.0.1:0", surefoot.Settings{"steps": 1e9, "env.agents": 20})
	first, _ := play(t, trainer.Address)
	trainer.Hears(`World 0: the game "flight" has connected`)
	second, _ := play(t, trainer.Address)
	trainer.Hears(`World 1: the game "flight" has connected`)
	trainer.GoesOn()

	_ = first.Process.Kill()
	trainer.Hears(`World 0: the game "flight" has left`)
	trainer.GoesOn()
	if runtime.GOOS == "windows" || second.Process.Signal(os.Interrupt) != nil {
		t.Skip("there is no way here to ask a game to stop")
	}
	trainer.WaitsFor("a game to connect to " + trainer.Address)
	play(t, trainer.Address)
	trainer.GoesOn()
	wantFindings(t, trainer.Stop(), "game.lost") // for the one that was killed
}

func TestAGameOutlastsItsTrainer(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	compileFlight(t, "train")
	first := listen(t, "127.0.0.1:0", nil)
	_, said := play(t, first.Address)
	wantFindings(t, first.Finished())
	for said.Scan() && !strings.Contains(said.Text(), "the trainer has finished") {
		t.Log(said.Text())
	}
	wantFindings(t, listen(t, first.Address, surefoot.Settings{"env.agents": 3}).Finished())
}

func TestAGameIsToldWhyItWasRefused(t *testing.T) {
	testutil.Heavy(t)
	compileFlight(t, "train")
	t.Setenv("SUREFOOT_TOKEN", "the right one")
	trainer := listen(t, "127.0.0.1:0", nil)
	_, said := play(t, trainer.Address, "SUREFOOT_TOKEN=the wrong one")
	var last string
	for said.Scan() {
		last = said.Text()
	}
	mentions(t, last, "the trainer refused this game: its token is wrong")
	play(t, trainer.Address)
	wantFindings(t, trainer.Finished(), "game.refused")
}
