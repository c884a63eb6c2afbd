package orchard

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

// meanReturn plays 100 episodes.
func meanReturn(t *testing.T, scripted bool, player env.Opponent) (mean float64) {
	t.Helper()
	const episodes = 100
	o := &orchard{camera: newCamera(48), scripted: scripted}
	turn := env.Turn{
		Fields: []env.Field{o.camera.field},
		Obs:    make([]float32, o.camera.field.Size()), Action: make([]float32, 1), Rand: rand.New(rand.NewPCG(1, 2)),
	}
	for seed := range uint64(episodes) {
		_ = o.Reset(seed)
		for end := env.Running; end == env.Running; {
			o.Observe(turn.Obs, nil)
			if err := player(turn); err != nil {
				t.Fatal(err)
			}
			var reward float64
			reward, end, _ = o.Step(turn.Action)
			mean += reward / episodes
		}
	}
	return mean
}

func TestBaselines(t *testing.T) {
	random := func(turn env.Turn) error {
		turn.Action[0] = float32(turn.Rand.IntN(3))
		return nil
	}
	chance, picker := meanReturn(t, false, random), meanReturn(t, false, Definition.Controllers["picker"])
	t.Logf("random steering returns %.1f, and the picker %.1f", chance, picker)
	if math.Abs(chance) > 1 || math.Abs(picker-13.6) > 0.5 {
		t.Error("that is not what the manual says")
	}
	if scripted := meanReturn(t, true, random); scripted != picker {
		t.Errorf("env.scripted returns %v, and the picker %v", scripted, picker)
	}
}

func TestThePickerFindsAnAppleAtEverySize(t *testing.T) {
	for size := minSize; size <= 70; size++ {
		for want, side := range map[int]float64{left: 1, straight: 0, right: -1} {
			o := &orchard{camera: newCamera(size)}
			for i := range o.Things {
				o.Things[i] = point{-3, 0}
			}
			o.Things[0] = point{2, side}
			obs := make([]float32, o.camera.field.Size())
			o.Observe(obs, nil)
			if got := pick(o.camera.field.Pixels(obs), size); got != want {
				t.Fatalf("at size %d, with an apple %v to the left, it chose %d", size, side, got)
			}
		}
	}
}
