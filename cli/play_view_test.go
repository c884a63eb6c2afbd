package cli

import (
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func TestAPlayerSeesAnImageDrawn(t *testing.T) {
	board := env.Image("board", 2, 2, 1)
	turn := env.Turn{Fields: []env.Field{board, env.Floats("clock")}, Obs: []float32{0, 7}}
	copy(board.Pixels(turn.Obs), []byte{255, 0, 128, 255})
	if got, want := describeView(turn), "You see:\nboard:\n@@  \n++@@\nclock: [7]\n"; got != want {
		t.Errorf("it shows %q", got)
	}
}
