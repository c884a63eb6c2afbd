package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/raylab"
)

var (
	program = flag.String("lab.program", "", "set by TestInALab")
	python  = flag.String("lab.python", "", "set by TestInALab")
	only    = flag.String("only", "", "the tests to run within the lab")

	// The head offers no CPUs, so all work is done on the other node, which cannot see the tests' files.
	lab  *raylab.Lab
	node *raylab.Node
)

// TestInALab runs all the others, in namespaces with no route out, and fails if any process aims outside them.
func TestInALab(t *testing.T) {
	testutil.Heavy(t)
	for _, name := range raylab.Programs {
		testutil.Need(t, name)
	}
	if err := raylab.Possible(); err != nil {
		testutil.Lacks(t, err.Error())
	}
	built := filepath.Join(t.TempDir(), "surefoot")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", built, "../../cmd/surefoot")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the binary: %v\n%s", err, out)
	}
	err := raylab.Enter("connect,sendto,sendmsg,sendmmsg", "-lab.program", built, "-lab.python", testutil.Python(t),
		"-test.run", *only, "-test.skip", t.Name(), "-test.timeout=25m", fmt.Sprint("-test.v=", testing.Verbose()))
	if err != nil {
		t.Fatal(err)
	}
}

func TestMain(m *testing.M) {
	flag.Parse()
	if !raylab.Inside() {
		_ = flag.Set("test.run", "TestInALab")
		testutil.Main(m)
		return
	}
	err := errors.Join(
		os.Setenv("SUREFOOT_BINARY", *program),
		os.Setenv("PYTHONPATH", filepath.Join(testutil.Root(), "python", "src")),
	)
	if err != nil {
		panic(err)
	}
	if lab, err = raylab.Open(*python, 0); err == nil {
		defer lab.Close()
		node, err = lab.AddNode(2)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// home makes a folder that only the head can see, with copies of some files in it.
func home(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, filepath.Base(file)), text, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// command is the binary, which runs beside a test.
type command struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
	ended          chan struct{}

	Status     string  `json:"status"`
	Error      string  `json:"error"`
	Steps      int64   `json:"steps"`
	MeanReturn float64 `json:"mean_return"`
	Findings   []found `json:"findings"`
	Trials     []struct {
		Run, Status string
		MeanReturn  float64 `json:"mean_return"`
		Findings    []found
	} `json:"trials"`
}

type found struct{ Code, Node, Message, Report string }

var setting = regexp.MustCompile(`^[a-z][\w.]*=`)

// start runs a line with --json and the tests' Python. A word written key=value gets its --set, and one written
// RAY_NAME=value is a variable.
func start(t *testing.T, folder, line string) *command {
	t.Helper()
	words := strings.Fields(line)
	variables := os.Environ()
	args := []string{words[0], "--json", "--python", *python}
	for i, word := range words[1:] {
		switch {
		case strings.HasPrefix(word, "RAY_"):
			variables = append(variables, word)
		case setting.MatchString(word) && words[i] != "--grid":
			args = append(args, "--set", word)
		default:
			args = append(args, word)
		}
	}
	c := &command{Cmd: exec.CommandContext(t.Context(), *program, args...), t: t, ended: make(chan struct{})}
	c.Dir = folder
	c.Env = variables
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = c.Wait()
		close(c.ended)
	}()
	t.Cleanup(func() { <-c.ended })
	return c
}

// ends requires an exit status, and findings with just these codes.
func (c *command) ends(exit int, codes ...string) *command {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(6 * time.Minute):
		_ = c.Process.Kill()
		<-c.ended
	}
	err := json.Unmarshal(c.stdout.Bytes(), c)
	var got []string
	for _, f := range c.Findings {
		got = append(got, f.Code)
	}
	slices.Sort(got)
	if err != nil || c.ProcessState.ExitCode() != exit || !slices.Equal(slices.Compact(got), codes) {
		c.t.Fatalf("got %v and findings %v; want exit status %d and %v\n%s%s",
			c.ProcessState, got, exit, codes, &c.stderr, &c.stdout)
	}
	return c
}

// trainsOn waits for the run in the folder "run" to take more steps, while its status names those workers.
func (c *command) trainsOn(where string) {
	c.t.Helper()
	first := int64(-1)
	eventually(c.t, "steps on "+where, func() bool {
		select {
		case <-c.ended:
			c.t.Fatalf("the run ended\n%s%s", &c.stderr, &c.stdout)
		default:
		}
		s, err := rundir.ReadStatus(filepath.Join(c.Dir, "run"))
		if err != nil || s.Status != "running" || !strings.Contains(s.Machinery, where) {
			return false
		} else if first < 0 {
			first = s.Steps
		}
		return s.Steps > first
	})
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for began := time.Now(); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > 4*time.Minute {
			t.Fatal("expected " + what)
		}
	}
}

// workers lists the ids of Surefoot's worker processes, on every node.
func workers() []int { return processes("surefoot-program\x00worker\x00") }

func processes(inLine string) (ids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte(inLine)) {
			var id int
			_, _ = fmt.Sscanf(file, "/proc/%d", &id)
			ids = append(ids, id)
		}
	}
	return ids
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}
