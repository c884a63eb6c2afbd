package session

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/envs/bao"
	"github.com/surefoot-rl/surefoot/envs/classic"
	"github.com/surefoot-rl/surefoot/envs/flight"
	"github.com/surefoot-rl/surefoot/envs/orchard"
	"github.com/surefoot-rl/surefoot/envs/tanks"
	"github.com/surefoot-rl/surefoot/envs/traffic"
)

var registry = struct {
	sync.Mutex
	byName    map[string]env.Definition
	opponents map[string]env.Opponent
}{byName: map[string]env.Definition{}, opponents: map[string]env.Opponent{}}

func init() {
	Register(classic.CartPole, classic.Acrobot, classic.MountainCar, classic.Pendulum)
	Register(bao.Definition, traffic.Definition, flight.Definition, orchard.Definition, tanks.Definition)
}

// Register implements surefoot.Register, which documents it.
func Register(definitions ...env.Definition) {
	registry.Lock()
	defer registry.Unlock()
	for _, d := range definitions {
		if d.New == nil || d.Name == "" || strings.Contains(d.Name, ":") {
			panic("surefoot: Register needs a New function, and a name without a colon; got " + d.Name)
		}
		registry.byName[d.Name] = d
	}
}

// Environments implements surefoot.Environments, which documents it.
func Environments() []env.Definition {
	registry.Lock()
	defer registry.Unlock()
	byName := func(a, b env.Definition) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(maps.Values(registry.byName), byName)
}

func lookup(name string) (env.Definition, bool) {
	registry.Lock()
	defer registry.Unlock()
	d, ok := registry.byName[name]
	return d, ok
}
