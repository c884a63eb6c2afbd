package godotplugin

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// readScripts gives the GDScript of a project or of an exported build.
func readScripts(path string) (scripts []string, err error) {
	if filepath.Base(path) == "project.godot" {
		path = filepath.Dir(path)
	}
	if pack := findPack(path); pack != "" {
		return readPack(pack)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, errors.New("there is no such folder or file")
	}
	err = Walk(path, func(file string) error {
		if filepath.Ext(file) != ".gd" {
			return nil
		}
		text, err := os.ReadFile(file)
		scripts = append(scripts, string(text))
		return err
	})
	return scripts, err
}

// Walk visits the files of a project that Godot sees, in a fixed order. Like Godot it follows links,
// as to a plugin that several projects share, and leaves out hidden folders and other projects.
func Walk(project string, visit func(file string) error) error {
	return walk(project, map[string]bool{}, visit)
}

func walk(folder string, seen map[string]bool, visit func(file string) error) error {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil || seen[target] {
		return err
	}
	seen[target] = true
	entries, err := os.ReadDir(folder)
	for i := 0; i < len(entries) && err == nil; i++ {
		path := filepath.Join(folder, entries[i].Name())
		info, statErr := os.Stat(path)
		switch {
		case statErr != nil, strings.HasPrefix(entries[i].Name(), "."):
		case info.Mode().IsRegular():
			err = visit(path)
		case info.IsDir() && !isFile(filepath.Join(path, ".gdignore")) && !isFile(filepath.Join(path, "project.godot")):
			err = walk(path, seen, visit)
		}
	}
	if errors.Is(err, fs.ErrPermission) && len(seen) > 1 {
		return nil // Godot cannot read it either
	}
	return err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

var commentOrSpace = regexp.MustCompile(`#.*|\s`)

// bare gives code without its comments and spaces.
func bare(code string) string { return commentOrSpace.ReplaceAllString(code, "") }

// function gives the code of one of a script's functions, without comments and spaces, or "".
func function(script, name string) string {
	return bare(regexp.MustCompile(`(?ms)^func +` + name + ` *\(.*?(^func |\z)`).FindString(script))
}
