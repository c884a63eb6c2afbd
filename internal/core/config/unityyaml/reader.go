package unityyaml

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// maxProblems is how many are listed.
const maxProblems = 100

// reader collects what is wrong with a file. A value that it refuses reads as its default, so that reading goes on.
type reader struct {
	// overrides are the settings that win over the file.
	overrides config.Settings
	// problems has the line of each. One in default_settings is met again under every behaviour.
	problems map[string]int
}

func (r *reader) refuse(n *node, format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.problems[fmt.Sprintf("%.300s, on line %d: %s", n.path(), n.line, fmt.Sprintf(format, args...))] = n.line
	}
}

func (r *reader) listProblems() config.Problems {
	return slices.SortedFunc(maps.Keys(r.problems), func(a, b string) int {
		return cmp.Or(r.problems[a]-r.problems[b], strings.Compare(a, b))
	})
}

// table is a mapping that is being read. It knows which keys have been asked for, so that it can refuse the rest.
type table struct {
	*reader
	*node
	asked []string
}

// entries lists a mapping's values, whatever their keys.
func (r *reader) entries(n *node) (entries []*node) {
	if n == nil || n.null {
		return nil
	}
	if n.kind != mapping {
		r.refuse(n, "it must have keys of its own, indented on the lines below it")
		return nil
	}
	lines := map[string]int{}
	for _, child := range n.children {
		if line, repeated := lines[child.key]; repeated {
			r.refuse(child, "it is also on line %d", line)
			continue
		}
		entries, lines[child.key] = append(entries, child), child.line
	}
	return entries
}

func (r *reader) open(n *node) *table {
	return &table{reader: r, node: &node{children: r.entries(n)}}
}

// get gives nil for a key that is absent or null.
func (t *table) get(key string) *node {
	t.asked = append(t.asked, key)
	for _, child := range t.children {
		if child.key == key && !child.null {
			return child
		}
	}
	return nil
}

// close refuses the keys that nothing has asked for.
func (t *table) close() {
	for _, child := range t.children {
		if !slices.Contains(t.asked, child.key) && len(t.problems) < maxProblems {
			t.refuse(child, "ML-Agents has no such key here; the nearest is %s", nearest(child.key, t.asked))
		}
	}
}

// nearest prefers a key that begins with the given one, since ML-Agents' are long.
func nearest(given string, keys []string) string {
	if i := slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, given) }); i >= 0 {
		return keys[i]
	}
	return config.Nearest(given, keys)
}

// need is get, for a key that the mapping must have.
func (t *table) need(owner *node, key string) *node {
	n := t.get(key)
	if n == nil && owner.kind == mapping {
		t.refuse(owner, "it needs %s", key)
	}
	return n
}

func (r *reader) text(n *node, fallback string) string {
	if n == nil {
		return fallback
	}
	if n.kind != scalar {
		r.refuse(n, "it must be one value")
		return fallback
	}
	return n.text
}

// number also reads one in quotes, as ML-Agents does.
func (r *reader) number(n *node, fallback float64) float64 {
	if n == nil {
		return fallback
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(n.text, "_", ""), 64)
	if err != nil || math.IsInf(v, 0) || math.IsNaN(v) {
		r.refuse(n, "it must be a number, such as 0.5 or 3.0e-4")
		return fallback
	}
	return v
}

func (r *reader) count(n *node, fallback int64) int64 {
	v := r.number(n, float64(fallback))
	if v != math.Trunc(v) || math.Abs(v) > 1<<53 {
		r.refuse(n, "it must be a whole number, such as 20000 or 5e6")
		return fallback
	}
	return int64(v)
}

// flag reads the words of YAML 1.1, which is what ML-Agents reads.
func (r *reader) flag(n *node, fallback bool) bool {
	if n == nil {
		return fallback
	}
	switch strings.ToLower(n.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	r.refuse(n, "it must be true or false")
	return fallback
}

// choice reads one of some words. The first is the default.
func (r *reader) choice(n *node, words ...string) string {
	if n == nil {
		return words[0]
	}
	if !slices.Contains(words, n.text) {
		r.refuse(n, "it must be one of %s", strings.Join(words, ", "))
		return words[0]
	}
	return n.text
}

func (r *reader) elements(n *node) []*node {
	if n == nil {
		return nil
	}
	if n.kind != list {
		r.refuse(n, "it must be a list, with a dash before each element")
		return nil
	}
	return n.children
}

// outcome is what a part of the file comes to.
type outcome struct {
	*reader
	settings config.Settings
	notes    []results.Note
}

func (r *reader) newOutcome() *outcome { return &outcome{reader: r, settings: config.Settings{}} }

// set gives a setting its value. The node is what a bad value is blamed on, and is nil for one of ML-Agents' defaults.
func (o *outcome) set(n *node, key string, value any) {
	scratch := config.Defaults(config.DefaultAlgo)
	problems := scratch.Apply(config.Settings{key: value})
	if problems == nil {
		o.settings[key] = value
	} else if n != nil && !o.isOverridden(key) {
		o.refuse(n, "it gives %s", problems[0])
	}
}

// setGiven is set, for a key whose absence leaves Surefoot's default.
func (o *outcome) setGiven(n *node, key string, value any) {
	if n != nil {
		o.set(n, key, value)
	}
}

// approximate is set, with a note of how the setting differs from the key.
func (o *outcome) approximate(n *node, key string, value any, text string) {
	o.set(n, key, value)
	if !o.isOverridden(key) {
		o.note(n, text)
	}
}

// note says what becomes of a key, if the file has it.
func (o *outcome) note(n *node, text string) {
	if n != nil {
		o.notes = append(o.notes, results.Note{Keys: []string{n.key}, Text: text})
	}
}

func (r *reader) isOverridden(key string) bool {
	_, is := r.overrides[key]
	return is
}

// mergeNotes makes one note of those that have the same text.
func mergeNotes(notes []results.Note) (merged []results.Note) {
	places := map[string]int{}
	for _, note := range notes {
		if _, has := places[note.Text]; !has {
			places[note.Text], merged = len(merged), append(merged, results.Note{Text: note.Text})
		}
		keys := &merged[places[note.Text]].Keys
		for _, key := range note.Keys {
			if !slices.Contains(*keys, key) {
				*keys = append(*keys, key)
			}
		}
	}
	return merged
}
