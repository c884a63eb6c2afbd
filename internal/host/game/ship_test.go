package game_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/surefoot-rl/surefoot"
)

// playLookAlike is a corridor of three cells that look the same, of which the middle one swaps the keys.
func (g fake) playLookAlike() {
	defer func() { _ = g.Close() }()
	g.answer(reset)
	cell, age := 0, 0
	for kind, body := g.receive(); kind == step; kind, body = g.receive() {
		key := math.Float32frombits(binary.LittleEndian.Uint32(body[len(body)-4:]))
		if (key == 1) != (cell == 1) {
			cell++
		} else {
			cell = max(0, cell-1)
		}
		var ending []byte
		age++
		if cell == 3 || age == 40 {
			ending = pack(end, u32(0), []byte{3}, u32(0))
			cell = 0
			age = 0
		}
		g.send(pack(frame, pack(reward, u32(0), f64(-1)), ending, asking(0)))
	}
}

func TestThePolicyToShipIsChosenInAGameThatCannotBeStartedApart(t *testing.T) {
	t.Parallel()
	trainer := listen(t, surefoot.Settings{"steps": 20_000, "ppo.batch": 1000})
	go enter(t, trainer).playLookAlike()
	if r := trainer.Finished(); r.Shipped == nil || !r.Shipped.Draws || r.Steps != 20_000 || len(r.Findings) > 0 {
		t.Errorf("got %+v, shipping %+v", r, r.Shipped)
	}
}
