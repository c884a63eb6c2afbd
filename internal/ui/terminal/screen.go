package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"
)

// screen redraws some lines in place, on a terminal.
type screen struct {
	out      io.Writer
	terminal *os.File // nil in a pipe
	colours  *colorprofile.Writer
	drawn    int // the number of lines that the next redraw replaces
}

func newScreen(out io.Writer) screen {
	s := screen{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		lipgloss.EnableLegacyWindowsANSI(file)
		s.terminal = file
		s.colours = colorprofile.NewWriter(file, os.Environ())
		s.colours.Profile = max(s.colours.Profile, colorprofile.ASCII) // a lower profile would drop cursor movements
	}
	return s
}

// size gives the columns and rows that may be drawn in.
func (s *screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	return min(width-1, 100), height
}

// takeEraseCodes gives the escape codes that erase what was drawn. The caller must write them.
func (s *screen) takeEraseCodes() string {
	if s.drawn == 0 {
		return ""
	}
	codes := fmt.Sprintf("\r\x1b[%dA\x1b[J", s.drawn) // move up, and clear the rest of the screen
	s.drawn = 0
	return codes
}

func (s *screen) erase() { _, _ = io.WriteString(s.out, s.takeEraseCodes()) }

// redraw replaces what was drawn. It writes once, to avoid flicker. It cuts long lines, because a wrapped line
// would not be erased completely.
func (s *screen) redraw(lines []string, width int) {
	var frame strings.Builder
	frame.WriteString(s.takeEraseCodes())
	for _, line := range append(lines, "") {
		frame.WriteString(lipgloss.NewStyle().MaxWidth(width).Render(line) + "\n")
		s.drawn += 1 + strings.Count(line, "\n")
	}
	_, _ = s.colours.WriteString(frame.String())
}

func progressBar(width int, share float64) string {
	filled := int(float64(width) * min(1, share))
	return accent.Render(strings.Repeat("━", filled)) + faint.Render(strings.Repeat("─", width-filled))
}
