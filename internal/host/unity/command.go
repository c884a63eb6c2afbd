package unity

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// endings are those that a build's path may leave out, on each system.
var endings = map[string][]string{"linux": {".x86_64", ".x86"}, "windows": {".exe"}, "darwin": {".app"}}

// Anchor makes the path in a unity: environment absolute, if its build is found from the given folder.
func Anchor(environment, folder string) string {
	path := strings.TrimPrefix(environment, prefix)
	if !Is(environment) || path == "" || filepath.IsAbs(path) {
		return environment
	}
	whole, err := filepath.Abs(filepath.Join(folder, path))
	if err != nil {
		return environment
	}
	for _, name := range namesOf(whole) {
		if _, err := os.Stat(name); err == nil {
			return prefix + name
		}
	}
	return environment
}

// namesOf lists what a build's path may stand for. A program comes before a folder of the same name.
func namesOf(path string) (names []string) {
	for _, ending := range endings[runtime.GOOS] {
		names = append(names, path+ending)
	}
	return append(names, path)
}

// findBuild gives the program that a path means: itself, or the only one in its folder or its macOS bundle.
func findBuild(path string) (program string, err error) {
	const advice = "Name a build's program, or the folder that holds it. " +
		"With unity: alone, the trainer waits for the editor."
	var found []string
	for _, name := range namesOf(path) {
		if found = programsAt(name); found != nil {
			break
		}
	}
	if _, err := os.Stat(filepath.Join(path, "ProjectSettings")); err == nil && found == nil {
		return "", finding.Refuse(path+" is a Unity project, and only the editor can play that", advice)
	}
	switch {
	case len(found) == 0:
		return "", finding.Refuse("there is no Unity build for this system at "+path, advice)
	case len(found) > 1:
		return "", finding.Refuse(path+" holds several programs: "+strings.Join(found, ", "), "Name one of them.")
	}
	if program, err = filepath.Abs(found[0]); err != nil {
		return "", err
	}
	if _, err := exec.LookPath(program); err != nil {
		if runtime.GOOS == "windows" {
			return "", finding.Refuse(found[0]+" is not a program that may be run", advice)
		}
		return "", finding.Refuse(found[0]+" is not a program that may be run",
			"If it is a build for this system: chmod +x "+shell.Quote(found[0]))
	}
	return program, nil
}

func programsAt(path string) (programs []string) {
	if info, err := os.Stat(path); err != nil {
		return nil
	} else if !info.IsDir() {
		return []string{path}
	}
	bundle := filepath.Join(path, "Contents", "MacOS")
	entries, _ := os.ReadDir(bundle)
	for _, entry := range entries {
		programs = append(programs, filepath.Join(bundle, entry.Name()))
	}
	entries, _ = os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(endings[runtime.GOOS], filepath.Ext(name)) && !strings.HasPrefix(name, "UnityCrashHandler") {
			programs = append(programs, programsAt(filepath.Join(path, name))...)
		}
	}
	return programs
}

func isHeadless(settings config.Unity, world int) bool {
	return settings.Headless || settings.WatchFirst && world > 0
}

// newCommand has the game print its log, unless the user has named a file for that.
func newCommand(program string, settings config.Unity, port, world int) *exec.Cmd {
	var arguments []string
	if isHeadless(settings, world) {
		arguments = append(arguments, "-nographics", "-batchmode")
	}
	arguments = append(arguments, "--mlagents-port", strconv.Itoa(port))
	if !slices.ContainsFunc(settings.Args, func(word string) bool { return strings.EqualFold(word, "-logFile") }) {
		arguments = append(arguments, "-logFile", "-")
	}
	command := exec.Command(program, append(arguments, settings.Args...)...)
	// The game's gRPC library would send even a call to localhost through a proxy.
	command.Env = os.Environ()
	for _, name := range []string{"no_proxy", "no_grpc_proxy"} {
		if hosts, set := os.LookupEnv(name); set || name == "no_proxy" {
			command.Env = append(command.Env, name+"="+strings.TrimPrefix(hosts+",localhost", ","))
		}
	}
	return command
}
