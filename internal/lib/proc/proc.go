// Package proc starts child processes. A child does not get the terminal's Ctrl-C, whatever it starts ends when it
// does, and the end of its output is kept to explain a crash.
package proc

import (
	"io"
	"os/exec"
	"time"
)

// Options say how a child's standard streams are connected.
type Options struct {
	// Output takes what the child prints. It may be nil.
	Output io.Writer
	// Noise picks out the lines to leave out of [Process.LastOutput]. It may be nil.
	Noise func(line string) bool
	// PipeStdin and PipeStdout ask for [Process.Stdin] and [Process.Stdout].
	PipeStdin, PipeStdout bool
}

// Process is a running child, together with every process that it starts.
type Process struct {
	// Stdin also closes if this program dies, so a child that exits at the end of its input is never left behind.
	Stdin io.WriteCloser
	// Stdout must be read to its end, which comes once the child has exited.
	Stdout io.Reader

	cmd    *exec.Cmd
	group  group
	tail   Tail
	exited chan struct{}
}

// Start starts a command whose streams have not been set.
func Start(cmd *exec.Cmd, o Options) (*Process, error) {
	p := &Process{cmd: cmd, tail: Tail{noise: o.Noise}, exited: make(chan struct{})}
	cmd.SysProcAttr = detached()
	cmd.WaitDelay = time.Second // a grandchild may keep the output open after the child has exited
	cmd.Stderr = &p.tail
	if o.Output != nil {
		cmd.Stderr = io.MultiWriter(&p.tail, o.Output)
	}
	cmd.Stdout = cmd.Stderr
	reader, writer := io.Pipe() // unlike cmd.StdoutPipe, it loses nothing when Wait returns
	if o.PipeStdout {
		p.Stdout, cmd.Stdout = reader, writer
	}
	if o.PipeStdin {
		var err error
		if p.Stdin, err = cmd.StdinPipe(); err != nil {
			return nil, err
		}
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.Adopt(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait()
		p.group.kill()
		close(p.exited)
		_ = writer.Close()
	}()
	return p, nil
}

// Adopt makes another process, and all that it starts, end with this one. On Unix it must lead a process group.
func (p *Process) Adopt(pid int) { p.group.add(pid) }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// HasExited reports whether the process has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait reports whether the process ends within the timeout.
func (p *Process) Wait(timeout time.Duration) bool {
	select {
	case <-p.exited:
	case <-time.After(timeout):
	}
	return p.HasExited()
}

// Stop closes Stdin, waits for up to the grace period, and then kills the process. It returns once the process
// has ended, and reports whether it did so without being killed.
func (p *Process) Stop(grace time.Duration) (byItself bool) {
	if p.Stdin != nil {
		_ = p.Stdin.Close()
	}
	if p.Wait(grace) {
		return true
	}
	p.Kill()
	<-p.exited
	return false
}

// Kill kills the process and all that it has started. It does not wait.
func (p *Process) Kill() {
	p.group.kill()
	_ = p.cmd.Process.Kill()
}

// PID is the child's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Succeeded reports whether the process, which must have ended, exited with status 0.
func (p *Process) Succeeded() bool { return p.cmd.ProcessState.Success() }

// HowItEnded is a phrase such as "exited with status 1". The process must have ended.
func (p *Process) HowItEnded() string { return describeExit(p.cmd.ProcessState) }

// LastOutput quotes the last lines that the process printed, for a message. It must have ended.
func (p *Process) LastOutput() string { return p.tail.Quote() }
