// Package python runs Gymnasium, PettingZoo and RLlib worlds, and opponents, in Python processes.
//
// The Python worker is embedded, and reaches each interpreter on its standard input, so nothing
// needs installing beside the user's environment. Messages then go over a loopback socket that
// a token guards, which leaves standard output to the user's own prints.
package python

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// IsPython reports whether an environment's name is one of Python's forms.
func IsPython(environment string) bool {
	_, _, isFile := CutFile(environment)
	form, _, hasForm := strings.Cut(environment, ":")
	return isFile || hasForm && slices.Contains([]string{"gym", "py", "pettingzoo"}, form)
}

// CutFile splits path/file.py:Name. The name is empty if it was left out.
func CutFile(reference string) (file, name string, ok bool) {
	file = reference
	if colon := strings.LastIndex(reference, ":"); colon > 1 { // an earlier one follows a drive letter
		file, name = reference[:colon], reference[colon+1:]
	}
	return file, name, strings.HasSuffix(file, ".py") && !hasAnyPrefix(reference, "py:", "exec:", "godot:", "unity:")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// Python says which of a run's worlds to make, and how.
type Python struct {
	First, Worlds, Workers int
	Output                 io.Writer
	Log                    *finding.Log
	// Debugger may be set for a single world.
	Debugger *Debugger
	// Pictures makes a single world render itself after each call.
	Pictures bool
	// State makes the worlds send their state(), if they have one that a critic can read.
	State bool
	// Coexist means that copies of the world are known not to interfere, so there is no need to probe them.
	Coexist bool
	// Relocate, if set, changes each text in the settings whenever a process starts, since a run may have been moved.
	Relocate func(text string) string
}

// Start starts the workers, and returns once all have made their worlds. Worlds that turn out to interfere with each
// other get a process each.
func (p Python) Start(ctx context.Context, c *config.Config) (host.Set, error) {
	python, err := FindPython(c.Python.Executable)
	if err != nil {
		return host.Set{}, err
	}
	if c.Python.Isolate {
		p.Workers = p.Worlds
	}
	set, err := p.start(ctx, c, python, nil)
	found, disturbed := errors.AsType[*interference](err)
	if !disturbed {
		return set, err
	}
	if !found.within {
		if p.Worlds > maxAutoProcesses {
			return set, found.refusal(p.Worlds)
		}
		p.Workers = p.Worlds
	}
	set, err = p.start(ctx, c, python, found)
	if err == nil {
		p.Log.Add(found.warning())
	}
	return set, err
}

// start is given the interference that an earlier start has found, or nil.
func (p Python) start(ctx context.Context, c *config.Config, python string, found *interference) (host.Set, error) {
	set, problems := host.Set{Remote: true}, make([]error, p.Workers)
	var starting sync.WaitGroup
	for i := range p.Workers {
		first, count := host.Share(p.Worlds, p.Workers, i)
		j := newJob(c, p.First+first, count)
		j.Debugger, j.Pictures = p.Debugger, p.Pictures
		j.Python["state"] = p.State
		j.Probe = found == nil && !p.Coexist && i == p.Workers-1 // the last worker has the most worlds
		j.Scatter = found != nil && found.within
		w := &worker{
			translator: newTranslator(j.First, count, p.Log),
			child:      child{python: python, output: p.Output, job: &j, relocate: p.Relocate},
			request:    &j,
			peers:      p.Workers,
			timeout:    c.Guard.StepTimeout,
			debugger:   p.Debugger,
			renders:    p.Pictures,
		}
		set.Hosts = append(set.Hosts, w)
		starting.Go(func() { w.spec, problems[i] = w.makeWorlds(ctx) })
	}
	starting.Wait()
	err := cmp.Or(problems...)
	differs := func(h host.Host) bool { return !reflect.DeepEqual(h.Spec(), set.Spec()) }
	if err == nil && slices.ContainsFunc(set.Hosts, differs) {
		err = finding.Refuse("the copies of the environment do not all have the same spaces",
			"One policy serves them all, so the spaces may not depend on chance or on worker_index.")
	}
	if err != nil {
		_ = set.Close()
		return host.Set{}, err
	}
	for _, warning := range set.Hosts[0].(*worker).warnings {
		p.Log.Add(warning.finding())
	}
	return set, nil
}

// job tells a worker which worlds to make.
type job struct {
	Environment string         `json:"environment"`
	Env         any            `json:"env"`
	Python      map[string]any `json:"python"`
	Wrappers    []wrapper      `json:"wrappers"`
	First       int            `json:"first"`
	Worlds      int            `json:"worlds"`
	// These seed the global generators before the import, and before each world is made.
	ImportSeed uint32    `json:"import_seed"`
	Seeds      []uint32  `json:"seeds"`
	Debugger   *Debugger `json:"debugger"`
	Pictures   bool      `json:"pictures"`
	// Probe makes the worker test whether its worlds interfere with each other, if their code suggests it.
	Probe bool `json:"trial"`
	// Scatter gives a process to each copy within a vector environment.
	Scatter bool `json:"scatter"`
	// Goals makes the worker serve its world's reward function, and no calls.
	Goals bool `json:"goals"`
	// Misplaced holds a refusal for each setting below [env] that may be meant for Surefoot.
	Misplaced map[string][]string `json:"misplaced"`
	// Parameters are those of some episode, for the resets that the worker makes by itself.
	Parameters any `json:"parameters"`
}

func newJob(c *config.Config, first, count int) job {
	seed := seeds.Seed(c.Seed).Named("python")
	j := job{
		Environment: c.Environment,
		Env:         markFloats(c.Env),
		Python:      map[string]any{},
		First:       first,
		Worlds:      c.Worlds,
		ImportSeed:  uint32(seed),
	}
	example, _ := c.Plan().Draw(curriculum.Stage{}, seed)
	j.Parameters = markFloats(example)
	j.Wrappers = wrappersOf(c.Python.Wrappers)
	j.Misplaced = map[string][]string{}
	for _, name := range c.Misplaced() {
		j.Misplaced[name] = strings.Split(config.MisplacedAdvice(name), "\n")
	}
	for _, s := range config.All {
		if name, ok := strings.CutPrefix(s.Key, "python."); ok {
			j.Python[name] = s.Value(c)
		}
	}
	j.Python["grids"] = c.Net.Encoder != nn.Flat
	j.Python["teams"] = append([]string{}, c.TeamNames()...)
	for id := first; id < first+count; id++ {
		j.Seeds = append(j.Seeds, uint32(seed.Numbered(uint64(id))))
	}
	return j
}

// markFloats keeps 1.0 from arriving as 1, and lets inf arrive at all.
func markFloats(value any) any {
	switch v := value.(type) {
	case float64:
		return map[string]string{"$float": strconv.FormatFloat(v, 'g', -1, 64)}
	case []any:
		marked := make([]any, len(v))
		for i := range v {
			marked[i] = markFloats(v[i])
		}
		return marked
	case map[string]any:
		marked := map[string]any{}
		for key := range v {
			marked[key] = markFloats(v[key])
		}
		return marked
	}
	return value
}
