package cluster

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
)

const (
	// filesMark stands, in settings, for the folder in which a node has unpacked the archive.
	filesMark   = "<carried>"
	programName = "surefoot-program"
	carryAdvice = "Name just the folders and files that the world needs: --set ray.carry=[...]"
	// With the executable added, these stay within every Ray version's limits.
	maxArchiveBytes, maxFiles = 64 << 20, 20_000
)

// workArchive is a zip of this executable and the user's files, which Ray copies to each node.
type workArchive struct {
	archive string
	// home is the folder, within the archive, in which the worker runs.
	home string
}

func packArchive(m manifest) (_ *workArchive, err error) {
	files, err := listFiles(m.Roots)
	if err != nil {
		return nil, err
	}
	if files[programName], err = os.Executable(); err != nil {
		return nil, err
	}
	l := &workArchive{home: "."}
	if here, err := os.Getwd(); err == nil && m.relocate(here) != here {
		l.home = strings.Replace(m.relocate(here), filesMark, ".", 1)
	}
	if l.archive, err = writeArchive(files); err != nil {
		l.discard()
		return nil, fmt.Errorf("cannot pack the files for the nodes: %w", err)
	}
	return l, nil
}

func (l *workArchive) discard() { _ = os.Remove(l.archive) }

// listFiles gives the path of each file to carry, by its name in the archive.
func listFiles(roots []string) (map[string]string, error) {
	files, size := map[string]string{}, int64(0)
	for _, root := range roots {
		if isRun(root) {
			files[path.Join(archivePath(root), model.FileName)] = filepath.Join(root, model.FileName)
			continue
		}
		resolved, err := filepath.EvalSymlinks(root)
		if err != nil {
			return nil, finding.Refuse("cannot send the nodes "+root+": "+err.Error(),
				"Look at the ray.carry and python.path settings.")
		}
		err = filepath.WalkDir(resolved, func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return finding.Refuse("cannot send the nodes a file: "+err.Error(), carryAdvice)
			}
			excluded := file != resolved && isExcluded(file)
			if excluded && entry.IsDir() {
				return fs.SkipDir
			}
			if info, err := os.Stat(file); !excluded && err == nil && info.Mode().IsRegular() {
				files[archivePath(root)+filepath.ToSlash(file[len(resolved):])] = file
				size += info.Size()
			}
			if size > maxArchiveBytes || len(files) > maxFiles {
				cause := fmt.Sprintf("%s holds too much to send to the nodes: it had passed %s or %s files at %s",
					root, humanize.IBytes(maxArchiveBytes), humanize.Comma(maxFiles), file)
				return finding.Refuse(cause, carryAdvice, "Anything larger must be at the same path on every node.")
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// writeArchive leaves out the files' times, so that Ray's cache recognises the same archive.
func writeArchive(files map[string]string) (name string, err error) {
	out, err := os.CreateTemp("", "surefoot-files-*.zip")
	if err != nil {
		return "", err
	}
	archive := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = addFile(archive, name, files[name])
		}
	}
	return out.Name(), cmp.Or(err, archive.Close(), out.Close())
}

func addFile(archive *zip.Writer, name, source string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Store}
	header.SetMode(info.Mode())
	out, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(out, in)
	}
	return err
}
