//go:build unix

package tests

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// printed gives the rest of the line of a result's messages that follows a lead.
func printed(t *testing.T, r result, lead string) string {
	t.Helper()
	text := r.Error
	for _, f := range r.Findings {
		text += "\n" + f.Message
	}
	_, rest, ok := strings.Cut(text, lead)
	if !ok {
		t.Fatalf("%q is missing from:\n%s", lead, r.output)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	return line
}

func sh(t *testing.T, folder, line string, variables ...string) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-c", line)
	shell.Dir, shell.Env = folder, append(os.Environ(), variables...)
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// typed gives the arguments that a shell makes of a printed cure. It leaves out --set, which start puts back.
func typed(t *testing.T, r result, lead string) []string {
	t.Helper()
	words := strings.Split(sh(t, "", `printf '%s\0' `+printed(t, r, lead)), "\x00")
	return slices.DeleteFunc(words, func(word string) bool { return word == "" || word == "--set" })
}

func TestPythonPrintedCuresWork(t *testing.T) {
	t.Parallel()
	// A cure that begins with no setting takes the environment's place. A word in capitals is the user's to fill in.
	type cure struct{ line, lead, blank, filled string }
	each(t, map[string]cure{
		"a gym id":              {line: "gym:CartPol-v1", lead: "Perhaps: "},
		"a gym version":         {line: "gym:Taxi-v1 env.max_episode_steps=9", lead: "Perhaps: "},
		"PettingZoo's id":       {line: "gym:classic/tictactoe-v3", lead: "Perhaps: "},
		"a PettingZoo id":       {line: "pettingzoo:tictactoe_v3", lead: "Perhaps: "},
		"an id of one's own":    {"gym:Lamps-v0", "yours registers: ", "MODULE", "ailing"},
		"a class's name":        {line: "single.py:Cu", lead: "Perhaps: "},
		"no class's name":       {line: "single.py", lead: "Perhaps: "},
		"a file of a package":   {line: "stand_in/kit/game.py:Dice", lead: "Perhaps: "},
		"a module of one's own": {"py:kit.game:Dice", "that holds it: ", "FOLDER", "stand_in"},
		"a missing argument":    {"single.py:Untidy", "argument form: add ", "VALUE", "lists"},
		"a wrapper's name":      {line: "single.py:Cue python.wrappers=TimeLimit(9),ClipRewards(0,1)", lead: "Perhaps: "},
		"no space":              {line: "ailing.py:Spaceless", lead: "For example:"},
		"an unreadable space":   {line: "single.py:Cue python.action_space=Discreet(3)", lead: "Dict, Tuple:"},
		"an unusable field":     {line: "ailing.py:WithGraph", lead: "without it:"},
		"no bounds":             {line: "ailing.py:Boundless", lead: "For example:"},
		"a list in info":        {line: "ailing.py:Listed", lead: "legal actions: "},
		"a list from a method":  {line: "ailing.py:ListedByMethod", lead: "legal actions: "},
		"a list for a mask":     {line: "ailing.py:ListedByMethod python.mask=action_masks", lead: "legal actions: "},
		"nothing to mask":       {line: "wrapped.py:Dial python.legal_actions=look", lead: "or add "},
		"many agents, as one":   {line: "ailing.py:ManyAsOne", lead: "are agents, add "},
		"one agent, as many":    {line: "single.py:Cue python.api=rllib", lead: "one agent, add "},
		"tuples, as one":        {line: "tuples.py:Undeclared", lead: "Tuples, add "},
		"one agent, as tuples":  {line: "single.py:Cue python.api=tuples", lead: "its API: "},
		"an agent that leaves":  {line: "ailing.py:Leaver", lead: "has left, add "},
		"slow seeding":          {line: "sharing.py:SlowToSeed", lead: "first episode: "},
		"copies that meet":      {line: "sharing.py:InGlobal", lead: "from the start: "},
	}, func(t *testing.T, c cure) {
		line := strings.Fields(c.line + " steps=200 guard.on_fault=stop")
		words := typed(t, train(t, line[0], line[1:]...), c.lead)
		if c.blank != "" {
			words[0] = strings.Replace(words[0], c.blank, c.filled, 1)
		}
		if !setting.MatchString(words[0]) {
			line[0], words = words[0], words[1:]
		}
		train(t, line[0], slices.Concat(line[1:], words)...).finished()
	})
}

func TestPythonTooManyCopiesToKeepApart(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	r := train(t, "sharing.py:InGlobal", "worlds=300")
	refused(t, r, "disturb each other", "--set python.isolate=true")
	train(t, "sharing.py:InGlobal", append(typed(t, r, "need fewer: "), "steps=200")...).finished("env.shared")
}

func TestPythonMainGuardCuresTrainingOnImport(t *testing.T) {
	t.Parallel()
	guard := printed(t, train(t, "steps_on_import.py:Cue"), "only defines the class:")
	script, _ := os.ReadFile(filepath.Join("testdata", "steps_on_import.py"))
	head, work, _ := strings.Cut(string(script), "\nenv = ")
	file := filepath.Join(t.TempDir(), "script.py")
	mended := head + "\n" + guard + strings.ReplaceAll("\nenv = "+work, "\n", "\n    ")
	if err := os.WriteFile(file, []byte(mended), 0o600); err != nil {
		t.Fatal(err)
	}
	train(t, file+":Cue", "steps=200").finished()
}

// wheel writes a package that pip can install from the folder.
func wheel(t *testing.T, folder, name, requires string, files map[string]string) {
	t.Helper()
	info := name + "-9.dist-info/"
	files[info+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: 9\n" + requires
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	files[info+"RECORD"] = ""
	for path := range files {
		files[info+"RECORD"] += path + ",,\n"
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for path, text := range files {
		file, _ := writer.Create(path) // nothing in memory can fail
		_, _ = file.Write([]byte(text))
	}
	_ = writer.Close()
	if err := os.WriteFile(filepath.Join(folder, name+"-9-py3-none-any.whl"), archive.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestPythonPrintedInstallationsWork(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	folder := t.TempDir()
	sh(t, folder, `"$PYTHON" -m venv --without-pip 'an env'`, "PYTHON="+testutil.Python(t))
	packages := sh(t, "", `"$PYTHON" -c "import site; print(site.getsitepackages()[0])"`, "PYTHON="+testutil.Python(t))
	register := func(id string) string {
		return "import gymnasium\ngymnasium.register('" + id + "', entry_point='single:Cue')\n"
	}
	wheel(t, folder, "numpy", "", map[string]string{"lent.pth": packages}) // it lends all the tests' packages
	wheel(t, folder, "minigrid", "", map[string]string{"minigrid.py": register("MiniGrid-Empty-5x5-v0")})
	wheel(t, folder, "no_such_simulator", "Requires-Dist: gymnasium\n",
		map[string]string{"no_such_simulator.py": register("Novel-v0")})
	offline := []string{"PIP_NO_INDEX=1", "PIP_FIND_LINKS=" + folder, "UV_NO_INDEX=1", "UV_FIND_LINKS=" + folder}
	attempt := func(environment string) result {
		return train(t, environment, "--python", filepath.Join(folder, "an env"), "steps=200")
	}
	for _, environment := range []string{"single.py:Cue", "gym:MiniGrid-Empty-5x5-v0", "faulty.py:NeedsPackage"} {
		r := attempt(environment)
		if strings.Contains(r.Error, "so first: ") {
			sh(t, folder, printed(t, r, "so first: "), offline...)
		}
		sh(t, folder, printed(t, r, "To install it: "), offline...)
		attempt(environment).finished()
	}
	attempt("gym:Novel-v0").finished() // only a search of the packages finds it
}
