package sweep

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// worldSettings are those by which a run may be refused once its world is known.
var worldSettings = []string{"environment", "algo", "from", "opponent", "seat", "worlds", "agent_ids", "net", "env", "groups", "python", "godot", "dqn.buffer", "sac.buffer", "guard.memory_gb"}

// worldKeys are the settings that vary, and by which a run may be refused.
func (s *state) worldKeys() []string {
	return slices.DeleteFunc(slices.Clone(s.Keys), func(key string) bool { return !isAmong(key, worldSettings) })
}

func (d *driver) probeOf(candidate int) Job {
	return Job{Config: d.configOf(candidate), Changes: d.Changes, Probe: true, Abreast: 1}
}

// isRefusedNow reports whether a trial's kind of run is refused, although it was not when the sweep began.
// Then its world has gone missing or been broken, which is no fault of the trial's settings.
func (d *driver) isRefusedNow(ctx context.Context, trial int) bool {
	s, keys := d.state, d.state.worldKeys()
	kind := Describe(keys, s.Candidates[s.candidateOf(trial)].Settings)
	first := slices.IndexFunc(s.Candidates, func(c Candidate) bool { return Describe(keys, c.Settings) == kind })
	return d.runner.Do(ctx, d.probeOf(first), func(Progress) {}).Refused
}

// probe starts and stops one run of each kind, before the first trial, to find what only the world can say:
// that it does not exist, say, or that the algorithm cannot take its actions.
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
			kinds[kind], trials = true, append(trials, i*len(s.Seeds))
		}
	}
	d.probing = true
	d.each(ctx, trials, func(trial int) Job {
		return d.probeOf(s.candidateOf(trial))
	}, func(trial int, o Outcome, moved bool) {
		if o.Refused && !moved {
			refusals[trial] = o.Error
		}
	})
	d.probing = false
	var wrong problems
	for _, trial := range slices.Sorted(maps.Keys(refusals)) {
		if text := refusals[trial]; len(refusals) == len(trials) {
			wrong.add(text)
		} else {
			wrong.add("with " + Describe(keys, s.Candidates[s.candidateOf(trial)].Settings) + ": " + text)
		}
	}
	return cmp.Or(wrong.err(), ctx.Err())
}
