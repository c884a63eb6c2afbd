package godot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// value is the text of one valid JSON value, with no space around it. A step's numbers are read straight from it,
// since decoding them to a tree would take a good part of the time that the game takes to make them.
type value []byte

// UnmarshalJSON implements [json.Unmarshaler].
func (v *value) UnmarshalJSON(text []byte) error {
	*v = slices.Clone(text)
	return nil
}

// kind names the value's type as package json does. A missing value is null.
func (v value) kind() string {
	if len(v) == 0 {
		return "null"
	}
	switch v[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "bool"
	case 'n':
		return "null"
	}
	return "number"
}

// firstValue gives the value that text begins with, and what follows. Text that is not JSON does no harm.
func firstValue(text []byte) (first value, rest []byte) {
	for len(text) > 0 && (text[0] <= ' ' || text[0] == ',' || text[0] == ':') {
		text = text[1:]
	}
	end := 0
	for depth := 0; end < len(text) && (end == 0 || depth > 0); {
		switch text[end] {
		case '"':
			end += stringLength(text[end:])
		case '{', '[':
			depth++
			end++
		case '}', ']':
			depth--
			end++
		default:
			for end++; end < len(text) && !separates[text[end]]; {
				end++
			}
		}
	}
	return text[:end], text[end:]
}

// stringLength measures the string that text begins with, quotes included.
func stringLength(text []byte) int {
	for end := 1; ; {
		quote := bytes.IndexByte(text[end:], '"') // a camera's text is long
		if quote < 0 {
			return len(text)
		}
		end += quote + 1
		escapes := 0
		for text[end-2-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end
		}
	}
}

// elements yields those of an array, and nothing for any other value.
func (v value) elements(yield func(value) bool) {
	if v.kind() != "array" {
		return
	}
	for element, rest := firstValue(v[1 : len(v)-1]); len(element) > 0 && yield(element); {
		element, rest = firstValue(rest)
	}
}

// entries yields the keys and values of an object, and nothing for any other value.
func (v value) entries(yield func(key []byte, inner value) bool) {
	if v.kind() != "object" {
		return
	}
	for key, rest := firstValue(v[1 : len(v)-1]); len(key) > 0; key, rest = firstValue(rest) {
		var inner value
		if inner, rest = firstValue(rest); !yield(key.text(), inner) {
			return
		}
	}
}

// text gives a string's contents.
func (v value) text() []byte {
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	var unescaped string
	_ = json.Unmarshal(v, &unescaped)
	return []byte(unescaped)
}

// number reads one. Godot writes NaN as null.
func (v value) number() (float64, bool) {
	switch v.kind() {
	case "number":
		x, _ := strconv.ParseFloat(string(v), 64) // out of range, it is infinite
		return x, true
	case "bool":
		if v[0] == 't' {
			return 1, true
		}
		return 0, true
	}
	return math.NaN(), v.kind() == "null"
}

// appendNumbers flattens a value.
func appendNumbers[T float32 | float64](out []T, v value) (_ []T, err error) {
	if v.kind() != "array" {
		x, ok := v.number()
		if !ok {
			return out, fmt.Errorf("holds %s, which is not a number", show(v))
		}
		return append(out, T(x)), nil
	}
	for element := range v.elements {
		if out, err = appendNumbers(out, element); err != nil {
			break
		}
	}
	return out, err
}

func show(v value) string {
	const limit = 60
	if len(v) == 0 {
		return "null"
	} else if len(v) > limit {
		return strings.ToValidUTF8(string(v[:limit]), "") + "..."
	}
	return strings.ToValidUTF8(string(v), "")
}
