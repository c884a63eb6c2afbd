package config

import "testing"

func TestSuitLeavesWhatWasChosen(t *testing.T) {
	c := Defaults(DefaultAlgo)
	c.NoteGiven(Settings{"ppo.epochs": c.PPO.Epochs})
	c.PPO.Batch = 7
	c.Suit(Settings{"ppo.epochs": 3, "ppo.batch": 9, "ppo.minibatch": 5})
	c.Suit(Settings{"ppo.minibatch": 6})
	if p := c.PPO; p.Epochs != Defaults(DefaultAlgo).PPO.Epochs || p.Batch != 7 || p.Minibatch != 5 {
		t.Errorf("the settings became %+v", p)
	}
}

func TestOnlyARunThatMetRewardsPassesOnTheirSign(t *testing.T) {
	for recordings, want := range map[string]bool{"[]": true, "['a.sfrec']": false} {
		settings, err := Parse("a run", []byte("normalize.reward_sign = false\nimitate.recordings = "+recordings))
		if _, inherited := settings.Inherited()["normalize.reward_sign"]; err != nil || inherited != want {
			t.Errorf("with the recordings %s, inherited is %v; %v", recordings, inherited, err)
		}
	}
}
