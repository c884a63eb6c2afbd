package proc

import "strings"

// Tail keeps the last few thousand bytes written to it.
type Tail struct {
	text  []byte
	noise func(line string) bool // or nil
}

// Write implements io.Writer.
func (t *Tail) Write(text []byte) (int, error) {
	const kept = 4000
	t.text = append(t.text, text[max(0, len(text)-kept):]...)
	t.text = append(t.text[:0], t.text[max(0, len(t.text)-kept):]...)
	return len(text), nil
}

// Quote gives the last lines under a heading, for a message. It is empty if there are none.
func (t *Tail) Quote() string {
	text := strings.ReplaceAll(string(t.text), "\r\n", "\n")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	var kept []string
	for _, line := range lines[max(0, len(lines)-30):] {
		if line != "" && (t.noise == nil || !t.noise(line)) {
			kept = append(kept, "  "+line)
		}
	}
	if kept == nil {
		return ""
	}
	return "Its last output:\n" + strings.Join(kept, "\n")
}
