package gpu

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
)

// jobFlag comes before a job, in JSON, when the program starts itself.
const jobFlag = "-job"

// killTime is how long a job that is killed may take to leave the GPU. One that is stuck in a driver may never die.
const killTime = 2 * time.Second

// job is one measurement. Its kind says which of the rest it reads.
type job struct {
	Kind   string
	Card   *vulkan.GPU
	Shape  shape
	Shrink int
	Python string

	// A run's Folder is its own to fill.
	Environment, Folder string
	Settings            map[string]string
}

var jobs = map[string]func(job, reporter) error{
	"describe":   job.describe,
	"operations": job.checkOperations,
	"half":       job.checkHalf,
	"repeat":     job.checkRepeat,
	"update":     job.timeUpdates,
	"rate":       job.timeRun,
	"score":      job.score,
}

// reading is a line of a job's output. One with no value may say why in its text.
type reading struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Text  string  `json:"text"`
}

// readings are the latest of each name.
type readings map[string]reading

type reporter func(reading)

// serve does a job, in the process that was started for it.
func serve(out io.Writer, text string) error {
	var j job
	if err := json.Unmarshal([]byte(text), &j); err != nil || jobs[j.Kind] == nil {
		return fmt.Errorf("%s is for the program's own use", jobFlag)
	}
	go func() { // so that it never outlasts the report
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	registerWorlds()
	encoder := json.NewEncoder(out)
	return jobs[j.Kind](j, func(r reading) { _ = encoder.Encode(r) })
}

// do gives all that a job has reported by its deadline. The title names it, should it crash.
func (b *bench) do(title string, j job, deadline time.Time) readings {
	j.Card, j.Shrink, j.Python = b.card, b.shrink, b.python.path
	program, err := os.Executable()
	if err == nil {
		j.Folder, err = os.MkdirTemp(b.scratch, "")
	}
	if err != nil {
		b.fail("%s could not start: %v", title, err)
		return nil
	}
	defer func() { _ = os.RemoveAll(j.Folder) }()
	text, _ := json.Marshal(j)
	cmd := exec.Command(program, "gpu", jobFlag, string(text))
	cmd.Env = append(os.Environ(), "TMPDIR="+j.Folder) // for whatever it leaves if it is killed
	got, err := read(cmd, deadline)
	if err != nil {
		b.fail("%s %v", title, err)
	}
	return got
}

// read runs a program until it ends, or until the deadline, which is no error.
func read(cmd *exec.Cmd, deadline time.Time) (readings, error) {
	got := readings{}
	if time.Until(deadline) <= 0 {
		return got, nil
	}
	p, err := proc.Start(cmd, proc.Options{PipeStdin: true, PipeStdout: true})
	if err != nil {
		return got, fmt.Errorf("could not start: %w", err)
	}
	lines, stop := make(chan reading), make(chan struct{})
	go scan(p.Stdout, lines, stop)
	for timeUp := time.After(time.Until(deadline)); ; {
		select {
		case r, more := <-lines:
			if more {
				got[r.Name] = r
				continue
			}
			if !p.Succeeded() {
				return got, fmt.Errorf("%s.\n%s", p.HowItEnded(), p.LastOutput())
			}
			return got, nil
		case <-timeUp:
			p.Kill()
			close(stop)
			p.Wait(killTime)
			return got, nil
		}
	}
}

// scan passes over any line that is no reading, since a driver may print.
func scan(out io.Reader, lines chan<- reading, stop <-chan struct{}) {
	defer close(lines)
	for scanner := bufio.NewScanner(out); scanner.Scan(); {
		var r reading
		if json.Unmarshal(scanner.Bytes(), &r) != nil || r.Name == "" {
			continue
		}
		select {
		case lines <- r:
		case <-stop:
		}
	}
	_, _ = io.Copy(io.Discard, out)
}

// newRun is a job that trains. Later settings replace earlier ones.
func newRun(kind, environment string, settings ...surefoot.Settings) job {
	j := job{Kind: kind, Environment: environment, Settings: map[string]string{}}
	for _, some := range settings {
		for key, value := range some {
			j.Settings[key] = strings.ReplaceAll(fmt.Sprint(value), " ", ",")
		}
	}
	return j
}

// train has a job's run go into a folder of some name.
func (j job) train(name string, changes surefoot.Settings, progress func(surefoot.Progress)) (surefoot.Result, error) {
	settings := surefoot.Settings{"python.executable": j.Python}
	for key, value := range j.Settings {
		settings[key] = value
	}
	maps.Copy(settings, changes)
	c, err := surefoot.NewConfig(j.Environment, settings)
	if err != nil {
		return surefoot.Result{}, err
	}
	options := surefoot.Options{Out: filepath.Join(j.Folder, name), Progress: progress}
	return surefoot.Train(context.Background(), c, options)
}
