package game

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// terms are what all of a run's games must agree on. The first game to be admitted sets them.
type terms struct {
	settings map[string]any
	log      *finding.Log

	mu     sync.Mutex
	spec   *env.Spec
	groups []env.Group // those that any game has declared
}

// admit checks a game against the run, and gives the message that welcomes it.
func (t *terms) admit(h *hello) ([]byte, error) {
	if err := h.Validate(); err != nil {
		return nil, fmt.Errorf("what it declares cannot be used:\n%w", err)
	}
	welcome, err := h.welcome(t.settings)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	first := t.spec
	if first == nil {
		first = new(h.Spec)
	}
	if h.Endless != first.Endless || h.Alone != first.Alone || h.MaxAgents != first.MaxAgents {
		const flags = "endless=%t, alone=%t and max_agents=%d"
		return nil, fmt.Errorf("it declares "+flags+", and the run's first game declared "+flags,
			h.Endless, h.Alone, h.MaxAgents, first.Endless, first.Alone, first.MaxAgents)
	}
	// Groups that are declared late may be in one game's hello and not in another's, but all cannot be.
	if len(h.Groups) > 0 && len(t.groups) > 0 && !slices.ContainsFunc(h.Groups, func(g env.Group) bool { return indexOf(t.groups, g.Name) >= 0 }) {
		return nil, fmt.Errorf("it is another game: it has group %q, and none of the run's, such as %q", h.Groups[0].Name, t.groups[0].Name)
	}
	if err := t.learn(h.Groups...); err != nil {
		return nil, err
	}
	t.spec = first
	t.compareInterval(h, h.Interval)
	return welcome, nil
}

// agreed is the spec of the first game, if there has been one.
func (t *terms) agreed() *env.Spec {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spec
}

// declare checks a group that a game declares after its hello.
func (t *terms) declare(g env.Group) error {
	if err := (env.Spec{Groups: []env.Group{g}}).Validate(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.learn(g)
}

// learn adds all the groups, or none.
func (t *terms) learn(groups ...env.Group) error {
	known := slices.Clip(t.groups)
	for _, g := range groups {
		if i := indexOf(known, g.Name); i < 0 {
			known = append(known, g)
		} else if differences := schema.New(known[i]).Differences(g); differences != nil {
			return errors.New("its group " + g.Name + " has other spaces than the run's:\n" + strings.Join(differences, "\n"))
		}
		if len(known) > maxNames {
			return fmt.Errorf("it has more than %d groups", maxNames)
		}
	}
	t.groups = known
	return nil
}

// compareInterval warns of a game whose pace is not the first game's. The spec must be agreed.
func (t *terms) compareInterval(h *hello, seconds float64) {
	if warning := finding.IntervalChanged(t.spec.Interval, seconds, "the run began at", h.title()); warning != nil {
		t.log.Add(warning)
	}
}

func indexOf(groups []env.Group, name string) int {
	return slices.IndexFunc(groups, func(g env.Group) bool { return g.Name == name })
}
