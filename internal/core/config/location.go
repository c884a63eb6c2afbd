package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Stored settings have absolute paths, so they still work if the run alone is moved. They also have a comment that
// says where they were stored. With that, the paths can be updated if the whole project is moved or copied.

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

// move is the old and the new location of a file of stored settings.
type move struct {
	from []string // the parts of the old location
	to   string
}

func pathParts(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' || c == '\\' })
}

// Follow updates the paths in settings whose file has moved. Each path keeps its position relative to that file,
// if something exists there. It reports whether any of the old paths still exists too, as after a copy.
func (s Settings) Follow(from, to string) (copied bool) {
	to, err := filepath.Abs(to)
	if from == "" || from == to || err != nil {
		return false
	}
	m := move{from: pathParts(from), to: to}
	projectMoved := false
	// The files inside a run or a sweep always move with it, so they do not show that the project has moved.
	folder := filepath.Dir(to)
	hasOwnFiles := exists(filepath.Join(folder, "config.toml")) || exists(filepath.Join(folder, "sweep.json"))
	accept := func(text string, r reference) string {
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
			return accept(text, r)
		})
	}
	// A folder above the new location always exists, so accept one only with other evidence that it is the project.
	for key, value := range s {
		s[key] = MapText(value, func(text string) string {
			r, found := m.counterpart(text)
			if found && m.isAbove(r.path) && (projectMoved || s.findsWorldIn(r.path) || isGodotProject(r)) {
				return accept(text, r)
			}
			return text
		})
	}
	return copied
}

// counterpart gives a reference with its path as it is after the move, and reports whether that exists.
func (m move) counterpart(text string) (reference, bool) {
	r, ok := parseReference(text)
	parts := pathParts(r.path)
	shared := 0
	for shared < min(len(parts), len(m.from)) && parts[shared] == m.from[shared] {
		shared++
	}
	if !ok || shared == 0 { // it is outside the project, as /usr/bin/python is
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
	namesModule := parts[0] == "py" && len(parts) > 1 || isRegistered && len(parts) > 2
	if !namesModule {
		return false
	}
	top, _, _ := strings.Cut(parts[1], ".")
	return exists(filepath.Join(folder, top)) || exists(filepath.Join(folder, top+".py"))
}

func isGodotProject(r reference) bool {
	return r.before == "godot:" && exists(filepath.Join(r.path, "project.godot"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
