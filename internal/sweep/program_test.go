package sweep_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// With programVariable set, the test binary is a Go user's program, with worlds of its own.
const programVariable = "SWEEP_TEST_PROGRAM"

// Files that a test puts in the program's folder. The first ends its processes as a power cut would, and the second
// turns off env.fault.
const powerCutFile, fixedFile = "unplugged", "mended"

// While holdFile is there, a world whose fault is "hold" stays in a step, and makes heldFile.
// With fullFile there, it then finds the disk full.
const holdFile, heldFile, fullFile = "hold", "held", "full"

func TestMain(m *testing.M) {
	surefoot.Register(env.Definition{
		Name: "dial", Options: env.Options{"pay": 0.0, "luck": 0.0, "fault": "", "label": "", "analog": false},
		Tuned: map[string]string{"ppo": "steps = 256\nworlds = 2\nnet.hidden = [8]\nppo.batch = 64"},
		New:   func(o env.Options) (env.Env, error) { return env.OneAgent(&dial{options: o}), nil },
	})
	if os.Getenv(programVariable) == "" {
		testutil.Main(m)
		return
	}
	go func() {
		for range time.Tick(2 * time.Millisecond) {
			if exists(powerCutFile) {
				os.Exit(1)
			}
		}
	}()
	cli.Main()
}

// dial cannot save itself. An episode of 7 steps pays env.pay, and up to env.luck more by its seed and its actions.
type dial struct {
	options env.Options
	random  *rand.Rand
	steps   int
}

func (d *dial) Spaces() ([]env.Field, []env.Head) {
	head := env.Discrete("turn", 2)
	if d.options["analog"].(bool) {
		head = env.Continuous("turn", 0, 1)
	}
	return []env.Field{env.Floats("x")}, []env.Head{head}
}

func (d *dial) Reset(seed uint64) error {
	d.random = rand.New(rand.NewPCG(seed, 0))
	d.steps = 0
	return nil
}

func (d *dial) Observe(obs []float32, _ []bool) { obs[0] = d.random.Float32() }

func (d *dial) Step(action []float32) (float64, env.Ending, error) {
	d.steps++
	if d.steps < 7 {
		return 0, env.Running, nil
	}
	switch fault := d.options["fault"]; {
	case fault == "" || exists(fixedFile):
	case fault == "hold":
		for exists(holdFile) {
			_ = os.WriteFile(heldFile, nil, 0o666)
			time.Sleep(5 * time.Millisecond)
		}
		if exists(fullFile) {
			return 0, env.Running, errors.New("OSError: [Errno 28] No space left on device")
		}
	case fault == "rare" && d.random.IntN(30) > 0:
	case fault == "spoil", fault == "rare":
		return math.NaN(), env.Running, nil
	case fault == "exit", fault == "exit once" && os.WriteFile(fixedFile, nil, 0o666) == nil:
		fmt.Println("last \x1b[2J words")
		os.Exit(7)
	}
	luck := d.options["luck"].(float64) * d.random.Float64() * float64(action[0])
	return d.options["pay"].(float64) + luck, env.Terminated, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// answer is what --json prints. It is declared apart from the product's, so that a renamed key fails a test.
type answer struct {
	Status      string   `json:"status"`
	Run         string   `json:"run"`
	Error       string   `json:"error"`
	MeanReturn  *float64 `json:"mean_return"`
	ClearLeader bool     `json:"clear_leader"`
	Verdict     string   `json:"verdict"`
	Ranking     []struct {
		Rank       *int           `json:"rank"`
		Settings   map[string]any `json:"settings"`
		Status     string         `json:"status"`
		MeanReturn *float64       `json:"mean_return"`
		Interval   []float64      `json:"interval"`
		Leading    bool           `json:"leading"`
	} `json:"ranking"`
	Trials []struct {
		Run        string         `json:"run"`
		Settings   map[string]any `json:"settings"`
		Seed       int64          `json:"seed"`
		Status     string         `json:"status"`
		MeanReturn *float64       `json:"mean_return"`
		Steps      int64          `json:"steps"`
		Findings   []found        `json:"findings"`
	} `json:"trials"`
	Findings []found `json:"findings"`

	stderr string
}

type found struct {
	Code    string `json:"code"`
	Count   int64  `json:"count"`
	Message string `json:"message"`
	Report  string `json:"report"`
}

func (a answer) statuses() string {
	var words []string
	for _, trial := range a.Trials {
		words = append(words, trial.Status)
	}
	return strings.Join(words, " ")
}

// workspace is a folder in which a test runs the program.
type workspace struct {
	*testing.T
	folder string
}

func newWorkspace(t *testing.T) workspace {
	t.Parallel()
	return workspace{t, t.TempDir()}
}

func (w workspace) path(name string) string { return filepath.Join(w.folder, name) }

func (w workspace) read(name string) string {
	w.Helper()
	text, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(text)
}

func (w workspace) write(name, text string) {
	w.Helper()
	w.must(os.WriteFile(w.path(name), []byte(text), 0o666))
}

// weights are the numbers in a run's policy.
func (w workspace) weights(run string) string {
	w.Helper()
	file := w.read(filepath.Join(run, "policy.safetensors"))
	return file[8+int(file[0])+int(file[1])<<8+int(file[2])<<16:]
}

func (w workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) until(happened func() bool) {
	w.Helper()
	for began := time.Now(); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			w.Fatal("it did not happen in a minute")
		}
	}
}

func (w workspace) mentions(text string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			w.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

type command struct {
	*exec.Cmd
	workspace      workspace
	stdout, stderr bytes.Buffer
}

// start runs the words of a line, and any more arguments, with --json.
func (w workspace) start(line string, more ...string) *command {
	w.Helper()
	program, err := os.Executable()
	w.must(err)
	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	w.Cleanup(cancel)
	c := &command{Cmd: exec.CommandContext(ctx, program, append(strings.Fields(line+" --json"), more...)...), workspace: w}
	c.Dir = w.folder
	c.Env = append(os.Environ(), programVariable+"=1")
	c.Stdout = &c.stdout
	c.Stderr = &c.stderr
	w.must(c.Start())
	return c
}

func (c *command) wait(exit int) (a answer) {
	c.workspace.Helper()
	_ = c.Wait()
	a.stderr = c.stderr.String()
	err := json.Unmarshal(c.stdout.Bytes(), &a)
	if err != nil || c.ProcessState.ExitCode() != exit || strings.Contains(a.stderr, "\x1b") {
		c.workspace.Fatalf("%v: %v, and %v; want status %d, one JSON object and no escape\n%s%s",
			c.Args[1:], c.ProcessState, err, exit, a.stderr, &c.stdout)
	}
	return a
}

func (w workspace) run(exit int, line string, more ...string) answer {
	w.Helper()
	return w.start(line, more...).wait(exit)
}
