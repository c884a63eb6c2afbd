// The browser's driver is too large to compile again for the race detector.
//go:build !race

package board_test

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/browser"
)

// page is a site's, in a tab of its own. Any error or warning in its console fails the test.
type page struct {
	*site
	tab context.Context
}

// expected is what the console says of painted, and of requests that are refused or find the board closed.
var expected = regexp.MustCompile("willReadFrequently|status of (401|404|422)|ERR_CONNECTION|ERR_INCOMPLETE|ERR_EMPTY")

// helpers are for the tests' expressions. painted counts a canvas's pixels of a colour in the style sheet.
const helpers = `
	window.text = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join("|");
	window.painted = (selector, name) => {
		const canvas = document.querySelector(selector);
		const probe = document.body.appendChild(document.createElement("i"));
		probe.style.color = "var(--" + name + ")";
		const [r, g, b] = getComputedStyle(probe).color.match(/\d+/g);
		probe.remove();
		if (!canvas?.width) return 0;
		const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
		let n = 0;
		for (let i = 0; i < data.length; i += 4) n += data[i] == r && data[i + 1] == g && data[i + 2] == b;
		return n;
	};
	true`

func (p page) open(choices string) {
	p.Helper()
	p.must(browser.Open(p.tab, p.url+"/#"+choices))
	_, err := browser.Value[bool](p.tab, helpers)
	p.must(err)
}

func (p page) until(expression string) {
	p.Helper()
	if err := browser.Until(p.tab, expression); err != nil {
		text, _ := browser.Value[string](p.tab, "document.body.innerText")
		p.Fatalf("%v\nThe page says:\n%s", err, text)
	}
}

// shows waits until the elements that a selector finds have some words. A bar stands between one's and the next's.
func (p page) shows(selector, words string) {
	p.Helper()
	p.until(fmt.Sprintf("text(%q).includes(%q)", selector, words))
}

func (p page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.must(chromedp.Do(p.tab, actions...))
}

func (p page) press(keys string) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys))
}

func (p page) click(selector string) {
	p.Helper()
	p.until(fmt.Sprintf("document.querySelector(%q)", selector))
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func TestThePage(t *testing.T) {
	testutil.Heavy(t)
	chromium, stop, err := browser.Start(context.WithoutCancel(t.Context()), testutil.Need(t, browser.Program))
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	for name, test := range map[string]func(page){
		"follows a run as it grows":            followsARun,
		"compares runs from the keyboard":      comparesRuns,
		"has two themes":                       hasTwoThemes,
		"shows users' text as text":            showsTextAsText,
		"plays a policy":                       playsAPolicy,
		"ranks a sweep":                        ranksASweep,
		"shows a tournament":                   showsATournament,
		"charts parameters":                    chartsParameters,
		"weighs a sample's times":              weighsTimes,
		"says what stopped a run":              saysWhatStopped,
		"lets in a browser once":               letsInABrowserOnce,
		"shows the last state":                 showsTheLastState,
		"does not vouch for a run once closed": doesNotVouchForARunOnceClosed,
		"counts findings once":                 countsFindingsOnce,
		"averages only like seeds":             averagesOnlyLikeSeeds,
		"holds choices":                        holdsChoices,
		"follows folders":                      followsFolders,
		"shows what the agent sees":            showsImages,
		"names an odd input":                   namesAnOddInput,
		"shows no input that was not seen":     showsNoInputThatWasNotSeen,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			tab, closeTab := chromedp.NewContext(chromium)
			messages := chromedp.Console(tab)
			heard := make(chan struct{})
			go func() {
				defer close(heard)
				for m, err := range messages {
					if err == nil && !expected.MatchString(m.Text) {
						t.Errorf("the console says: %s (%s:%d)", m.Text, m.URL, m.Line+1)
					}
				}
			}()
			defer func() {
				closeTab()
				<-heard
			}()
			p := page{s, tab}
			p.do(chromedp.EmulateViewport(1440, 900))
			test(p)
		})
	}
}

func followsARun(p page) {
	p.write("foreign/notes.txt", "")
	p.open("")
	p.shows("#view", "No runs here yet")
	p.invent("a", "steps = 100", 5)
	p.shows(".main .latest", "5")
	p.shows("#summary .state", "running")
	p.until(`painted(".main canvas", "line-0") > 500`)

	// The page polls at once when it becomes visible again.
	const glance = `document.dispatchEvent(new Event("visibilitychange")) && `
	tenth := metrics(10, 10)
	p.write("a/metrics.jsonl", metrics(6, 9)+tenth[:40])
	p.until(glance + `text(".main .latest") === "9"`)
	p.write("a/metrics.jsonl", tenth[40:])
	p.until(glance + `text(".main .latest") === "10"`)
	p.shows("#summary .state", "done")
	p.until(`performance.getEntriesByType("resource").every((e) => e.name.startsWith(location.origin))`)
}

func comparesRuns(p page) {
	p.invent("low-1", "seed = 1\ngamma = 0.9\nworlds = 4", 5000)
	p.invent("low-2", "seed = 2\ngamma = 0.9\nworlds = 4", 5000)
	p.invent("top", "seed = 1\ngamma = 0.99\nworlds = 4", 5000)
	p.open("run=low-1")
	p.shows(".legend small", "gamma=0.9 · 2 seeds|gamma=0.99")
	p.shows(".notes", "A sample of the points")
	p.press("b")
	p.shows(".legend > span > span", "low-1|low-2|top")

	p.press("+++")
	p.until(`location.hash.includes("zoom=21875&zoom=28125") && !text(".notes").includes("A sample")`)
	for range 12 {
		if there, _ := browser.Value[bool](p.tab, `document.activeElement.matches(".main .plot")`); !there {
			p.press(kb.Tab)
		}
	}
	p.press(kb.Home)
	p.shows("#spoken", "Step 21,875.")
	p.press("x" + kb.End)
	p.shows("#tip", "After 41m 40s")

	p.press("2")
	p.until(`text("table code") === "gamma|seed" && text("td.code") === "0.9|1|0.9|2|0.99|1"`)
	slash := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"}
	_, err := chromedp.Call(p.tab, input.DispatchKeyEvent, slash)
	p.must(err) // press would type it even though the page has taken the key
	p.press("low" + kb.Enter + kb.ArrowDown)
	p.shows("h1", "low-2")
	p.press(" ")
	p.shows("#tally", "1 of 3 runs drawn")
	p.press("?")
	p.shows("dialog[open]", "Filter the runs")
	p.press(kb.Escape)
	p.until(`!document.querySelector("dialog[open]") && document.activeElement.id === "runs"`)
}

func hasTwoThemes(p page) {
	const isDark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`
	const drawn = ` && painted(".main canvas", "line-0") > 500`
	dark := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
	_, err := chromedp.Call(p.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: dark})
	p.must(err)
	p.invent("a", "", 50)
	p.open("")
	p.until(isDark + drawn)
	p.press("d")
	p.until("!(" + isDark + ")" + drawn)
	p.open("")
	p.until("!(" + isDark + ")" + drawn)
}

func showsTextAsText(p page) {
	const name = "a &amp; #b=1" // Windows allows no markup in a name
	harmless := func() {
		p.Helper()
		p.until(`!window.struck && document.images.length === 1`)
	}
	p.trainBoiler(name)
	p.invent("other", fmt.Sprintf("note = %q", markup), 0)
	const line = `{"steps":1,"time":{%[1]q:1},"world":{%[1]q:1},"groups":{%[1]q:{%[1]q:1,"__proto__":2}}}` + "\n"
	p.write("other/metrics.jsonl", fmt.Sprintf(line, markup))
	p.open(url.Values{"run": {name}, "draw": {name, "other"}}.Encode())
	p.shows("h1", name)
	for _, selector := range []string{".environment", "#summary", "section > h2", "h3", ".phases"} {
		p.shows(selector, markup)
	}
	p.click(".main .mark[data-severity=fault]")
	p.shows("dialog pre", "observation heat"+markup+" is NaN")
	p.shows(".trail .value", "6|7|8")
	p.click("dialog .replay button")
	p.until(`document.querySelectorAll(".trail circle").length === 9`)
	harmless()
	p.press(kb.Escape)
	for _, view := range [][2]string{{"2", "td.code"}, {"3", ".headline"}, {"4", ".spreads code"}, {"5", ".cover code"}} {
		p.press(view[0])
		p.shows(view[1], markup)
		harmless()
	}
	p.press("4")
	p.shows("tr:has(.flag)", "altitude")
}

func saysWhatStopped(p page) {
	c, err := surefoot.NewConfig(boilerName, surefoot.Settings{"guard.on_fault": "stop"})
	p.must(err)
	_, _ = surefoot.Train(p.Context(), c, surefoot.Options{Out: filepath.Join(p.dir, "a")})
	p.open("")
	p.shows("#summary .state", "stopped")
	p.click("#summary .note button")
	p.shows("dialog[open] pre", "is NaN")
}

func playsAPolicy(p page) {
	p.trainBoiler("a")
	made := boilersMade.Load()
	p.open("view=watch")
	p.shows(".cover code", boilerName)
	p.press("pn.")
	p.until(`document.activeElement.matches(".cover button")`)
	if boilersMade.Load() != made {
		p.Error("a world was made before its button was pressed")
	}
	p.click(".cover button")
	p.until(`painted(".stage canvas", "fault") > 10000`)
	p.shows(".notes", "mean of")
	p.press("p")
	p.shows(".play", "Play")
	p.until(`window.before = text(".notes")`)
	p.press(".")
	p.until(`text(".notes") !== before`)
}

// The run's time is a tenth acting, four tenths learning, and half evaluating, which one line in a hundred does.
func weighsTimes(p page) {
	p.invent("a", "[eval]\nevery = 1000", 0)
	evaluated := strings.NewReplacer(
		`"acting"`, `"evaluating":50,"acting"`,
		`"mean_return"`, `"eval_return":1,"mean_return"`,
	)
	for n := 1; n < 20_000; n += 100 {
		p.write("a/metrics.jsonl", metrics(n, n+98)+evaluated.Replace(metrics(n+99, n+99)))
	}
	p.open("")
	p.until(`document.querySelector(".bar")?.ariaLabel === "acting 10%, learning 40%, evaluating 50%"`)
}
