// Package shell makes users' text safe to show in a terminal, and to paste into one.
package shell

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"unicode"
)

var (
	plainWord        = regexp.MustCompile(`^[\pL\pN_./:=+-]+$`)
	plainWindowsWord = regexp.MustCompile(`^[\pL\pN_./:=+\\-]+$`)
)

// Quote makes one argument of a command line.
func Quote(word string) string {
	windows := runtime.GOOS == "windows"
	switch {
	case plainWord.MatchString(word), windows && plainWindowsWord.MatchString(word):
		return word
	case windows && !strings.ContainsAny(word, "\"$`%"):
		return `"` + word + `"` // read alike by cmd and PowerShell
	case windows:
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// OneLine is [Printable] for a name, which must not begin a line of its own.
func OneLine(text string) string { return lineBreaks.Replace(Printable(text)) }

// Printable spells out the characters that a terminal would obey, apart from newlines and tabs.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) && r != '\n' && r != '\t') || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
