package envtest

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// stepRecord is a copy of all that the trainer would read from one Reset or Step.
type stepRecord struct {
	agents  []agent
	over    env.Ending
	counted []string

	late, shared []env.Payment
	verdict      env.Verdict
	stateFields  []env.Field
	state        []float32
}

type agent struct {
	name, team   string
	slot         int
	group        env.Group
	reward       float64
	ending       env.Ending
	asked, final *view // nil if there is none to read
}

// view is an observation with its mask.
type view struct {
	obs   []float32
	legal []bool
}

var endings = [...]string{
	env.Running:    "none",
	env.Dropped:    "Dropped",
	env.Truncated:  "Truncated",
	env.Terminated: "Terminated",
}

func capture(d *env.Driver, state []env.Field) stepRecord {
	agents, over := d.Finish()
	m := stepRecord{
		over: over, counted: slices.Sorted(slices.Values(d.Counted())),
		late: slices.Clone(d.LateRewards()), shared: slices.Clone(d.TeamRewards()), verdict: d.Verdict(),
		stateFields: state, state: slices.Clone(d.State()),
	}
	for _, a := range agents {
		kept := agent{
			name: a.Name, team: a.Team, slot: a.Slot, group: d.Groups()[a.Group], reward: a.Reward, ending: a.Ending,
		}
		if a.Asked {
			kept.asked = &view{slices.Clone(a.Obs), slices.Clone(a.Legal)}
		}
		if a.Ending == env.Truncated {
			kept.final = &view{slices.Clone(a.Final), slices.Clone(a.FinalLegal)}
		}
		m.agents = append(m.agents, kept)
	}
	return m
}

func (m stepRecord) size() (values int) {
	for _, a := range m.agents {
		obs, mask, _ := a.group.Sizes()
		values += obs + mask
	}
	return values + len(m.state)
}

func (a agent) title() string {
	if a.name == "" {
		return fmt.Sprintf("the agent in slot %d", a.slot)
	}
	return fmt.Sprintf("agent %s in slot %d", a.name, a.slot)
}

func (m stepRecord) titles() (titles []string) {
	for _, a := range m.agents {
		titles = append(titles, a.title())
	}
	return titles
}

func (m stepRecord) differsFrom(want stepRecord) error {
	if got, want := m.titles(), want.titles(); !slices.Equal(got, want) {
		return changed("the order of agents", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
	}
	for i, a := range m.agents {
		if err := a.differsFrom(want.agents[i]); err != nil {
			return fmt.Errorf("%s: %w", a.title(), err)
		}
	}
	switch {
	case m.over != want.over:
		return changed("the episode's ending", endings[m.over], endings[want.over])
	case !slices.Equal(m.counted, want.counted):
		return changed("what is counted", m.counted, want.counted)
	case !slices.Equal(m.late, want.late):
		return changed("the pay of agents that have left", m.late, want.late)
	case !slices.Equal(m.shared, want.shared):
		return changed("the pay of teams", m.shared, want.shared)
	case m.verdict != want.verdict:
		return changed("the match's result", describe(m.verdict), describe(want.verdict))
	}
	return fieldsDiffer(m.stateFields, m.state, want.state, "state ")
}

func describe(v env.Verdict) string {
	switch {
	case !v.Given:
		return "untold"
	case v.Winner == "":
		return "a draw"
	}
	return "a win for " + v.Winner
}

func (a agent) differsFrom(want agent) error {
	switch {
	case a.group.Name != want.group.Name:
		return changed("its group", a.group.Name, want.group.Name)
	case a.team != want.team:
		return changed("its team", a.team, want.team)
	case a.reward != want.reward:
		return changed("its reward", a.reward, want.reward)
	case a.ending != want.ending:
		return changed("its ending", endings[a.ending], endings[want.ending])
	case (a.asked == nil) != (want.asked == nil):
		return changed("whether it is asked", a.asked != nil, want.asked != nil)
	}
	if err := a.final.differsFrom(want.final, a.group, "final "); err != nil {
		return err
	}
	return a.asked.differsFrom(want.asked, a.group, "")
}

func (v *view) differsFrom(want *view, g env.Group, which string) error {
	if v == nil {
		return nil
	}
	if err := fieldsDiffer(g.Observation, v.obs, want.obs, which+"observation "); err != nil {
		return err
	}
	rest := want.legal
	for _, d := range decisions(g, v.legal) {
		if before := rest[:len(d.legal)]; !slices.Equal(d.legal, before) {
			return changed("the "+which+"mask of "+d.name(), d.legal, before)
		}
		rest = rest[len(d.legal):]
	}
	return nil
}

func fieldsDiffer(fields []env.Field, got, want []float32, prefix string) error {
	for _, field := range fields {
		if err := fieldDiffers(field, got, want, prefix); err != nil {
			return err
		}
		got, want = got[field.Size():], want[field.Size():]
	}
	return nil
}

func fieldDiffers(field env.Field, got, want []float32, prefix string) error {
	if field.Kind == env.KindImage {
		return valuesDiffer(field, field.Pixels(got), field.Pixels(want), prefix)
	}
	return valuesDiffer(field, got[:field.Size()], want, prefix)
}

func valuesDiffer[T byte | float32](field env.Field, got, want []T, prefix string) error {
	for i := range got {
		if got[i] != want[i] {
			return changed(prefix+valueName(field.Name, field.Shape, i), got[i], want[i])
		}
	}
	return nil
}

func changed(what string, got, want any) error {
	return fmt.Errorf("%s is %v, and was %v the first time", what, got, want)
}
