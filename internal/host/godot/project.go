package godot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/lib/proc"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// project is a game's source, which the engine runs.
type project struct {
	folder, engine string
	// cache is the folder in which Godot 4 keeps what it has imported. It is empty for Godot 3.
	cache string
}

// Files in the cache: Godot's list of classes, and what the project was like after the trainer's last import.
const classesName, stampName = "global_script_class_cache.cfg", "surefoot_import"

var (
	isGodot3     = regexp.MustCompile(`(?m)^config_version=[34]\s*$`)
	visibleCache = regexp.MustCompile(`(?m)^config/use_hidden_project_data_directory=false`)
)

// openProject finds the engine for a project, unless one is named.
func openProject(folder, engine string) (*project, error) {
	settings, err := os.ReadFile(filepath.Join(folder, "project.godot"))
	if err != nil {
		return nil, finding.Refuse("cannot read the project: " + err.Error())
	}
	p := &project{folder: folder, cache: filepath.Join(folder, ".godot")}
	candidates := []string{"godot", "godot4"}
	if isGodot3.Match(settings) {
		p.cache, candidates = "", []string{"godot3-server", "godot3", "godot"}
	} else if visibleCache.Match(settings) {
		p.cache = filepath.Join(folder, "godot")
	}
	if engine != "" {
		candidates = []string{engine}
	}
	for _, candidate := range candidates {
		if p.engine, err = exec.LookPath(bundled(candidate)); err == nil {
			return p, nil
		}
	}
	return nil, finding.Refuse("a project needs the engine, and there is no "+strings.Join(candidates, " or "),
		"Name it: --set godot.engine=PATH")
}

// prepare imports a project that is new or has changed. Only Godot's editor does that, and without it
// a game finds neither its classes nor its assets. Runs that start together import it once.
func (p *project) prepare(ctx context.Context, output io.Writer) error {
	stampFile := filepath.Join(p.cache, stampName)
	isCurrent := func() bool {
		stamp, _ := os.ReadFile(stampFile)
		return bytes.Equal(stamp, p.stamp())
	}
	if p.cache == "" || isCurrent() {
		return nil
	}
	_ = os.MkdirAll(p.cache, 0o777) // if it cannot be made, neither can the lock
	lock := flock.New(stampFile + ".lock")
	defer func() { _ = lock.Close() }()
	_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
	switch {
	case ctx.Err() != nil:
		return &watchdog.Stuck{Stack: "Another run was importing the project."}
	case err != nil && p.isImported():
		return nil // a project that cannot be written to is played as it is
	case err != nil:
		return finding.Refuse("the project needs an import, and its folder cannot be written to", err.Error(),
			"Train a copy of it.")
	case isCurrent():
		return nil
	}
	if err := p.runImport(ctx, output); err != nil {
		return err
	}
	_ = os.WriteFile(stampFile, p.stamp(), 0o666) // without it, the next run imports again
	return nil
}

// forgetImport makes the next run import the project again.
func (p *project) forgetImport() {
	if p.cache != "" {
		_ = os.Remove(filepath.Join(p.cache, stampName))
	}
}

func (p *project) isImported() bool {
	return exists(filepath.Join(p.cache, classesName))
}

func (p *project) runImport(ctx context.Context, output io.Writer) error {
	watchdog.Tell(ctx, "Importing the Godot project, which is new or has changed")
	// An engine from before --import passes over that flag, and imports in the editor's first two frames.
	arguments := []string{"--headless", "--path", p.folder, "--import", "--editor", "--quit-after", "2"}
	process, err := proc.Start(exec.Command(p.engine, arguments...), proc.Options{Output: output})
	if err != nil {
		return finding.Refuse("cannot start the engine: " + err.Error())
	}
	select {
	case <-process.Exited():
	case <-ctx.Done():
		process.Stop(0)
		return &watchdog.Stuck{Stack: strings.TrimSpace("Godot was importing the project.\n" + process.LastOutput())}
	}
	// The editor may crash as it quits, after the import. If the import is incomplete, the game's errors will show
	// that.
	if process.Succeeded() || p.isImported() {
		return nil
	}
	return finding.Refuse("Godot could not import the project", process.LastOutput(),
		"It needs an engine with the editor, of the project's version or later: --set godot.engine=PATH",
		"To see all that this one says: "+shell.Quote(p.engine)+" --headless --path "+shell.Quote(p.folder)+" --import")
}

// importedKinds are the files that the editor takes note of, apart from the assets that have an .import beside them.
var importedKinds = []string{
	".godot", ".gd", ".cs", ".gdextension", ".tscn", ".scn", ".tres", ".res", ".uid", ".import",
}

// stamp is a hash that changes with any input or output of an import. A run's folder inside the project does not
// change it.
func (p *project) stamp() []byte {
	hash := sha256.New()
	note := func(name, file string) {
		if info, err := os.Stat(file); err == nil {
			_, _ = fmt.Fprintln(hash, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	note("the engine", p.engine)
	_ = godotplugin.Walk(p.folder, func(file string) error { // what cannot be read cannot be imported
		if slices.Contains(importedKinds, filepath.Ext(file)) || exists(file+".import") {
			name, _ := filepath.Rel(p.folder, file)
			note(name, file)
		}
		return nil
	})
	assets, _ := os.ReadDir(filepath.Join(p.cache, "imported"))
	_, _ = fmt.Fprintln(hash, len(assets))
	note("the classes", filepath.Join(p.cache, classesName))
	return fmt.Appendf(nil, "%x\n", hash.Sum(nil))
}
