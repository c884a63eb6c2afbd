package game_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
)

// The trainer gives its slots out in another order than a game does its numbers.
func TestARewardFindsTheAgentThatLastHadItsNumber(t *testing.T) {
	t.Parallel()
	const terminated = 3
	ending := func(number uint32) []byte { return pack(end, u32(number), []byte{terminated}, u32(0)) }
	member := pack(joinTeam, u32(0), u32(3), []byte("red"), u32(5), []byte("earlydefault"))
	episode := [][]byte{
		slices.Concat(member, asking(0)),
		ending(0),
		slices.Concat(joining(1, "late", "default"), asking(1)), // it gets the slot that number 0 had
		slices.Concat(pack(reward, u32(0), f64(5)), pack(over, []byte{terminated})),
	}
	trainer := listen(t, surefoot.Settings{"groups.early.agents": "early"})
	g := dial(t, trainer, opening(1, strings.Replace(plainHello, "true", "false", 1)))
	g.expect(welcome)
	for i := 0; ; i++ {
		if kind, _ := g.receive(); kind != reset && kind != step {
			break
		}
		g.send(pack(frame, episode[i%len(episode)]))
	}
	_ = g.Close()
	r := trainer.Finished()
	if early, late := *r.Groups["early"].MeanReturn, *r.Groups["default"].MeanReturn; early != 5 || late != 0 {
		t.Errorf("the one that left had %v, and the one in its slot %v", early, late)
	}
}

func TestAStateIsAskedForOnlyIfItIsRead(t *testing.T) {
	t.Parallel()
	for reads, want := range map[bool]string{true: string(pack(wantsState)), false: ""} {
		trainer := listen(t, surefoot.Settings{"critic.state": reads})
		g := dial(t, trainer, opening(1, strings.Replace(plainHello, "{", `{"state":[{"name":"s","kind":"floats"}],`, 1)))
		if got := g.expect(welcome); got != want {
			t.Errorf("with critic.state=%t, the welcome is %q", reads, got)
		}
		g.expect(reset)
		g.send(pack(frame, joining(0, "solo", "default"), asking(0), pack(state, u32(1), f32(1))))
		g.expect(step)
		g.play(step)
		wantFinding(t, trainer.Finished(), "", "")
	}
}
