package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// coreModel runs the tasks of each job one after another, and works out when the job would have ended if each of the
// pool's threads had a core. It leaves out the traffic between cores' caches, and the limits of shared memory.
type coreModel struct {
	// handoff is how long a thread that is looking for work takes to find it, and wake the same for one asleep.
	handoff, wake time.Duration
	// saved is how much sooner than the clock the modelled run has got this far.
	saved time.Duration
	// lastWorked is the modelled time at which each thread ended its last task.
	lastWorked []time.Time
	// clocks is each thread's time within a job, and next and end are what is left of its range of tasks.
	clocks    []time.Duration
	next, end []int
}

func newCoreModel(threads int, handoff, wake time.Duration) *coreModel {
	return &coreModel{
		handoff: handoff, wake: wake, lastWorked: make([]time.Time, threads),
		clocks: make([]time.Duration, threads), next: make([]int, threads), end: make([]int, threads),
	}
}

// run shares the tasks as threadpool does: in even ranges, from which a thread that has finished its own steals.
func (m *coreModel) run(threads, count int, task threadpool.Task) {
	began := time.Now()
	start, clocks := began.Add(-m.saved), m.clocks[:threads]
	for t := range threads {
		m.next[t], m.end[t] = count*t/threads, count*(t+1)/threads
		clocks[t] = m.handoff
		if start.Sub(m.lastWorked[t]) > threadpool.LongSpinTime {
			clocks[t] = m.wake
		}
	}
	clocks[0] = 0
	finished := time.Duration(0)
	for range count {
		t := slices.Index(clocks, slices.Min(clocks))
		owner := t
		for m.next[owner] == m.end[owner] {
			owner = (owner + 1) % threads
		}
		item := m.next[owner]
		if owner == t {
			m.next[owner]++
		} else {
			m.end[owner]--
			item = m.end[owner]
		}
		taskBegan := time.Now()
		task(t, item)
		clocks[t] += time.Since(taskBegan)
		finished = max(finished, clocks[t])
	}
	for t, clock := range clocks {
		m.lastWorked[t] = start.Add(clock)
	}
	m.saved += time.Since(began) - (finished + m.handoff)
}

// handoffTime is the median time for a second thread to begin a task, after the pool has been idle for a while.
func handoffTime(idle time.Duration) time.Duration {
	pool := threadpool.New(2, threadpool.SpinTime)
	defer pool.Close()
	var times []float64
	for range 1001 {
		for began := time.Now(); time.Since(began) < idle; { //nolint:revive // it spins, as the trainer would work
		}
		var arrived atomic.Int32
		began := time.Now()
		pool.Run(2, func(_, _ int) {
			for arrived.Add(1); arrived.Load() < 2; { //nolint:revive // so that each thread takes one task
			}
		})
		times = append(times, float64(time.Since(began)))
	}
	return time.Duration(median(times))
}

// manyCores models the gain from more cores than the machine has.
func (b *bench) manyCores() error {
	if runtime.GOMAXPROCS(0) < 2 {
		return nil
	}
	handoff, wake := handoffTime(0), handoffTime(5*threadpool.SpinTime)
	fmt.Printf("\nA model of more cores. A thread takes %v to find work, and %v to wake.\n", handoff, wake)
	counts := []int{1, 2, 4, 8, 16}
	printHeader("lrrrr", "Shape", "2 cores", "4 cores", "8 cores", "16 cores")
	for _, name := range []string{"ppo-small", "ppo-wide", "dqn", "sac", "flight"} {
		rates := make([][]float64, len(counts))
		for range b.repeats {
			for i, threads := range counts {
				rate, err := b.modelledRate(shapeNamed(name), threads, newCoreModel(threads, handoff, wake))
				if err != nil {
					return err
				}
				rates[i] = append(rates[i], rate)
			}
		}
		fmt.Print("| ", name)
		for _, modelled := range rates[1:] {
			fmt.Printf(" | %.1f", median(modelled)/median(rates[0]))
		}
		fmt.Println(" |")
	}
	return nil
}

func (b *bench) modelledRate(s shape, threads int, model *coreModel) (float64, error) {
	threadpool.Simulate = model.run
	defer func() { threadpool.Simulate = nil }()
	settings := surefoot.Settings{"steps": s.steps / 4, "threads": threads, "device": "cpu", "eval.keep": "last"}
	for _, setting := range s.settings {
		key, value, _ := strings.Cut(setting, "=")
		settings[key] = value
	}
	config, err := surefoot.NewConfig(s.environment, settings)
	if err != nil {
		return 0, err
	}
	r, err := surefoot.Train(context.Background(), config, surefoot.Options{Out: b.newRun()})
	return float64(r.Steps) / (r.Seconds - model.saved.Seconds()), err
}
