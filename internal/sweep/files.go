package sweep

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// publish writes the ranking, and the best settings if any are ranked.
func (s *Sweep) publish(r *Result) error {
	if err := s.dir.Replace(CSVFile, r.writeCSV); err != nil || r.MeanReturn == nil {
		return err
	}
	return s.dir.Replace(BestFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# The first in this sweep's ranking, with a mean return of %.6g.\n# %s\n# To train with it: surefoot train %s\n\n%s",
			*r.MeanReturn, r.Verdict, BestFile, s.state.configs[r.Ranking[0].Number-1])
		return err
	})
}

func (r *Result) writeCSV(w io.Writer) error {
	header := []string{"rank", "number"}
	for _, key := range r.Keys {
		header = append(header, cell(key))
	}
	header = append(header, "status", "mean_return", "interval_low", "interval_high", "intervals_over", "leading", "steps_taken")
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
			interval = []string{figure(&e.Interval[0]), figure(&e.Interval[1]), r.IntervalsOver}
		}
		row = append(append(row, string(e.Status), figure(e.MeanReturn)), interval...)
		row = append(row, strconv.FormatBool(e.Leading), strconv.FormatInt(e.Steps, 10))
		failure := ""
		for _, i := range e.Trials {
			if row = append(row, figure(r.Trials[i].MeanReturn)); failure == "" {
				failure = r.Trials[i].Cause()
			}
		}
		rows = append(rows, append(row, cell(failure)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func figure(v *float64) string {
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
