package board

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

// How far a search for runs goes.
const maxDepth, maxFolders, maxEntries, maxRuns = 8, 20_000, 20_000, 2000

// A search is repeated at most once a second, and for at most a twentieth of the time.
const searchEvery, searchShare = time.Second, 20

// catalog knows the runs beneath a folder. Requests name a run by its id here, and never by a path.
type catalog struct {
	root string

	mu         sync.Mutex
	found      searchResult
	nextSearch time.Time
}

// searchResult is what one search found. It does not change afterwards.
type searchResult struct {
	runs   map[string]*run
	sweeps map[string]*sweepTrials
	// tournaments has the stamp of each one's table.
	tournaments map[string]stamp
	// cut means that the search met a limit.
	cut     bool
	folders int
}

func (c *catalog) search() searchResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	if began := time.Now(); began.After(c.nextSearch) {
		found := searchResult{runs: map[string]*run{}, sweeps: map[string]*sweepTrials{}, tournaments: map[string]stamp{}}
		// It is breadth first, so that a search that meets a limit has found the shallowest runs.
		for level, depth := []string{"."}, 0; len(level) > 0; depth++ {
			level = c.visit(level, &found)
			if depth == maxDepth && len(level) > 0 {
				found.cut = true
				break
			}
		}
		c.found = found
		pause := min(searchShare*time.Since(began), 30*time.Second)
		c.nextSearch = began.Add(max(searchEvery, pause))
	}
	return c.found
}

// visit looks in folders, and lists those beneath them. It follows no link.
func (c *catalog) visit(ids []string, found *searchResult) (beneath []string) {
	for _, id := range ids {
		found.folders++
		if found.folders > maxFolders || len(found.runs) == maxRuns {
			found.cut = true
			return nil
		}
		entries, folder := list(c.path(id))
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
				return e.Name() == name && e.Type().IsRegular()
			})
		}
		isRun := has(rundir.ConfigFile) && (has(rundir.MetricsFile) || has(rundir.StatusFile))
		if isRun {
			found.runs[id] = c.recognise(id, folder)
		}
		if has(sweep.PlanFile) && sweep.Is(c.path(id)) {
			found.sweeps[id] = cmp.Or(c.found.sweeps[id], &sweepTrials{})
		}
		if has(rundir.TournamentFile) {
			found.tournaments[id] = stampOf(c.path(id), rundir.TournamentFile)
		}
		if has("pyvenv.cfg") {
			continue
		}
		for _, e := range entries {
			name := e.Name()
			partOfRun := isRun && (name == model.CheckpointsDir || name == model.PastSelvesDir || name == faultsDir)
			skipped := strings.HasPrefix(name, ".") || name == "node_modules" || partOfRun
			if e.IsDir() && !skipped && len(beneath) <= maxFolders {
				beneath = append(beneath, path.Join(id, name))
			}
		}
	}
	return beneath
}

// recognise gives the run in a folder. The serial goes with the folder, and not with its name.
func (c *catalog) recognise(id string, folder fs.FileInfo) *run {
	if old := c.found.runs[id]; old != nil && os.SameFile(old.folder, folder) {
		return old
	}
	r := &run{id: id, path: c.path(id), folder: folder, serial: rand.Text()}
	for _, old := range c.found.runs {
		if os.SameFile(old.folder, folder) {
			r.serial = old.serial
		}
	}
	return r
}

// expire makes the next search a new one.
func (c *catalog) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nextSearch = time.Time{}
}

// current is what a search finds, and holds no run that has since been moved or removed.
func (c *catalog) current() searchResult {
	found := c.search()
	for _, r := range found.runs {
		if !r.isThere() {
			c.expire()
			return c.search()
		}
	}
	return found
}

func (c *catalog) path(id string) string { return filepath.Join(c.root, filepath.FromSlash(id)) }

// known is what the last search found, so that only the list of runs pays for a new one.
func (c *catalog) known() searchResult {
	c.mu.Lock()
	found := c.found
	c.mu.Unlock()
	if found.runs == nil {
		return c.search()
	}
	return found
}

func (c *catalog) run(id string) (*run, error) {
	if r := c.known().runs[id]; r != nil && r.isThere() {
		return r, nil
	}
	return nil, refuse(http.StatusNotFound, "there is no run %q", id)
}

// list gives a folder's first entries, by name, and the folder itself. One that cannot be read has none.
func list(path string) ([]fs.DirEntry, fs.FileInfo) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = file.Close() }()
	folder, err := file.Stat()
	if err != nil {
		return nil, nil
	}
	entries, _ := file.ReadDir(maxEntries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, folder
}

// stamp tells one state of a file from another. It is zero for what is not a plain file:
// a link might lead out of the folder, and a pipe would never end.
type stamp struct{ size, changed int64 }

func stampOf(parts ...string) stamp {
	info, err := os.Lstat(filepath.Join(parts...))
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// cached is something made from a file, and made again when that changes.
type cached[T any] struct {
	stamp stamp
	value T
}

func (c *cached[T]) get(path string, read func() T) T {
	if now := stampOf(path); now != c.stamp {
		var none T
		c.stamp = now
		c.value = none
		if now != (stamp{}) {
			c.value = read()
		}
	}
	return c.value
}
