package sdk_test

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// forageProgram is a game on surefoot/session.hpp, which is also all the logic of the Unreal plugin.
func forageProgram(t *testing.T) string {
	t.Helper()
	testutil.Heavy(t)
	args := append(slices.Clone(cpp17), filepath.Join("testdata", "forage.cpp"))
	if runtime.GOOS == "linux" && os.Getenv("SUREFOOT_TESTS") == "all" { // CI has no time for it
		args = append(args, "-fsanitize=address")
	}
	return compile(t, "c++", "forage", args...)
}

func forage(t *testing.T, quirk string) string {
	t.Helper()
	return `exec:"` + forageProgram(t) + `" train ` + quirk
}

var briefly = surefoot.Settings{"steps": 200, "ppo.batch": 100, "ppo.minibatch": 100}

// played is what forage says after it has played with no trainer.
type played struct {
	meanReturn          float64
	decisions, respawns int
	said                string
}

func playAlone(t *testing.T, quirk, policyFile string, seeds ...string) (p played) {
	t.Helper()
	var said strings.Builder
	game := exec.CommandContext(t.Context(), forageProgram(t), append([]string{"play", quirk, policyFile}, seeds...)...)
	game.Stderr = &said
	out, err := game.Output()
	if _, scanErr := fmt.Sscan(string(out), &p.meanReturn, &p.decisions, &p.respawns); err != nil || scanErr != nil {
		t.Fatalf("%v, %v\n%s%s", err, scanErr, out, &said)
	}
	p.said = strings.TrimSpace(strings.TrimPrefix(said.String(), "mode policy"))
	return p
}

func TestASessionTrainsAndThenPlaysWithNoTrainer(t *testing.T) {
	t.Parallel()
	r := train(t, forage(t, "none"), surefoot.Settings{
		"steps":         12_000,
		"learning_rate": 1e-2,
		"gamma":         0.5,
		"ppo.minibatch": 100,
		"ppo.epochs":    2,
		"net.memory":    8,
		"net.encoder":   "none",
		"image.stack":   2,
		"agent_ids":     3,
		"critic.fields": "side",
	})
	wantFindings(t, r)
	file := filepath.Join(r.Run, "policy.safetensors")

	t.Run("it scores as eval does", func(t *testing.T) {
		log := filepath.Join(t.TempDir(), "seeds")
		options := surefoot.EvalOptions{Episodes: 10, Greedy: true, Settings: surefoot.Settings{"env.seeds": log}}
		scored, err := surefoot.Evaluate(t.Context(), r.Run, options)
		seeds, readErr := os.ReadFile(log)
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		want := *scored.Groups["forager"].MeanReturn
		alone := playAlone(t, "none", file, strings.Fields(string(seeds))[:10]...)
		t.Logf("a return of %v alone, and %v in eval", alone.meanReturn, want)
		// Random play scores about 0, and the best play 3.5.
		if want < 2 || math.Abs(alone.meanReturn-want) > 1e-4 || alone.said != "" {
			t.Errorf("want the same return, over 2; it said %q", alone.said)
		}
	})

	t.Run("it keeps the policy's interval at any frame rate", func(t *testing.T) {
		if p := playAlone(t, "hurried", file); p.decisions < 196 || p.decisions > 204 || p.said != "" {
			t.Errorf("got %+v; want 200 decisions in 20 seconds", p)
		}
		mentions(t, playAlone(t, "sluggish", file).said, "far more game time than the 0.1 s")
	})

	t.Run("it names what does not fit", func(t *testing.T) {
		want := `surefoot: the policy does not fit group forager of this game
  observation place is gone; it was floats
  observation coins was set of size 3 holding offset (floats), real (categories from 0 to 1), ` +
			`and is now set of size 3 holding offset (floats), real (categories from 0 to 2)
  observation spot is new: floats
  action lean was continuous from -2 to 2, and is now continuous from -3 to 3`
		if said := strings.ReplaceAll(playAlone(t, "changed", file).said, "\r", ""); said != want {
			t.Errorf("it said:\n%s\nwant:\n%s", said, want)
		}
		mentions(t, playAlone(t, "unmasked", file).said, "agent forager_5: group forager was trained with a mask")
	})

	t.Run("a bad observation costs one life", func(t *testing.T) {
		for quirk, want := range map[string]string{"nan": "observation place is nan", "blind": "the image map must be set"} {
			p := playAlone(t, quirk, file)
			mentions(t, p.said, "agent forager_7: "+want)
			if p.respawns != 1 {
				t.Errorf("%s: %d agents had to respawn", quirk, p.respawns)
			}
		}
	})

	t.Run("a shipping build looks for no trainer", func(t *testing.T) { shipsWithoutLooking(t, file) })
	t.Run("a trainer takes over from the policy", func(t *testing.T) { handsOverAndBack(t, file) })

	t.Run("its units hold", func(t *testing.T) {
		if out, err := exec.CommandContext(t.Context(), forageProgram(t), "units", file).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func shipsWithoutLooking(t *testing.T, policyFile string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	game := exec.CommandContext(t.Context(), forageProgram(t), "play", "none", policyFile)
	game.Env = append(os.Environ(), "SUREFOOT_ADDRESS="+listener.Addr().String())
	if out, err := game.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Connections are accepted in order, so any from the game would come before this one.
	own, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = own.Close() }()
	first, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = first.Close() }()
	if first.RemoteAddr().String() != own.LocalAddr().String() {
		t.Error("the game connected")
	}
}

func handsOverAndBack(t *testing.T, policyFile string) {
	program := forageProgram(t)
	trainer := listen(t, "127.0.0.1:0", briefly)
	game := exec.CommandContext(t.Context(), program, "attend", "none", policyFile)
	game.Env = append(os.Environ(), "SUREFOOT_ADDRESS="+trainer.Address)
	var said strings.Builder
	game.Stderr = &said
	if err := game.Start(); err != nil {
		t.Fatal(err)
	}
	wantFindings(t, trainer.Finished())
	err := game.Wait()
	// The trainer may answer before the game's first frame.
	modes := strings.TrimPrefix(strings.Join(strings.Fields(said.String()), " "), "mode policy ")
	if err != nil || modes != "mode trainer mode policy" {
		t.Errorf("%v\n%s", err, &said)
	}
}

func TestAWorldThatCannotBeHeldTrainsAlike(t *testing.T) {
	t.Parallel()
	held, running := train(t, forage(t, "none"), briefly), train(t, forage(t, "never-holds"), briefly)
	wantFindings(t, running)
	if policyOf(t, held) != policyOf(t, running) {
		t.Error("the weights differ, so the world ran on without the trainer")
	}
}

func TestASessionTellsTheTrainerWhatWentWrong(t *testing.T) {
	t.Parallel()
	for quirk, want := range map[string]struct{ code, phrase string }{
		"slow-motion": {"game.interval", "has 0.05 s of game time between decisions"},
		"blind":       {"env.error", "agent forager_7: the image map must be set"},
		"nan":         {"obs.nonfinite", "place is NaN"},
	} {
		t.Run(quirk, func(t *testing.T) {
			r := train(t, forage(t, quirk), briefly)
			wantFindings(t, r, want.code)
			mentions(t, r.Findings[0].Message, want.phrase)
		})
	}
}

// beginEpisode starts forage, and sends it a trainer's first reset.
func beginEpisode(t *testing.T, quirk string) (game *exec.Cmd, stderr io.Reader, conn net.Conn) {
	t.Helper()
	const welcome, reset = 2, 3
	game = exec.CommandContext(t.Context(), forageProgram(t), "train", quirk)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	game.Env = append(os.Environ(), "SUREFOOT_LAUNCHED=1", "SUREFOOT_ADDRESS="+listener.Addr().String())
	stderr, err = game.StderrPipe()
	if err != nil || game.Start() != nil {
		t.Fatal("the game did not start", err)
	}
	t.Cleanup(func() { _ = game.Wait() })
	conn, err = listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_, _ = conn.Write(slices.Concat(message(welcome), message(reset, make([]byte, 9))))
	return game, stderr, conn
}

// In Unreal, nothing would ever end that pause.
func TestASessionThatAnEventStopsDoesNotHoldTheWorld(t *testing.T) {
	t.Parallel()
	game, stderr, _ := beginEpisode(t, "stops")
	said, _ := io.ReadAll(stderr)
	mentions(t, string(said), "mode trainer")
	if err := game.Wait(); err != nil {
		t.Error(err)
	}
}

// A real trainer may always answer in time. This one keeps its first step back until the game has noticed.
func TestAWorldThatRunsOnInMidEpisodeTellsTheTrainer(t *testing.T) {
	t.Parallel()
	const step, bye, action, text = 4, 7, 9, "the world ran on while it was told to hold"
	_, stderr, conn := beginEpisode(t, "holds-once")
	for said := bufio.NewScanner(stderr); said.Scan() && !strings.Contains(said.Text(), text); {
		t.Log(said.Text())
	}
	var actions []byte
	for agent := range 4 {
		actions = append(actions, message(action, word(agent), make([]byte, 8))...)
	}
	_, _ = conn.Write(slices.Concat(message(step, actions), message(bye, []byte{0})))
	heard, _ := io.ReadAll(conn)
	mentions(t, string(heard), text)
}

func TestASessionRecordsAPlayerInRealTime(t *testing.T) {
	t.Parallel()
	options := surefoot.RecordOptions{By: "game", Episodes: 1, Out: filepath.Join(t.TempDir(), "play.sfrec")}
	c := configure(t, forage(t, "real-time"), nil)
	began := time.Now()
	r, err := surefoot.Record(t.Context(), c, options)
	wantFindings(t, r)
	if err != nil || r.Groups["forager"].Episodes != 12 {
		t.Errorf("got %+v, %v; want 12 lives", r.Groups["forager"], err)
	}
	if took := time.Since(began); took < time.Second { // load can only make it longer
		t.Errorf("1.2 seconds of game time took %v", took)
	}
}

func TestTheCPPHeadersBuildUnderUnrealsRulesOnWindows(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	rules := []string{"-std=c++20", "-Wundef", "-Wnon-virtual-dtor", "-fsyntax-only", "testdata/engine_macros.cpp"}
	compile(t, "x86_64-w64-mingw32-g++", "unreal-rules", slices.Concat(cpp17, rules)...)
}

func TestTheSessionsExampleLearnsAndShips(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	chase := compile(t, "c++", "chase", append(slices.Clone(cpp17), "-O2", "../examples/chase/chase.cpp")...)
	c, err := surefoot.NewConfig(`exec:"`+chase+`"`, surefoot.Settings{"steps": 300_000})
	if err != nil {
		t.Fatal(err)
	}
	r, err := surefoot.Train(t.Context(), c, surefoot.Options{Out: filepath.Join(t.TempDir(), "run")})
	wantFindings(t, r)
	out, playErr := exec.CommandContext(t.Context(), chase, filepath.Join(r.Run, "policy.safetensors")).CombinedOutput()
	var balls int
	_, _ = fmt.Sscanf(string(out), "The dogs fetched %d", &balls)
	if err != nil || playErr != nil || balls < 300 { // dogs that run straight fetch about 700
		t.Errorf("%v, %v\n%s", err, playErr, out)
	}
}
