// Package chaos injects faults into the built program, and checks that it loses nothing. Kill kills the trainer and
// resumes it, and Soak breaks its Python workers. The benchmark runs both at full length, and the tests run short ones.
package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"

	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// Setup is what both Kill and Soak need.
type Setup struct {
	// Program is the surefoot binary, and Folder an empty place for its runs.
	Program, Folder string
	Seed            uint64
	// Log gets the measurements.
	Log io.Writer
}

func (s *Setup) rand() *rand.Rand { return rand.New(rand.NewPCG(s.Seed, 0)) }

func (s *Setup) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.Log, format, args...) }

// command is the program, with --json.
type command struct {
	*exec.Cmd
	stdout bytes.Buffer
}

func (s *Setup) command(args []string, settings ...string) *command {
	c := &command{Cmd: exec.Command(s.Program, args...)}
	for _, setting := range settings {
		c.Args = append(c.Args, "--set", setting)
	}
	c.Args = append(c.Args, "--json")
	c.Stdout = &c.stdout
	return c
}

// result reads what a command that has ended printed, and requires a status.
func (c *command) result(want results.Status) (r results.Result, err error) {
	if err := json.Unmarshal(c.stdout.Bytes(), &r); err != nil || r.Status != want {
		return r, fmt.Errorf("%v ended with %v, not as %s:\n%s", c, c.ProcessState, want, &c.stdout)
	}
	return r, nil
}
