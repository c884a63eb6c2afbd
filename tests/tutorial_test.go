package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// tutorialReader follows docs/tutorial.md in an empty folder, as its reader would.
type tutorialReader struct {
	t      *testing.T
	folder string
	// lastFile is the file that was saved last, which a diff changes.
	lastFile string
	// outputs holds what each command printed, in order, by the command's name.
	outputs map[string][]commandOutput
}

type commandOutput struct {
	text string
	exit int
}

func TestTheTutorialTrainsAndShipsAnAgent(t *testing.T) {
	t.Parallel()
	testutil.Need(t, "cc")
	reader := &tutorialReader{t: t, folder: t.TempDir(), outputs: map[string][]commandOutput{}}
	codeBlock := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	for _, block := range codeBlock.FindAllStringSubmatch(read(t, "../docs/tutorial.md"), -1) {
		reader.follow(block[1], block[2])
	}

	checks, evals, plays := reader.outputs["check"], reader.outputs["eval"], reader.outputs["./play"]
	if len(checks) != 2 || len(evals) != 1 || len(plays) != 1 {
		t.Fatalf("want two checks, an eval and a play; got %v", reader.outputs)
	}
	if checks[0].exit != 3 || checks[1].exit != 0 {
		t.Errorf("want the check to fail before the fix and pass after it; got %v", checks)
	}
	mentions(t, checks[0].text, "fault obs.nonfinite", "obs[0] is NaN")
	random, trained := printedReturn(t, checks[1].text), printedReturn(t, evals[0].text)
	if random > 0.3 || trained < 0.95 {
		t.Errorf("the return went from %v to %v; want from about 0.11 to 1", random, trained)
	}
	mentions(t, plays[0].text, "Caught 9 of 9 balls.")
}

func (r *tutorialReader) follow(language, code string) {
	lines := strings.Split(strings.TrimSpace(code), "\n")
	switch language {
	case "python", "c":
		r.lastFile = filepath.Join(r.folder, strings.TrimLeft(lines[0], "#/ ")) // a comment names the file
		r.save(code)
	case "diff":
		removed, added := strings.TrimPrefix(lines[0], "-"), strings.TrimPrefix(lines[1], "+")
		r.save(strings.Replace(read(r.t, r.lastFile), removed, added, 1))
	case "sh":
		if strings.Contains(code, "pip install") {
			return // the tests' own virtual environment has Gymnasium
		}
		for _, line := range lines {
			r.run(line)
		}
	}
}

func (r *tutorialReader) save(code string) {
	if err := os.WriteFile(r.lastFile, []byte(code), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *tutorialReader) run(line string) {
	words := strings.Fields(line)
	binary, name := words[0], words[0]
	if binary == "surefoot" {
		binary, name = program, words[1]
	}
	command := exec.CommandContext(r.t.Context(), binary, words[1:]...)
	command.Dir = r.folder
	command.Env = append(os.Environ(), activated(r.t))
	out, err := command.CombinedOutput()
	if err != nil && name != "check" { // the first check is meant to fail
		r.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	r.outputs[name] = append(r.outputs[name], commandOutput{string(out), command.ProcessState.ExitCode()})
}

func printedReturn(t *testing.T, output string) float64 {
	t.Helper()
	match := regexp.MustCompile(`Mean return ([\d.]+)`).FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("there is no mean return in:\n%s", output)
	}
	mean, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		t.Fatal(err)
	}
	return mean
}
