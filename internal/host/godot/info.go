package godot

import (
	"github.com/surefoot-rl/surefoot/env"
)

// maxEntries is how many of an info's are read.
const maxEntries = 64

// measure reports each number and flag in an agent's info, and in the dictionaries directly within it.
func (t *translator) measure(f *env.Frame, prefix []byte, info value) {
	entries := 0
	for key, v := range info.entries {
		if entries++; entries > maxEntries {
			return
		}
		var room [64]byte
		name := append(append(room[:0], prefix...), key...)
		if x, ok := v.number(); ok {
			f.Measure(t.measured.Of(name), x)
		} else if prefix == nil {
			t.measure(f, append(name, '.'), v)
		}
	}
}
