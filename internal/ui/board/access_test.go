package board_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/ui/board"
)

func TestNothingIsGivenOrRunWithoutTheToken(t *testing.T) {
	s := newSite(t)
	s.trainBoiler("private")
	consent, earlier := get[code](s, "code?run=private").consent(), s.url
	s.close()
	s.serve(strings.TrimPrefix(s.origin, "http://"), "the user's secret")
	http.DefaultClient.CloseIdleConnections()
	made, right := boilersMade.Load(), s.url
	for _, s.url = range []string{s.origin, earlier, right[:len(right)-1], right + "0", s.origin + "/token/"} {
		for _, name := range strings.Fields("runs curves settings inputs finding code trace play sweep key closing") {
			response, body := s.ask(http.MethodGet, "/api/"+name+"?run=private&finding=0", consent...)
			if response.StatusCode != http.StatusUnauthorized {
				t.Errorf("%s/api/%s: %s: %.200s", s.url, name, response.Status, body)
			}
		}
	}
	s.url = right
	for _, name := range strings.Fields("runs curves settings inputs finding code") {
		get[any](s, name+"?run=private&finding=0")
	}
	if boilersMade.Load() != made {
		t.Error("a world was made, and nobody had agreed to that")
	}
}

func TestAKeyIsGoodForOnePortAndOneUser(t *testing.T) {
	s := newSite(t)
	key := get[string](s, "key")
	if other := get[string](newSite(t), "key"); other == key {
		t.Error("two ports have one key")
	}
	for secret, same := range map[string]bool{"the user's secret": true, "another user's": false} {
		s.close()
		s.serve(strings.TrimPrefix(s.origin, "http://"), secret)
		if got := get[string](s, "key"); (got == key) != same {
			t.Errorf("with %s, the key is %s, and was %s", secret, got, key)
		}
	}
}

func TestOnlyTheCodeThatWasShownIsRun(t *testing.T) {
	s := newSite(t)
	s.trainBoiler("a")
	shown, made := get[code](s, "code?run=a"), boilersMade.Load()
	s.must(os.Remove(filepath.Join(s.dir, "a", rundir.ConfigFile)))
	hidden := strings.Repeat(" ", 400) + "theirs.py:mask"
	s.write("a/config.toml", "environment = 'cartpole'\npython.executable = 'theirs'\npython.mask = '"+hidden+"'")
	if response, body := s.ask(http.MethodGet, "/api/play?run=a", shown.consent()...); response.StatusCode != 409 {
		t.Errorf("play: %s: %.200s", response.Status, body)
	}
	now := get[code](s, "code?run=a")
	if len(now.Settings) != 3 || now.Settings[1][1] != "theirs" || !strings.HasSuffix(now.Settings[2][1], hidden) {
		t.Errorf("it shows %q", now.Settings)
	}

	// A report names its own world, whatever its run's settings say.
	if report := get[struct{ Replay code }](s, "finding?run=a&finding=0"); report.Replay.Settings[0][1] != boilerName {
		t.Errorf("the report shows %q", report.Replay.Settings)
	}
	response, body := s.ask(http.MethodGet, "/api/trace?run=a&finding=0", now.consent()...)
	if response.StatusCode != 409 || boilersMade.Load() != made {
		t.Errorf("trace: %s: %.200s", response.Status, body)
	}
}

func TestLinksLeadNowhere(t *testing.T) {
	s, outside := newSite(t), newSite(t)
	outside.trainBoiler("private")
	private := filepath.Join(outside.dir, "private")
	s.invent("swapped", "", 1)
	s.write("linked/config.toml", "")
	s.write("linked/metrics.jsonl", "")
	s.invent("relinked", "", 1)
	s.runs()
	s.must(os.RemoveAll(filepath.Join(s.dir, "swapped")))
	s.must(os.Remove(filepath.Join(s.dir, "relinked", rundir.MetricsFile)))
	for link, target := range map[string]string{
		"swapped": "", "whole": "", "linked/status.json": "status.json", "linked/faults": "faults",
		"linked/policy.safetensors": "policy.safetensors", "relinked/metrics.jsonl": "metrics.jsonl",
	} {
		if err := os.Symlink(filepath.Join(private, target), filepath.Join(s.dir, link)); err != nil {
			t.Skip(err) // Windows may not allow it
		}
	}
	for _, name := range strings.Fields("curves settings inputs finding code runs") {
		for _, run := range strings.Fields("swapped whole linked relinked") {
			_, body := s.ask(http.MethodGet, "/api/"+name+"?finding=0&run="+run)
			if strings.Contains(body, "boiler") || strings.Contains(body, "heat") || strings.Contains(body, "entropy") {
				t.Errorf("%s of %s: %.300s", name, run, body)
			}
		}
	}
}

func TestTheSecretIsKeptForItsUserAlone(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	secrets := make([][]byte, 8)
	var boards sync.WaitGroup
	for i := range secrets {
		boards.Go(func() {
			var err error
			if secrets[i], err = board.UserSecret(); err != nil {
				t.Error(err)
			}
		})
	}
	boards.Wait()
	for _, secret := range secrets {
		if len(secret) != 32 || !bytes.Equal(secret, secrets[0]) {
			t.Fatalf("boards that began at once have %x and %x", secrets[0], secret)
		}
	}
	if runtime.GOOS == "windows" {
		return
	}
	folder, _ := os.UserConfigDir()
	path := filepath.Join(folder, "surefoot", "board-secret")
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	secret, err := board.UserSecret()
	if err == nil || !strings.Contains(err.Error(), "open to other users") || bytes.Equal(secret, secrets[0]) {
		t.Errorf("a secret that others can read gave %x and %v", secret, err)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if secret, err := board.UserSecret(); err != nil || bytes.Equal(secret, secrets[0]) {
		t.Errorf("once it was deleted, it gave %x and %v", secret, err)
	}
}
