package desktops

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/surefoot-rl/surefoot/internal/testkit"
)

// windows is a new Wine installation, with the Windows build in a folder.
func windows(t *testing.T) desktop {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("Wine runs the amd64 build")
	}
	wine, server := testkit.Need(t, "wine"), testkit.Need(t, "wineserver")
	d := built(t, target("windows", "amd64"), wine)
	prefix := filepath.Join(filepath.Dir(d.folder), "wine")
	check(t, os.Mkdir(prefix, 0o777))
	d.variables = []string{
		"WINEPREFIX=" + prefix, "WINEDEBUG=-all", "LC_ALL=C.UTF-8", "DISPLAY=", "WAYLAND_DISPLAY=",
		// No downloads, menus or crash dialogs. NumPy needs more of the C library than Wine has, so Python's copy is used.
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b",
	}
	// These get no pipes, which the processes that they leave running would hold open.
	service := func(line ...string) error {
		c := exec.Command(line[0], line[1:]...)
		c.Env = append(os.Environ(), d.variables...)
		return c.Run()
	}
	t.Cleanup(func() { _, _ = service(server, "--kill"), service(server, "--wait") }) // this prefix's alone
	check(t, service(server, "--persistent=600"))
	check(t, service(wine, "winecfg", "-v", "win10"))
	check(t, service(wine, "reg", "add", `HKCU\Environment`, "/f", "/v", "TMP", "/d", "Z:"+strings.ReplaceAll(d.folder, "/", `\`)))
	if library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll"); !in(t, library).has() {
		d.compile("gcc", "tests/desktops/testdata/random.c", library, "-shared")
	}
	return d
}

func (d desktop) compile(compiler, source, program string, flags ...string) {
	d.t.Helper()
	line := []string{testkit.Need(d.t, "x86_64-w64-mingw32-"+compiler), "-static", "-I.", "-I" + filepath.Join(testkit.Root(), "sdk"), filepath.Join(testkit.Root(), source), "-o", program}
	d.do(append(line, flags...)...)
}

// atConsole starts surefoot with a console to type at.
func (d desktop) atConsole(args ...string) (c *command, keyboard *os.File) {
	d.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(d.t, err)
	d.t.Cleanup(func() { _ = keyboard.Close() })
	check(d.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	check(d.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(d.t, err)
	defer func() { _ = terminal.Close() }()
	c = d.prepare(args...)
	c.Stdin, c.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(d.t, c.Start())
	return c, keyboard
}

// running counts the processes of this Wine that have a name.
func (d desktop) running(name string) (count int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if has, _ := os.ReadFile(process + "/comm"); strings.TrimSuffix(strings.TrimSpace(string(has)), ".exe") == name {
			if variables, _ := os.ReadFile(process + "/environ"); strings.Contains(string(variables), d.variables[0]+"\x00") {
				count++
			}
		}
	}
	return count
}

func (d desktop) underWay(run string) {
	d.t.Helper()
	eventually(d.t, run+" is under way", func() bool { return d.has(run, "metrics.jsonl") && d.read(run, "metrics.jsonl") != "" })
}

// endsWithItsWorlds stops an endless run with Ctrl-C, and then kills it. Neither may leave a process.
func (d desktop) endsWithItsWorlds(environment, process string, count int, settings ...string) {
	d.t.Helper()
	run := "endless " + process
	c, keyboard := d.atConsole(training(environment, run, append(settings, "steps=1e9")...)...)
	d.underWay(run)
	if got := d.running(process); got != count {
		d.t.Fatalf("there are %d of %s; want %d", got, process, count)
	}
	_, _ = keyboard.WriteString("\x03")
	c.ends(130)
	eventually(d.t, "Ctrl-C has ended "+process, func() bool { return d.running(process) == 0 })

	before := len(d.read(run, "metrics.jsonl"))
	c = d.start("resume", run)
	eventually(d.t, "the run goes on", func() bool { return len(d.read(run, "metrics.jsonl")) > before })
	_, _ = c.Process.Kill(), c.Wait()
	eventually(d.t, "the kill has ended "+process, func() bool { return d.running(process) == 0 })
}

func TestWindows(t *testing.T) {
	t.Parallel()
	d := windows(t)
	mentions(t, d.say("doctor"), "windows/amd64")
	d.each(map[string]func(desktop){
		"training": func(d desktop) {
			learnsAndResumes(d)
			linux := native(d.t)
			if linux.finishes(training("cartpole", "whole")); linux.policy("whole") != d.policy("whole") {
				d.t.Error("Windows and Linux train different weights")
			}
		},
		"the lock and Ctrl-C":  locksAndSavesOnCtrlC,
		"a file is held open":  savesPastAReader,
		"the header's example": fliesTheExample,
		"Python": func(d desktop) {
			slow(d.t)
			python := windowsPython(d)
			tests := pythonWorlds(d, python)
			tests["Ctrl-C and a kill"] = func(d desktop) {
				d.endsWithItsWorlds("mes mondes é/pôle.py:Pole", "python", 4, "--python", python, "worlds=2", "workers=2", "env.child=true")
			}
			d.each(tests)
		},
	})
}

func locksAndSavesOnCtrlC(d desktop) {
	c, keyboard := d.atConsole(training("cartpole", "locked", "steps=1e9")...)
	d.underWay("locked")
	mentions(d.t, d.start("resume", "locked").ends(2).Error, "another process is training locked")
	_, _ = keyboard.WriteString("\x03")
	stopped := c.ends(130)
	if saved := d.finishes([]string{"resume", "locked", "--steps", "1"}); saved.Steps != stopped.Steps || saved.Steps == 0 {
		d.t.Errorf("it stopped at step %d, and saved step %d", stopped.Steps, saved.Steps)
	}
}

// hold keeps a file open, which on Windows keeps it from being replaced.
func (d desktop) hold(file string) (release func()) {
	d.t.Helper()
	c := d.command(d.surefoot[0], "hold.exe", file)
	c.Stdout = nil
	input, err := c.StdinPipe()
	check(d.t, err)
	output, err := c.StdoutPipe()
	check(d.t, err)
	check(d.t, c.Start())
	if !bufio.NewScanner(output).Scan() {
		d.t.Fatal("cannot hold " + file)
	}
	return func() { _, _ = input.Close(), c.Wait() }
}

func savesPastAReader(d desktop) {
	d.compile("gcc", "tests/desktops/testdata/hold.c", "hold.exe")
	c, keyboard := d.atConsole(training("cartpole", "held", "steps=1e9", "checkpoint.every=1ms")...)
	eventually(d.t, "there is a policy", func() bool { return d.has("held", "policy.safetensors") })
	for range 3 { // each reads a whole policy, while the next is being written
		d.finishes([]string{"eval", "held", "--episodes", "1"})
	}
	const newer = "held/newer-policy.safetensors"
	release := d.hold("held/policy.safetensors")
	eventually(d.t, "a policy is saved beside the one that is open", func() bool { return d.has(newer) })
	release()
	eventually(d.t, "it takes its own name again", func() bool { return !d.has(newer) })

	release = d.hold("held/policy.safetensors")
	_, _ = keyboard.WriteString("\x03")
	mentions(d.t, c.ends(130, "policy.held").Findings[0].Message, "another program has it open")
	release()
	last := d.read(newer)
	if d.finishes([]string{"resume", "held", "--steps", "1"}, "policy.held"); d.has(newer) || d.policy("held") != last {
		d.t.Error("a resume did not give the last policy its own name")
	}
}

func fliesTheExample(d desktop) {
	check(d.t, os.Mkdir(d.path("mon jeu é"), 0o777))
	d.compile("g++", "examples/flight/train.cpp", "mon jeu é/flight.exe", "-std=c++17", "-O1", "-lws2_32")
	const game = `exec:"mon jeu é\flight"`
	d.finishes(training(game, "pilot", "worlds=1", "steps=500000", "gamma=0.98", "net.hidden=[32,32]", "learning_rate=3e-3", "ppo.batch=6400", "ppo.minibatch=400", "ppo.epochs=3"))
	d.say("export", "pilot", "--format", "c", "--out", "policy.h")
	d.compile("g++", "examples/flight/fly.cpp", "fly.exe", "-std=c++17", "-O1", "-lws2_32")
	var goals float64
	out := d.do(d.surefoot[0], "fly.exe")
	if _, _ = fmt.Sscanf(out, "%f goals", &goals); goals < 9 {
		d.t.Errorf("want over 9 goals, where chance gets 0.02; got %s", out)
	}
	d.endsWithItsWorlds(game, "flight", 2, "worlds=2")
}

// windowsPython is conda-forge's, seen through the desktop's folder.
func windowsPython(d desktop) (environment string) {
	const version = "3.11"
	prefix := conda(d.t, "windows", func(prefix string) {
		d.do(testkit.Python(d.t), "-m", "pip", "install", "--no-compile", "--platform", "win_amd64", "--python-version", version, "--only-binary", ":all:",
			"--target", filepath.Join(prefix, "Lib", "site-packages"), "numpy", "gymnasium", "cloudpickle", "tqdm")
	}, "--platform", "win-64", "python="+version)
	check(d.t, os.Symlink(prefix, d.path("python é")))
	return "python é"
}
