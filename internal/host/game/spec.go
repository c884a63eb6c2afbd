package game

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// sharedSpec is what all of a run's games must agree on. The first game to be admitted sets it.
type sharedSpec struct {
	settings map[string]any
	state    bool // a critic will read the games' state
	log      *finding.Log

	mu     sync.Mutex
	spec   *env.Spec   // as the first game declared it
	groups []env.Group // those that any game has declared
}

// admit checks a game against the run, and gives the message that welcomes it.
func (s *sharedSpec) admit(h *hello) ([]byte, error) {
	if len(h.Teams) > maxNames {
		return nil, fmt.Errorf("it declares %d teams; the limit is %d", len(h.Teams), maxNames)
	}
	if err := h.Validate(); err != nil {
		return nil, fmt.Errorf("what it declares cannot be used:\n%w", err)
	}
	welcome, err := h.welcome(s.settings, s.wantsState(h))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.spec
	if first == nil {
		first = new(h.Spec)
	}
	if err := s.compare(h, first); err != nil {
		return nil, err
	}
	// A game may declare some of its groups late, so two hellos need only have one group in common.
	isKnown := func(g env.Group) bool { return indexOf(s.groups, g.Name) >= 0 }
	if len(h.Groups) > 0 && len(s.groups) > 0 && !slices.ContainsFunc(h.Groups, isKnown) {
		return nil, fmt.Errorf("it is another game: it has group %q, and none of the run's, such as %q",
			h.Groups[0].Name, s.groups[0].Name)
	}
	if err := s.addGroups(h.Groups...); err != nil {
		return nil, err
	}
	s.spec = first
	s.compareInterval(h, h.Interval)
	return welcome, nil
}

// compare finds where a game differs from the first, other than in its groups.
func (s *sharedSpec) compare(h *hello, first *env.Spec) error {
	if h.Endless != first.Endless || h.Alone != first.Alone || h.MaxAgents != first.MaxAgents {
		const flags = "endless=%t, alone=%t and max_agents=%d"
		return fmt.Errorf("it declares "+flags+", and the run's first game declared "+flags,
			h.Endless, h.Alone, h.MaxAgents, first.Endless, first.Alone, first.MaxAgents)
	}
	if !slices.Equal(h.Teams, first.Teams) {
		return fmt.Errorf("it declares the teams %.60q, and the run's first game declared %.60q", h.Teams, first.Teams)
	}
	if !s.state {
		return nil
	}
	if found := differences(env.Group{Observation: first.State}, env.Group{Observation: h.State}); found != nil {
		return fmt.Errorf("its state has other fields than the run's:\n%s", strings.Join(found, "\n"))
	}
	return nil
}

// differences lists those between a group of the run and a game's, in their spaces and in what the policy may see.
func differences(known, g env.Group) []string {
	found := schema.New(known).Differences(g)
	for i := 0; found == nil && i < len(g.Observation); i++ {
		if f := g.Observation[i]; f.CriticOnly != known.Observation[i].CriticOnly {
			found = append(found, fmt.Sprintf("field %s is for the critic alone in only one of them", f.Name))
		}
	}
	return found
}

// hasGame reports whether any game has been admitted.
func (s *sharedSpec) hasGame() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spec != nil
}

// get gives the spec of the first game, without a state that nothing will read.
func (s *sharedSpec) get() env.Spec {
	s.mu.Lock()
	defer s.mu.Unlock()
	spec := *s.spec
	if !s.state {
		spec.State = nil
	}
	return spec
}

// declare checks a group that a game declares after its hello.
func (s *sharedSpec) declare(g env.Group) error {
	if err := (env.Spec{Groups: []env.Group{g}}).Validate(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addGroups(g)
}

// addGroups adds all the groups, or none.
func (s *sharedSpec) addGroups(groups ...env.Group) error {
	known := slices.Clip(s.groups)
	for _, g := range groups {
		if i := indexOf(known, g.Name); i < 0 {
			known = append(known, g)
		} else if found := differences(known[i], g); found != nil {
			return fmt.Errorf("its group %s has other spaces than the run's:\n%s", g.Name, strings.Join(found, "\n"))
		}
		if len(known) > maxNames {
			return fmt.Errorf("it has more than %d groups", maxNames)
		}
	}
	s.groups = known
	return nil
}

// compareInterval warns of a game whose time between steps differs from the first game's. There must have been a first
// game.
func (s *sharedSpec) compareInterval(h *hello, seconds float64) {
	if warning := finding.IntervalChanged(s.spec.Interval, seconds, "the run began at", h.title()); warning != nil {
		s.log.Add(warning)
	}
}

func indexOf(groups []env.Group, name string) int {
	return slices.IndexFunc(groups, func(g env.Group) bool { return g.Name == name })
}
