package normalize

import (
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

func TestAnOffsetIsPutBackWhereItPaysForStayingAlive(t *testing.T) {
	life := func(steps int, ending env.Ending) *trajectory.Segment {
		return &trajectory.Segment{Reward: make([]float32, steps), Ending: ending}
	}
	var o Offset
	o.Find([]float32{1000, 1001, 1000})
	alike := []*trajectory.Segment{life(10, env.Terminated), life(10, env.Terminated), life(8, env.Running)}
	if o.Follow(alike) || o.Value != 1000 || o.Lifetime() != 10 {
		t.Errorf("with lives of one length, the offset is %+v", o)
	}
	if !o.Follow([]*trajectory.Segment{life(10, env.Truncated)}) || o.Value != 0 {
		t.Errorf("after a life that could have gone on, it is %+v", o)
	}
	if o.Find([]float32{1000, 1001, 1000}); o.Value != 0 {
		t.Errorf("it was found again, as %+v", o)
	}
}

func TestOnlyAConstantThatDwarfsTheDifferencesIsAnOffset(t *testing.T) {
	for _, c := range []struct{ usual, rare, want float32 }{{-500, -499, -500}, {-1, 0, 0}, {-1, -1, 0}, {0, 1, 0}} {
		var o Offset
		if o.Find(append(slices.Repeat([]float32{c.usual}, 99), c.rare)); o.Value != c.want {
			t.Errorf("%+v: the offset is %v", c, o.Value)
		}
	}
}
