package game_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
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

// playLongLives has lives of 5,000 steps, in which nothing can be seen.
func (g fake) playLongLives(pay func(key, last float32) float64) {
	defer func() { _ = g.Close() }()
	g.answer(reset)
	age, last := 0, float32(0)
	for kind, body := g.receive(); kind == step; kind, body = g.receive() {
		key := math.Float32frombits(binary.LittleEndian.Uint32(body[len(body)-4:]))
		var ending []byte
		if age++; age%5000 == 0 {
			ending = pack(end, u32(0), []byte{3}, u32(0))
		}
		g.send(pack(frame, pack(reward, u32(0), f64(pay(key, last))), ending, asking(0)))
		last = key
	}
}

func TestLivesTooLongToPlayAreComparedByTheirRewardsPerStep(t *testing.T) {
	t.Parallel()
	testutil.Heavy(t)
	for draws, pay := range map[bool]func(key, last float32) float64{
		true:  func(key, last float32) float64 { return math.Abs(float64(key - last)) },
		false: func(key, _ float32) float64 { return float64(key) },
	} {
		trainer := listen(t, surefoot.Settings{"steps": 40_000, "ppo.batch": 4000, "ppo.epochs": 1, "eval.keep": "last"})
		go enter(t, trainer).playLongLives(pay)
		if r := trainer.Finished(); (r.Shipped != nil && r.Shipped.Draws) != draws {
			t.Errorf("it ships %+v; want drawing to be %v", r.Shipped, draws)
		}
	}
}
