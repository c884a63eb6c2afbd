package godot

import (
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// maxEntries is how many of an info's are read.
const maxEntries = 64

// measure reports each number and flag in an agent's info, and in the dictionaries directly within it.
func (t *translator) measure(f *env.Frame, prefix string, info any) {
	entries, _ := info.(map[string]any)
	keys := slices.Sorted(maps.Keys(entries))
	for _, key := range keys[:min(len(keys), maxEntries)] {
		if value, ok := number(entries[key]); ok {
			f.Measure(t.measured.Of([]byte(prefix+key)), value)
		} else if prefix == "" {
			t.measure(f, key+".", entries[key])
		}
	}
}
