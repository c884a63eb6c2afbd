//go:build unix

package proc

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func start(t *testing.T, cmd *exec.Cmd, o Options) *Process {
	t.Helper()
	p, err := Start(cmd, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

func TestStopClosesStdinAndKeepsTheLastOutput(t *testing.T) {
	script := exec.Command("sh", "-c", "cat; echo noise >&2; echo failed >&2; exit 3")
	isNoise := func(line string) bool { return line == "noise" }
	p := start(t, script, Options{Noise: isNoise, PipeStdin: true, PipeStdout: true})
	echoed := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(p.Stdout)
		echoed <- text
	}()
	_, _ = io.WriteString(p.Stdin, "message")
	if !p.Stop(time.Minute) || p.Succeeded() || p.HowItEnded() != "exited with status 3" {
		t.Errorf("it %s", p.HowItEnded())
	}
	if text := <-echoed; string(text) != "message" || p.LastOutput() != "Its last output:\n  failed" {
		t.Errorf("it sent %q, and printed %q", text, p.LastOutput())
	}
}

func TestAGrandchildEndsWithTheChild(t *testing.T) {
	for script, want := range map[string]string{
		"sleep 600 & echo >&3; wait": "was killed by SIGKILL",
		"sleep 600 & echo >&3":       "exited with status 0",
	} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", script)
		cmd.ExtraFiles = []*os.File{writer} // the pipe stays open for as long as the grandchild lives
		p := start(t, cmd, Options{})
		_ = writer.Close()
		_ = reader.SetReadDeadline(time.Now().Add(time.Minute))
		_, _ = reader.Read(make([]byte, 1))
		p.Stop(2 * time.Second)
		if _, err := io.ReadAll(reader); err != nil || p.HowItEnded() != want {
			t.Errorf("%q %s, and the pipe gave %v", script, p.HowItEnded(), err)
		}
		_ = reader.Close()
	}
}
