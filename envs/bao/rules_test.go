package bao

import (
	"math/rand/v2"
	"testing"
)

func TestLegalMoves(t *testing.T) {
	var singles ring
	for pit := range singles {
		singles[pit] = 1
	}
	for name, c := range map[string]struct {
		ring ring
		want moveSet
	}{
		"heaps come first":            {ring{0: 1, 4: 2, 23: 9}, 1<<4 | 1<<23},
		"a single needs an empty pit": {ring{3: 1, 4: 1, 9: 1}, 1<<4 | 1<<9},
		"the ring closes":             {ring{0: 1, 23: 1}, 1 << 0},
		"singles everywhere":          {singles, 0},
		"no seeds":                    {ring{}, 0},
	} {
		if got := c.ring.moves(); got != c.want {
			t.Errorf("%s: got %024b, want %024b", name, got, c.want)
		}
	}
}

func TestSowingAndCapture(t *testing.T) {
	for name, c := range map[string]struct {
		before     position
		pit        int
		own, other ring
		captured   int
	}{
		"the outer row takes nothing": {position{ring{0: 2}, ring{9: 1, 14: 1}}, 0, ring{1: 1, 2: 1}, ring{9: 1, 14: 1}, 0},
		"a second lap":                {position{ring{22: 2, 0: 1}, ring{5: 1}}, 22, ring{23: 1, 1: 1, 2: 1}, ring{5: 1}, 0},
		"both pits of the column": {
			position{ring{10: 2}, ring{23: 3, 0: 2, 1: 1}}, 10, ring{11: 1, 12: 1}, ring{1: 1}, 5,
		},
		"an empty inner pit shields": {position{ring{10: 2}, ring{0: 2}}, 10, ring{11: 1, 12: 1}, ring{0: 2}, 0},
	} {
		next, captured, endless := c.before.after(c.pit)
		if next != (position{Own: c.other, Other: c.own}) || captured != c.captured || endless {
			t.Errorf("%s: got %v, %d captured, endless %v", name, next, captured, endless)
		}
	}
}

func TestAFullCircuitSowsTheEmptiedPit(t *testing.T) {
	r := ring{5: pits}
	if last, endless := r.sow(5); last != 5 || endless || r[5] != 1 || r.seeds() != pits {
		t.Errorf("sowing ended in pit %d, leaving %v", last, r)
	}
}

// wander gives the positions of a random game.
func wander(rng *rand.Rand) (game []position) {
	for p := opening(); p.Own.moves() != 0 && len(game) < 400; {
		if pit := rng.IntN(pits); p.Own.moves().has(pit) {
			game = append(game, p)
			p, _, _ = p.after(pit)
		}
	}
	return game
}

func TestSeedsLeaveOnlyByCapture(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		for _, p := range wander(rng) {
			for moves := p.Own.moves(); moves != 0; {
				pit := moves.pop()
				next, captured, _ := p.after(pit)
				if next.Other.seeds() != p.Own.seeds() || next.Own.seeds()+captured != p.Other.seeds() {
					t.Fatalf("pit %d of %v gave %v and %d captured", pit, p, next, captured)
				}
			}
		}
	}
}
