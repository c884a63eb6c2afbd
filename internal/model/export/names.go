package export

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

var (
	notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)
	wordOrCharacter = regexp.MustCompile(`(?s)([A-Za-z0-9_]+)|.`)
	// Stars, backslashes and trigraphs could end a comment, open one, or run into the next line.
	notInRemark = regexp.MustCompile(`\*|\\|\?\?+|[^\pL\pM\pN\pP\pS ]`)
)

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
}

// identifier is a name as C allows it. One that is not ASCII would lose its letters, so it is spelled out.
func identifier(name string) string {
	if !isASCII(name) {
		return spell(name)
	}
	return strings.Trim(notInIdentifier.ReplaceAllString(name, "_"), "_")
}

// spell loses nothing of a name: it keeps the case, and gives each character that C forbids by its code point.
func spell(name string) string {
	return strings.Join(each(wordOrCharacter.FindAllStringSubmatch(name, -1), func(match []string) string {
		if match[1] != "" {
			return match[1]
		}
		return fmt.Sprintf("u%04X", []rune(match[0])[0])
	}), "_")
}

// macroNames gives the end of each name's macro: its identifier in capitals, if that tells it from the rest.
func macroNames(all []string) []string {
	usual := func(name string) string { return strings.ToUpper(identifier(name)) }
	uses := map[string]int{"": 1} // so that a name of punctuation alone is spelled out
	for _, name := range all {
		uses[usual(name)]++
	}
	taken := names{}
	return each(all, func(name string) string {
		if uses[usual(name)] > 1 || !isASCII(name) {
			return taken.claim(spell(name))
		}
		return taken.claim(usual(name))
	})
}

// Prefix is how the names in a C file begin. Its macros have it in capitals.
func Prefix(fileName string) string {
	prefix := identifier(strings.TrimSuffix(fileName, filepath.Ext(fileName)))
	if prefix == "" || !unicode.IsLetter(rune(prefix[0])) {
		return strings.TrimSuffix("policy_"+prefix, "_")
	}
	return prefix
}

// cRemark makes a text safe within a comment, and keeps it readable in any language.
func cRemark(text string) string {
	return notInRemark.ReplaceAllStringFunc(text, func(unsafe string) string {
		return strings.Join(each([]rune(unsafe), func(r rune) string { return fmt.Sprintf("<%U>", r) }), "")
	})
}

// names hands out names that differ, by adding underscores to one that is taken.
type names map[string]bool

func (taken names) claim(name string) string {
	for taken[name] {
		name += "_"
	}
	taken[name] = true
	return name
}
