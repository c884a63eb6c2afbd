package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/env"
)

// curveTask is a Gymnasium task for which Surefoot has no tuned settings, with a good return and the range to draw.
type curveTask struct {
	task            string
	good, low, high float64
}

var curveTasks = []curveTask{
	{task: "Acrobot-v1", good: -100, low: -500, high: 0},
	{task: "Pendulum-v1", good: -250, low: -1400, high: 0},
	{task: "LunarLander-v3", good: 200, low: -300, high: 300},
	{task: "InvertedDoublePendulum-v5", good: 5000, low: 0, high: 10000},
}

const curveSeconds, curveSeeds = 25, 3

// curve is the seconds of training, and the mean return of the last 100 episodes or so.
type curve [][2]float64

func (c curve) reaches(good float64) string {
	for _, point := range c {
		if point[1] >= good {
			return fmt.Sprintf("%.1f", point[0])
		}
	}
	return "no"
}

// curves trains both with their defaults, for equal times, and draws docs/curves.svg.
func (b *bench) curves() error {
	printHeader("lrlll", "Task", "A good return", "Seconds to it, for seeds 1 and up", "SB3's", "SB3's best return")
	var picture strings.Builder
	for i, r := range curveTasks {
		var sides [2][]curve
		var times [2][]string
		var best []string
		for seed := 1; seed <= curveSeeds; seed++ {
			var theirs curve
			ours, err := b.ourCurve(r.task, seed)
			if err == nil {
				script := filepath.Join("bench", "curve_peer.py")
				_, err = execute(&theirs, b.python, script, r.task, fmt.Sprint(seed), fmt.Sprint(curveSeconds))
			}
			if err != nil {
				return err
			}
			for side, c := range []curve{ours, theirs} {
				sides[side] = append(sides[side], c)
				times[side] = append(times[side], c.reaches(r.good))
			}
			highest := math.Inf(-1)
			for _, point := range theirs {
				highest = max(highest, point[1])
			}
			best = append(best, fmt.Sprintf("%.0f", highest))
		}
		fmt.Printf("| %s | %g | %s | %s | %s |\n",
			r.task, r.good, strings.Join(times[0], ", "), strings.Join(times[1], ", "), strings.Join(best, ", "))
		r.draw(&picture, 60+i%2*420, 60+i/2*230, sides)
	}
	const frame = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 850 490" ` +
		`font-family="sans-serif" font-size="13" fill="#555">
<rect width="850" height="490" fill="#fff"/>
<text x="60" y="22">Return in training against seconds: <tspan fill="%s" font-weight="bold">Surefoot</tspan> ` +
		`and <tspan fill="%s" font-weight="bold">Stable-Baselines3</tspan>, with their defaults</text>
%s</svg>
`
	svg := fmt.Appendf(nil, frame, sideColours[0], sideColours[1], &picture)
	return os.WriteFile(filepath.Join("docs", "curves.svg"), svg, 0o666)
}

func (b *bench) ourCurve(task string, seed int) (c curve, err error) {
	run := b.newRun()
	ctx, cancel := context.WithTimeout(context.Background(), (curveSeconds+3)*time.Second)
	defer cancel()
	args := b.arguments([]string{fmt.Sprint("seed=", seed)}, "train", "gym:"+task, "--out", run)
	out, err := exec.CommandContext(ctx, b.binary, args...).Output()
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	lines, err := readMetrics(run)
	for _, l := range lines {
		if score, ok := l.Groups[env.DefaultGroup]["mean_return"]; ok && l.Seconds <= curveSeconds {
			c = append(c, [2]float64{l.Seconds, score})
		}
	}
	return c, err
}

var sideColours = [2]string{"#2563eb", "#d97706"}

func (r curveTask) draw(to *strings.Builder, left, top int, sides [2][]curve) {
	const width, height, maxPoints = 350, 170, 120
	y := func(score float64) float64 { return height * min(1, max(0, (r.high-score)/(r.high-r.low))) }
	fmt.Fprintf(to, `<g transform="translate(%d %d)"><text y="-8" font-weight="bold">%s</text>`, left, top, r.task)
	fmt.Fprintf(to, `<rect width="%d" height="%d" fill="none" stroke="#ccc"/>`+"\n", width, height)
	fmt.Fprintf(to, `<path d="M0 %.0fh%d" stroke="#999" stroke-dasharray="3 4"/>`, y(r.good), width)
	for _, score := range []float64{r.low, r.good, r.high} {
		fmt.Fprintf(to, `<text x="-6" y="%.0f" text-anchor="end">%g</text>`, y(score)+4, score)
	}
	for second := 0; second <= curveSeconds; second += 5 {
		x := second * width / curveSeconds
		fmt.Fprintf(to, `<text x="%d" y="%d" text-anchor="middle">%d</text>`, x, height+18, second)
	}
	for side, curves := range sides {
		for _, c := range curves {
			fmt.Fprintf(to, "\n"+`<polyline fill="none" stroke="%s" stroke-width="1.5" points="`, sideColours[side])
			for i := 0; i < len(c); i += 1 + len(c)/maxPoints {
				fmt.Fprintf(to, "%.0f,%.0f ", c[i][0]*width/curveSeconds, y(c[i][1]))
			}
			to.WriteString(`"/>`)
		}
	}
	to.WriteString("</g>\n")
}
