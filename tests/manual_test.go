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
	testutil.Heavy(t)
	t.Parallel()
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile("(?m)(?:^|`)((?:surefoot|go run) [^`#\n]+)")
	lines := commands.FindAllStringSubmatch(read(t, "../README.md"), -1)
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
				build := exec.CommandContext(t.Context(), "go", "build", "-C", "..", "-o", binary, words[2])
				if out, err := build.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", line[1], err, out)
				}
			}
		}
		if args[0] == "train" || args[0] == "sweep" {
			args = append(args, "--steps", "1000", "--set", "guard.step_timeout=5s")
		}
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Dir = folder
		command.Env = append(os.Environ(), activated(t))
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
	output, err := board.StdoutPipe()
	if err == nil {
		err = board.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = board.Process.Kill()
		_ = board.Wait()
	}()
	var address struct{ URL string }
	if err := json.NewDecoder(output).Decode(&address); err != nil {
		t.Fatal(err)
	}
	page, err := http.Get(address.URL)
	if err != nil || page.Body.Close() != nil || page.StatusCode != http.StatusOK {
		t.Fatalf("the board gave %v and %v", page, err)
	}
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	markdownCode    = regexp.MustCompile("(?s)```.*?```")
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

// anchors lists the names by which a link can reach a page's headings.
func anchors(page string) (names []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(page, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md") {
		prose := markdownCode.ReplaceAllString(read(t, page), "")
		for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
			file, anchor := link[1], link[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: there is no heading for %s#%s", page, file, anchor)
			}
		}
	}
}
