package python

import (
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
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
)

//go:embed boot.py surefoot_worker/*.py
var sources embed.FS

// bootstrap is the only code on the command line. The rest comes on standard input, as UTF-8 whatever the system's
// code page. It runs on Python 2 as well, so that boot.py can say that Python 2 is too old.
const bootstrap = `import json,sys;` +
	`greeting=json.loads(getattr(sys.stdin,'buffer',sys.stdin).readline().decode('utf-8'));` +
	`exec(compile(greeting['boot'],'<surefoot>/boot.py','exec'))`

// defaultVariables make a worker deterministic, and keep its libraries from each taking every core. The user's own
// values win.
var defaultVariables = []string{"PYTHONHASHSEED=0", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"}

// process is a Python interpreter that runs the worker. It ends when its standard input closes, as that does if
// the trainer dies.
type process struct {
	*proc.Process
	python   string
	status   status
	listener *net.TCPListener
	// These are set once it has connected.
	worker atomic.Int64 // the ID of the process that runs the user's code
	conn   atomic.Pointer[net.TCPConn]
}

// startProcess starts a worker. The caller then calls handshake, and finally release.
func startProcess(python string, output io.Writer) (_ *process, err error) {
	p := &process{python: python}
	if p.status, err = newStatus(); err != nil {
		return nil, err
	}
	if p.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		p.status.close()
		return nil, err
	}
	cmd := exec.Command(python, "-c", bootstrap)
	cmd.Env = slices.Concat(defaultVariables, os.Environ())
	p.Process, err = proc.Start(cmd, proc.Options{Output: output, Noise: isNoise, PipeStdin: true})
	if err != nil {
		p.status.close()
		_ = p.listener.Close()
		return nil, finding.Refuse("cannot start Python: "+err.Error(), "Name an interpreter: --python PATH")
	}
	go func() {
		<-p.Exited()
		_ = p.listener.Close()
	}()
	return p, nil
}

// handshake sends the worker its sources, and waits for it to connect.
func (p *process) handshake() (*link, error) {
	defer func() { _ = p.listener.Close() }()
	token := rand.Text()
	// If it has died, Accept fails.
	_ = json.NewEncoder(p.Stdin).Encode(greeting(p.listener.Addr().(*net.TCPAddr).Port, token, p.status.file.Name()))
	for {
		conn, err := p.listener.AcceptTCP()
		if err != nil {
			p.end()
			return nil, finding.Refuse(p.python+" "+p.HowItEnded()+" before Surefoot's worker had started", p.lastOutput(),
				"Name a Python of version 3.7 or later: --python PATH")
		}
		var hello struct {
			Token string
			PID   int
		}
		l := newLink(conn)
		_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
		if l.receiveJSON(&hello, 1<<10) == nil && subtle.ConstantTimeCompare([]byte(hello.Token), []byte(token)) == 1 {
			p.Adopt(hello.PID) // on Windows, a virtual environment's python.exe is only a launcher
			p.worker.Store(int64(hello.PID))
			p.conn.Store(conn)
			p.status.unlink()
			return l, conn.SetReadDeadline(time.Time{})
		}
		_ = conn.Close()
	}
}

// stack says where the user's code is.
func (p *process) stack() string {
	if p.HasExited() {
		return ""
	}
	return p.status.stack(int(p.worker.Load()))
}

// release ends the process, and closes what the trainer has open for it.
func (p *process) release() {
	p.end()
	p.status.close()
	if conn := p.conn.Load(); conn != nil {
		_ = conn.Close()
	}
}

func greeting(port int, token, status string) map[string]any {
	modules := map[string]string{}
	names, _ := fs.Glob(sources, "surefoot_worker/*.py")
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		modules[path.Base(name)] = string(text)
	}
	boot, _ := sources.ReadFile("boot.py")
	return map[string]any{
		"launcher": bootstrap, "boot": string(boot), "sources": modules, "port": port, "token": token, "status": status,
	}
}

// Installer is Python source that defines install(package): the advice on installing it for that interpreter.
func Installer() string {
	text, _ := sources.ReadFile("surefoot_worker/commands.py")
	return string(text)
}

// end ends the process and all its children, and waits for that.
func (p *process) end() { p.Stop(keeperTime) }

// lastOutput quotes the end of what the process printed. It must have ended.
func (p *process) lastOutput() string { return unescape(p.LastOutput()) }

// isNoise picks out the lines of a crash's output that are not about the user's code.
func isNoise(line string) bool {
	return strings.Contains(line, `File "<s`) || strings.HasPrefix(line, "Extension modules:")
}
