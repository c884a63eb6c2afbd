package launcher_test

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// With gameVariable set, the test binary is a game. It sends its group's name, and then echoes each line.
const gameVariable = "LAUNCHER_TEST_GAME"

func TestMain(m *testing.M) {
	if os.Getenv(gameVariable) == "" {
		m.Run()
		return
	}
	conn, err := net.Dial("tcp", os.Args[1])
	if err != nil {
		panic(err)
	}
	_, _ = fmt.Fprintln(conn, strings.ReplaceAll(os.Args[2], ownID, fmt.Sprint(os.Getpid())))
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		switch lines.Text() {
		case fmt.Sprint(crashStep):
			fmt.Println("out of fuel")
			os.Exit(7)
		case fmt.Sprint(hangStep):
			time.Sleep(time.Hour)
		}
		_, _ = fmt.Fprintln(conn, lines.Text())
	}
}

const crashStep, hangStep = 13, 14

// ownID, as a group's name, stands for the game's process id.
const ownID = "PID"

// echoLink is the smallest protocol: a call sends the step's number, and reads it back.
type echoLink struct {
	conn  net.Conn
	group string
}

func (echoLink) Name() string               { return "the echo game" }
func (l echoLink) Spec() env.Spec           { return env.Spec{Groups: []env.Group{{Name: l.group}}} }
func (echoLink) Unanswered() (string, bool) { return "It had not echoed.", false }
func (l echoLink) Close(error) (idle bool)  { return l.conn.Close() == nil }

func (l echoLink) Check(spec env.Spec) error {
	if spec.Groups[0].Name != l.group {
		return errors.New("it has group " + l.group)
	}
	return nil
}

func (l echoLink) Call(w *host.World) error {
	_, _ = fmt.Fprintln(l.conn, w.Step)
	_, err := fmt.Fscanln(l.conn, new(int))
	return err
}

func handshake(conn net.Conn) (launcher.Link, *launcher.Rejection) {
	l := echoLink{conn: conn}
	if _, err := fmt.Fscanln(conn, &l.group); err != nil {
		return nil, &launcher.Rejection{Who: "a caller", Reason: err}
	}
	return l, nil
}

// launch starts games whose group is named by groupOf.
func launch(t *testing.T, worlds int, groupOf func(world int, seed uint64) string) (host.Set, error) {
	program := func(address *net.TCPAddr, world int, seed uint64) launcher.Program {
		cmd := exec.Command(os.Args[0], address.String(), groupOf(world, seed))
		cmd.Env = append(os.Environ(), gameVariable+"=1")
		return launcher.Program{Command: cmd, Handshake: handshake}
	}
	o := launcher.Options{Worlds: worlds, Output: io.Discard, Log: &finding.Log{}}
	set, err := launcher.Launch(t.Context(), launcher.Protocol{Program: program}, 1, o)
	t.Cleanup(func() { _ = set.Close() })
	return set, err
}

func mentions(t *testing.T, text any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(text), phrase) {
			t.Errorf("%q is missing from:\n%v", phrase, text)
		}
	}
}

func TestAGameIsRestartedAfterACrashOrAHang(t *testing.T) {
	const rebuiltSeed = 99
	set, err := launch(t, 1, func(_ int, seed uint64) string {
		return cmp.Or(map[uint64]string{rebuiltSeed: "tanks"}[seed], "cars")
	})
	if err != nil {
		t.Fatal(err)
	}
	h := set.Hosts[0]
	call := func(step int64, seed uint64) error { return h.Advance([]*host.World{{Step: step, Seed: seed}}) }
	reset := func(when string) {
		t.Helper()
		if err := call(0, 0); err != nil {
			t.Fatalf("%s, a reset gave %v", when, err)
		}
	}

	reset("at first")
	gone, ok := errors.AsType[*host.Gone](call(crashStep, 0))
	if !ok || gone.Cause == nil {
		t.Fatalf("a crash gave %+v", gone)
	}
	mentions(t, gone.Cause.Message, "exited with status 7 in step", "out of fuel")

	reset("after a crash")
	hung := make(chan error)
	go func() { hung <- call(hangStep, 0) }()
	report, _ := h.Abort()
	mentions(t, report, "It had not echoed.")
	if _, ok := errors.AsType[*host.Gone](<-hung); !ok || !h.Busy().Starting {
		t.Error("an aborted game was not lost")
	}

	reset("after a hang")
	h.Abort()
	err = call(0, rebuiltSeed)
	if _, stopsTheRun := errors.AsType[*finding.Finding](err); !stopsTheRun {
		t.Errorf("a game that came back with other spaces gave %v", err)
	}
	mentions(t, err, "the game was started again, and it has group tanks")
}

func TestCopiesWithDifferentSpacesAreRefused(t *testing.T) {
	_, err := launch(t, 2, func(world int, _ uint64) string { return []string{"cars", "tanks"}[world] })
	mentions(t, err, "do not all have the same spaces", "it has group tanks")
}
