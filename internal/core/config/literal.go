package config

import (
	"strconv"
	"strings"
)

// Null is an env.NAME setting that is Python's None, or JSON's null.
type Null struct{}

// MarshalJSON implements json.Marshaler.
func (Null) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// TOML has no null, so a table with this one key stands for it.
const nullKey = "$none"

// numberKey marks a dictionary that was typed with a number for a key, which neither TOML nor JSON can hold.
const numberKey = "$number"

func encodeNulls(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if _, isNull := leaf.(Null); isNull || leaf == nil {
			return map[string]any{nullKey: true}
		}
		return leaf
	})
}

func decodeNulls(value any) any {
	switch v := value.(type) {
	case nil:
		return Null{}
	case []any:
		decoded := make([]any, len(v))
		for i := range v {
			decoded[i] = decodeNulls(v[i])
		}
		return decoded
	case map[string]any:
		if len(v) == 1 && v[nullKey] == true {
			return Null{}
		}
		decoded := make(map[string]any, len(v))
		for key := range v {
			decoded[key] = decodeNulls(v[key])
		}
		return decoded
	}
	return value
}

// literal reads the value of an env.NAME setting. Besides what value accepts, it accepts the literals of Python and
// JSON: None, null, [True, False], (1, 2), {'a': 1}. Words may lack quotes, since a shell removes them.
// Lists and dictionaries may nest to the given number of levels.
func (t Text) literal(levels int) any {
	value := t.value()
	text := strings.TrimSpace(string(t))
	isParsed := value != any(string(t))
	if isParsed || len(text) < 2 {
		return value
	}
	if text == "None" || text == "null" {
		return Null{}
	}
	brackets := endsOf(text)
	items, balanced := splitOutside(text[1:len(text)-1], ",")
	switch {
	case !balanced:
	case levels < 0 && (brackets == "[]" || brackets == "()" || brackets == "{}"):
		return []any{} // which is refused as too deep
	case brackets == "[]", brackets == "()" && (len(items) > 1 || text == "()"):
		list := []any{}
		for _, item := range withoutLastIfEmpty(items) {
			list = append(list, Text(item).literal(levels-1))
		}
		return list
	case brackets == "{}":
		if table, ok := literalTable(withoutLastIfEmpty(items), levels-1); ok {
			return table
		}
	}
	return value
}

// endsOf gives the first and last bytes of a text, or nothing if it is shorter than two.
func endsOf(text string) string {
	if len(text) < 2 {
		return ""
	}
	return text[:1] + text[len(text)-1:]
}

func literalTable(items []string, levels int) (map[string]any, bool) {
	table := map[string]any{}
	for _, item := range items {
		parts, _ := splitOutside(item, ":=")
		if len(parts) != 2 {
			return nil, false
		}
		if _, err := strconv.ParseFloat(parts[0], 64); err == nil {
			return map[string]any{numberKey: true}, true
		}
		table[strings.Trim(parts[0], `"'`)] = Text(parts[1]).literal(levels)
	}
	return table, true
}

func withoutLastIfEmpty(items []string) []string {
	if last := len(items) - 1; items[last] == "" {
		return items[:last]
	}
	return items
}

// splitOutside splits text at the separators that are outside brackets and quotes.
// It also reports whether the brackets are balanced.
func splitOutside(text, separators string) (parts []string, balanced bool) {
	depth, start := 0, 0
	var quote rune // the open quotation mark, or 0
	for i, c := range text {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && strings.ContainsRune(text[i+1:], c):
			quote = c
		case strings.ContainsRune("[({", c):
			depth++
		case strings.ContainsRune("])}", c):
			depth--
			if depth < 0 {
				return append(parts, strings.TrimSpace(text[start:])), false
			}
		case depth == 0 && strings.ContainsRune(separators, c):
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(text[start:])), depth == 0
}
