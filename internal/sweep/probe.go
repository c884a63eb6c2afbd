package sweep

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// worldSettings are the settings that can only be checked once the world has been made.
var worldSettings = []string{
	"environment", "algo", "from", "opponent", "seat", "worlds", "agent_ids", "net", "image", "env", "groups",
	"python", "godot", "unity", "dqn.buffer", "sac.buffer", "guard.memory_gb",
}

// worldKeys are the settings that vary, and are among worldSettings.
func (p *Plan) worldKeys() []string {
	return slices.DeleteFunc(slices.Clone(p.Keys), func(key string) bool { return !isAmong(key, worldSettings) })
}

// kindOf is the same for candidates that one probe serves.
func (p *Plan) kindOf(candidate int) string {
	return Describe(p.worldKeys(), p.Candidates[candidate].Settings)
}

func (d *driver) probeOf(candidate int) Job {
	given := d.state.Given[d.state.kindOf(candidate)]
	return Job{Config: d.configOf(candidate), Changes: d.Changes, Probe: true, Given: given, Concurrent: 1}
}

// isRefusedNow reports whether a trial's kind of run is refused, although it was not when the sweep began.
// Then its world has gone missing or been broken, which is no fault of the trial's settings.
func (d *driver) isRefusedNow(ctx context.Context, trial int) bool {
	s := d.state
	keys := d.state.worldKeys()
	kind := Describe(keys, s.Candidates[s.candidateOf(trial)].Settings)
	first := slices.IndexFunc(s.Candidates, func(c Candidate) bool { return Describe(keys, c.Settings) == kind })
	return d.runner.Do(ctx, d.probeOf(first), func(Progress) {}).Refused
}

// probe starts and stops one run of each kind, before the first trial, to find the problems that need the world: that
// it does not exist, for example, or that the algorithm does not support its actions.
func (d *driver) probe(ctx context.Context) error {
	s := d.state
	if slices.Contains(s.busy, true) || slices.ContainsFunc(s.history, func(past []Outcome) bool { return past != nil }) {
		return nil
	}
	keys := s.worldKeys()
	var trials []int
	kinds, refusals := map[string]bool{}, map[int]string{}
	for i, c := range s.Candidates {
		if kind := Describe(keys, c.Settings); !kinds[kind] {
			kinds[kind] = true
			trials = append(trials, i*len(s.Seeds))
		}
	}
	suited := map[int]map[string]string{}
	d.probing = true
	d.each(ctx, trials, func(trial int) Job {
		return d.probeOf(s.candidateOf(trial))
	}, func(trial int, o Outcome, moved bool) {
		suited[trial] = o.Suited
		if o.Refused && !moved {
			refusals[trial] = o.Error
		}
	})
	d.probing = false
	var wrong problems
	for _, trial := range slices.Sorted(maps.Keys(refusals)) {
		text := refusals[trial]
		if len(refusals) == len(trials) {
			wrong.add(text)
		} else {
			wrong.add("with " + Describe(keys, s.Candidates[s.candidateOf(trial)].Settings) + ": " + text)
		}
	}
	err := cmp.Or(wrong.err(), ctx.Err())
	for i := 0; i < len(trials) && err == nil; i++ {
		err = d.suit(s.candidateOf(trials[i]), suited[trials[i]])
	}
	return err
}
