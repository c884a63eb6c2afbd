package bridge

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/finding"
)

//go:embed boot.py surefoot_worker/*.py
var sources embed.FS

// launcher is all that goes on the command line. The rest comes on standard input.
const launcher = `import json,sys;greeting=json.loads(sys.stdin.readline());exec(compile(greeting['boot'],'<surefoot>/boot.py','exec'))`

// defaultVariables make a worker repeat itself, and keep its libraries from each taking every
// core. The user's own values win.
var defaultVariables = []string{"PYTHONHASHSEED=0", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"}

// process is a Python interpreter and everything that it starts.
type process struct {
	cmd    *exec.Cmd
	family family
	// lifeline is its standard input. When that closes, as it does if the trainer dies, it ends.
	lifeline io.Closer
	exited   chan struct{}
	tail     tail
}

// startProcess starts a worker, and waits for it to call.
func startProcess(ctx context.Context, python string, output io.Writer) (*process, *link, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = listener.Close() }()
	p := &process{cmd: exec.Command(python, "-c", launcher), exited: make(chan struct{})}
	p.cmd.Env, p.cmd.SysProcAttr, p.cmd.WaitDelay = slices.Concat(defaultVariables, os.Environ()), detached(), time.Second
	p.cmd.Stdout = io.MultiWriter(&p.tail, output)
	p.cmd.Stderr = p.cmd.Stdout
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, nil, finding.Refuse("cannot start Python: "+err.Error(), "Name an interpreter: --python PATH")
	}
	p.lifeline = stdin
	p.family.adopt(p.cmd.Process.Pid)
	go func() {
		_ = p.cmd.Wait()
		p.family.kill()
		close(p.exited)
		_ = listener.Close()
	}()
	defer context.AfterFunc(ctx, p.end)()

	token := rand.Text()
	_ = json.NewEncoder(stdin).Encode(greeting(listener.Addr().(*net.TCPAddr).Port, token)) // if it has died, accepting will tell
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			p.end()
			return nil, nil, finding.Refuse(python+" "+p.howItEnded()+" before Surefoot's worker had started", p.lastWords(),
				"Name a Python of version 3.7 or later: --python PATH")
		}
		var hello struct {
			Token string
			PID   int
		}
		l := newLink(conn)
		_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
		if l.receiveJSON(&hello, 1<<10) == nil && subtle.ConstantTimeCompare([]byte(hello.Token), []byte(token)) == 1 {
			p.family.adopt(hello.PID)
			return p, l, conn.SetReadDeadline(time.Time{})
		}
		_ = conn.Close()
	}
}

func greeting(port int, token string) map[string]any {
	modules := map[string]string{}
	names, _ := fs.Glob(sources, "surefoot_worker/*.py")
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		modules[path.Base(name)] = string(text)
	}
	boot, _ := sources.ReadFile("boot.py")
	return map[string]any{"boot": string(boot), "sources": modules, "port": port, "token": token}
}

// await waits a while for the process to end by itself.
func (p *process) await(patience time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(patience):
	}
}

// end ends the process and all its children, and waits for that.
func (p *process) end() {
	_ = p.lifeline.Close()
	p.await(keeperTime)
	select {
	case <-p.exited:
	default:
		p.family.kill()
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// lastWords is the end of what a process that has ended printed.
func (p *process) lastWords() string {
	lines := strings.Split(strings.TrimSpace(string(p.tail.text)), "\n")
	var kept []string
	for _, line := range lines[max(0, len(lines)-30):] {
		if line != "" && !strings.Contains(line, `File "<s`) && !strings.HasPrefix(line, "Extension modules:") {
			kept = append(kept, "  "+line)
		}
	}
	if kept == nil {
		return ""
	}
	return "Its last output:\n" + strings.Join(kept, "\n")
}

// tail keeps the last few thousand bytes written to it.
type tail struct{ text []byte }

func (t *tail) Write(text []byte) (int, error) {
	const kept = 4000
	t.text = append(t.text, text[max(0, len(text)-kept):]...)
	t.text = append(t.text[:0], t.text[max(0, len(t.text)-kept):]...)
	return len(text), nil
}
