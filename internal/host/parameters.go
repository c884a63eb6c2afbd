package host

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// AppendParameters writes an episode's values as a JSON object. A real number always has a point or an exponent,
// so that 1.0 does not arrive as 1.
func AppendParameters(out []byte, values map[string]any) []byte {
	out = append(out, '{')
	for i, name := range slices.Sorted(maps.Keys(values)) {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(AppendText(out, name), ':')
		switch v := values[name].(type) {
		case string:
			out = AppendText(out, v)
		case float64:
			text := strconv.FormatFloat(v, 'g', -1, 64)
			if !strings.ContainsAny(text, ".e") {
				text += ".0"
			}
			out = append(out, text...)
		default:
			out = fmt.Append(out, v)
		}
	}
	return append(out, '}')
}

// AppendText writes a JSON string in ASCII alone, which is all that Godot's plugin reads.
func AppendText(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return append(out, '"')
}
