package sweep

import "github.com/surefoot-rl/surefoot/internal/core/results"

// Live is the state of a running sweep.
type Live struct {
	*Result
	// Active has the progress of the trials that are running, by index.
	Active map[int]Progress
	Slots  int
	// Probing means that the worlds are still being checked, and Saving that the sweep has been interrupted.
	Probing, Saving bool

	keep float64
}

// Done is the share of the steps that have been taken.
func (l Live) Done() float64 {
	p := l.Progress()
	return float64(p.Steps) / float64(max(p.Total, 1))
}

// Progress sums up the sweep as if it were one run. Its total is an estimate while trials may still be pruned.
func (l Live) Progress() results.Progress {
	p := results.Progress{Result: results.Result{
		Status:     results.Running,
		Run:        l.Run,
		Seconds:    l.Seconds,
		MeanReturn: l.MeanReturn,
		Findings:   l.Findings,
	}}
	if l.Saving {
		p.Status = results.Interrupted
	}
	var left float64
	for i, t := range l.Trials {
		steps := max(t.Steps, l.Active[i].Steps)
		p.Steps += steps
		if t.Status == Finished || t.Status == Stopped || t.Status == Pruned {
			continue
		}
		chance := 1.0 // that it is not pruned before this stop
		for _, stop := range l.StopAt[min(l.stage, len(l.StopAt)):] {
			stop = min(stop, t.Total)
			left += chance * float64(max(0, stop-steps))
			chance, steps = chance*l.keep, max(steps, stop)
		}
		left += chance * float64(max(0, t.Total-steps))
	}
	p.Total = p.Steps + int64(min(left, 1e18))
	return p
}
