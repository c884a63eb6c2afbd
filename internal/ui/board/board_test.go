package board_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestOnlyItsOwnPageOnLoopbackIsAnswered(t *testing.T) {
	s := newSite(t)
	s.invent("a", "", 3)
	s.write("a/policy.safetensors", "x")
	consent := get[code](s, "code?run=a").consent()
	for _, c := range []struct {
		path    string
		headers []string
		status  int
	}{
		{"/", nil, 200},
		{"/", []string{"Host", "LOCALHOST:9000"}, 200},
		{"/api/runs", []string{"Host", "[::1]:7007"}, 200},
		{"/", []string{"Host", "board.example"}, 403},
		{"/api/runs", []string{"Host", "127.0.0.1.example:7007"}, 403},
		{"/api/runs", []string{"Host", "localhost.example"}, 403},
		{"/api/runs", []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{"/api/runs", []string{"Sec-Fetch-Site", "same-site"}, 403},
		{"/api/play?run=a", nil, 403},
		{"/api/play?run=a", append([]string{"Origin", "http://board.example"}, consent...), 403},
		{"/api/inputs?run=../a", nil, 404},
		{"/api/inputs?run=" + filepath.ToSlash(filepath.Join(s.dir, "a")), nil, 404},
		{"/a/config.toml", nil, 404},
		{"/api/finding?run=a&finding=-1", nil, 404},
		{"/api/curves?run=a&from=soon", nil, 400},
		{"/api/curves?" + strings.Repeat("run=a&", 301), nil, 400},
	} {
		response, body := s.ask(http.MethodGet, c.path, c.headers...)
		policy := response.Header.Get("Content-Security-Policy")
		if response.StatusCode != c.status || !strings.Contains(policy, "default-src 'none'") {
			t.Errorf("%.60s %v: %s, want %d: %.200s", c.path, c.headers, response.Status, c.status, body)
		}
	}
}

func TestItChangesNothing(t *testing.T) {
	s := newSite(t)
	s.trainBoiler("a")
	snapshot := func() map[string]string {
		files := map[string]string{}
		s.must(filepath.WalkDir(s.dir, func(path string, e fs.DirEntry, _ error) error {
			info, err := e.Info()
			files[path] = fmt.Sprint(info.Size(), info.ModTime())
			return err
		}))
		return files
	}
	before, consent := snapshot(), get[code](s, "code?run=a").consent()
	for _, name := range []string{"runs", "curves", "settings", "inputs", "finding", "code", "trace", "play"} {
		for method, status := range map[string]int{"GET": 200, "POST": 405, "PUT": 405, "DELETE": 405} {
			response, body := s.ask(method, "/api/"+name+"?run=a&finding=0", consent...)
			if response.StatusCode != status {
				t.Errorf("%s %s: %s: %s", method, name, response.Status, body)
			}
		}
	}
	if after := snapshot(); !maps.Equal(before, after) {
		t.Errorf("the folder was\n%v\nand is\n%v", before, after)
	}
}

func TestForeignAndDamagedFoldersLeaveTheRestWhole(t *testing.T) {
	s := newSite(t)
	s.invent("deep/in/sound", "steps = 30", 3)
	s.write("hugo/config.toml", "title = 'a blog'")
	s.write("logs/metrics.jsonl", metrics(1, 3))
	s.write("folders/config.toml/x", "")
	s.write("folders/metrics.jsonl/x", "")
	for _, name := range []string{
		"config.toml", "metrics.jsonl", "status.json", "policy.safetensors", "faults/0001/episode.safetensors",
	} {
		s.write("noise/"+name, "\x00\xff[[{\n\"steps\":\n")
		s.write("empty/"+name, "")
	}
	s.write("other/config.toml", "steps = 'many'\nenvironment = 3\n[seed]\nx = 1")
	s.write("other/metrics.jsonl", `{"steps":"x"}`+"\n[1]\nnull\n")
	s.write("other/metrics.jsonl", `{"steps":1e300,"groups":{"g":{"mean_return":1e308,"episodes":1e308,"note":"x"}}}`)
	s.write("other/metrics.jsonl", "\n")
	s.write("other/status.json", `{"version":99}`)
	stored := filepath.Join(testutil.Root(), "tests", "api", "testdata", "v1-ppo")
	s.must(os.CopyFS(filepath.Join(s.dir, "first release"), os.DirFS(stored)))
	_ = os.Symlink(s.dir, filepath.Join(s.dir, "loop")) // Windows may not allow it

	runs := s.runs()
	ids := slices.Sorted(maps.Keys(runs))
	if !slices.Equal(ids, []string{"deep/in/sound", "empty", "first release", "noise", "other"}) {
		t.Fatalf("the runs are %q", ids)
	}
	sound := runs["deep/in/sound"]
	if sound.State != "done" || *sound.Return != 3 || !strings.Contains(runs["noise"].Note, "settings cannot be read") {
		t.Errorf("got %+v", runs)
	}
	newer := strings.Contains(runs["other"].Note, "newer Surefoot")
	if !newer || runs["first release"].Note != "" || runs["empty"].Seed != "" {
		t.Errorf("got %+v", runs)
	}
	for id := range runs {
		for _, name := range []string{"curves", "settings", "inputs"} {
			get[any](s, name+"?run="+strings.ReplaceAll(id, " ", "+"))
		}
	}
	old := get[struct{ Groups map[string]rundir.InputStats }](s, "inputs?run=first+release")
	if len(old.Groups["default"].Observations) == 0 {
		t.Errorf("a run with no status should show its normaliser: %+v", old)
	}
	s.must(os.RemoveAll(filepath.Join(s.dir, "deep")))
	if _, gone := s.ask(http.MethodGet, "/api/curves?run=deep/in/sound"); gone != "" {
		t.Errorf("a run that has gone has %s", gone)
	}
}

func TestEachStateIsToldFromTheOthers(t *testing.T) {
	s := newSite(t)
	states := map[string]string{
		"running":     `"running"`,
		"waiting":     `"running","waiting":"Waiting for a game"`,
		"done":        `"finished"`,
		"interrupted": `"interrupted"`,
		"stopped":     `"stopped","error":"fault env.hang"`,
		"died":        `"running"`,
	}
	for state, status := range states {
		updated := time.Now().Add(time.Hour) // however slow the test is
		if state == "died" {
			updated = time.Now().Add(-time.Minute)
		}
		s.invent(state, "", 1)
		text := fmt.Sprintf(`{"version":1,"updated":%q,"status":%s}`, updated.Format(time.RFC3339), status)
		s.write(state+"/status.json", text)
	}
	runs := s.runs()
	for state := range states {
		if runs[state].State != state {
			t.Errorf("%s is shown as %+v", state, runs[state])
		}
	}
	if runs["waiting"].Note != "Waiting for a game" || runs["stopped"].Note != "fault env.hang" {
		t.Errorf("got %+v", runs)
	}
}

func TestOnlySeedsMakeAFamily(t *testing.T) {
	s := newSite(t)
	s.invent("a", "seed = 1\nthreads = 2\ngamma = 0.9", 1)
	s.invent("b", "gamma = 0.9\nseed = 2", 1)
	s.invent("c", "seed = 1\ngamma = 0.8", 1)
	if runs := s.runs(); runs["a"].Family != runs["b"].Family || runs["a"].Family == runs["c"].Family {
		t.Errorf("got %+v", runs)
	}
}

func TestSeedsThatEachKeepOneOpponentAreAFamily(t *testing.T) {
	s := newSite(t)
	s.train("rival", "bao", surefoot.Settings{"steps": 1})
	for seed, name := range []string{"a", "b"} {
		s.train(name, "bao", surefoot.Settings{"steps": 1, "seed": seed, "opponent": filepath.Join(s.dir, "rival")})
	}
	if runs := s.runs(); len(runs) != 3 || runs["a"].Family != runs["b"].Family {
		t.Errorf("got %+v", runs)
	}
}

func TestAFindingHasItsPlaceAndItsLastValues(t *testing.T) {
	s := newSite(t)
	s.trainBoiler("a")
	if found := s.runs()["a"].Findings; len(found) != 1 || found[0].Code != "obs.nonfinite" || found[0].Steps == nil {
		t.Fatalf("got %+v", found)
	}
	report := get[struct {
		Trail  render.History
		Manual string
		Replay code
	}](s, "finding?run=a&finding=0")
	whole := get[render.History](s, "trace?run=a&finding=0", report.Replay.consent()...)
	values := fmt.Sprint(report.Trail.Values, whole.Values)
	if values != "[6 7 8 NaN] [0 1 2 3 4 5 6 7 8 NaN]" || whole.Name != "heat"+markup || report.Manual == "" {
		t.Errorf("got %+v and %+v", report, whole)
	}
}
