package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil/raylab"
	"github.com/surefoot-rl/surefoot/internal/testutil/venv"
)

var slowWorld = filepath.Join("bench", "testdata", "slow.py") + ":make"

// cluster measures each part in a lab of its own.
func (b *bench) cluster(parts []string) (err error) {
	b.only = parts
	if b.python == "" {
		b.python, err = venv.Ensure(".venv-cluster", filepath.Join("bench", "cluster-requirements.txt"))
		if err != nil {
			return err
		}
	}
	// Where the head offers no CPUs, every worker is across the wire.
	for _, part := range []struct {
		name       string
		head, node int
		measure    func(*raylab.Lab, *raylab.Node) error
	}{{"scaling", 0, 8, b.scaling}, {"rllib", 0, 2, b.againstRLlib}, {"trouble", 2, 2, b.trouble}} {
		if err != nil || !b.wants(part.name) {
			continue
		}
		if !raylab.Inside() {
			err = b.enterLab(part.name)
			continue
		}
		lab, err := raylab.Open(b.python, part.head)
		if err != nil {
			return err
		}
		defer lab.Close()
		node, err := lab.AddNode(part.node)
		if err != nil {
			return err
		}
		return part.measure(lab, node)
	}
	return err
}

// enterLab runs a part under strace. That takes a sixth of the processor, so a part that is timed,
// once it has been seen to aim at nothing outside the lab, is run again without it.
func (b *bench) enterLab(part string) error {
	enter := func(traced string, repeats int) error {
		return raylab.Enter(traced, "-python", b.python, "-repeats", fmt.Sprint(repeats), "cluster", part)
	}
	if part == "trouble" {
		return enter("connect", b.repeats)
	}
	if err := enter("connect", 1); err != nil {
		return err
	}
	fmt.Println("\nThe same without strace:")
	return enter("", b.repeats)
}

// scaling goes round the rows several times, since how long a sleep lasts drifts on a shared machine.
func (b *bench) scaling(_ *raylab.Lab, node *raylab.Node) error {
	rows := []struct {
		algo    string
		workers int
		delay   time.Duration
	}{
		{"ppo", 1, 0}, {"ppo", 2, 0}, {"ppo", 4, 0}, {"ppo", 8, 0}, {"ppo", 8, 20 * time.Millisecond},
		{"dqn", 1, 0}, {"dqn", 8, 0}, {"dqn", 8, 20 * time.Millisecond},
	}
	rates := make([][]float64, len(rows))
	for range b.repeats {
		for i, row := range rows {
			node.Delay(row.delay)
			r, _, err := b.train(slowWorld, "cluster=ray", "env.delay=0.005", "algo="+row.algo,
				fmt.Sprint("workers=", row.workers), fmt.Sprint("steps=", 2048*row.workers))
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], r.StepsPerSecond)
		}
	}
	fmt.Println("\nA world that sleeps 5 ms a step, with the default settings:")
	printHeader("lrrlrr", "Algorithm", "Workers", "Delay each way", "Steps a second", "Median", "Share of linear")
	one := 0.0
	for i, row := range rows {
		rate := median(rates[i])
		if row.workers == 1 {
			one = rate
		}
		share := 100 * rate / one / float64(row.workers)
		fmt.Printf("| %s | %d | %v | %.0f | %.0f | %.0f%% |\n", row.algo, row.workers, row.delay, rates[i], rate, share)
	}
	return nil
}

func (b *bench) againstRLlib(*raylab.Lab, *raylab.Node) error {
	var ours, theirs []float64
	var run string
	for range b.repeats {
		settings := append(slices.Clone(ppoSmall), "cluster=ray", "workers=2", fmt.Sprint("steps=", 128*8192))
		r, _, err := b.train("gym:CartPole-v1", settings...)
		if err != nil {
			return err
		}
		var rate float64
		if _, err := execute(&rate, b.python, filepath.Join("bench", "rllib_peer.py"), "8"); err != nil {
			return err
		}
		ours = append(ours, r.StepsPerSecond)
		theirs = append(theirs, rate)
		run = r.Run
	}
	fmt.Printf("\nppo-small on gym:CartPole-v1 with two workers: %.0f steps a second, against RLlib's %.0f. "+
		"Ratio of the medians: %.1f\n", ours, theirs, median(ours)/median(theirs))
	return costs(run)
}

// costs prints what the learner of a run of ppo-small with two workers spent.
func costs(run string) error {
	lines, err := readMetrics(run)
	if err != nil {
		return err
	}
	var steps, in, out, learning float64
	for _, line := range lines {
		steps = float64(line.Steps)
		in += line.Cluster["bytes_in"]
		out += line.Cluster["bytes_out"]
		learning += line.Time["learning"]
	}
	fmt.Printf("The learner took in %.1f bytes a step, sent each worker %.0f bytes an update, "+
		"and learned for %.2f µs a step.\n", in/steps, out/(steps/8192)/2, 1e6*learning/steps)
	return nil
}

// trouble cuts off or kills the node, which has two of the four workers, a quarter of the way through each run.
func (b *bench) trouble(lab *raylab.Lab, node *raylab.Node) (err error) {
	const steps, partition = 100_000, 15 * time.Second
	fmt.Println("\nCartPole at 1 ms a step:")
	printHeader("lrlllr", "Trouble", "Seed", "Status", "Workers", "Findings", "Score")
	for seed := 1; seed <= b.repeats; seed++ {
		for _, kind := range []string{"partition", "kill"} {
			run := filepath.Join(b.scratch, fmt.Sprint(b.runs+1))
			injected := make(chan struct{})
			go func() {
				defer close(injected)
				for s := (rundir.Status{}); s.Steps < steps/4; time.Sleep(100 * time.Millisecond) {
					s, _ = rundir.ReadStatus(run)
				}
				if kind == "kill" {
					node.Kill()
					return
				}
				node.Cut(true)
				time.Sleep(partition)
				node.Cut(false)
			}()
			r, _, err := b.train(slowWorld, "cluster=ray", "env.delay=0.001", "workers=4",
				fmt.Sprint("steps=", steps), fmt.Sprint("seed=", seed))
			if err != nil {
				return err
			}
			<-injected
			scored, err := b.evaluate(run, 100, "env.delay=0")
			if err != nil {
				return err
			}
			var codes []string
			for _, f := range r.Findings {
				codes = append(codes, fmt.Sprint(f.Code, " x", f.Count))
			}
			workers, err := workerCounts(run)
			if err != nil {
				return err
			}
			fmt.Printf("| %s | %d | %s | %v | %v | %.0f |\n", kind, seed, r.Status, workers, codes, *scored.MeanReturn)
		}
		if node, err = lab.AddNode(2); err != nil {
			return err
		}
	}
	return nil
}

// workerCounts lists the number of a run's workers, each time that it changed.
func workerCounts(run string) (counts []float64, err error) {
	lines, err := readMetrics(run)
	for _, line := range lines {
		counts = append(counts, line.Cluster["workers"])
	}
	return slices.Compact(counts), err
}
