package rundir

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/surefoot-rl/surefoot/internal/lib/tfevents"
)

var eventsName = regexp.MustCompile(`^events\.out\.tfevents\.(\d{10})\.surefoot$`)

// events is the run's file for TensorBoard. Its clock runs only while the run does.
type events struct {
	file *os.File
	// origin is the wall time of the run's second 0.
	origin float64
}

// mirror writes the events afresh from the lines of metrics, and removes the older files. So steps
// that a resume takes again are never there twice, and a half-written file is repaired.
func (f *folder) mirror(partial string, lines *io.SectionReader) (*events, error) {
	older, stamp := f.eventFiles(), time.Now().Unix()
	for _, name := range older { // TensorBoard moves on only to a later name
		last, _ := strconv.ParseInt(eventsName.FindStringSubmatch(name)[1], 10, 64)
		stamp = max(stamp, last+1)
	}
	e := &events{origin: float64(time.Now().UnixMicro())/1e6 - lastSeconds(lines)}
	name := fmt.Sprintf("events.out.tfevents.%010d.surefoot", stamp)
	err := f.replace(partial, name, false, func(w io.Writer) error {
		_, err := w.Write(tfevents.Opening(nil, e.origin))
		for line := range readLines(lines, 0) {
			if err == nil {
				_, err = w.Write(e.encode(line))
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range older {
		_ = f.Remove(name)
	}
	if e.file, err = f.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return nil, f.failed(name, err)
	}
	return e, nil
}

func (f *folder) eventFiles() (names []string) {
	entries, _ := f.list(".")
	for _, entry := range entries {
		if eventsName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// readLines yields the lines from an offset on, passing over any that cannot be read.
func readLines(lines *io.SectionReader, from int64) func(func(Line) bool) {
	return func(yield func(Line) bool) {
		reader := bufio.NewReader(io.NewSectionReader(lines, from, lines.Size()-from))
		for raw, err := reader.ReadBytes('\n'); err == nil; raw, err = reader.ReadBytes('\n') {
			var line Line
			if json.Unmarshal(raw, &line) == nil && !yield(line) {
				return
			}
		}
	}
}

// tailBytes is how much of the metrics is read to find the latest.
const tailBytes = 1 << 20

func lastSeconds(lines *io.SectionReader) (seconds float64) {
	for line := range readLines(lines, max(0, lines.Size()-tailBytes)) {
		seconds = line.Seconds
	}
	return seconds
}

func (e *events) encode(line Line) []byte {
	values := map[string]float64{"time/steps_per_second": line.StepsPerSecond}
	add := func(section string, metrics map[string]float64) {
		for name, value := range metrics {
			values[section+"/"+name] = value
		}
	}
	add("time", line.Time)
	add("world", line.World)
	add("parameters", line.Parameters)
	add("cluster", line.Cluster)
	for name, count := range line.Counts {
		values["counts/"+name] = float64(count)
	}
	for name, metrics := range line.Groups {
		add(name, metrics)
	}
	return tfevents.Scalars(nil, e.origin+line.Seconds, line.Steps, values)
}

func (e *events) append(line Line) error {
	if _, err := e.file.Write(e.encode(line)); err != nil {
		return &writeError{e.file.Name(), err}
	}
	return nil
}
