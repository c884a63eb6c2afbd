package tests

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The runs are cut short. Installing is tested in desktops.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	lines := regexp.MustCompile("(?m)(?:^|`)((?:surefoot|go run) [^`#\n]+)").FindAllStringSubmatch(read(t, "../README.md"), -1)
	if len(lines) < 10 {
		t.Fatalf("only these were found: %q", lines)
	}
	for _, line := range lines {
		words := strings.Fields(line[1])
		binary, args := program, words[1:]
		if words[0] == "go" {
			args = words[3:]
			if words[2] != "./cmd/surefoot" {
				binary = filepath.Join(t.TempDir(), "own.exe")
				if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", "..", "-o", binary, words[2]).CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", line[1], err, out)
				}
			}
		}
		if args[0] == "train" || args[0] == "sweep" {
			args = append(args, "--steps", "1000", "--set", "guard.step_timeout=5s")
		}
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Dir, command.Env = folder, append(os.Environ(), "VIRTUAL_ENV="+filepath.Dir(filepath.Dir(testutil.Python(t))))
		if args[0] == "board" {
			servesAPage(t, command)
		} else if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line[1], err, out)
		}
	}
}

func servesAPage(t *testing.T, board *exec.Cmd) {
	t.Helper()
	board.Args = append(board.Args, "--json")
	board.Env = append(board.Env, "XDG_CONFIG_HOME="+t.TempDir()) // where it keeps its secret
	said, err := board.StdoutPipe()
	if err == nil {
		err = board.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = board.Process.Kill(), board.Wait() }()
	var address struct{ URL string }
	if err := json.NewDecoder(said).Decode(&address); err != nil {
		t.Fatal(err)
	}
	page, err := http.Get(address.URL)
	if err != nil || page.Body.Close() != nil || page.StatusCode != http.StatusOK {
		t.Fatalf("the board gave %v and %v", page, err)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	code, dropped := regexp.MustCompile("(?s)```.*?```"), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md") {
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if l[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}) {
				t.Errorf("%s: there is no heading for %s#%s", page, l[1], l[2])
			}
		}
	}
}
