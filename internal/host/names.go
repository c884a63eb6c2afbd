package host

import "strings"

// maxNames bounds the names that are remembered, and maxName the bytes in one.
const maxNames, maxName = 1024, 200

// Names interns the names that arrive in every step, so that they are not allocated each time.
type Names struct{ known map[string]string }

// Of gives the name in raw as valid text of a bounded length.
func (n *Names) Of(raw []byte) string {
	raw = raw[:min(len(raw), maxName)]
	if name, ok := n.known[string(raw)]; ok {
		return name
	}
	if n.known == nil || len(n.known) == maxNames {
		n.known = map[string]string{}
	}
	name := strings.ToValidUTF8(string(raw), "\uFFFD")
	n.known[string(raw)] = name
	return name
}
