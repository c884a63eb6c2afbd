package gpu

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/bench/figures"
	"github.com/surefoot-rl/surefoot/env"
)

// task is something to learn. The card's median score may fall short of the CPU's by the margin, which is more than
// the luck of the seeds and far less than what learning gains.
type task struct {
	name, environment string
	margin            float64
	settings          surefoot.Settings
}

// These are small enough for a software driver, given some minutes.
var tasks = []task{
	{"`cartpole`", "cartpole", 150, surefoot.Settings{
		"steps": 40_000, "net.hidden": "32,32", "ppo.epochs": 4, "learning_rate": 5e-3,
	}},
	{"`pendulum`", "pendulum", 150, surefoot.Settings{
		"steps": 200_000, "net.hidden": "32,32", "ppo.epochs": 4, "learning_rate": 1e-2,
	}},
	{"`bao`, masked DQN, percentage won", "bao", 15, surefoot.Settings{
		"algo": "dqn", "opponent": "random", "steps": 100_000, "net.hidden": 32, "dqn.batch": 128, "dqn.learn_every": 32,
		"dqn.sync_every": 2000, "learning_rate": 3e-3,
	}},
}

// score trains, and reports the mean return of 100 episodes, or the percentage won of 1,000 games.
func (j job) score(report reporter) error {
	trained, err := j.train("run", nil, nil)
	if err == nil {
		err = checkPlace(trained, j.Settings["device"])
	}
	if err != nil {
		return err
	}
	options, isGame := surefoot.EvalOptions{Episodes: 100}, j.Settings["opponent"] != ""
	if isGame {
		options.Episodes = 1000
	}
	r, err := surefoot.Evaluate(context.Background(), trained.Run, options)
	if err != nil {
		return err
	}
	score := *r.MeanReturn
	if isGame {
		score = 100 * r.Groups[env.DefaultGroup].WinRate
	}
	report(reading{Name: "score", Value: score})
	return nil
}

// checkPlace refuses a run that did not learn and act on its device, since its score would be the other's.
func checkPlace(r surefoot.Result, device string) error {
	onGPU := device != "cpu"
	if (r.GPU != "") != onGPU || r.ActsOnGPU != onGPU {
		return fmt.Errorf("with device=%s, it chose %s", device, placeOf(r))
	}
	return nil
}

// scores are those of the seeds that both devices finished.
type scores struct{ cpu, gpu []float64 }

func (b *bench) returns(s *schedule) {
	if b.card == nil {
		return
	}
	b.beginTable("Returns", "Scores by `eval`, for seeds 1 and up. The runs act on the device that they learn on.",
		"Task", "CPU", b.label())
	defer b.printProblems()
	all := make([]scores, len(tasks))
	s.jobs = b.seeds * len(tasks)
	for seed := 1; seed <= b.seeds; seed++ { // so that every task has some, if time runs short
		for i, t := range tasks {
			deadline := s.next()
			score := func(device string) (reading, bool) {
				j := newRun("score", t.environment, t.settings, surefoot.Settings{"seed": seed, "device": device})
				r, done := b.do(t.environment+" on "+device, j, deadline)["score"]
				return r, done
			}
			onCPU, cpuDone := score("cpu")
			if onGPU, gpuDone := score(b.device()); cpuDone && gpuDone {
				all[i].cpu, all[i].gpu = append(all[i].cpu, onCPU.Value), append(all[i].gpu, onGPU.Value)
			}
		}
	}
	for i, t := range tasks {
		b.printRow(t.name, showScores(all[i].cpu), showScores(all[i].gpu))
		b.judgeScores(t, all[i])
	}
}

// judgeScores finds fault only with all the seeds, since one alone may be unlucky.
func (b *bench) judgeScores(t task, s scores) {
	got, agrees, complete := absent, true, len(s.gpu) == b.seeds
	if len(s.gpu) > 0 {
		onCPU, onGPU := figures.Median(s.cpu), figures.Median(s.gpu)
		got, agrees = fmt.Sprintf("%.4g against %.4g", onGPU, onCPU), onGPU >= onCPU-t.margin
	}
	wanted := fmt.Sprintf("At most %g under the CPU's", t.margin)
	b.checked("The median score: "+t.name, wanted, got, complete, agrees || !complete)
}

func showScores(scores []float64) string {
	var shown []string
	for _, score := range scores {
		shown = append(shown, fmt.Sprintf("%.4g", score))
	}
	return cmp.Or(strings.Join(shown, ", "), outOfTime)
}
