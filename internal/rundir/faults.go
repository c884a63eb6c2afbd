package rundir

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/shell"
	"github.com/surefoot-rl/surefoot/internal/tape"
)

const faultsDir = "faults"

// NextReport names, within the run, the folder for one more report.
func (d *Dir) NextReport() string {
	for n := 1; ; n++ {
		name := path.Join(faultsDir, fmt.Sprintf("%04d", n))
		if _, err := os.Lstat(filepath.Join(d.Path, name)); err != nil {
			return name
		}
	}
}

// SaveReport writes the folder that the report's finding names, whole or not at all.
func (d *Dir) SaveReport(r *tape.Report) error {
	partial := d.newPartial()
	defer func() { _ = os.RemoveAll(partial) }()
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return err
	}
	text := shell.Printable(r.Finding.Error()) + "\n"
	if err := os.WriteFile(filepath.Join(partial, tape.TextName), []byte(text), 0o666); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(partial, tape.FileName))
	if err != nil {
		return err
	}
	if err := cmp.Or(r.Write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return publish(partial, filepath.Join(d.Path, r.Finding.Report))
}

// ReadReport reads a report, given its folder or either file in that.
func ReadReport(folder string) (*tape.Report, error) {
	if name := filepath.Base(folder); name == tape.FileName || name == tape.TextName {
		folder = filepath.Dir(folder)
	}
	file, err := os.Open(filepath.Join(folder, tape.FileName))
	if err != nil {
		advice := "A report is a folder such as runs/NAME/faults/0001. A finding's message names its own."
		if reports, _ := os.ReadDir(filepath.Join(folder, faultsDir)); len(reports) > 0 {
			advice = "That is a run. For its newest report: surefoot replay " + shell.Quote(filepath.Join(folder, faultsDir, reports[len(reports)-1].Name()))
		}
		return nil, finding.Refuse(fmt.Sprintf("%s is not a report: it has no %s", folder, tape.FileName), advice)
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	r, err := tape.Parse(raw)
	if err != nil {
		return nil, finding.Refuse(fmt.Sprintf("cannot read %s: %v", file.Name(), err))
	}
	return r, nil
}
