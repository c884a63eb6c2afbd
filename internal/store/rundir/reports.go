package rundir

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

const faultsDir = "faults"

// NextReport names, within the run, the folder for one more report.
func (d *Dir) NextReport() string {
	for n := 1; ; n++ {
		name := path.Join(faultsDir, fmt.Sprintf("%04d", n))
		if _, err := d.current().Lstat(name); err != nil {
			return name
		}
	}
}

// SaveReport writes the folder that the report's finding names, whole or not at all.
// If the finding names only a frame, the folder holds no episode.
func (d *Dir) SaveReport(r *episodelog.Report) error {
	text := shell.Printable(r.Finding.Error()) + "\n"
	return d.withFolder(func(f *folder) error {
		partial := d.newPartial()
		defer func() { _ = f.RemoveAll(partial) }()
		if err := f.Mkdir(partial, 0o777); err != nil {
			return err
		}
		if err := f.WriteFile(filepath.Join(partial, episodelog.TextName), []byte(text), 0o666); err != nil {
			return err
		}
		if r.Finding.Frame != "" {
			if err := f.WriteFile(filepath.Join(partial, episodelog.FrameName), r.Log.Frame, 0o666); err != nil {
				return err
			}
		}
		if r.Finding.Report == "" {
			return f.publish(partial, filepath.FromSlash(path.Dir(r.Finding.Frame)))
		}
		if err := f.write(filepath.Join(partial, episodelog.FileName), true, r.Write); err != nil {
			return err
		}
		return f.publish(partial, filepath.FromSlash(r.Finding.Report))
	})
}

// ReadReport reads a report, given its folder or a file in that.
func ReadReport(folder string) (*episodelog.Report, error) {
	folder = reportFolder(folder)
	file, err := os.Open(filepath.Join(folder, episodelog.FileName))
	if err != nil {
		advice := "A report is a folder such as runs/NAME/faults/0001. A finding's message names its own."
		if reports, _ := os.ReadDir(filepath.Join(folder, faultsDir)); len(reports) > 0 {
			newest := filepath.Join(folder, faultsDir, reports[len(reports)-1].Name())
			advice = "That is a run. For its newest report: surefoot replay " + shell.Quote(newest)
		}
		return nil, finding.Refuse(fmt.Sprintf("%s is not a report: it has no %s", folder, episodelog.FileName), advice)
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	r, err := episodelog.Parse(raw)
	if err != nil {
		return nil, finding.Refuse(fmt.Sprintf("cannot read %s: %v", file.Name(), err))
	}
	return r, nil
}

func reportFolder(path string) string {
	if name := filepath.Base(path); name == episodelog.FileName || name == episodelog.TextName ||
		name == episodelog.FrameName {
		return filepath.Dir(path)
	}
	return path
}

// ReportLocation stands for any of the run's reports, when their settings are stored.
func (d *Dir) ReportLocation() string { return filepath.Join(d.Path(), faultsDir) }

// ReportSettings gives the settings of a report. A report leaves out private ones.
// They are filled in for whoever made it, and while it is still inside its run.
func ReportSettings(folder string, r *episodelog.Report) (config.Shared, error) {
	whole, _ := filepath.Abs(reportFolder(folder))
	shared, err := config.ParseShared(folder, r.Settings, filepath.Dir(whole))
	if err != nil {
		return shared, err
	}
	parent := filepath.Dir(whole)
	if run, err := ReadSettings(filepath.Dir(parent)); err == nil && filepath.Base(parent) == faultsDir {
		shared.Complete(run)
	}
	return shared, nil
}
