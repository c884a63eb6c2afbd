package bao

import "math/bits"

const (
	columns  = 12
	pits     = 2 * columns // in one player's ring
	allSeeds = 2 * pits    // that one player starts with
)

// ring is one player's pits as they see them: the outer row from left to right, then the
// inner row from right to left. Sowing goes up the indices.
type ring [pits]uint8

// position is the board as the player to move sees it.
type position struct{ Own, Other ring }

// moveSet has one bit for each pit.
type moveSet uint32

func (m moveSet) has(pit int) bool { return pit >= 0 && pit < pits && m>>pit&1 != 0 }

// pop takes the lowest pit out of a set that is not empty.
func (m *moveSet) pop() int {
	pit := bits.TrailingZeros32(uint32(*m))
	*m &= *m - 1
	return pit
}

func opening() (p position) {
	for pit := range pits {
		p.Own[pit], p.Other[pit] = 2, 2
	}
	return p
}

// after gives the position that a move leaves to the other player, and the seeds that it took.
// An endless move leaves nothing to play on, so it gives the board as it stood.
func (p position) after(pit int) (next position, captured int, endless bool) {
	next = position{Own: p.Other, Other: p.Own}
	last, endless := next.Other.sow(pit)
	if endless || last < columns {
		return next, 0, endless
	}
	inner, outer := 3*columns-1-last, last-columns // the opponent's two pits in that column
	if next.Own[inner] > 0 {
		captured = int(next.Own[inner] + next.Own[outer])
		next.Own[inner], next.Own[outer] = 0, 0
	}
	return next, captured, false
}

// moves is empty for a player who has lost.
func (r *ring) moves() moveSet {
	var held, heaps moveSet
	for pit, seeds := range r {
		held |= moveSet(min(seeds, 1)) << pit
		heaps |= moveSet(min(seeds>>1, 1)) << pit
	}
	if heaps != 0 {
		return heaps
	}
	nextHeld := held>>1 | held&1<<(pits-1)
	return held &^ nextHeld
}

// sow plays laps from a pit until a last seed falls in an empty one, which it gives.
//
// A lap can be undone in only one way: walk back, taking a seed from each pit, to the first
// that is empty. So a move that never ends must come round to its own beginning, and watching
// for that one state proves it endless. The ring is then left as it was.
func (r *ring) sow(first int) (last int, endless bool) {
	start := *r
	for pit := first; ; {
		hand := r[pit]
		r[pit] = 0
		for ; hand > 0; hand-- {
			pit++
			if pit == pits {
				pit = 0
			}
			r[pit]++
		}
		if r[pit] == 1 {
			return pit, false
		}
		if r.readsAs(pit, &start, first) {
			*r = start
			return first, true
		}
	}
}

// readsAs reports whether two rings are equal, each read from its own pit.
func (r *ring) readsAs(from int, other *ring, otherFrom int) bool {
	for i := range pits {
		if r[(from+i)%pits] != other[(otherFrom+i)%pits] {
			return false
		}
	}
	return true
}

func (r *ring) seeds() (total int) {
	for _, seeds := range r {
		total += int(seeds)
	}
	return total
}
