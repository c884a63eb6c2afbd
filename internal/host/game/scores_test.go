package game_test

import (
	"context"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestAGameThatEndsBeforeTheLearnerMovesIsScored(t *testing.T) {
	t.Parallel()
	const outcome, lost, terminated = 129, 2, 3
	forfeit := func(trainer *testutil.Trainer) {
		g := dial(t, trainer, opening(1, `{"name":"duel","groups":[`+plainGroup+`]}`))
		defer func() { _ = g.Close() }()
		g.expect(welcome)
		for kind, _ := g.receive(); kind != 0 && kind != bye; kind, _ = g.receive() {
			switch kind {
			case reset:
				g.send(pack(frame, joining(0, "first", "default"), joining(1, "second", "default"), asking(0)))
			case step:
				paid := pack(reward, u32(1), f64(2))
				sent := pack(outcome, u32(0), []byte{lost})
				g.send(pack(frame, paid, sent, pack(over, []byte{terminated})))
			}
		}
	}
	trainer := listen(t, surefoot.Settings{"opponent": "random"})
	forfeit(trainer)
	run := trainer.Finished().Run
	scorer := testutil.Listen(t, func(ctx context.Context, _ func(surefoot.Progress)) (surefoot.Result, error) {
		second := surefoot.Settings{"seat": "second"}
		return surefoot.Evaluate(ctx, run, surefoot.EvalOptions{Episodes: 5, Settings: second})
	})
	forfeit(scorer)
	if g := scorer.Finished().Groups["default"]; g.Episodes != 5 || *g.MeanReturn != 2 || g.Wins != 5 {
		t.Errorf("scored %+v, %+v", g, g.Games)
	}
}
