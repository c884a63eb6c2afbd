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

// processTree is a trainer and every process that has been seen below it, orphans included.
type processTree struct {
	trainer int32
	members map[int32]*process.Process
	// workers are the trainer's descendants that have no children.
	workers []*process.Process
}

func newProcessTree(trainer int) *processTree {
	t := &processTree{trainer: int32(trainer), members: map[int32]*process.Process{}}
	if p, err := process.NewProcess(t.trainer); err == nil {
		t.members[t.trainer] = p
	}
	return t
}

// refresh finds the processes that have started and ended, and counts those that run.
func (t *processTree) refresh() int {
	maps.DeleteFunc(t.members, func(_ int32, p *process.Process) bool {
		running, _ := p.IsRunning() // false for another process that has taken its id
		parent, _ := p.Ppid()
		status, _ := p.Status()
		orphanedZombie := parent != t.trainer && slices.Contains(status, process.Zombie) // the system will clear it
		return !running || orphanedZombie
	})
	t.workers = nil
	if trainer := t.members[t.trainer]; trainer != nil {
		t.add(trainer)
	}
	return len(t.members)
}

func (t *processTree) add(p *process.Process) {
	children, _ := p.Children()
	t.members[p.Pid] = p
	if len(children) == 0 && p.Pid != t.trainer {
		t.workers = append(t.workers, p)
	}
	for _, child := range children {
		t.add(child)
	}
}

func (t *processTree) killWorker(rng *rand.Rand) bool {
	return len(t.workers) > 0 && t.workers[rng.IntN(len(t.workers))].Kill() == nil
}

// usage is the resources that a run holds, in the order of gauges.
type usage [len(gauges)]float64

var gauges = [...]string{"Trainer MB", "Workers MB", "Open files", "Threads", "Processes", "Files on disk"}

// slack is how far each gauge may rise: by a heap that is still settling, or by the first report of each kind of fault.
var slack = usage{10, 40, 2, 6, 0, 10}

func (t *processTree) measure(folders ...string) usage {
	var trainerMB, workersMB float64
	var open, threads int32
	processes := t.refresh()
	for _, p := range t.members {
		memory, err := p.MemoryInfo()
		if err == nil && p.Pid == t.trainer {
			trainerMB = float64(memory.RSS) / 1e6
			open, _ = p.NumFDs()
			threads, _ = p.NumThreads()
		} else if err == nil {
			workersMB += float64(memory.RSS) / 1e6
		}
	}
	files := countFiles(folders...)
	return usage{trainerMB, workersMB, float64(open), float64(threads), float64(processes), float64(files)}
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
func median(samples []usage) (middle usage) {
	for i := range middle {
		slices.SortFunc(samples, func(a, b usage) int { return cmp.Compare(a[i], b[i]) })
		middle[i] = samples[len(samples)/2][i]
	}
	return middle
}

func (u usage) compare(earlier usage) (problems error) {
	for i, gauge := range gauges {
		if u[i] > earlier[i]+slack[i] {
			problems = errors.Join(problems, fmt.Errorf("%q rose from %.0f to %.0f", gauge, earlier[i], u[i]))
		}
	}
	return problems
}

// String gives the cells of a table's row.
func (u usage) String() string {
	var cells []string
	for _, value := range u {
		cells = append(cells, fmt.Sprintf("%.0f", value))
	}
	return strings.Join(cells, " | ")
}
