package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/export"
)

// writeExports writes none of the files unless all of them may be written.
func writeExports(files []Exported) error {
	var targets, problems []string
	for _, f := range files {
		target, err := exportTarget(f.Path)
		if err != nil {
			problems = append(problems, err.Error())
		} else if slices.Contains(targets, target) {
			problems = append(problems, f.Path+" is the same file as another group's")
		}
		targets = append(targets, target)
	}
	if len(problems) > 0 {
		return finding.Refuse("cannot export", append(problems, "Nothing was written. Give --out another name.")...)
	}
	for i, f := range files {
		if err := replaceFile(targets[i], f.Data); err != nil {
			return fmt.Errorf("cannot write %s: %w", f.Path, err)
		}
	}
	return nil
}

// exportTarget finds the file that a path means, through any links. If it exists, it must be empty or an export.
func exportTarget(path string) (string, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("%s is a link that leads to no file: %w", path, err)
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file", path)
	case info.Size() == 0:
		return target, nil
	}
	file, err := os.Open(target)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	isExport, err := export.IsExport(file)
	if err == nil && !isExport {
		err = fmt.Errorf("%s exists, and is not an export or has been edited, so it is not replaced", path)
	}
	return target, err
}

// replaceFile writes a file whole or not at all, since a running game may be watching for it.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	defer func() { _ = os.Remove(partial) }()
	if err := os.WriteFile(partial, data, 0o666); err != nil {
		return err
	}
	return robustio.Rename(partial, path) // Windows cannot replace a file that is open, so this retries
}
