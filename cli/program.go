package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// programName is what to type to run this program, so that advice can be pasted as it stands.
func programName() string {
	self := os.Args[0]
	isGoRun := strings.Contains(self, "go-build") && !strings.Contains(self, ".test")
	if info, ok := debug.ReadBuildInfo(); ok && isGoRun {
		for _, folder := range []string{"." + strings.TrimPrefix(info.Path, info.Main.Path), "."} {
			if sources, _ := filepath.Glob(filepath.Join(folder, "*.go")); sources != nil {
				return "go run " + folder
			}
		}
	}
	name := strings.TrimSuffix(filepath.Base(self), ".exe")
	if found, err := exec.LookPath(name); err == nil && sameFile(found, self) {
		return shell.Quote(name)
	}
	return shell.Quote(self)
}

func sameFile(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return os.SameFile(infoA, infoB)
}

// advisedCommandPattern matches the start of a command that a message tells the user to run.
func advisedCommandPattern(root *cobra.Command) *regexp.Regexp {
	names := "help"
	for _, command := range root.Commands() {
		names += "|" + command.Name()
	}
	return regexp.MustCompile(`: surefoot (` + names + `)\b`)
}

// withProgramName puts this program's name in the commands that a message advises.
func (a *app) withProgramName(message string) string {
	return a.advisedCommand.ReplaceAllString(message, ": "+strings.ReplaceAll(a.program, "$", "$$")+" $1")
}

// release is set by the linker, to the version of the wheel or archive that the program is built for.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/surefoot-rl/surefoot" && strings.HasPrefix(module.Version, "v") {
				return module.Version
			}
		}
	}
	return "development"
}
