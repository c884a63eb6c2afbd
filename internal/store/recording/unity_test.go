package recording

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// testdata/Player.demo was written by the Agent and the DemonstrationWriter of ML-Agents 3.0.0, outside Unity.
// Its player has three decisions a life. The first branch's choice is the pair of rows that is lit in its picture,
// counted from the bottom, and the continuous action is the first value in its buffer. On its third decision it
// chooses an option that its mask forbids.
func readDemo(t testing.TB) []byte {
	raw, err := os.ReadFile("testdata/Player.demo")
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestEachObservationOfADemoGetsTheActionThatAnsweredIt(t *testing.T) {
	r, err := ParseUnity(t.Context(), readDemo(t))
	if err != nil {
		t.Fatal(err)
	}
	var endings []env.Ending
	s := r.Group("Player")
	buffer, eye := s.Observation[0], s.Observation[1]
	for _, l := range r.Lives {
		endings = append(endings, l.Ending)
		_ = l.EachObservation(s, func(step int, obs []float32) error {
			action, legal := l.Action[3*step:], l.Legal[6*step+3:][:3]
			row := 5 - 2*int(action[1])
			if newest := eye.Pixels(obs[buffer.Size():])[row*8*2+1]; newest != 255 || obs[0] != 1 || obs[1] != action[0] {
				t.Errorf("step %d has the action %v, the buffer %v and the pixel %d", step, action[:3], obs[:3], newest)
			}
			if legal[1] != (step == 2) {
				t.Errorf("on step %d, the second branch allows %v", step, legal)
			}
			return nil
		})
	}
	if want := []env.Ending{env.Terminated, env.Truncated, env.Dropped}; !slices.Equal(endings, want) {
		t.Errorf("the lives end as %v", endings)
	}
	if rewards := r.Lives[0].Reward; !slices.Equal(rewards, []float32{0, 0, 3}) {
		t.Errorf("the first life's rewards are %v", rewards)
	}
}

func TestADamagedDemoIsRefused(t *testing.T) {
	raw := readDemo(t)
	behaviour := &unitygame.Behaviour{Key: "Walker", Branches: []int{2}}
	walker := unitygame.Agent{Behaviour: behaviour, Sensors: unitygame.Vector(1)}
	pair := []unitygame.Agent{walker, walker}
	walker.Behaviour = &unitygame.Behaviour{Key: "Walker", Branches: []int{1 << 16}}
	const many = 1<<14 + 1
	manyMasks := unitygame.Demo(slices.Repeat([]unitygame.Agent{walker}, many), slices.Repeat([][]float32{{0}}, many))
	for phrase, damaged := range map[string][]byte{
		"not a demonstration":      []byte("version https://git-lfs.github.com/spec/v1\noid sha256:0123\n"),
		"the file ends too soon":   raw[:len(raw)/2],
		"format version 2":         slices.Concat(raw[:2], []byte{2}, raw[3:]),
		"1.0 GiB of masks":         manyMasks,
		"has no steps":             unitygame.Demo(pair[:1], [][]float32{{0}}),
		"its action has 2 values":  unitygame.Demo(pair, [][]float32{{0}, {1, 1}}),
		"is none of its values, w": unitygame.Demo(pair, [][]float32{{0}, {5}}),
	} {
		if _, err := ParseUnity(t.Context(), damaged); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q; got %v", phrase, err)
		}
	}
}

func FuzzUnity(f *testing.F) {
	f.Add(readDemo(f))
	f.Fuzz(func(t *testing.T, raw []byte) { _, _ = ParseUnity(t.Context(), raw) })
}
