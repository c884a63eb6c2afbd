package godot

import (
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// mostEntries is how many of an info's are read.
const mostEntries = 64

// measure reports each number and flag in an agent's info, and in the dictionaries directly within it.
func (s *scene) measure(f *env.Frame, prefix string, info any) {
	entries, _ := info.(map[string]any)
	keys := slices.Sorted(maps.Keys(entries))
	for _, key := range keys[:min(len(keys), mostEntries)] {
		if value, ok := number(entries[key]); ok {
			f.Measure(s.measured.Of([]byte(prefix+key)), value)
		} else if prefix == "" {
			s.measure(f, key+".", entries[key])
		}
	}
}
