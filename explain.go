package surefoot

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

//go:embed docs/findings.md
var findingsPage string

// Explain gives the manual's entry for a finding's code, in Markdown: its meaning, its usual causes and its cure.
func Explain(code string) (string, error) {
	entries := map[string]string{}
	for _, section := range strings.Split(findingsPage, "\n### ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		body, _, _ = strings.Cut(body, "\n## ")
		entries[strings.TrimSpace(heading)] = strings.TrimSpace(body)
	}
	if entry, ok := entries[strings.TrimSuffix(code, ":")]; ok {
		return entry, nil
	}
	codes := slices.Sorted(maps.Keys(entries))
	nearest := config.Nearest(code, codes)
	return "", finding.Refuse(fmt.Sprintf("there is no finding with the code %q; the nearest is %s", code, nearest),
		"The codes are: "+strings.Join(codes, ", "))
}
