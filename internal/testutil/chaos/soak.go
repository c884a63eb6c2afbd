package chaos

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
)

//go:embed unlucky.py
var unlucky []byte

// The world's lives have 10 steps. A random player scores 3.3, and one who knows the last era's rule 0.
const lifeSteps, learned = 10, 8

const (
	sampleEvery = 400 * time.Millisecond
	// stallTimeout is how long a run may take no step before the soak calls it hung.
	stallTimeout = 2 * time.Minute
)

// Soak describes a long run whose Python workers are killed, hung and fed NaN at random.
// The world's rule changes with every era, so a run that has stopped learning scores nothing.
type Soak struct {
	Python string
	Eras   int
	// An era lasts at least this long, and this many steps.
	EraTime  time.Duration
	EraSteps int64
	// StepTime is how long the world sleeps in a step, and Timeout is guard.step_timeout.
	StepTime, Timeout time.Duration
	LivesPerFault     InjectedFaults
}

// InjectedFaults has a number for each kind of fault.
type InjectedFaults struct{ NaN, Error, Hang, Kill int }

var injectedCodes = []string{"env.crash", "env.error", "env.hang", "obs.nonfinite", "reward.nonfinite"}

// soakTest is the state of a call of Soak.
type soakTest struct {
	*Setup
	Soak
	run, temp string
	processes *processTree
	latest    atomic.Pointer[results.Result]
	ended     chan struct{}
	kills     int64
}

// Soak runs a soak. Its error lists what did not hold.
func (s *Setup) Soak(plan Soak) error {
	k := &soakTest{
		Setup: s,
		Soak:  plan,
		run:   filepath.Join(s.Folder, "run"),
		temp:  filepath.Join(s.Folder, "temp"),
		ended: make(chan struct{}),
	}
	c, stop, err := k.start()
	if err != nil {
		return err
	}
	began := time.Now()
	problems := k.watch()
	_ = stop.Close()
	select {
	case <-k.ended:
	case <-time.After(stallTimeout):
		_ = c.Process.Kill()
		<-k.ended
	}
	result, err := c.result(results.Interrupted)
	if err != nil {
		return errors.Join(problems, err)
	}
	s.printf("\n%d steps in %v.\n", result.Steps, time.Since(began).Round(time.Second))
	_, policyErr := model.ReadFile(filepath.Join(k.run, model.FileName)) // which refuses a weight that is not finite
	return errors.Join(problems, policyErr, k.checkFindings(result), k.checkNothingIsLeft())
}

func (k *soakTest) start() (_ *command, stop io.Closer, err error) {
	world := filepath.Join(k.Folder, "unlucky.py")
	err = errors.Join(
		os.WriteFile(world, unlucky, 0o666),
		os.WriteFile(filepath.Join(k.Folder, "era"), nil, 0o666),
		os.Mkdir(k.temp, 0o777),
	)
	if err != nil {
		return nil, nil, err
	}
	c := k.command([]string{"train", world + ":Unlucky", "--out", k.run, "--python", k.Python, "--progress-json"},
		fmt.Sprint("seed=", k.Seed), "steps=1e15", "worlds=4", "workers=2", "threads=1", "checkpoint.every=1s",
		fmt.Sprint("guard.step_timeout=", k.Timeout),
		"net.hidden=16", "gamma=0.1", "learning_rate=0.01", "ppo.batch=200", "ppo.minibatch=100", "ppo.entropy=0.25",
		// Scaled advantages would outweigh the entropy bonus, and a policy that never errs cannot find a new rule.
		"ppo.normalize_advantages=false", "normalize.rewards=false",
		"env.folder="+k.Folder, fmt.Sprint("env.pause=", k.StepTime.Seconds()),
		fmt.Sprint("env.nan=", k.LivesPerFault.NaN),
		fmt.Sprint("env.error=", k.LivesPerFault.Error),
		fmt.Sprint("env.hang=", k.LivesPerFault.Hang))
	c.Env = append(os.Environ(), "TMPDIR="+k.temp, "TMP="+k.temp)
	stop, inErr := c.StdinPipe()
	progress, outErr := c.StderrPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	if err := c.Start(); err != nil {
		return nil, nil, err
	}
	k.processes = newProcessTree(c.Process.Pid)
	k.latest.Store(&results.Result{})
	go func() {
		defer close(k.ended)
		lines := bufio.NewScanner(progress)
		lines.Buffer(nil, 1<<24)
		for lines.Scan() {
			r := new(results.Result)
			if json.Unmarshal(lines.Bytes(), r) == nil {
				k.latest.Store(r)
			}
		}
		_ = c.Wait() // the status is in the result
	}()
	return c, stop, nil
}

// watch takes the run through its eras, killing a worker now and then.
func (k *soakTest) watch() (problems error) {
	rng := k.rand()
	gap := func() int64 { return int64((0.1 + 1.8*rng.Float64()) * float64(k.LivesPerFault.Kill*lifeSteps)) }
	nextKill := gap()
	var steps int64
	moved := time.Now()
	var usages []usage
	k.printf("| Era | Steps | Lowest return | Last return | %s |\n", strings.Join(gauges[:], " | "))
	k.printf("|%s\n", strings.Repeat("---|", 4+len(gauges)))
	for era := range k.Eras {
		// The world takes the file's size as the number of the era.
		if err := os.Truncate(filepath.Join(k.Folder, "era"), int64(era)); err != nil {
			return err
		}
		var samples []usage
		lowest, last := float64(lifeSteps), 0.0
		for began, first := time.Now(), steps; !k.eraIsOver(time.Since(began), steps-first, last); {
			select {
			case <-k.ended:
				return errors.Join(problems, fmt.Errorf("the run ended by itself in era %d", era+1))
			case <-time.After(sampleEvery):
			}
			now := k.latest.Load()
			if now.Steps > steps {
				steps = now.Steps
				moved = time.Now()
			} else if time.Since(moved) > stallTimeout {
				return errors.Join(problems, fmt.Errorf("the run has stood at step %d for %v", steps, stallTimeout))
			}
			if now.MeanReturn != nil {
				last = *now.MeanReturn
				lowest = min(lowest, last)
			}
			samples = append(samples, k.processes.measure(k.run, k.temp))
			if steps >= nextKill && k.processes.killWorker(rng) {
				k.kills++
				nextKill = steps + gap()
			}
		}
		usages = append(usages, median(samples))
		k.printf("| %d | %d | %.1f | %.1f | %v |\n", era+1, steps, lowest, last, usages[era])
		if last < learned {
			err := fmt.Errorf("era %d ended with a return of %.1f, so its rule was not learned", era+1, last)
			problems = errors.Join(problems, err)
		}
	}
	return errors.Join(problems, usages[len(usages)-1].compare(usages[len(usages)/4]))
}

// eraIsOver allows up to ten times an era's steps for its rule to be learned, and for every kind of fault to occur.
func (k *soakTest) eraIsOver(length time.Duration, steps int64, score float64) bool {
	if length < k.EraTime || steps < k.EraSteps {
		return false
	}
	findings := k.latest.Load().Findings
	unseen := func(code string) bool {
		return !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Code == code })
	}
	return steps >= 10*k.EraSteps || (score >= learned && !slices.ContainsFunc(injectedCodes, unseen))
}

// checkFindings requires that every kind of fault was injected and named, and that nothing else was.
func (k *soakTest) checkFindings(result results.Result) (problems error) {
	text, _ := os.ReadFile(filepath.Join(k.Folder, "injected"))
	injected, named := map[string]int64{"env.crash": k.kills}, map[string]int64{}
	for code := range strings.FieldsSeq(string(text)) {
		injected[code]++
	}
	for _, f := range result.Findings {
		if !slices.Contains(injectedCodes, f.Code) {
			problems = errors.Join(problems, fmt.Errorf("no injected fault explains %w", &f))
		}
		named[f.Code] += f.Count
	}
	k.printf("\n| Fault | Injected | Named |\n|---|---|---|\n")
	for _, code := range injectedCodes {
		k.printf("| %s | %d | %d |\n", code, injected[code], named[code])
		// A kill or the end of the run may hide a fault. On a busy machine, a sound step may count as a hang.
		tooFew := named[code] == 0 || named[code] < injected[code]*8/10-2
		tooMany := named[code] > injected[code] && code != "env.hang"
		if tooFew || tooMany {
			err := fmt.Errorf("%s was injected %d times, and named %d", code, injected[code], named[code])
			problems = errors.Join(problems, err)
		}
	}
	return problems
}

func (k *soakTest) checkNothingIsLeft() error {
	for began := time.Now(); k.processes.refresh() > 0 && time.Since(began) < 10*time.Second; {
		time.Sleep(sampleEvery)
	}
	processes := k.processes.refresh()
	files := countFiles(k.temp)
	k.printf("\nLeft at the end: %d processes and %d temporary files.\n", processes, files)
	if processes+files > 0 {
		return errors.New("the run left processes or temporary files behind")
	}
	return nil
}
