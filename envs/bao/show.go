package bao

import (
	"fmt"
	"strconv"
	"strings"
)

// MoveName implements env.Playable. A move is the number of its pit.
func (*game) MoveName(choice int) string { return strconv.Itoa(choice) }

// Show implements env.Playable. The viewer's rows are the lower two.
func (g *game) Show(slot int) string {
	own, other := g.Position.Own, g.Position.Other
	if slot != g.mover() {
		own, other = other, own
	}
	// These give the pit that the viewer sees in a column, from the left.
	outer := func(column int) int { return column }
	inner := func(column int) int { return pits - 1 - column }
	farOuter := func(column int) int { return outer(columns - 1 - column) }
	farInner := func(column int) int { return inner(columns - 1 - column) }

	return strings.Join([]string{
		fmt.Sprintf("  Opponent (%s): %d on the board, %d captured",
			seats[1-slot], other.seeds(), allSeeds-own.seeds()),
		"",
		labels(farOuter),
		border("┌", "─", "┬", "┐"),
		row(&other, farOuter, "←"),
		border("├", "─", "┼", "┤"),
		row(&other, farInner, "→"),
		border("╘", "═", "╧", "╛"),
		labels(inner),
		border("╒", "═", "╤", "╕"),
		row(&own, inner, "←"),
		border("├", "─", "┼", "┤"),
		row(&own, outer, "→"),
		border("└", "─", "┴", "┘"),
		labels(outer),
		"",
		fmt.Sprintf("  You (%s): %d on the board, %d captured", seats[slot], own.seeds(), allSeeds-other.seeds()),
		"  " + g.describeLastMove(slot),
		"",
	}, "\n")
}

func border(left, line, joint, right string) string {
	cell := strings.Repeat(line, 4)
	return "  " + left + strings.Repeat(cell+joint, columns-1) + cell + right
}

func labels(pitAt func(column int) int) string {
	line := " "
	for column := range columns {
		line += fmt.Sprintf("%5d", pitAt(column))
	}
	return line
}

// row draws the counts, and the way that seeds are sown along them.
func row(r *ring, pitAt func(column int) int, arrow string) string {
	line := "  │"
	for column := range columns {
		count := "·"
		if seeds := r[pitAt(column)]; seeds > 0 {
			count = strconv.Itoa(int(seeds))
		}
		line += fmt.Sprintf("%3s │", count)
	}
	return line + " " + arrow
}

// describeLastMove tells it from the side of the agent in a slot.
func (g *game) describeLastMove(slot int) string {
	if slot == g.mover() {
		return g.lastMove("Your opponent")
	}
	return g.lastMove("You")
}

func (g *game) lastMove(who string) string {
	if g.Plies == 0 {
		return "No moves yet."
	}
	text := fmt.Sprintf("%s played pit %d", who, g.LastPit)
	if g.LastCaptured > 0 {
		text += fmt.Sprintf(" and captured %d", g.LastCaptured)
	}
	return text + [...]string{
		playing:     ".",
		won:         ". That wins the game.",
		endlessMove: ". That move never ends, so the game is drawn.",
		endlessGame: ". This position has come before, so the game is drawn.",
	}[g.Outcome]
}
