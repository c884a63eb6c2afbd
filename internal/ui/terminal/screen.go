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
	drawn    int // lines to redraw
}

func newScreen(out io.Writer) screen {
	s := screen{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		lipgloss.EnableLegacyWindowsANSI(file)
		s.terminal, s.colours = file, colorprofile.NewWriter(file, os.Environ())
		s.colours.Profile = max(s.colours.Profile, colorprofile.ASCII) // which keeps the cursor's moves
	}
	return s
}

// size is the room for drawing.
func (s *screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	return min(width-1, 100), height
}

// erasure moves the cursor back over what was drawn, and clears it.
func (s *screen) erasure() string {
	if s.drawn == 0 {
		return ""
	}
	defer func() { s.drawn = 0 }()
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", s.drawn)
}

func (s *screen) erase() { _, _ = io.WriteString(s.out, s.erasure()) }

// redraw makes one write, with no line that wraps, so that it neither flickers nor creeps.
func (s *screen) redraw(lines []string, width int) {
	var frame strings.Builder
	frame.WriteString(s.erasure())
	for _, line := range append(lines, "") {
		frame.WriteString(lipgloss.NewStyle().MaxWidth(width).Render(line) + "\n")
		s.drawn += 1 + strings.Count(line, "\n")
	}
	_, _ = s.colours.WriteString(frame.String())
}

func bar(width int, share float64) string {
	filled := int(float64(width) * min(1, share))
	return accent.Render(strings.Repeat("━", filled)) + faint.Render(strings.Repeat("─", width-filled))
}
