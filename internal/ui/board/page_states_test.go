//go:build !race

package board_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil/browser"
)

// status replaces a run's. It is dated ahead, so that a living run stays alive however slow the test is.
func (s *site) status(name, status string, steps int, findings ...string) {
	s.Helper()
	updated := time.Now().Add(time.Hour).Format(time.RFC3339)
	text := fmt.Sprintf(`{"version":1,"updated":%q,"status":%q,"steps":%d,"total":1000,"findings":[%s]}`,
		updated, status, steps, strings.Join(findings, ","))
	s.must(os.WriteFile(filepath.Join(s.dir, name, rundir.StatusFile), []byte(text), 0o666))
}

// ended makes a run of a seed, whose status agrees with its metrics.
func (s *site) ended(name, status string, seed, lines int, findings ...string) {
	s.Helper()
	s.invent(name, fmt.Sprint("seed = ", seed), lines)
	s.status(name, status, 10*lines, findings...)
}

func found(severity, code string, step, count int) string {
	return fmt.Sprintf(`{"severity":%q,"code":%q,"world":0,"message":"world 0, step %d: it is NaN","count":%d}`,
		severity, code, step, count)
}

func (p page) reads(selector, words string) {
	p.Helper()
	p.until(fmt.Sprintf("text(%q) === %q", selector, words))
}

// readAtEnd puts the first chart's cursor on its last point.
func (p page) readAtEnd() {
	p.Helper()
	p.until(`document.querySelector(".main canvas") && (document.querySelector(".main .plot").focus(), true)`)
	p.press(kb.End)
}

func letsInABrowserOnce(p page) {
	p.invent("a", "", 3)
	p.invent("private", "", 3)
	printed, address := p.url, strings.TrimPrefix(p.origin, "http://")
	p.url = p.origin
	p.open("")
	p.shows("#view", "has not been let in")

	p.url = printed
	p.open("run=private")
	p.shows("h1", "private")
	p.until(fmt.Sprintf(`location.href === "%s/#run=private"`, p.origin))

	// Whoever listens on the port next hears from the open page, and learns nothing that a later board accepts.
	p.close()
	listener, err := net.Listen("tcp", address)
	p.must(err)
	heard := make(chan *http.Request, 100)
	next := &http.Server{ReadHeaderTimeout: time.Minute}
	next.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/nonce" {
			_, _ = w.Write([]byte(`"any"`))
			return
		}
		heard <- r
		w.WriteHeader(http.StatusUnauthorized)
	})
	go func() { _ = next.Serve(listener) }()
	requests := []*http.Request{<-heard, <-heard}
	p.must(next.Close())
	p.serve(address, "the user's secret")
	p.url = p.origin
	for _, r := range requests {
		if response, _ := p.ask(http.MethodGet, r.URL.Path); response.StatusCode != 401 || len(r.Cookies()) > 0 {
			p.Errorf("%s, with the cookies %v, is answered: %s", r.URL, r.Cookies(), response.Status)
		}
	}

	p.invent("later", "", 3)
	p.shows("#runs", "later") // in the tab that stayed open
	for _, p.url = range []string{p.origin, printed} {
		p.open("run=private")
		p.shows("h1", "private")
	}
}

func showsTheLastState(p page) {
	p.ended("a", "running", 1, 32)
	p.open("")
	p.shows("#runs", "running32%")
	p.shows(".main .latest", "32")
	p.until(`Object.defineProperty(document, "hidden", {value: true})`) // so that it stops asking
	p.write("a/metrics.jsonl", metrics(33, 100))
	p.status("a", "finished", 1000)
	p.close()
	p.reads("#summary .state, .main .latest", "done|100")
}

func doesNotVouchForARunOnceClosed(p page) {
	p.ended("a", "running", 1, 32)
	p.open("")
	p.shows("#summary .state", "running")
	p.close()
	p.shows("#summary .state", "unknown")
	p.shows("#trouble", "has closed")
}

func countsFindingsOnce(p page) {
	p.ended("clean", "finished", 1, 100)
	p.ended("faulty", "finished", 2, 100,
		found("fault", "obs.nonfinite", 3, 11), found("warning", "obs.range", 1, 7),
		found("fault", "obs.nonfinite", 9, 17))
	p.open("view=findings&draw=clean&run=faulty")
	p.reads(".finding code", "obs.nonfinite|obs.range")
	p.shows(".finding .when", "28 times")
	p.reads("#runs .fault, #runs .warning, #tabs .count, #view h2 small",
		"28 faults|7 warnings|28|7|28 faults · 7 warnings")
	p.press("k")
	p.reads("#tabs .count, .clean", "No findings")
}

func averagesOnlyLikeSeeds(p page) {
	p.ended("x-1", "finished", 1, 100)
	p.ended("x-2", "finished", 2, 100)
	p.ended("x-3", "finished", 1, 100)
	p.ended("x-4", "finished", 2, 100)
	p.ended("x-5", "interrupted", 3, 40)
	p.ended("y-1", "running", 1, 20)
	p.ended("y-2", "running", 2, 120)
	p.open("")
	p.reads(".legend > span", "x-1, x-22 seeds|x-3, x-42 seeds|x-5interrupted|y2 seeds")
	p.readAtEnd()
	p.shows("#tip", "y-2")
	p.shows("#tip small", "smoothed; measured 120")
	p.press(kb.Home + kb.ArrowRight + kb.ArrowRight)
	p.shows("#tip small", "smoothed mean of 2 seeds")
	p.press("2")
	p.shows("table", "Training return")
	p.shows("table", "20, 120")
}

func holdsChoices(p page) {
	p.ended("long", "finished", 1, 1000)
	p.ended("other", "interrupted", 2, 900)
	p.ended("short", "interrupted", 3, 10)
	p.open("draw=short&filter=long")
	p.click(".run .tick")
	p.shows("#tally", "1 of 3 runs drawn · 1 ticked behind the filter")
	p.until(`location.hash.includes("draw=long&draw=short")`)

	const colours = `[...document.querySelectorAll(".legend .swatch")].map((i) => i.style.cssText).join()`
	p.until(`(filter.value = "", filter.oninput(), true)`)
	p.reads(".legend > span > span", "long|short")
	p.click(".run[aria-selected=false] .tick")
	p.until(`location.hash.includes("draw=other") && !location.hash.includes("filter")`)
	before, err := browser.Value[string](p.tab, colours)
	p.must(err)
	p.do(chromedp.Reload())
	p.until(fmt.Sprintf("%s === %q", colours, before))

	p.open("draw=long&run=short&zoom=5000&zoom=6000")
	p.shows(".notes", "Show the whole")
	p.until(`(runs.focus(), true)`)
	p.press(kb.Enter)
	p.shows(".notes", "Zoomed out")
	p.shows(".main .latest", "10")
}

func followsFolders(p page) {
	p.ended("a", "finished", 1, 10)
	p.ended("z", "finished", 2, 5)
	p.open("run=a&draw=a")
	p.shows(".main .latest", "10")
	p.must(os.Rename(filepath.Join(p.dir, "a"), filepath.Join(p.dir, "kept")))
	p.ended("a", "finished", 1, 77)
	p.until(`location.hash === "#run=kept&draw=kept" && text(".run .score") === "77|10|5"`)

	p.must(os.RemoveAll(filepath.Join(p.dir, "kept")))
	p.shows("#summary .note", "The run “kept” is not here")
	p.reads(".run .name", "a|z")
	p.ended("kept", "finished", 9, 33)
	p.reads("#summary .note, .main .latest", "33")
}

func namesAnOddInput(p page) {
	p.train("a", "wide", surefoot.Settings{"steps": 200, "worlds": 2, "ppo.batch": 100})
	const odd = "sensors[7]|sensors[30]"
	p.open("view=inputs")
	p.reads("tr:has(.flag) code", odd)
	p.shows(".spreads th", "sensors (38 values)")

	// With no status, the policy's normaliser tells the same.
	p.must(os.Remove(filepath.Join(p.dir, "a", rundir.StatusFile)))
	p.open("view=inputs")
	p.shows(".lead", "normaliser")
	p.reads("tr:has(.flag) code", odd)
}

func showsNoInputThatWasNotSeen(p page) {
	c, err := surefoot.NewConfig(boilerName, surefoot.Settings{"guard.on_fault": "stop"})
	p.must(err)
	r, _ := surefoot.Train(p.Context(), c, surefoot.Options{Out: filepath.Join(p.dir, "a")})
	if text, _ := json.Marshal(r); r.Status != "stopped" || r.Steps > 0 {
		p.Fatalf("it should stop before its first update: %s", text)
	}
	p.open("view=inputs")
	p.shows("#view", "Nothing has been sampled")
}
