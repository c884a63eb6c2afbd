package desktops

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func (d desktop) underWay(run string) {
	d.t.Helper()
	eventually(d.t, run+" is under way", func() bool {
		return d.has(run, "metrics.jsonl") && d.read(run, "metrics.jsonl") != ""
	})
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
	c.kill()
	eventually(d.t, "the kill has ended "+process, func() bool { return d.running(process) == 0 })
}

func TestWindows(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	d := windows(t, "")
	linux := native(t)
	mentions(t, d.say("doctor"), "windows/amd64")
	d.each(map[string]func(desktop){
		"training": func(d desktop) {
			learnsAndResumes(d)
			linux := linux.within(d.t)
			linux.finishes(training("cartpole", "whole"))
			if linux.policy("whole") != d.policy("whole") {
				d.t.Error("Windows and Linux train different weights")
			}
		},
		"a sweep and its board": func(d desktop) { sweepsAndShows(d, linux.within(d.t)) },
		"the lock and Ctrl-C":   locksAndSavesOnCtrlC,
		"a file is held open":   savesPastAReader,
		"the header's example":  fliesTheExample,
		"Python": func(d desktop) {
			testutil.Slow(d.t)
			python := windowsPython(d)
			tests := pythonWorlds(d, python)
			tests["Ctrl-C and a kill"] = func(d desktop) {
				d.endsWithItsWorlds("mes mondes é/pôle.py:Pole", "python", 4,
					"--python", python, "worlds=2", "workers=2", "env.child=true")
			}
			tests["the wheel"] = func(d desktop) { trainsThroughTheWheel(d, python) }
			d.each(tests)
		},
	})
}

// Wine offers Linux's Vulkan drivers, but only when it has a display.
func TestVulkanOnWindows(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	screen := in(t, newFolder(t)).command(testutil.Need(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp")
	screen.Cancel = func() error { return screen.Process.Signal(os.Interrupt) } // so that it removes its socket
	display := ":" + strings.TrimSpace(screen.firstLine())
	t.Cleanup(func() { _ = screen.Wait() })
	d, linux := windows(t, display), native(t)
	for _, system := range []desktop{d, linux} {
		system.finishes(training("cartpole", "gpu", "device=vulkan:0"))
	}
	linux.finishes(training("cartpole", "processor", "device=cpu"))
	d.balances("gpu")
	if d.policy("gpu") != linux.policy("gpu") || d.policy("gpu") == linux.policy("processor") {
		t.Error("want the weights that the same driver gives on Linux, which are not the processor's")
	}
}

// firstLine starts a command, and gives the first line that it prints.
func (c *command) firstLine() string {
	c.t.Helper()
	c.Stdout = nil
	output, err := c.StdoutPipe()
	check(c.t, err)
	check(c.t, c.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	check(c.t, err)
	return line
}

func sweepsAndShows(d, linux desktop) {
	const sweep = "runs/" + awkward
	for _, system := range []desktop{d, linux} {
		system.say("sweep", "cartpole", "--grid", "learning_rate=1e-5,1e-2", "--steps", "4000", "--episodes", "5",
			"--set", "net.hidden=[16]", "--out", sweep)
	}
	if got, want := d.read(sweep, "results.csv"), linux.read(sweep, "results.csv"); got != want {
		d.t.Errorf("Windows ranks:\n%s\nand Linux:\n%s", got, want)
	}

	ranksPastASpreadsheet(d, sweep)

	c := d.prepare("board", "--port", "0")
	var board struct{ URL string }
	check(d.t, json.Unmarshal([]byte(c.firstLine()), &board))
	defer c.kill()
	trial := awkward + "/trials/2-seed1"
	for path, want := range map[string]string{
		"main.js":  "text/javascript",
		"api/runs": trial,
		"api/sweep?sweep=" + url.QueryEscape(awkward): "learning_rate",
		"api/curves?run=" + url.QueryEscape(trial):    "mean_return",
	} {
		response, err := http.Get(board.URL + path)
		check(d.t, err)
		body, err := io.ReadAll(response.Body)
		check(d.t, errors.Join(err, response.Body.Close()))
		mentions(d.t, fmt.Sprintln(response.Status, response.Header.Get("Content-Type"), string(body)), "200 OK", want)
	}
}

// ranksPastASpreadsheet resumes a copy of a sweep, whose table is out of date and is held open.
func ranksPastASpreadsheet(d desktop, sweep string) {
	d.compile("gcc", "tests/desktops/testdata/hold.c", "hold.exe")
	check(d.t, os.CopyFS(d.path("copy"), os.DirFS(d.path(sweep))))
	check(d.t, os.WriteFile(d.path("copy", "results.csv"), nil, 0o666))
	check(d.t, os.Remove(d.path("copy", "best.toml")))
	release := d.hold("copy/results.csv")
	d.start("resume", "copy").ends(1)
	release()
	mentions(d.t, d.read("copy", "best.toml"), "learning_rate")
	d.say("resume", "copy")
	mentions(d.t, d.read("copy", "results.csv"), d.read(sweep, "results.csv"))
}

func locksAndSavesOnCtrlC(d desktop) {
	c, keyboard := d.atConsole(training("cartpole", "locked", "steps=1e9")...)
	d.underWay("locked")
	mentions(d.t, d.start("resume", "locked").ends(2).Error, "another process is training locked")
	_, _ = keyboard.WriteString("\x03")
	stopped := c.ends(130)
	saved := *cmp.Or(stopped.SavedSteps, &stopped.Steps)
	refusal := d.start("resume", "locked", "--steps", "1").ends(2).Error
	mentions(d.t, refusal, "has done "+humanize.Comma(saved)+" steps")
}

// hold keeps a file open, which on Windows keeps it from being replaced.
func (d desktop) hold(file string) (release func()) {
	d.t.Helper()
	c := d.command(d.surefoot[0], "hold.exe", file)
	input, err := c.StdinPipe()
	check(d.t, err)
	mentions(d.t, c.firstLine(), "held")
	return func() {
		_ = input.Close()
		_ = c.Wait()
	}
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
	if kept, _ := os.ReadDir(d.path("held", "checkpoints")); len(kept) > 3 {
		d.t.Errorf("%d checkpoints are kept, so the old ones were not removed", len(kept))
	}
	last := d.read(newer)
	d.start("resume", "held", "--steps", "1").ends(2) // it opens the run, and trains no new policy
	if d.has(newer) || d.policy("held") != last {
		d.t.Error("a resume did not give the last policy its own name")
	}
}

func fliesTheExample(d desktop) {
	testutil.Slow(d.t)
	check(d.t, os.Mkdir(d.path("mon jeu é"), 0o777))
	d.compile("g++", "examples/flight/train.cpp", "mon jeu é/flight.exe", "-std=c++17", "-O1", "-lws2_32")
	const game = `exec:"mon jeu é\flight"`
	d.finishes(training(game, "pilot", "worlds=1", "steps=500000", "gamma=0.98", "net.hidden=[32,32]",
		"learning_rate=3e-3", "ppo.batch=6400", "ppo.minibatch=400", "ppo.epochs=3"))
	d.say("export", "pilot", "--format", "c", "--out", "policy.h")
	d.compile("g++", "examples/flight/fly.cpp", "fly.exe", "-std=c++17", "-O1", "-lws2_32")
	var goals float64
	out := d.do(d.surefoot[0], "fly.exe")
	_, _ = fmt.Sscanf(out, "%f goals", &goals)
	if goals < 9 {
		d.t.Errorf("want over 9 goals, where chance gets 0.02; got %s", out)
	}
	d.endsWithItsWorlds(game, "flight", 2, "worlds=2")
	servesAnEditor(d, "mon jeu é/flight.exe")
}

// servesAnEditor starts the game first, and has it outlast one trainer and serve the next.
func servesAnEditor(d desktop, game string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(d.t, err)
	address := free.Addr().String()
	check(d.t, free.Close())
	editor := d.command(d.surefoot[0], game)
	editor.Env = append(editor.Env, "SUREFOOT_ADDRESS="+address)
	check(d.t, editor.Start())
	defer editor.kill()
	first := d.finishes(training("listen:"+address, "editor", "steps=2000"))
	second := d.finishes([]string{"resume", "editor", "--steps", "4000"})
	if first.Steps < 2000 || second.Steps < 4000 {
		d.t.Errorf("the trainers took %d and %d steps", first.Steps, second.Steps)
	}
}

// windowsPython is conda-forge's, seen through the desktop's folder.
func windowsPython(d desktop) (environment string) {
	const version = "3.11"
	prefix := conda(d.t, "windows", func(prefix string) {
		d.do(testutil.Python(d.t), "-m", "pip", "install", "--no-compile",
			"--platform", "win_amd64", "--python-version", version, "--only-binary", ":all:",
			"--target", filepath.Join(prefix, "Lib", "site-packages"),
			"numpy", "gymnasium", "cloudpickle", "tqdm", "colorama", "pip")
	}, "--platform", "win-64", "python="+version)
	check(d.t, os.Symlink(prefix, d.path("python é")))
	return "python é"
}

func trainsThroughTheWheel(d desktop, python string) {
	wheel := release(newClone(d.t), "windows/amd64").the("*.whl")
	python = d.path(python, "python.exe")
	d.do(d.surefoot[0], python, "-m", "venv", "--without-pip", "--system-site-packages", "venv é")
	python = d.path("venv é", "Scripts", "python.exe")
	d.do(d.surefoot[0], python, "-m", "pip", "install", "--no-index", "--no-compile", wheel)
	d.bring("tests/desktops/testdata/first_script.py", "first_script.py")
	mentions(d.t, d.do(d.surefoot[0], python, "first_script.py"), "it has learnt")
	d.surefoot = []string{d.surefoot[0], d.path("venv é", "Scripts", "surefoot.exe")}
	d.finishes(training("first_script.py:Lamps", "lamps", "steps=2000", "workers=1")) // it must find its own Python
	d.scores("lamps", 4.5)
}
