package gpu

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/bench/figures"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// A run is timed for so long, once it has settled.
const runSeconds = 1

// maxUpdates is few enough that a run writes a line of metrics after each.
const maxUpdates = 400

// workload is a whole run, with its acting and its checks.
type workload struct {
	name, environment string
	settings          surefoot.Settings
	images            bool
}

func merged(all ...surefoot.Settings) surefoot.Settings {
	settings := surefoot.Settings{}
	for _, some := range all {
		maps.Copy(settings, some)
	}
	return settings
}

func (s shape) workload() workload {
	own := surefoot.Settings{"steps": maxUpdates * minibatches * s.Rows, "worlds": min(256, s.Rows/4+1), "ppo.epochs": 2}
	if s.isNature() {
		own["worlds"], own["ppo.epochs"] = min(64, s.Rows), 4
	}
	return workload{s.String(), s.world(), merged(s.settings(), own), s.isNature()}
}

// usual is a world with its own settings.
func (b *bench) usual(name, environment string, images bool) workload {
	const batch = 2048
	settings := surefoot.Settings{"steps": maxUpdates * batch}
	if b.shrink > 1 {
		rows := max(batch/b.shrink, 16)
		settings = surefoot.Settings{"steps": maxUpdates * rows, "ppo.batch": rows}
	}
	return workload{name, environment, settings, images}
}

// timeRun reports a run's rate as that becomes known, and ends the process once it is sure.
func (j job) timeRun(report reporter) error {
	look := func(r surefoot.Result) (sure bool) {
		lines, _ := figures.ReadMetrics(r.Run)
		rate, seconds := steadyRate(lines, j.Settings["device"] == "cpu")
		for _, f := range r.Findings {
			if strings.HasPrefix(f.Code, "device.") {
				report(reading{Name: "finding", Text: f.Message})
			}
		}
		if rate > 0 {
			report(reading{Name: "rate", Value: rate, Text: placeOf(r)})
		}
		return seconds >= runSeconds
	}
	r, err := j.train("run", surefoot.Settings{"eval.keep": "last"}, func(p surefoot.Progress) {
		if look(p.Result) {
			os.Exit(0)
		}
	})
	look(r)
	return err
}

// steadyRate is from one update to another, so it covers whole batches. It leaves out the first quarter of them, and
// at least those that set things up: one on the CPU, and two where a GPU may act from the second.
func steadyRate(lines []rundir.Line, onCPU bool) (rate, seconds float64) {
	first := max(len(lines)/4, 1)
	if onCPU {
		first = len(lines) / 4
	}
	if len(lines) < first+2 {
		return 0, 0
	}
	from, to := lines[first], lines[len(lines)-1]
	seconds = to.Seconds - from.Seconds
	return float64(to.Steps-from.Steps) / seconds, seconds
}

func placeOf(r surefoot.Result) string {
	switch {
	case r.ActsOnGPU:
		return "to learn and act on the GPU"
	case r.GPU != "":
		return "to learn on the GPU"
	}
	return "the CPU"
}

func (b *bench) rate(w workload, changes surefoot.Settings, s *schedule) reading {
	title := fmt.Sprint(w.name, " with ", strings.TrimPrefix(fmt.Sprint(map[string]any(changes)), "map"))
	got := b.do(title, newRun("rate", w.environment, w.settings, changes), s.next())
	if finding, found := got["finding"]; found {
		b.fail("%s: %s", title, finding.Text)
		return reading{}
	}
	return got["rate"]
}

// rates are a workload's steps a second. Fastest is with overlap, and with float16 if the card has that.
type rates struct {
	cpu, learning, acting, fastest float64
	auto                           reading
}

func (r rates) bestOnGPU() float64 { return max(r.learning, r.acting, r.fastest) }

// autoShare is of the best rate that auto could have chosen. It is 0 unless they were all measured.
func (r rates) autoShare() float64 {
	if min(r.cpu, r.learning, r.acting) == 0 {
		return 0
	}
	return r.auto.Value / max(r.cpu, r.learning, r.acting)
}

func (b *bench) training(s *schedule) {
	if b.card == nil {
		return
	}
	camera, pong := b.usual("`orchard`", "orchard", true), b.usual("Pong", "gym:ALE/Pong-v5", true)
	all := []workload{b.usual("`cartpole`", "cartpole", false), camera}
	for _, shape := range shapes {
		all = append(all, shape.shrunk(b.shrink).workload())
	}
	if b.python.atari {
		all = append(all, pong)
	}
	for _, w := range all {
		s.jobs += 4
		if w.images {
			s.jobs++
		}
	}
	fastest := "With `overlap`"
	if b.card.Half && !b.halfRefused {
		fastest += " and float16"
	}
	b.beginTable("Whole runs", "Steps a second, once a run has settled.", "Run", "CPU",
		b.label()+", learning", "And acting", fastest, "`auto`", "Which chose", "Share of the best")
	measured := map[string]rates{}
	for _, w := range all {
		r := b.timeWorkload(w, s)
		measured[w.name] = r
		shown := absent
		if w.images {
			shown = showRate(r.fastest)
		}
		b.printRow(w.name, showRate(r.cpu), showRate(r.learning), showRate(r.acting), shown,
			showRate(r.auto.Value), cmp.Or(r.auto.Text, absent), showRatio(r.autoShare()))
	}
	if !b.python.atari {
		b.printf("\nPong is left out, since no Python with ale-py and Gymnasium was found. " +
			"The Nature row has frames of its size, from a world that costs next to nothing.\n")
	}
	b.printProblems()

	b.held("Pong, at its fastest on the GPU", "%.0f steps a second", measured[pong.name].bestOnGPU(), 14_000, true)
	gain := ratio(measured[camera.name].bestOnGPU(), measured[camera.name].cpu)
	b.held("`orchard`, at its fastest on the GPU, against the CPU", "%.2f times", gain, 5, true)
	for _, w := range all {
		b.held("`auto` against the better device: "+w.name, "%.0f%%", 100*measured[w.name].autoShare(), 90, true)
	}
}

func (b *bench) timeWorkload(w workload, s *schedule) (r rates) {
	r.cpu = b.rate(w, surefoot.Settings{"device": "cpu"}, s).Value
	r.learning = b.rate(w, surefoot.Settings{"device": b.device(), "act_on_gpu": "off"}, s).Value
	r.acting = b.rate(w, surefoot.Settings{"device": b.device()}, s).Value
	if w.images {
		changes := surefoot.Settings{"device": b.device(), "overlap": true}
		if b.card.Half && !b.halfRefused {
			changes["precision"] = "float16"
		}
		r.fastest = b.rate(w, changes, s).Value
	}
	r.auto = b.rate(w, surefoot.Settings{"device": "auto"}, s)
	return r
}

// cores times the CPU alone, on more and more threads.
func (b *bench) cores(s *schedule) {
	var counts []int
	for n, all := 1, runtime.GOMAXPROCS(0); n < 2*all; n *= 2 {
		counts = append(counts, min(n, all))
	}
	columns := []string{"Run"}
	for _, n := range counts {
		columns = append(columns, english.Plural(n, "thread", ""))
	}
	b.beginTable("Cores", "Steps a second on the CPU, with the gain over one thread.", columns...)
	defer b.printProblems()
	rows := max(8192/b.shrink, 16)
	widths := []int{64, 256}
	s.jobs = len(widths) * len(counts)
	for _, width := range widths {
		w := workload{name: fmt.Sprint("`cartpole`, ", shape{width, 2, rows}), environment: "cartpole"}
		w.settings = surefoot.Settings{
			"net.hidden": []int{width, width}, "worlds": min(256, rows), "steps": maxUpdates * 2 * rows,
			"ppo.batch": 2 * rows, "ppo.minibatch": rows, "ppo.epochs": 4, "device": "cpu",
		}
		cells, alone := []string{w.name}, 0.0
		for _, n := range counts {
			rate := b.rate(w, surefoot.Settings{"threads": n}, s).Value
			cell := showRate(rate)
			if n == 1 {
				alone = rate
			} else if gain := ratio(rate, alone); gain > 0 {
				cell += fmt.Sprintf(" (%.1f)", gain)
			}
			cells = append(cells, cell)
		}
		b.printRow(cells...)
	}
}
