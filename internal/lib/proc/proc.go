// Package proc holds what it takes to own another program: to end all that it starts, and to
// say how it died.
package proc

import "strings"

// Tail keeps the last few thousand bytes written to it.
type Tail struct{ text []byte }

// Write implements io.Writer.
func (t *Tail) Write(text []byte) (int, error) {
	const kept = 4000
	t.text = append(t.text, text[max(0, len(text)-kept):]...)
	t.text = append(t.text[:0], t.text[max(0, len(t.text)-kept):]...)
	return len(text), nil
}

// LastWords quotes the last lines for a message, but for those that noise, which may be nil, picks out.
func (t *Tail) LastWords(noise func(line string) bool) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(t.text), "\r\n", "\n")), "\n")
	var kept []string
	for _, line := range lines[max(0, len(lines)-30):] {
		if line != "" && (noise == nil || !noise(line)) {
			kept = append(kept, "  "+line)
		}
	}
	if kept == nil {
		return ""
	}
	return "Its last output:\n" + strings.Join(kept, "\n")
}
