// Package desktops runs Surefoot as it is built for other systems, and installs it in each way that the manual gives.
// Everything happens in folders whose names have spaces and letters beyond ASCII.
package desktops

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }

// awkward has letters that are in Windows' Western code page, and letters that are not.
const awkward = "Zoë's опыт 実験"

// newFolder is outside the checkout, and short enough for Windows.
func newFolder(t *testing.T) string {
	t.Helper()
	parent, err := os.MkdirTemp("", "surefoot-") //nolint:usetesting // t.TempDir spells out the test's name
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(parent)) })
	folder := filepath.Join(parent, awkward)
	check(t, os.Mkdir(folder, 0o777))
	return folder
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("a minute has passed, and it is not so that %s", what)
		}
	}
}

// desktop is a place to type commands.
type desktop struct {
	t         *testing.T
	folder    string
	variables []string
	// surefoot is what to type to run it.
	surefoot []string
}

func in(t *testing.T, folder string, variables ...string) desktop {
	return desktop{t: t, folder: folder, variables: variables}
}

// built is a new folder with the program in it, built for a system and run through an emulator, if one is named.
func built(t *testing.T, target []string, emulator ...string) desktop {
	t.Helper()
	d := in(t, newFolder(t))
	program := d.path("surefoot.exe")
	in(t, testutil.Root(), target...).do("go", "build", "-o", program, "./cmd/surefoot")
	d.surefoot = append(emulator, program)
	return d
}

func native(t *testing.T) desktop {
	t.Helper()
	return built(t, nil)
}

func target(system, processor string) []string {
	return []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor}
}

// each runs subtests one after another, on one desktop.
func (d desktop) each(tests map[string]func(desktop)) {
	for name, test := range tests {
		d.t.Run(name, func(t *testing.T) { test(d.within(t)) })
	}
}

func (d desktop) within(subtest *testing.T) desktop {
	d.t = subtest
	return d
}

func (d desktop) path(names ...string) string {
	return filepath.Join(append([]string{d.folder}, names...)...)
}

func (d desktop) has(names ...string) bool {
	_, err := os.Stat(d.path(names...))
	return err == nil
}

func (d desktop) read(names ...string) string {
	d.t.Helper()
	text, err := os.ReadFile(d.path(names...))
	check(d.t, err)
	return string(text)
}

// bring copies a file of the repository into the folder.
func (d desktop) bring(from, to string) {
	d.t.Helper()
	text := in(d.t, testutil.Root()).read(from)
	check(d.t, os.MkdirAll(filepath.Dir(d.path(to)), 0o777))
	check(d.t, os.WriteFile(d.path(to), []byte(text), 0o666))
}

// command is a program that has been set up, and what it has printed.
type command struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (d desktop) command(line ...string) *command {
	ctx, cancel := context.WithCancel(d.t.Context())
	if deadline, ok := d.t.Deadline(); ok {
		ctx, cancel = context.WithDeadline(d.t.Context(), deadline.Add(-10*time.Second))
	}
	d.t.Cleanup(cancel)
	c := &command{Cmd: exec.CommandContext(ctx, line[0], line[1:]...), t: d.t}
	c.Dir = d.folder
	c.Env = append(os.Environ(), d.variables...)
	c.WaitDelay = 5 * time.Second
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	return c
}

// kill ends the command at once, and waits for it.
func (c *command) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

// do runs a command that must succeed, and gives its standard output.
func (d desktop) do(line ...string) string {
	d.t.Helper()
	c := d.command(line...)
	if err := c.Run(); err != nil {
		d.t.Fatalf("%q: %v\n%s%s", line, err, &c.stdout, &c.stderr)
	}
	return c.stdout.String()
}

// say runs surefoot, and gives what it prints for a person.
func (d desktop) say(args ...string) string {
	d.t.Helper()
	return d.do(slices.Concat(d.surefoot, args)...)
}

// prepare sets up surefoot with --json. An argument written KEY=VALUE gets its --set.
func (d desktop) prepare(args ...string) *command {
	line := slices.Clone(d.surefoot)
	for _, arg := range args {
		if strings.Contains(arg, "=") {
			line = append(line, "--set")
		}
		line = append(line, arg)
	}
	return d.command(append(line, "--json")...)
}

func (d desktop) start(args ...string) *command {
	d.t.Helper()
	c := d.prepare(args...)
	check(d.t, c.Start())
	return c
}

// finishes runs a command, which must go well and find just these things.
func (d desktop) finishes(args []string, codes ...string) result {
	d.t.Helper()
	return d.start(args...).ends(0, codes...)
}

type result struct {
	results.Result
	Error string `json:"error"`
}

// ends waits, and requires an exit status and findings with just these codes.
func (c *command) ends(exit int, codes ...string) (r result) {
	c.t.Helper()
	_ = c.Wait() // the status is checked below
	err := json.Unmarshal(c.stdout.Bytes(), &r)
	var found []string
	for _, f := range r.Findings {
		found = append(found, f.Code)
	}
	if err != nil || c.ProcessState.ExitCode() != exit || !slices.Equal(found, codes) {
		c.t.Fatalf("%q ended with %v; want status %d and the findings %v\n%s%s",
			c.Args, c.ProcessState, exit, codes, &c.stdout, &c.stderr)
	}
	return r
}

// training is the command for a run that takes little arithmetic. Later settings override its own.
func training(environment, run string, settings ...string) []string {
	return append([]string{
		"train", environment, "--out", run, "threads=1", "worlds=4", "net.hidden=[16]", "steps=6000",
		"ppo.batch=400", "ppo.minibatch=100", "ppo.epochs=4", "learning_rate=0.01",
	}, settings...)
}

// balances requires that a run has learnt CartPole, where chance scores 22.
func (d desktop) balances(run string) {
	d.t.Helper()
	d.scores(run, 80)
}

func (d desktop) scores(run string, lowest float64) {
	d.t.Helper()
	if got := *d.finishes([]string{"eval", run, "--episodes", "10"}).MeanReturn; got < lowest {
		d.t.Errorf("%s scores %v; want at least %v", run, got, lowest)
	}
}

func (d desktop) policy(run string) string {
	d.t.Helper()
	return d.read(run, "policy.safetensors")
}

// learnsAndResumes leaves a run named whole.
func learnsAndResumes(d desktop) {
	d.finishes(training("cartpole", "whole"))
	d.balances("whole")
	for try := range 20 { // a run may finish before the kill comes
		run := fmt.Sprint(awkward, try)
		c := d.start(training("cartpole", run, "checkpoint.every=1ms")...)
		eventually(d.t, "there is a checkpoint", func() bool { return d.has(run, "policy.safetensors") })
		c.kill()
		if d.policy(run) == d.policy("whole") {
			continue
		}
		d.finishes([]string{"resume", run})
		if d.policy(run) != d.policy("whole") {
			d.t.Error("a run that was killed and resumed has other weights than an unbroken one")
		}
		return
	}
	d.t.Error("no run could be killed in time")
}
