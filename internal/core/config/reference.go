package config

import (
	"regexp"
	"strings"
	"unicode"
)

// reference is a setting's text, split around the path in it, as in exec:PATH ARGS or PATH:Name.
type reference struct{ before, path, after string }

// PickleMark begins an env.NAME setting whose real value the Python package has pickled. The path follows it.
const PickleMark = "pickled:"

var (
	referenceForms = []*regexp.Regexp{
		regexp.MustCompile(`(?s)^(exec:)"([^"]+)"(.*)$`),
		regexp.MustCompile(`(?s)^(exec:)(\S+)(.*)$`),
		regexp.MustCompile(`(?s)^(godot:|unity:|` + PickleMark + `)(.+)()$`),
		regexp.MustCompile(`(?s)^()(.+?\.py)(:.*)$`),
	}
	// Settings may have been written on another system.
	absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:[\\/]|\\\\)`)
)

// parseReference splits a setting's text around its path, and reports whether the path is absolute.
func parseReference(text string) (r reference, isAbsolute bool) {
	r.path = text
	for _, form := range referenceForms {
		if parts := form.FindStringSubmatch(text); parts != nil {
			r = reference{before: parts[1], path: parts[2], after: parts[3]}
			break
		}
	}
	return r, absolutePath.MatchString(r.path)
}

// fileName is the last part of the path, with either system's separators.
func (r reference) fileName() string { return r.path[strings.LastIndexAny(r.path, `/\`)+1:] }

func (r reference) String() string {
	needsQuotes := strings.ContainsFunc(r.path, unicode.IsSpace) || strings.Contains(r.path, "'")
	if r.before == "exec:" && needsQuotes {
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

// mapLeaves copies nested lists and tables, and applies change to every other value in them.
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
