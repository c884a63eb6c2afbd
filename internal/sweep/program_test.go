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
)

// With programVariable set, the test binary is a Go user's program, with worlds of its own.
const programVariable = "SWEEP_TEST_PROGRAM"

// Files that a test puts in the program's folder. The first ends its processes as a power cut would.
const plugFile, mendedFile = "unplugged", "mended"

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
		m.Run()
		return
	}
	go func() {
		for range time.Tick(2 * time.Millisecond) {
			if exists(plugFile) {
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
	d.random, d.steps = rand.New(rand.NewPCG(seed, 0)), 0
	return nil
}

func (d *dial) Observe(obs []float32, _ []bool) { obs[0] = d.random.Float32() }

func (d *dial) Step(action []float32) (float64, env.Ending, error) {
	d.steps++
	if d.steps < 7 {
		return 0, env.Running, nil
	}
	switch fault := d.options["fault"]; {
	case fault == "" || exists(mendedFile):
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
	case fault == "exit", fault == "exit once" && os.WriteFile(mendedFile, nil, 0o666) == nil:
		fmt.Println("last \x1b[2J words")
		os.Exit(7)
	}
	return d.options["pay"].(float64) + d.options["luck"].(float64)*d.random.Float64()*float64(action[0]), env.Terminated, nil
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

	prose string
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

// desk is a folder in which a test runs the program.
type desk struct {
	*testing.T
	folder string
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	return desk{t, t.TempDir()}
}

func (d desk) path(name string) string { return filepath.Join(d.folder, name) }

func (d desk) read(name string) string {
	d.Helper()
	text, err := os.ReadFile(d.path(name))
	d.must(err)
	return string(text)
}

func (d desk) write(name, text string) {
	d.Helper()
	d.must(os.WriteFile(d.path(name), []byte(text), 0o666))
}

// weights are the numbers in a run's policy.
func (d desk) weights(run string) string {
	d.Helper()
	file := d.read(filepath.Join(run, "policy.safetensors"))
	return file[8+int(file[0])+int(file[1])<<8+int(file[2])<<16:]
}

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) until(happened func() bool) {
	d.Helper()
	for began := time.Now(); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			d.Fatal("it did not happen in a minute")
		}
	}
}

func (d desk) mentions(text string, phrases ...string) {
	d.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			d.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

type command struct {
	*exec.Cmd
	desk           desk
	stdout, stderr bytes.Buffer
}

// start runs the words of a line, and any more arguments, with --json.
func (d desk) start(line string, more ...string) *command {
	d.Helper()
	program, err := os.Executable()
	d.must(err)
	ctx, cancel := context.WithTimeout(d.Context(), 2*time.Minute)
	d.Cleanup(cancel)
	c := &command{Cmd: exec.CommandContext(ctx, program, append(strings.Fields(line+" --json"), more...)...), desk: d}
	c.Dir, c.Env, c.Stdout, c.Stderr = d.folder, append(os.Environ(), programVariable+"=1"), &c.stdout, &c.stderr
	d.must(c.Start())
	return c
}

func (c *command) wait(exit int) (a answer) {
	c.desk.Helper()
	_ = c.Wait()
	a.prose = c.stderr.String()
	if err := json.Unmarshal(c.stdout.Bytes(), &a); err != nil || c.ProcessState.ExitCode() != exit || strings.Contains(a.prose, "\x1b") {
		c.desk.Fatalf("%v: %v, and %v; want status %d, one JSON object and no escape\n%s%s", c.Args[1:], c.ProcessState, err, exit, a.prose, &c.stdout)
	}
	return a
}

func (d desk) run(exit int, line string, more ...string) answer {
	d.Helper()
	return d.start(line, more...).wait(exit)
}
