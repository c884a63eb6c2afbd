package sweep

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// sourcesDir holds a sweep's own copies of the runs that its trials start from or play against. Those may
// train on, or be removed, and every trial must have the same one.
const sourcesDir = "sources"

func isOpponent(key string) bool { return key == "opponent" || key == "eval.opponent" }

func isFrom(key string) bool {
	return key == "from" || strings.HasPrefix(key, "groups.") && strings.HasSuffix(key, ".from")
}

// source is a run or a policy file, and whether training starts from it.
type source struct {
	path      string
	startFrom bool
}

// copySources copies each source, and makes the plan refer to the copy. A source that cannot be read is left for the
// first trial to report.
func (s *Sweep) copySources() error {
	p, copies := s.state.Plan, map[source]string{}
	own := func(key, path string) (_ string, err error) {
		from := source{path, isFrom(key)}
		if !isFrom(key) && !isOpponent(key) || !filepath.IsAbs(path) || !exists(path) {
			return path, nil
		}
		if copies[from] == "" {
			copies[from], err = s.copySource(from)
		}
		return copies[from], err
	}
	for key, path := range p.EvalChanges {
		copied, err := own(key, path)
		if err != nil {
			return err
		}
		p.EvalChanges[key] = copied
	}
	for i, text := range p.configs {
		var problems []error
		changed, err := revise(text, func(settings config.Settings) {
			for key, value := range settings {
				if path, isText := value.(string); isText {
					copied, err := own(key, path)
					settings[key] = copied
					problems = append(problems, err)
				}
			}
		})
		if err := errors.Join(append(problems, err)...); err != nil {
			return err
		}
		p.configs[i] = changed
	}
	return nil
}

// copySource gives the copy's path. Its folder is named as a run names its own copy of an opponent.
func (s *Sweep) copySource(from source) (string, error) {
	run, policy := rundir.Policy(from.path)
	files := map[string]func(io.Writer) error{}
	sum := crc32.NewIEEE()
	name := filepath.Base(policy)
	if !from.startFrom { // an opponent's copy is a run's folder, whichever of its policies that was
		name = model.FileName
	}
	if data, err := model.ReadBytes(policy); err == nil {
		files[name] = rundir.Bytes(data)
		_, _ = sum.Write(data)
	}
	if from.startFrom && run == from.path {
		if checkpoint, _, _ := rundir.NewestCheckpoint(run); checkpoint != nil {
			files[filepath.Join(checkpointsDir, checkpointName(positionOf(checkpoint).Steps))] = checkpoint.Write
			_ = checkpoint.Write(sum)
		}
	}
	if len(files) == 0 {
		return from.path, nil
	}
	if data, err := robustio.ReadFile(filepath.Join(run, rundir.ConfigFile)); err == nil && from.startFrom {
		files[rundir.ConfigFile] = rundir.Bytes(data)
	}
	folder := filepath.Join(sourcesDir, fmt.Sprintf("%s-%08x", filepath.Base(run), sum.Sum32()))
	for name, write := range files {
		if err := s.dir.Replace(filepath.Join(folder, name), write); err != nil {
			return "", err
		}
	}
	if run != from.path && from.startFrom {
		folder = filepath.Join(folder, name)
	}
	return filepath.Abs(filepath.Join(s.Path(), folder))
}

// holdSources keeps the copies open, so that they can be written again if they are removed while the sweep runs.
func (s *Sweep) holdSources() {
	_ = fs.WalkDir(os.DirFS(s.Path()), sourcesDir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if file, err := os.OpenInRoot(s.Path(), name); err == nil {
			s.held = append(s.held, file)
			s.dir.Remember(filepath.FromSlash(name), func(w io.Writer) error {
				_, err := io.Copy(w, io.NewSectionReader(file, 0, math.MaxInt64))
				return err
			})
		}
		return nil
	})
}
