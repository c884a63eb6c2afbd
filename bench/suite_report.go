package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// suiteReport prints a row for each task as it finishes, and then the totals.
type suiteReport struct {
	compared bool
	rows     []suiteRow
}

type suiteRow struct {
	heldOut bool
	scores  []float64 // normalised, by seed
	failed  int       // seeds that end under the good return
	alarms  int       // seeds that do not, and have findings
	// These are geometric means over the seeds.
	seconds, otherSeconds float64
}

func (r *suiteReport) begin() {
	columns := []string{"Task", "Steps", "Good return", "Median return", "Worst seed", "Findings", "Seconds to good"}
	if r.compared {
		printHeader("lrrrrlrrr", append(columns, "The other's", "Ratio")...)
	} else {
		printHeader("lrrrrlr", columns...)
	}
}

func (r *suiteReport) add(task suiteTask, trials []trial) {
	row := suiteRow{heldOut: task.heldOut}
	var returns []float64
	var findings []string
	var own, other []timing
	for _, t := range trials {
		returns = append(returns, t.score)
		row.scores = append(row.scores, (t.score-task.random)/(task.best-task.random))
		findings = append(findings, t.findings...)
		own, other = append(own, t.own), append(other, t.other)
		if t.score < task.good {
			row.failed++
		} else if len(t.findings) > 0 {
			row.alarms++
		}
	}
	name := fmt.Sprintf("`%v`", task)
	if task.heldOut {
		name += ", held out"
	}
	slices.Sort(findings)
	var text string
	row.seconds, text = describeTimes(own)
	cells := []string{
		name, fmt.Sprint(task.steps), fmt.Sprint(task.good), fmt.Sprintf("%.4g", median(returns)),
		fmt.Sprintf("%.4g", slices.Min(returns)), listed(slices.Compact(findings)), text,
	}
	if r.compared {
		row.otherSeconds, text = describeTimes(other)
		cells = append(cells, text, fmt.Sprintf("%.2f", row.seconds/row.otherSeconds))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	r.rows = append(r.rows, row)
}

// describeTimes gives their geometric mean, and that as text, which counts the seeds that never got there.
func describeTimes(times []timing) (float64, string) {
	var seconds []float64
	never := 0
	for _, t := range times {
		seconds = append(seconds, t.seconds)
		if !t.reached {
			never++
		}
	}
	mean := geometricMean(seconds)
	if never > 0 {
		return mean, fmt.Sprintf("over %.2g (%d never)", mean, never)
	}
	return mean, fmt.Sprintf("%.2g", mean)
}

func (r *suiteReport) finish() {
	printHeader("lrrrrr", "Tasks", "Interquartile mean", "95% interval", "Runs under good", "False alarms", "Seconds")
	r.total("All", r.rows)
	r.total("Held out", slices.DeleteFunc(slices.Clone(r.rows), func(row suiteRow) bool { return !row.heldOut }))
}

func (r *suiteReport) total(title string, rows []suiteRow) {
	if len(rows) == 0 {
		return
	}
	var scores [][]float64
	var seconds, ratios []float64
	var runs, failed, alarms int
	for _, row := range rows {
		scores = append(scores, row.scores)
		seconds, ratios = append(seconds, row.seconds), append(ratios, row.seconds/row.otherSeconds)
		runs += len(row.scores)
		failed += row.failed
		alarms += row.alarms
	}
	time := fmt.Sprintf("%.2g", geometricMean(seconds))
	if r.compared {
		time += fmt.Sprintf(", %.2f of the other's", geometricMean(ratios))
	}
	low, high := bootstrapInterval(scores)
	fmt.Printf("| %s | %.3f | %.3f to %.3f | %d of %d | %d | %s |\n",
		title, interquartileMean(slices.Concat(scores...)), low, high, failed, runs, alarms, time)
}

// interquartileMean is that of the middle half.
func interquartileMean(values []float64) (mean float64) {
	sorted := slices.Sorted(slices.Values(values))
	middle := sorted[len(sorted)/4 : len(sorted)-len(sorted)/4]
	for _, v := range middle {
		mean += v / float64(len(middle))
	}
	return mean
}

// bootstrapInterval draws each task's seeds again, with replacement (Agarwal et al., 2021).
func bootstrapInterval(byTask [][]float64) (low, high float64) {
	const draws = 2000
	rng, means := rand.New(rand.NewPCG(1, 1)), make([]float64, draws)
	for i := range means {
		var drawn []float64
		for _, scores := range byTask {
			for range scores {
				drawn = append(drawn, scores[rng.IntN(len(scores))])
			}
		}
		means[i] = interquartileMean(drawn)
	}
	slices.Sort(means)
	return means[draws/40], means[draws-1-draws/40]
}

func geometricMean(values []float64) float64 {
	logs := 0.0
	for _, v := range values {
		logs += math.Log(v)
	}
	return math.Exp(logs / float64(len(values)))
}
