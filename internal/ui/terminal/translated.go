package terminal

import (
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// Translated shows the keys in a file of ML-Agents' settings that do not apply as they are written.
func Translated(w io.Writer, notes []results.Note) {
	const width = 110
	if len(notes) == 0 {
		return
	}
	printLine(w, "The file's settings apply as they are written, except for these:")
	for _, note := range notes {
		line := bold.Render(shell.Printable(strings.Join(note.Keys, ", "))+":") + " " + shell.Printable(note.Text)
		printLine(w, "  %s", strings.ReplaceAll(lipgloss.Wrap(line, width, ""), "\n", "\n    "))
	}
}
