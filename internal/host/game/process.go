package game

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
)

// ExitTime is how long a game may take to end by itself.
const ExitTime = 5 * time.Second

// Process is one run of a game that the trainer has started, whatever protocol it speaks.
type Process struct {
	cmd    *exec.Cmd
	family proc.Family
	tail   proc.Tail
	exited chan struct{}
}

// Start runs a game, and sends what it prints to output.
func Start(cmd *exec.Cmd, output io.Writer) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.SysProcAttr, cmd.WaitDelay = proc.Detached(), time.Second
	cmd.Stdout = io.MultiWriter(&p.tail, output)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.family.Adopt(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait()
		p.family.Kill()
		close(p.exited)
	}()
	return p, nil
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// End gives the process some time to end by itself, then ends it and all that it has started.
// It reports whether the process ended in time.
func (p *Process) End(patience time.Duration) (byItself bool) {
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
	}
	p.family.Kill()
	_ = p.cmd.Process.Kill()
	<-p.exited
	return false
}

// Succeeded reports whether the process, which must have ended, exited with status 0.
func (p *Process) Succeeded() bool { return p.cmd.ProcessState.Success() }

// LastOutput quotes what the process printed last. It must have ended.
func (p *Process) LastOutput() string { return p.tail.LastWords(nil) }

// Crash ends a game that has stopped answering, and explains it.
func (p *Process) Crash(when string) *finding.Finding {
	how := "closed its connection"
	if p.End(ExitTime) {
		how = proc.HowItEnded(p.cmd.ProcessState)
	}
	return finding.Apart(finding.New(finding.Fault, "env.crash", fmt.Sprintf("the game %s %s", how, when), p.LastOutput()), how)
}

// NotRestarted makes one more fault of whatever kept a game from starting again.
func NotRestarted(why error) *host.Gone {
	fault, ok := errors.AsType[*finding.Finding](why)
	if !ok {
		fault = finding.New(finding.Fault, "env.error", "the game could not be started again", why.Error())
	}
	return &host.Gone{Cause: finding.Apart(fault, "restart")}
}
