package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Stored settings have absolute paths, and a comment that says where they were stored. So they
// still work if the run alone is moved, and find their own neighbours if the project is moved or copied.

const locationMark = "# Its paths follow it if it is moved from: "

var locationComment = regexp.MustCompile(`(?m)^` + locationMark + `(".*")\r?$`)

// LocationLine is the comment for settings that are about to be stored at an absolute path.
func LocationLine(location string) string { return locationMark + strconv.Quote(location) + "\n" }

func locationIn(text []byte) (location string) {
	if found := locationComment.FindSubmatch(text); found != nil {
		location, _ = strconv.Unquote(string(found[1]))
	}
	return location
}

// move is how stored settings have come from one place to another.
type move struct {
	from []string // the parts of the old location
	to   string
}

func pathParts(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' || c == '\\' })
}

// Follow changes each path to the one that is as near to the new location as it was to the old,
// if there is such a file. It reports whether any of the old ones is still there, as after a copy.
func (s Settings) Follow(from, to string) (copied bool) {
	to, err := filepath.Abs(to)
	if from == "" || from == to || err != nil {
		return false
	}
	m := move{pathParts(from), to}
	// A run or a sweep takes its own files wherever it goes, so those say nothing of the project.
	folder, projectMoved := filepath.Dir(to), false
	hasOwnFiles := exists(filepath.Join(folder, "config.toml")) || exists(filepath.Join(folder, "sweep.json"))
	take := func(text string, r reference) string {
		old, _ := parseReference(text)
		copied = copied || old.path != r.path && exists(old.path)
		return r.String()
	}
	for key, value := range s {
		s[key] = MapText(value, func(text string) string {
			r, found := m.counterpart(text)
			if !found || m.isAbove(r.path) {
				return text
			}
			isOwnFile := hasOwnFiles && isWithin(folder, r.path)
			projectMoved = projectMoved || r.String() != text && !isOwnFile
			return take(text, r)
		})
	}
	// A folder above the new location always exists, so it takes more to show that it is the project's.
	for key, value := range s {
		s[key] = MapText(value, func(text string) string {
			r, found := m.counterpart(text)
			if found && m.isAbove(r.path) && (projectMoved || s.findsWorldIn(r.path) || isProject(r)) {
				return take(text, r)
			}
			return text
		})
	}
	return copied
}

// counterpart gives a reference with its path as it is after the move, and reports whether that exists.
func (m move) counterpart(text string) (reference, bool) {
	r, ok := parseReference(text)
	parts, shared := pathParts(r.path), 0
	for shared < min(len(parts), len(m.from)) && parts[shared] == m.from[shared] {
		shared++
	}
	if !ok || shared == 0 { // it is the system's, and no part of the project
		return r, false
	}
	base := m.to
	for range len(m.from) - shared {
		base = filepath.Dir(base)
	}
	r.path = filepath.Join(base, filepath.Join(parts[shared:]...))
	return r, m.isOwn(r.path) || r.before != "" && m.isOwn(r.path+".exe")
}

// isOwn reports whether a file exists, and is not one that another user has put in a shared folder such as /tmp.
func (m move) isOwn(path string) bool {
	file, err := os.Lstat(path)
	if err != nil {
		return false
	}
	stored, err := os.Stat(m.to)
	return err == nil && trusted(file, stored)
}

func (m move) isAbove(path string) bool { return isWithin(path, m.to) }

func isWithin(folder, path string) bool {
	within, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(within)
}

// findsWorldIn reports whether a folder has the module of a world such as py:package.module:Name.
func (s Settings) findsWorldIn(folder string) bool {
	parts := strings.Split(s.Word("environment", ""), ":")
	isRegistered := parts[0] == "gym" || parts[0] == "pettingzoo"
	if namesModule := parts[0] == "py" && len(parts) > 1 || isRegistered && len(parts) > 2; !namesModule {
		return false
	}
	top, _, _ := strings.Cut(parts[1], ".")
	return slices.ContainsFunc([]string{top, top + ".py"}, func(name string) bool { return exists(filepath.Join(folder, name)) })
}

func isProject(r reference) bool {
	return r.before == "godot:" && exists(filepath.Join(r.path, "project.godot"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
