package train

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/seeds"
)

// roster is the run's groups, and casts each new life into one. A group's weights follow from
// its name and the seed, so it does not matter when, or in which world, it first appears.
type roster struct {
	config *config.Config
	device compute.Device
	log    *finding.Log

	mu     sync.Mutex
	groups atomic.Pointer[[]*group] // by name; replaced, never changed
	// fitted holds the worlds' groups that are known to suit a group of the roster.
	fitted sync.Map
}

type group struct {
	role    *rollout.Role
	learner algo.Learner
	score   score
}

func (r *roster) list() []*group {
	if groups := r.groups.Load(); groups != nil {
		return *groups
	}
	return nil
}

func (r *roster) find(name string) *group {
	for _, g := range r.list() {
		if g.role.Name == name {
			return g
		}
	}
	return nil
}

// expect makes the groups that the spec names, so that any trouble with them comes at once.
func (r *roster) expect(spec env.Spec) error {
	for _, g := range spec.Groups {
		if _, err := r.group(g); err != nil {
			return err
		}
	}
	return nil
}

// group finds or makes the group with spaces' name.
func (r *roster) group(spaces env.Group) (*group, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if g := r.find(spaces.Name); g != nil {
		if differences := g.role.Schema.Differences(spaces); differences != nil {
			return nil, finding.Refuse(fmt.Sprintf("the agents of group %s do not all have the same spaces", spaces.Name), differences...)
		}
		return g, nil
	}
	learner, err := ppo.New(algo.Setup{
		Config: r.config, Group: spaces, Device: r.device, Log: r.log, Seed: seeds.Seed(r.config.Seed).Named("group " + spaces.Name),
	})
	if err != nil {
		return nil, err
	}
	policy := learner.Policy()
	g := &group{learner: learner, role: &rollout.Role{Name: spaces.Name, Schema: policy.Schema, Policy: policy, Noise: 1, Learns: true}}
	groups := append(slices.Clone(r.list()), g)
	slices.SortFunc(groups, func(a, b *group) int { return strings.Compare(a.role.Name, b.role.Name) })
	r.groups.Store(&groups)
	return g, nil
}

// Cast implements rollout.Casting.
func (r *roster) Cast(b rollout.Birth) (*rollout.Role, error) {
	if role, ok := r.fitted.Load(b.Group); ok {
		return role.(*rollout.Role), nil
	}
	g, err := r.group(*b.Group)
	if err != nil {
		return nil, err
	}
	r.fitted.Store(b.Group, g.role)
	return g.role, nil
}

// Find implements rollout.Casting.
func (r *roster) Find(name string) *rollout.Role {
	if g := r.find(name); g != nil {
		return g.role
	}
	return nil
}
