package orchard

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// pick is the baseline, and sees only what a policy sees. It swerves from a rock that is close ahead,
// and otherwise steers for the nearest apple, which is the one lowest in the picture.
func pick(pixels []byte, size int) int {
	const rockIsClose, rockIsAhead, aim = 0.55, 0.2, 0.08 // as shares of the picture
	if across, down := lowest(pixels, size, rock); down > rockIsClose && math.Abs(across) < rockIsAhead {
		return towards(-across)
	}
	across, down := lowest(pixels, size, apple)
	if down == 0 || math.Abs(across) < aim {
		return straight
	}
	return towards(across)
}

// picker is pick as a controller.
func picker(t env.Turn) error {
	camera := t.Fields[0]
	t.Action[0] = float32(pick(camera.Pixels(t.Obs), camera.Shape[0]))
	return nil
}

func towards(across float64) int {
	if across < 0 {
		return left
	}
	return right
}

// lowest finds the lowest stretch of a colour: how far right of the middle and how far down it is, as shares of
// the picture. If there is none, both are 0.
func lowest(pixels []byte, size int, shade colour) (across, down float64) {
	matches := func(pixel int) bool { return colour(pixels[3*pixel:]) == shade }
	for last := size*size - 1; last >= 0; last-- {
		if !matches(last) {
			continue
		}
		first := last
		for first%size > 0 && matches(first-1) {
			first--
		}
		middle := float64(first%size+last%size+1) / 2
		return middle/float64(size) - 0.5, float64(last/size+1) / float64(size)
	}
	return 0, 0
}
