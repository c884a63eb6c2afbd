// Command bench measures Surefoot. Run it from the repository's root, on an idle machine:
//
//	go run ./bench            speed and memory, beside Stable-Baselines3
//	go run ./bench suite      the defaults on varied tasks: scores, failures, and seconds to a good return
//	go run ./bench learning   returns over several seeds
//	go run ./bench python     training on Python worlds, beside stepping them with no trainer
//	go run ./bench curves     returns against the clock, beside Stable-Baselines3's
//	go run ./bench export     one decision in the C export, beside ONNX Runtime
//	go run ./bench godot      frames of Godot 4 in which the GDScript export plays 50 agents
//	go run ./bench unity      a stand-in for a Unity game, beside mlagents-learn
//	go run ./bench sweep      a sweep on two cores, beside its trials one by one
//	go run ./bench board      the board's first chart on long runs, and what an open board costs training
//	go run ./bench gpu        a GPU's results and speed, beside the CPU's and PyTorch's; once built, it runs anywhere
//	go run ./bench kill       200 kills at random moments, each followed by a resume
//	go run ./bench soak       30 minutes with workers killed, hung and fed NaN
//	bench/cluster             a Ray cluster of two nodes: scaling, RLlib, and lost nodes
//
// The first four may be followed by the names of the rows to measure. For the others' flags, add -h.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/bench/figures"
	"github.com/surefoot-rl/surefoot/bench/gpu"
	"github.com/surefoot-rl/surefoot/internal/testutil/venv"
)

// bench holds what every measurement needs.
type bench struct {
	binary, python, scratch string
	only                    []string
	repeats, runs           int
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.python, "python", "", "a Python that has bench/requirements.txt (default: make .venv-bench)")
	flag.IntVar(&b.repeats, "repeats", 3, "timings to take the median of")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(args []string) (err error) {
	if len(args) > 0 && args[0] == "gpu" { // which needs neither Go nor the repository
		return gpu.Main(os.Stdout, b.python, args[1:])
	}
	if b.scratch, err = os.MkdirTemp("", "surefoot-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	b.binary = filepath.Join(b.scratch, "surefoot.exe")
	if _, err := execute(nil, "go", "build", "-o", b.binary, "./bench/trainer"); err != nil {
		return err
	}
	parts := map[string]func([]string) error{
		"kill": b.kill, "soak": b.soak, "cluster": b.cluster, "board": b.board, "sweep": b.sweep,
		"suite": b.suite, "godot": b.godot, "unity": b.unity,
	}
	if len(args) > 0 && parts[args[0]] != nil {
		return parts[args[0]](args[1:])
	}
	if err := b.findPython(); err != nil {
		return err
	}
	b.only = args
	if len(args) > 0 && args[0] == "learning" {
		b.only = args[1:]
		return b.learning()
	}
	if len(args) > 0 && args[0] == "python" {
		b.only = args[1:]
		return b.pythonShares()
	}
	if slices.Equal(args, []string{"export"}) {
		return b.export()
	}
	if slices.Equal(args, []string{"curves"}) {
		return b.curves()
	}
	return b.speed()
}

func (b *bench) findPython() (err error) {
	if b.python == "" {
		b.python, err = venv.Ensure(".venv-bench", filepath.Join("bench", "requirements.txt"))
	}
	return err
}

func (b *bench) wants(row string) bool { return len(b.only) == 0 || slices.Contains(b.only, row) }

// extra is a measurement that is no row of a table.
type extra struct {
	name    string
	measure func() error
}

func (b *bench) measure(extras []extra) (err error) {
	for _, e := range extras {
		if err == nil && b.wants(e.name) {
			err = e.measure()
		}
	}
	return err
}

// cost is what a whole process took.
type cost struct {
	seconds, megabytes float64
}

// execute runs a program, and reads the JSON that it prints.
func execute(into any, program string, args ...string) (cost, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	began := time.Now()
	out, err := cmd.Output()
	if err == nil && into != nil {
		err = json.Unmarshal(out, into)
	}
	if err != nil {
		return cost{}, fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return cost{time.Since(began).Seconds(), peakMegabytes(cmd.ProcessState)}, nil
}

// newRun names a folder for one more run.
func (b *bench) newRun() string {
	b.runs++
	return filepath.Join(b.scratch, fmt.Sprint(b.runs))
}

// train trains a new run with the built program.
func (b *bench) train(environment string, settings ...string) (r surefoot.Result, c cost, err error) {
	c, err = execute(&r, b.binary, b.arguments(settings, "train", environment, "--out", b.newRun())...)
	return r, c, err
}

// trainWith trains a run with any build of the program.
func (b *bench) trainWith(binary, environment, run string, settings []string) (r surefoot.Result, err error) {
	_, err = execute(&r, binary, b.arguments(settings, "train", environment, "--out", run)...)
	return r, err
}

func (b *bench) evaluate(run string, episodes int, settings ...string) (r surefoot.Result, err error) {
	_, err = execute(&r, b.binary, b.arguments(settings, "eval", run, "--episodes", fmt.Sprint(episodes))...)
	return r, err
}

func (b *bench) arguments(settings []string, args ...string) []string {
	for _, setting := range settings {
		args = append(args, "--set", setting)
	}
	return append(args, "--json", "--python", b.python)
}

// printHeader begins a Markdown table. The alignments have an l or an r for each column.
func printHeader(alignments string, columns ...string) {
	rules := strings.NewReplacer("l", "---|", "r", "--:|").Replace(alignments)
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), rules)
}

var readMetrics, median = figures.ReadMetrics, figures.Median
