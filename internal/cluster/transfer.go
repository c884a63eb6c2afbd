package cluster

import (
	"archive/zip"
	"bufio"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const pieceBytes = 1 << 20

// pieceWriter is a writer that sends each write as a message.
type pieceWriter func([]byte) error

func (send pieceWriter) Write(piece []byte) (int, error) { return len(piece), send(piece) }

// sendFolder sends a run's folder as a zip archive. Checkpoints are read before the metrics, so that the metrics of a
// live run reach at least as far.
func sendFolder(folder string, send pieceWriter) error {
	out := bufio.NewWriterSize(send, pieceBytes)
	archive := zip.NewWriter(out)
	err := filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || rundir.IsTransient(file[len(folder):]) {
			return err
		}
		return addFile(archive, filepath.ToSlash(file[len(folder)+1:]), file)
	})
	return cmp.Or(err, archive.Close(), out.Flush())
}

// folderReceiver gathers the pieces of a folder in a temporary file.
type folderReceiver struct {
	file *os.File
	err  error
}

func (c *folderReceiver) add(piece []byte) {
	if c.file == nil && c.err == nil {
		c.file, c.err = os.CreateTemp("", "surefoot-transfer-")
	}
	if c.err == nil {
		_, c.err = c.file.Write(piece)
	}
}

// unpack makes a new folder of the pieces so far, and then discards them.
func (c *folderReceiver) unpack(folder string) error {
	defer c.discard()
	if c.err != nil || c.file == nil {
		return c.err
	}
	archive, err := zip.OpenReader(c.file.Name())
	if err != nil {
		return err
	}
	return cmp.Or(os.CopyFS(folder, archive), archive.Close())
}

func (c *folderReceiver) discard() {
	if c.file != nil {
		_ = c.file.Close()
		_ = os.Remove(c.file.Name())
	}
	*c = folderReceiver{}
}

// relocateRun rewrites the paths in the settings and findings of a run that has come from another machine. The run is
// in folder now, and its final path is run.
func relocateRun(folder, run string, change func(string) string, python string) error {
	text, err := os.ReadFile(filepath.Join(folder, rundir.ConfigFile))
	if err != nil {
		return nil // it has yet to begin
	}
	c, err := revise(string(text), change, config.Settings{"python.executable": python})
	if err != nil {
		return err
	}
	dir, err := rundir.Open(folder)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	problems := []error{dir.WriteConfigFor(run, c)}
	if status, err := rundir.ReadStatus(folder); err == nil {
		for i := range status.Findings {
			status.Findings[i].Message = change(status.Findings[i].Message)
		}
		problems = append(problems, dir.WriteStatus(status))
	}
	reports, _ := fs.Glob(os.DirFS(folder), "faults/*/"+episodelog.FileName)
	for _, name := range reports {
		r, err := rundir.ReadReport(filepath.Join(folder, name))
		if err == nil {
			r.Finding.Message = c.Public().Scrub(change(r.Finding.Message))
			err = cmp.Or(os.RemoveAll(filepath.Dir(filepath.Join(folder, name))), dir.SaveReport(r))
		}
		problems = append(problems, err)
	}
	return cmp.Or(problems...)
}

// replaceRun moves a newer copy's files into a run's folder. The checkpoints are moved last, so the run can be resumed
// wherever this is interrupted.
func replaceRun(run, newer string) error {
	if !exists(run) {
		return os.Rename(newer, run)
	}
	old := filesIn(run)
	fresh := filesIn(newer)
	for _, name := range slices.Backward(fresh) {
		to := filepath.Join(run, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(filepath.Join(newer, name), to)); err != nil {
			return err
		}
	}
	for _, name := range old {
		if !slices.Contains(fresh, name) {
			_ = os.Remove(filepath.Join(run, name))
		}
	}
	return nil
}

func filesIn(folder string) (names []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !rundir.IsTransient(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}
