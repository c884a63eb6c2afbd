package python

import (
	"regexp"
	"strings"
)

// wrapperFile finds the end of the file in path/file.py:Name(arguments). The arguments may hold anything.
var wrapperFile = regexp.MustCompile(`\.py:[\pL\pN_.]+\s*(\(|$)`)

// wrapperName matches a wrapper that is named with no folder.
var wrapperName = regexp.MustCompile(`^[\pL\pN_.:]+\s*\(`)

// CutWrapper splits an entry of python.wrappers into what it refers to, which [CutFile] can read,
// and its arguments with their brackets.
func CutWrapper(wrapper string) (reference, arguments string) {
	from := 0
	if at := wrapperFile.FindStringIndex(wrapper); at != nil && !wrapperName.MatchString(wrapper) {
		from = at[0] // a folder's name may hold a bracket
	}
	open := strings.Index(wrapper[from:], "(")
	if open < 0 {
		return wrapper, ""
	}
	return strings.TrimSpace(wrapper[:from+open]), wrapper[from+open:]
}

// wrapper is an entry of python.wrappers, as a worker takes it.
type wrapper struct {
	Reference string `json:"reference"`
	Arguments string `json:"arguments"`
}

func wrappersOf(entries []string) []wrapper {
	wrappers := make([]wrapper, len(entries))
	for i, entry := range entries {
		wrappers[i].Reference, wrappers[i].Arguments = CutWrapper(strings.TrimSpace(entry))
	}
	return wrappers
}
