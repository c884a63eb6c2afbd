package sweep

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// publish writes the ranking, and the best settings if every trial has ended. If one of the two cannot be written, the
// other still is.
func (s *Sweep) publish(r *Result) error {
	var table bytes.Buffer
	if err := r.writeCSV(&table); err != nil {
		return err
	}
	best := s.bestText(r)
	bestErr := s.publishFile(r, BestFile, best)
	tableErr := s.publishFile(r, CSVFile, table.Bytes())
	r.HasTable, r.HasBest = tableErr == nil, bestErr == nil && best != nil
	return cmp.Or(tableErr, bestErr)
}

// bestText is nil if there is no best.
func (s *Sweep) bestText(r *Result) []byte {
	if r.Unfinished || r.MeanReturn == nil {
		return nil
	}
	settings := s.configOf(r.Ranking[0].Number - 1)
	location := ""
	if path, err := filepath.Abs(filepath.Join(s.Path(), BestFile)); err == nil {
		location = config.LocationLine(path)
	}
	return fmt.Appendf(nil,
		"# The first in this sweep's ranking, with a mean return of %.6g.\n# %s\n"+
			"# To train with it: surefoot train %s\n%s\n%s",
		*r.MeanReturn, r.Verdict, BestFile, location, settings)
}

// publishFile replaces a file, or with no text removes it. One that its user has edited is kept under another name.
func (s *Sweep) publishFile(r *Result, name string, text []byte) error {
	root, err := s.dir.Root()
	if err != nil {
		return err
	}
	path := filepath.Join(s.Path(), name)
	old, err := readPlain(path)
	tracked := s.state.Location != "" || s.state.wrote[name] != nil // the first release kept no digests
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case text != nil && bytes.Equal(old, text):
		return nil
	case tracked && !s.state.wrote[name][digestOf(old)]:
		kept := editedName(s.Path(), name)
		if err := root.Rename(name, kept); err != nil {
			return rundir.WriteFailure(path, err)
		}
		r.Notes = append(r.Notes, fmt.Sprintf("%s had been edited, and that copy is now %s.", name, kept))
	case text == nil:
		return rundir.WriteFailure(path, root.Remove(name))
	}
	if text == nil {
		return nil
	}
	if digest := digestOf(text); !s.state.wrote[name][digest] {
		if err := s.record(event{Trial: noTrial, Wrote: map[string]string{name: digest}}); err != nil {
			return err
		}
	}
	return s.dir.Replace(name, rundir.Bytes(text))
}

func editedName(dir, name string) string {
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension) + "-edited"
	name = stem + extension
	for n := 2; exists(filepath.Join(dir, name)); n++ {
		name = fmt.Sprint(stem, "-", n, extension)
	}
	return name
}

func (r *Result) writeCSV(w io.Writer) error {
	header := []string{"rank", "number"}
	for _, key := range r.Keys {
		header = append(header, cell(key))
	}
	header = append(header,
		"status", "mean_return", "interval_low", "interval_high", "intervals_over", "leading", "steps_taken")
	for _, seed := range r.Seeds {
		header = append(header, fmt.Sprint("return_seed", seed))
	}
	rows := [][]string{append(header, "error")}
	for _, e := range r.Ranking {
		row := []string{"", strconv.Itoa(e.Number)}
		if e.Rank != nil {
			row[0] = strconv.Itoa(*e.Rank)
		}
		for _, key := range r.Keys {
			row = append(row, cell(e.Settings[key]))
		}
		interval := []string{"", "", ""}
		if e.Interval != nil {
			interval = []string{formatNumber(&e.Interval[0]), formatNumber(&e.Interval[1]), r.IntervalsOver}
		}
		row = append(append(row, string(e.Status), formatNumber(e.MeanReturn)), interval...)
		row = append(row, strconv.FormatBool(e.Leading), strconv.FormatInt(e.Steps, 10))
		failure := ""
		for _, i := range e.Trials {
			row = append(row, formatNumber(r.Trials[i].MeanReturn))
			if failure == "" {
				failure = r.Trials[i].Cause()
			}
		}
		rows = append(rows, append(row, cell(failure)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func formatNumber(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'g', -1, 64)
}

// cell marks text that a spreadsheet would take for a formula. Numbers stay numbers.
func cell(value any) string {
	text := Text(value)
	if _, isNumber := value.(json.Number); !isNumber && strings.IndexAny(strings.TrimLeft(text, " \n"), "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
