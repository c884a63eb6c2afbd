package main

import (
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

const (
	// A timed run is evaluated so many times over its steps, on so many episodes, and stops at the first good one.
	suiteLooks, lookEpisodes = 30, 10
	// scoreEpisodes is how many a finished run is scored on.
	scoreEpisodes = 100
)

// trial is one seed of one task.
type trial struct {
	score    float64 // the mean return of what the whole run ships
	findings []string
	own      timing
	other    timing // of the program that it is compared with
}

// timing is the seconds of training up to the first good evaluation, or of the whole run if there was none.
type timing struct {
	seconds float64
	reached bool
}

// suite is the benchmark that decides the defaults.
type suite struct {
	*bench
	against  string
	settings []string
}

func (b *bench) suite(args []string) error {
	s, flags := suite{bench: b}, flag.NewFlagSet("suite", flag.ContinueOnError)
	seeds := flags.Int("seeds", 5, "how many seeds of each task")
	jobs := flags.Int("jobs", runtime.NumCPU(), "how many runs at once, each on one thread")
	tuningOnly := flags.Bool("tuning", false, "leave out the tasks that are held out")
	flags.StringVar(&s.against, "against", "", "another build of surefoot, to time beside this one")
	flags.Func("set", "a KEY=VALUE to try in place of a default", func(setting string) error {
		s.settings = append(s.settings, setting)
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := b.findPython(); err != nil {
		return err
	}
	b.only = flags.Args()
	report := suiteReport{compared: s.against != ""}
	report.begin()
	for _, task := range suiteTasks {
		if !b.wants(task.name) || *tuningOnly && task.heldOut {
			continue
		}
		trials, err := s.runSeeds(task, *seeds, *jobs)
		if err != nil {
			return err
		}
		report.add(task, trials)
	}
	report.finish()
	return nil
}

func (s suite) runSeeds(task suiteTask, seeds, jobs int) ([]trial, error) {
	trials, errs := make([]trial, seeds), make([]error, seeds)
	var running sync.WaitGroup
	free := make(chan struct{}, max(jobs, 1))
	for i := range trials {
		free <- struct{}{}
		folder := s.newRun()
		running.Go(func() {
			trials[i], errs[i] = s.runSeed(task, i+1, folder)
			<-free
		})
	}
	running.Wait()
	return trials, errors.Join(errs...)
}

func (s suite) runSeed(task suiteTask, seed int, folder string) (t trial, err error) {
	common := fmt.Sprintf("steps=%d seed=%d threads=1 workers=1 device=cpu", task.steps, seed)
	theirs := slices.Concat(task.settings, strings.Fields(common))
	ours := slices.Concat(theirs, s.settings)
	trained, err := s.trainWith(s.binary, task.environment, folder, ours)
	if err != nil {
		return t, err
	}
	scored, err := s.evaluate(folder, scoreEpisodes, "threads=1", "workers=1")
	if err != nil {
		return t, err
	}
	t.score, t.findings = *scored.MeanReturn, codes(trained)
	if t.own, err = s.timeToGood(s.binary, task, folder+"-timed", ours); err != nil || s.against == "" {
		return t, err
	}
	t.other, err = s.timeToGood(s.against, task, folder+"-other", theirs)
	return t, err
}

// timeToGood leaves out the time of the evaluations themselves.
func (s suite) timeToGood(binary string, task suiteTask, folder string, settings []string) (t timing, err error) {
	looks := fmt.Sprintf("eval.every=%d eval.episodes=%d eval.target=%v", task.steps/suiteLooks, lookEpisodes, task.good)
	r, err := s.trainWith(binary, task.environment, folder, slices.Concat(settings, strings.Fields(looks)))
	if err != nil {
		return t, err
	}
	lines, err := readMetrics(folder)
	for _, line := range lines {
		t.seconds += line.Time["environment"] + line.Time["acting"] + line.Time["learning"]
	}
	t.reached = r.Evaluations != nil && r.Evaluations.Reached
	return t, err
}
