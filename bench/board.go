package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil/browser"
)

// What the page has done, in JavaScript. Times are in milliseconds from the start of its loading.
const (
	firstChart   = `performance.getEntriesByName("first chart")[0]?.startTime`
	curveFetches = `performance.getEntriesByType("resource")` +
		`.filter((e) => e.name.includes("api/curves") && !e.name.includes("quick"))`
)

// settling is for the browser to finish loading a page.
const settling = 3 * time.Second

func (b *bench) board(args []string) error {
	flags := flag.NewFlagSet("board [chart] [training]", flag.ContinueOnError)
	runs := flags.Int("runs", 100, "how many runs to chart")
	points := flags.Int("points", 100_000, "the lines of metrics in a long run, of 0.5 kB each")
	steps := flags.String("steps", "1e7", "how long to train")
	if err := flags.Parse(args); err != nil {
		return err
	}
	tab, stop, err := browser.Start(context.Background(), browser.Program)
	if err != nil {
		return err
	}
	defer stop()
	b.only = flags.Args()
	return b.measure([]extra{
		{"chart", func() error { return b.charts(tab, *runs, []int{100, *points}) }},
		{"training", func() error { return b.watchedTraining(tab, *steps) }},
	})
}

// charts times a new board and a new page on short runs and on long ones, in turn.
func (b *bench) charts(tab context.Context, runs int, lengths []int) error {
	folder := func(points int) string { return filepath.Join(b.scratch, fmt.Sprint("points-", points)) }
	model := filepath.Join(b.scratch, "model")
	if _, err := execute(nil, b.binary, "train", "cartpole", "--out", model); err != nil {
		return err
	}
	for _, points := range lengths {
		if err := synthesizeRuns(model, folder(points), runs, points); err != nil {
			return err
		}
	}
	samples := make([][4][]float64, len(lengths))
	for repeat := range 1 + b.repeats {
		for i, points := range lengths {
			got, err := b.chart(tab, folder(points))
			if err != nil {
				return err
			}
			for j := 0; j < len(got) && repeat > 0; j++ { // the first warms the browser
				samples[i][j] = append(samples[i][j], got[j])
			}
		}
	}
	printHeader("rrrrr", fmt.Sprintf("Points in each of %d runs", runs), "First chart", "Full detail has come",
		"The server's peak memory", "The page's heap")
	for i, s := range samples {
		fmt.Printf("| %d | %.0f ms | %.0f ms | %.0f MB | %.0f MB |\n",
			lengths[i], median(s[0]), median(s[1]), median(s[2]), median(s[3]))
	}
	fmt.Printf("\nThe first chart takes %.2f times as long.\n\n", median(samples[1][0])/median(samples[0][0]))
	return nil
}

// chart gives the times to the first chart and to full detail, and the megabytes of the server and of the page.
func (b *bench) chart(tab context.Context, folder string) (row [4]float64, err error) {
	row[2], err = b.visit(tab, folder, func() (err error) {
		for i, moment := range []string{firstChart, curveFetches + "[0]?.responseEnd"} {
			if err = browser.Until(tab, moment); err == nil {
				row[i], err = browser.Value[float64](tab, moment)
			}
			if err != nil {
				return err
			}
		}
		heap, err := chromedp.Call(tab, runtime.GetHeapUsage, cdp.Empty{})
		row[3] = heap.UsedSize / 1e6
		return err
	})
	return row, err
}

// synthesizeRuns makes runs whose metrics are a real run's, stretched to a length.
// Each five differ only in their seeds.
func synthesizeRuns(model, folder string, runs, points int) error {
	settings, err := os.ReadFile(filepath.Join(model, rundir.ConfigFile))
	status, err2 := os.ReadFile(filepath.Join(model, rundir.StatusFile))
	metrics, err3 := os.ReadFile(filepath.Join(model, rundir.MetricsFile))
	if err := errors.Join(err, err2, err3); err != nil {
		return err
	}
	lines := bytes.Split(bytes.TrimSpace(metrics), []byte("\n"))
	seed := regexp.MustCompile(`(?m)^seed = .*`)
	gamma := regexp.MustCompile(`(?m)^gamma = .*`)
	for i := range runs {
		run := filepath.Join(folder, fmt.Sprintf("%d-seed%d", i/5, i%5))
		if err := os.MkdirAll(run, 0o777); err != nil {
			return err
		}
		own := seed.ReplaceAll(settings, fmt.Append(nil, "seed = ", i%5))
		own = gamma.ReplaceAll(own, fmt.Appendf(nil, "gamma = 0.9%03d", i/5))
		file, err := os.Create(filepath.Join(run, rundir.MetricsFile))
		if err != nil {
			return err
		}
		out := bufio.NewWriter(file)
		for n := range points {
			_, rest, _ := bytes.Cut(lines[(n*len(lines)/points+i)%len(lines)], []byte(`"steps_per_second"`))
			steps, seconds := 1024*(n+1), float64(n+1)/100
			_, _ = fmt.Fprintf(out, `{"steps":%d,"seconds":%g,"steps_per_second"%s`+"\n", steps, seconds, rest)
		}
		err = errors.Join(out.Flush(), file.Sync(), file.Close(),
			os.WriteFile(filepath.Join(run, rundir.ConfigFile), own, 0o666),
			os.WriteFile(filepath.Join(run, rundir.StatusFile), status, 0o666))
		if err != nil {
			return err
		}
	}
	return nil
}

// watchedTraining trains on every core with no board, and with one whose page is open on the live curves, in turn.
func (b *bench) watchedTraining(tab context.Context, steps string) error {
	rate := func(folder string) (float64, error) {
		var r surefoot.Result
		run := filepath.Join(folder, "run")
		_, err := execute(&r, b.binary, "train", "cartpole", "--steps", steps, "--json", "--out", run)
		return r.StepsPerSecond, err
	}
	alone, watched := make([]float64, b.repeats), make([]float64, b.repeats)
	for i := range b.repeats {
		folder := filepath.Join(b.scratch, fmt.Sprint("watched-", i))
		updates := 0
		err := errors.Join(os.Mkdir(folder, 0o777), browser.Open(tab, "about:blank"))
		if err == nil {
			time.Sleep(settling)
			alone[i], err = rate(filepath.Join(b.scratch, fmt.Sprint("alone-", i)))
		}
		if err == nil {
			_, err = b.visit(tab, folder, func() (err error) {
				time.Sleep(settling)
				if watched[i], err = rate(folder); err == nil {
					updates, err = browser.Value[int](tab, fmt.Sprintf("%s ? %s.length : 0", firstChart, curveFetches))
				}
				return err
			})
		}
		if err != nil {
			return err
		} else if updates < 2 {
			return errors.New("the page did not follow the run: give it more -steps")
		}
		fmt.Printf("%.0f steps a second alone, and %.0f with the board open, which drew %d times\n",
			alone[i], watched[i], updates)
	}
	fmt.Printf("\nAn open board costs %.1f%%.\n", 100*(1-median(watched)/median(alone)))
	return nil
}

// visit has a new board's page open during some work, and gives the board's peak memory.
func (b *bench) visit(tab context.Context, folder string, work func() error) (megabytes float64, err error) {
	server := exec.Command(b.binary, "board", folder, "--port", "0", "--json")
	printed, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return 0, err
	}
	var at struct{ URL string }
	if err = json.NewDecoder(printed).Decode(&at); err == nil {
		err = browser.Open(tab, at.URL)
	}
	if err == nil {
		err = work()
	}
	_ = server.Process.Kill()
	_ = server.Wait()
	return peakMegabytes(server.ProcessState), err
}
