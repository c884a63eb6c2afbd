package config

import (
	"regexp"
	"strings"
	"unicode"
)

// reference is a setting's text, split around the path in it, as in exec:PATH ARGS or PATH:Name.
type reference struct{ before, path, after string }

// PickleMark begins an env.NAME setting that names the pickle in which the Python package has put its value.
const PickleMark = "pickled:"

var (
	referenceForms = []*regexp.Regexp{
		regexp.MustCompile(`(?s)^(exec:)"([^"]+)"(.*)$`),
		regexp.MustCompile(`(?s)^(exec:)(\S+)(.*)$`),
		regexp.MustCompile(`(?s)^(godot:|` + PickleMark + `)(.+)()$`),
		regexp.MustCompile(`(?s)^()(.+?\.py)(:.*)$`),
	}
	// Settings may have been written on another system.
	absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:[\\/]|\\\\)`)
)

// parseReference reports whether a setting's text has an absolute path.
func parseReference(text string) (r reference, ok bool) {
	r.path = text
	for _, form := range referenceForms {
		if parts := form.FindStringSubmatch(text); parts != nil {
			r = reference{parts[1], parts[2], parts[3]}
			break
		}
	}
	return r, absolutePath.MatchString(r.path)
}

func (r reference) String() string {
	if r.before == "exec:" && strings.ContainsFunc(r.path, func(c rune) bool { return unicode.IsSpace(c) || c == '\'' }) {
		return r.before + `"` + r.path + `"` + r.after
	}
	return r.before + r.path + r.after
}

// MapText gives a value with every text in it changed, however deep.
func MapText(value any, change func(string) string) any {
	return mapLeaves(value, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return change(text)
		}
		return leaf
	})
}

// mapLeaves copies lists and tables, and changes all else.
func mapLeaves(value any, change func(any) any) any {
	switch v := value.(type) {
	case []any:
		changed := make([]any, len(v))
		for i := range v {
			changed[i] = mapLeaves(v[i], change)
		}
		return changed
	case map[string]any:
		changed := make(map[string]any, len(v))
		for key := range v {
			changed[key] = mapLeaves(v[key], change)
		}
		return changed
	}
	return change(value)
}
