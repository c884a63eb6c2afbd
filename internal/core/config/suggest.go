package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest names the setting that an unknown key probably meant, among the given ones.
func (c *Config) suggest(key string, among []Setting, otherKeys ...string) string {
	section, name := splitKey(strings.ToLower(key))
	keys := slices.Clone(otherKeys)
	var matches []Setting
	for _, s := range among {
		keys = append(keys, s.Key)
		if _, ownName := splitKey(s.Key); ownName == name || slices.Contains(s.OtherNames, name) {
			matches = append(matches, s)
		}
	}
	if matches == nil {
		return Nearest(key, keys)
	}
	// A name such as batch_size is in several sections. The section that was typed comes first, then the algorithm's.
	best := matches[0]
	for _, preferred := range []string{section, c.Algorithm().Section} {
		i := slices.IndexFunc(matches, func(s Setting) bool { return strings.HasPrefix(s.Key, preferred+".") })
		if i >= 0 {
			best = matches[i]
			break
		}
	}
	if slices.Contains(best.OtherNames, name) { // another trainer may count it in other units
		return best.Key + " (" + best.Summary() + ")"
	}
	return best.Key
}

// splitKey splits a key at its last dot. With no dot, the section is empty.
func splitKey(key string) (section, name string) {
	dot := strings.LastIndex(key, ".")
	return key[:max(dot, 0)], key[dot+1:]
}

// Nearest finds the name with the smallest edit distance from the given one. Leaving out a name's section costs
// less than one edit.
func Nearest(given string, names []string) string {
	given = strings.ToLower(given[:min(len(given), 100)])
	distance := func(name string) int {
		_, withoutSection := splitKey(name)
		return min(2*levenshtein.ComputeDistance(given, name), 2*levenshtein.ComputeDistance(given, withoutSection)+1)
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
