// Package tests drives the built binary through its command line, as a user does.
package tests

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// program is the binary, which is built once. Its name ends in .exe for Windows' sake.
var program string

func TestMain(m *testing.M) {
	unitygame.RunIfStarted(unityGame)
	folder, err := os.MkdirTemp("", "surefoot-tests-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	program = filepath.Join(folder, "surefoot.exe")
	if out, err := exec.Command("go", "build", "-o", program, "../cmd/surefoot").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the binary: %v\n%s", err, out))
	}
	testutil.Main(m)
}

// result is what --json prints. It is declared apart from the trainer's, so that a renamed key fails a test.
type result struct {
	Status     string  `json:"status"`
	Run        string  `json:"run"`
	Error      string  `json:"error"`
	Steps      int64   `json:"steps"`
	MeanReturn float64 `json:"mean_return"`
	Groups     map[string]struct {
		Episodes   int64   `json:"episodes"`
		MeanReturn float64 `json:"mean_return"`
		MeanLength float64 `json:"mean_length"`
	} `json:"groups"`
	Findings []found `json:"findings"`

	t       *testing.T
	exit    int
	output  string
	rawJSON []byte
}

type found struct {
	Code     string  `json:"code"`
	Severity string  `json:"severity"`
	Count    int64   `json:"count"`
	World    int     `json:"world"`
	Agent    string  `json:"agent"`
	Step     int64   `json:"step"`
	Field    string  `json:"field"`
	Message  string  `json:"message"`
	Report   string  `json:"report"`
	Seconds  float64 `json:"seconds_lost"`
}

// command is the binary, running in testdata.
type command struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

var setting = regexp.MustCompile(`^[\w.]+=`)

// start runs a command with --json and the tests' Python. An argument written KEY=VALUE gets its --set.
func start(t *testing.T, args ...string) *command {
	t.Helper()
	line := []string{args[0], "--json", "--python", testutil.Python(t)}
	for _, arg := range args[1:] {
		if setting.MatchString(arg) {
			line = append(line, "--set")
		}
		line = append(line, arg)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	c := &command{Cmd: exec.CommandContext(ctx, program, line...), t: t}
	c.Dir = "testdata"
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *command) wait() result {
	c.t.Helper()
	_ = c.Wait() // the status is in the result
	r := result{t: c.t, exit: c.ProcessState.ExitCode(), output: c.stderr.String() + c.stdout.String()}
	r.rawJSON = c.stdout.Bytes()
	if err := json.Unmarshal(r.rawJSON, &r); err != nil {
		c.t.Fatalf("standard output is not one JSON object: %v\n%s", err, r.output)
	}
	return r
}

// tiny makes a run of a few updates. Later settings override it.
var tiny = []string{
	"steps=600", "worlds=2", "workers=1", "threads=1", "net.hidden=[16]",
	"ppo.batch=200", "ppo.minibatch=100", "ppo.epochs=4", "learning_rate=0.02",
}

func startTraining(t *testing.T, environment string, settings ...string) *command {
	t.Helper()
	command := []string{"train", environment, "--out", filepath.Join(t.TempDir(), "run")}
	return start(t, slices.Concat(command, tiny, settings)...)
}

func train(t *testing.T, environment string, settings ...string) result {
	t.Helper()
	return startTraining(t, environment, settings...).wait()
}

// eval plays the run's policy, which must go well.
func (r result) eval(settings ...string) result {
	r.t.Helper()
	return start(r.t, append([]string{"eval", r.Run, "--episodes", "20"}, settings...)...).wait().finished()
}

// ended requires an exit status, and findings with just these codes.
func (r result) ended(exit int, codes ...string) result {
	r.t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.Code)
	}
	status := map[int]string{0: "finished", 2: "stopped", 3: "stopped", 130: "interrupted"}[exit]
	if r.exit != exit || r.Status != status || !slices.Equal(got, codes) {
		r.t.Fatalf("got exit %d, %s and findings %v; want exit %d, %s and %v\n%s",
			r.exit, r.Status, got, exit, status, codes, r.output)
	}
	return r
}

func (r result) finished(warnings ...string) result {
	r.t.Helper()
	return r.ended(0, warnings...)
}

func (r result) scoresAtLeast(lowest float64) {
	r.t.Helper()
	if r.MeanReturn < lowest {
		r.t.Errorf("the mean return is %v; want at least %v", r.MeanReturn, lowest)
	}
}

// weights hashes the numbers in the run's policy, without their names.
func (r result) weights() [sha256.Size]byte {
	r.t.Helper()
	file, err := os.ReadFile(filepath.Join(r.Run, "policy.safetensors"))
	if err != nil {
		r.t.Fatal(err)
	}
	return sha256.Sum256(file[8+binary.LittleEndian.Uint64(file):])
}

// runPython runs the tests' interpreter, which must succeed.
func runPython(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), testutil.Python(t), args...).CombinedOutput(); err != nil {
		t.Fatalf("python %q: %v\n%s", args, err, out)
	}
}

// activated is the variable that makes the program use the tests' virtual environment.
func activated(t *testing.T) string {
	t.Helper()
	return "VIRTUAL_ENV=" + filepath.Dir(filepath.Dir(testutil.Python(t)))
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// each runs a table's cases at once, by name.
func each[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// trainAlike requires that each line, an environment and its settings, trains to a run's very weights.
func trainAlike(t *testing.T, want result, lines ...string) {
	t.Helper()
	weights := want.weights()
	for _, line := range lines {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(line)
			if got := train(t, words[0], words[1:]...).finished(); got.weights() != weights {
				t.Errorf("the weights differ; the mean return is %v against %v", got.MeanReturn, want.MeanReturn)
			}
		})
	}
}
