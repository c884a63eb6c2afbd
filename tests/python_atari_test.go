package tests

import (
	"fmt"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

var twoUpdates = []string{"steps=128", "ppo.batch=64", "ppo.minibatch=64", "ppo.epochs=1", "eval.keep=last"}

func (r result) config() config.Config {
	r.t.Helper()
	settings, err := rundir.ReadSettings(r.Run)
	if err != nil {
		r.t.Fatal(err)
	}
	c, _ := config.FromStored(settings)
	return c
}

func TestAtariGetsThePreparationThatItLacks(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{
		"skips frames":  {"{[84 84] true 4 false} 1 true", "AtariEnv"},
		"every frame":   {"{[84 84] true 4 true} 4 true", "AtariEnv", "env.frameskip=1"},
		"wrapper skips": {"{[84 84] true 2 false} 1 true", "skipping", "image.stack=2"},
		"prepared":      {"{[] false 1 false} 1 false", "cropped"},
	}, func(t *testing.T, c []string) {
		got := train(t, "arcade.py:"+c[1], append(c[2:], twoUpdates...)...).finished().config()
		if got := fmt.Sprint(got.Image, got.ActionRepeat, got.Normalize.RewardSign); got != c[0] {
			t.Errorf("image, action_repeat and normalize.reward_sign are %s; want %s", got, c[0])
		}
	})
}

func TestAtariLearnsFromSignsAndReportsItsScore(t *testing.T) {
	t.Parallel()
	settings := append([]string{"normalize.rewards=false", "image.size=[12,12]"}, twoUpdates...)
	small := train(t, "arcade.py:AtariEnv", append(settings, "env.prize=0.5")...).finished()
	large := train(t, "arcade.py:AtariEnv", append(settings, "env.prize=50", "workers=2")...).finished()
	if small.weights() != large.weights() || small.MeanReturn == 0 || large.MeanReturn != 100*small.MeanReturn {
		t.Errorf("the weights differ, or the returns %v and %v are not in proportion", small.MeanReturn, large.MeanReturn)
	}
}

func TestAtariWithoutStickyActionsBeginsAfterNoOps(t *testing.T) {
	t.Parallel()
	r := train(t, "arcade.py:AtariEnv", append([]string{"env.frameskip=1", "env.repeat_action_probability=0.0",
		"env.free=true", "env.prize=1", "image.size=[12,12]"}, twoUpdates...)...).finished()
	// Of 64 frames, from 0 to 30 have gone by.
	if frames := r.eval("workers=1").MeanReturn; frames < 42 || frames > 56 {
		t.Errorf("an episode has %v frames on average", frames)
	}
}
