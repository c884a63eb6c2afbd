package unity

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// The tests' own program is the build.
func TestMain(m *testing.M) {
	unitygame.RunIfStarted(func() unitygame.Game {
		fmt.Println(unitygame.Argument("--print"))
		if unitygame.Argument("--debuggable") != "" {
			return newDebuggable()
		}
		return still{1, 1}
	})
	m.Run()
}

// debuggable shows the port of its script debugger as its observation.
type debuggable struct{ listener net.Listener }

func newDebuggable() debuggable {
	listener, err := launcher.ListenLocal(0)
	if err != nil {
		panic(err)
	}
	go func() {
		conn, _ := listener.Accept()
		_, _ = io.Copy(io.Discard, conn)
	}()
	return debuggable{listener}
}

func (debuggable) Reset(*unitygame.Scene) {}

func (g debuggable) Tick(s *unitygame.Scene) {
	port := g.listener.Addr().(*net.TCPAddr).Port
	fmt.Printf("Starting managed debugger on port %d\r\n", port)
	s.Send(unitygame.Agent{Behaviour: ball, Sensors: unitygame.Vector(float32(port))})
}

func launch(t *testing.T, log *finding.Log, args ...string) (host.Set, error) {
	program, err := os.Executable()
	must(t, err)
	c := configure(t, prefix+program, config.Settings{"unity.args": args})
	set, err := Launch(t.Context(), c, launcher.Options{Worlds: 1, Log: log, Output: io.Discard})
	t.Cleanup(func() { _ = set.Close() })
	return set, err
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("expected " + what)
		}
	}
}

func TestAScriptDebuggerIsWaitedFor(t *testing.T) {
	set, err := launch(t, &finding.Log{}, "--debuggable", "yes")
	must(t, err)
	h, w := set.Hosts[0], &host.World{Driver: env.NewDriver(set.Spec())}
	must(t, h.Advance([]*host.World{w}))
	if excuse := h.Busy().WaitingFor; excuse != "" {
		t.Errorf("with no debugger, the wait is for %s", excuse)
	}
	agents, _ := w.Driver.Finish()
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", agents[0].Obs[0]))
	must(t, err)
	eventually(t, "an excuse", func() bool { return strings.Contains(h.Busy().WaitingFor, "script debugger") })
	must(t, conn.Close())
	eventually(t, "no excuse", func() bool { return h.Busy().WaitingFor == "" })
}

func TestAnExceptionIsAWarningWithItsPlace(t *testing.T) {
	log := &finding.Log{}
	const trace = "NullReferenceException: Object reference not set\n  at Ball.CollectObservations ()"
	_, err := launch(t, log, "--print", trace)
	must(t, err)
	eventually(t, "a warning", func() bool { return len(log.List()) > 0 })
	fails(t, &log.List()[0], "warning env.error", "threw NullReferenceException", "at Ball.CollectObservations")
}

func TestACameraWithNoGraphicsIsAFault(t *testing.T) {
	output := newPlayerLog(&finding.Log{})
	for _, piece := range []string{"Loaded\r\nGraphicsDevice", "Type is Null. This will likely crash.\r\n"} {
		select {
		case <-output.Fatal():
			t.Fatal("it is fatal too soon")
		default:
			_, _ = io.WriteString(output, piece)
		}
	}
	<-output.Fatal()
	fails(t, output.Fault("in step"), "could not draw", "unity.headless", "xvfb-run")
}

func TestTheCommandLineIsThatOfTheStockTrainer(t *testing.T) {
	t.Setenv("no_proxy", "example.test")
	settings := config.Unity{WatchFirst: true}
	for world, want := range []string{
		"game --mlagents-port 7 -logFile -", "game -nographics -batchmode --mlagents-port 7 -logFile -",
	} {
		command := newCommand("game", settings, 7, world)
		got := strings.Join(command.Args, " ")
		if got != want || !slices.Contains(command.Env, "no_proxy=example.test,localhost") {
			t.Errorf("world %d runs %s", world, got)
		}
	}
	settings.Args = []string{"-logfile", "mine.txt"}
	got := strings.Join(newCommand("game", settings, 7, 0).Args, " ")
	if got != "game --mlagents-port 7 -logfile mine.txt" {
		t.Errorf("with a log of its own, it runs %s", got)
	}
}

func TestABuildIsFoundByItsNameOrItsFolder(t *testing.T) {
	folder, ending := t.TempDir(), endings[runtime.GOOS][0]
	write := func(path string) string {
		path = filepath.Join(folder, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, nil, 0o777))
		return path
	}
	program := write("Build/Game" + ending)
	write("Build/UnityCrashHandler64" + ending)
	write("Build/Game_Data/level0")
	for _, name := range []string{"Build", "Build/Game", "Build/Game" + ending} {
		anchored := strings.TrimPrefix(Anchor(prefix+name, folder), prefix)
		if got, err := findBuild(anchored); got != program {
			t.Errorf("%s means %s: %v", name, got, err)
		}
	}
	write("Two/A" + ending)
	write("Two/B" + ending)
	write("Project/ProjectSettings/ProjectVersion.txt")
	refused := map[string]string{"Two": "several", "Project": "is a Unity project", "Absent": "no Unity build"}
	for name, phrase := range refused {
		_, err := findBuild(filepath.Join(folder, name))
		fails(t, err, phrase)
	}
}
