package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// family is a trainer and every process that has been seen below it, orphans included.
type family struct {
	trainer int32
	members map[int32]*process.Process
	// workers are the trainer's descendants that have no children.
	workers []*process.Process
}

func newFamily(trainer int) *family {
	f := &family{trainer: int32(trainer), members: map[int32]*process.Process{}}
	if p, err := process.NewProcess(f.trainer); err == nil {
		f.members[f.trainer] = p
	}
	return f
}

// refresh finds who has come and gone, and counts the members.
func (f *family) refresh() int {
	maps.DeleteFunc(f.members, func(_ int32, p *process.Process) bool {
		running, _ := p.IsRunning() // which a stranger with the same id is not
		parent, _ := p.Ppid()
		status, _ := p.Status()
		return !running || (parent != f.trainer && slices.Contains(status, process.Zombie)) // an orphan's zombie is the system's to clear
	})
	f.workers = nil
	if trainer := f.members[f.trainer]; trainer != nil {
		f.adopt(trainer)
	}
	return len(f.members)
}

func (f *family) adopt(p *process.Process) {
	children, _ := p.Children()
	f.members[p.Pid] = p
	if len(children) == 0 && p.Pid != f.trainer {
		f.workers = append(f.workers, p)
	}
	for _, child := range children {
		f.adopt(child)
	}
}

func (f *family) killWorker(rng *rand.Rand) bool {
	return len(f.workers) > 0 && f.workers[rng.IntN(len(f.workers))].Kill() == nil
}

// level is what a run holds, by gauge.
type level [len(gauges)]float64

var gauges = [...]string{"Trainer MB", "Workers MB", "Open files", "Threads", "Processes", "Files on disk"}

// slack is how far each gauge may rise: by a heap that is still settling, or by the first report of each kind of fault.
var slack = level{10, 40, 2, 6, 0, 10}

func (f *family) measure(folders ...string) level {
	var trainerMB, workersMB float64
	var open, threads int32
	processes := f.refresh()
	for _, p := range f.members {
		memory, err := p.MemoryInfo()
		if err == nil && p.Pid == f.trainer {
			trainerMB = float64(memory.RSS) / 1e6
			open, _ = p.NumFDs()
			threads, _ = p.NumThreads()
		} else if err == nil {
			workersMB += float64(memory.RSS) / 1e6
		}
	}
	return level{trainerMB, workersMB, float64(open), float64(threads), float64(processes), float64(countFiles(folders...))}
}

func countFiles(folders ...string) (files int) {
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files++
			}
			return nil
		})
	}
	return files
}

// median leaves out the moments at which a worker is being replaced.
func median(samples []level) (middle level) {
	for i := range middle {
		slices.SortFunc(samples, func(a, b level) int { return cmp.Compare(a[i], b[i]) })
		middle[i] = samples[len(samples)/2][i]
	}
	return middle
}

func (l level) compare(earlier level) (problems error) {
	for i, gauge := range gauges {
		if l[i] > earlier[i]+slack[i] {
			problems = errors.Join(problems, fmt.Errorf("%q rose from %.0f to %.0f", gauge, earlier[i], l[i]))
		}
	}
	return problems
}

// String gives the cells of a table's row.
func (l level) String() string {
	var cells []string
	for _, value := range l {
		cells = append(cells, fmt.Sprintf("%.0f", value))
	}
	return strings.Join(cells, " | ")
}
