package unity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// behaviour is the agents that have one name and one team id.
type behaviour struct {
	mlagents.Brain
	teamID, side int
	// group has no name until the first agent has shown its sensors.
	group env.Group
	// declared means that the world has the group.
	declared bool
	// size is the number of values in an observation.
	size int
	// agents has the latest life of each id.
	agents map[int]*agent
}

// noteBrains takes in the behaviours that the latest message announces. Team ids take the sides as they appear.
func (t *translator) noteBrains() error {
	var fresh []*behaviour
	for _, brain := range t.message.Brains {
		if t.behaviours[brain.Key] != nil {
			continue
		}
		if len(t.behaviours) == mlagents.MaxBehaviours {
			return launcher.Malformedf("it has more than %d behaviours, which is the limit", mlagents.MaxBehaviours)
		}
		b := &behaviour{Brain: brain, agents: map[int]*agent{}}
		_, b.teamID = mlagents.SplitKey(brain.Key)
		t.behaviours[brain.Key], fresh = b, append(fresh, b)
	}
	slices.SortFunc(fresh, byTeam)
	for _, b := range fresh {
		if !slices.Contains(t.teamIDs, b.teamID) {
			t.teamIDs = append(t.teamIDs, b.teamID)
		}
		b.side = min(slices.Index(t.teamIDs, b.teamID), 2)
	}
	return nil
}

func byTeam(a, b *behaviour) int {
	return cmp.Or(cmp.Compare(a.teamID, b.teamID), strings.Compare(a.Key, b.Key))
}

// meetBehaviours describes each behaviour whose first agent is in the latest message, and lists that of each batch.
func (t *translator) meetBehaviours() error {
	t.batches = t.batches[:0]
	for _, batch := range t.message.Batches {
		b := t.behaviours[string(batch.Key)]
		if b == nil {
			return launcher.Malformedf("it has agents of %.80q, whose actions it has not described", batch.Key)
		}
		t.batches = append(t.batches, b)
		if b.group.Name == "" {
			if err := t.meet(b, &t.message.Agents[batch.First]); err != nil {
				return err
			}
		}
	}
	return t.checkRequests()
}

// checkRequests refuses too many observations before any is decoded, since a small PNG file can take long.
func (t *translator) checkRequests() error {
	var requests, values int64
	for i, batch := range t.message.Batches {
		for j := batch.First; j < batch.End; j++ {
			if !t.message.Agents[j].Done {
				requests, values = requests+1, values+int64(t.batches[i].size)
			}
		}
	}
	if values > maxValues {
		return launcher.Malformedf("it asks for %d decisions at once, whose observations take %s; the limit is %s",
			requests, humanize.IBytes(4*uint64(values)), humanize.IBytes(4*maxValues))
	}
	return nil
}

func (t *translator) meet(b *behaviour, first *mlagents.AgentInfo) error {
	g, err := t.decoder.Describe(b.Brain, first)
	if err != nil {
		return finding.Refuse(fmt.Sprintf("the behaviour %.80q cannot be trained: %v", b.Key, err),
			"If it is not meant to learn, set its Behavior Type to Heuristic Only or Inference Only.")
	}
	if t.settings.ForGroup(g.Name).Net.Encoder == nn.Flat { // a grid is then plain numbers, in any units
		for i := range g.Observation {
			g.Observation[i].Low, g.Observation[i].High = nil, nil
		}
	}
	for _, other := range t.behaviours {
		if other.group.Name == g.Name && differences(other.group, g) != "" {
			return finding.Refuse(
				fmt.Sprintf("the teams %d and %d of behaviour %s have other sensors or actions", other.teamID, b.teamID, g.Name),
				differences(other.group, g), "One policy plays every team of a Behavior Name, so give them different names.")
		}
	}
	b.group = g
	b.size, _, _ = g.Sizes()
	return nil
}

// declare gives the world a behaviour's group. If it has one of that name, the behaviour takes its fields' names.
func (b *behaviour) declare(f *env.Frame, known []env.Group) error {
	switch i := slices.IndexFunc(known, func(g env.Group) bool { return g.Name == b.group.Name }); {
	case i < 0 && len(known) >= mlagents.MaxBehaviours:
		return finding.Refuse(fmt.Sprintf("the game has had more than %d behaviours, which is the limit", len(known)))
	case i < 0:
		f.Declare(b.group)
	case differences(known[i], b.group) == "":
		b.group = known[i]
	default:
		return finding.Refuse(fmt.Sprintf("the behaviour %s has other sensors or actions than it had", b.group.Name),
			differences(known[i], b.group), "If the game has been changed during the run, change it back, and resume.")
	}
	b.declared = true
	return nil
}

// differences is empty for groups that differ at most in the names of their sensors.
func differences(was, is env.Group) string {
	return strings.Join(schema.New(was).Differences(is), "\n")
}

// describe gives the spec of a game, from its first agents.
func (t *translator) describe() env.Spec {
	spec := env.Spec{Endless: true, LateGroups: true}
	for _, b := range slices.SortedFunc(maps.Values(t.behaviours), byTeam) {
		isNamesake := func(g env.Group) bool { return g.Name == b.group.Name }
		if b.group.Name != "" && !slices.ContainsFunc(spec.Groups, isNamesake) {
			spec.Groups = append(spec.Groups, b.group)
		}
	}
	spec.LateTeams = slices.ContainsFunc(t.message.Agents, func(a mlagents.AgentInfo) bool { return a.Group != 0 })
	return spec
}
