package rollout

import (
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
)

// rivalry has each match meet a new rival, and notes every birth.
func rivalry(isEndless bool, births *[]Birth) func(*Collector, *Controller) {
	return func(c *Collector, _ *Controller) {
		drawn, mapping := int64(0), c.PolicyMapping
		c.Endless, c.Opposed, c.Rounds = isEndless, true, true
		c.Rival = func(seeds.Seed) int64 {
			drawn++
			return drawn
		}
		c.PolicyMapping = func(b Birth) (*Controller, error) {
			if b.Name == "blue" {
				*births = append(*births, b)
			}
			return mapping(b)
		}
	}
}

// skirmish has the stage's keeper on one side, and blue on the other. Blue is born again on every third step.
func skirmish(f *env.Frame, step int) {
	if step == 0 {
		f.JoinTeam("blue", "g", "b")
	} else if step%3 == 0 {
		f.End(1, env.Terminated)
	}
	show(f, 1, step)
}

func rivalsOf(births []Birth) (rivals []int64) {
	for _, b := range births {
		rivals = append(rivals, b.Rival)
	}
	return rivals
}

func TestOneRivalPlaysAWholeMatch(t *testing.T) {
	var births []Birth
	c, _ := staged(t, 7, 1, rivalry(false, &births), func(f *env.Frame, step int) {
		if skirmish(f, step); step == 7 {
			f.RewardTeam("b", 2)
			f.Over(env.Terminated)
		}
	})
	results := c.Results()
	if !slices.Equal(rivalsOf(births), []int64{1, 1, 1}) || len(results) != 1 || results[0].Rival != 1 {
		t.Fatalf("the births are %+v, and the results %+v", births, results)
	}
	if blue := results[0].Sides[births[0].Side]; blue.Told || blue.Lead != 2 {
		t.Errorf("the match went %+v", blue)
	}
}

func TestAVerdictEndsARoundAndHandsTheLivingOver(t *testing.T) {
	var births []Birth
	c, got := staged(t, 8, 8, rivalry(true, &births), func(f *env.Frame, step int) {
		skirmish(f, step)
		if step == 1 || step == 7 {
			f.Win("b")
		}
	})
	results := c.Results()
	if !slices.Equal(rivalsOf(births), []int64{1, 2, 2, 2, 3}) || len(results) != 2 || results[1].Steps != 6 {
		t.Fatalf("the rivals are %v, and the results %+v", rivalsOf(births), results)
	}
	if blue := results[1].Sides[births[0].Side]; blue.Wins != 1 || results[1].Seed != births[1].Match {
		t.Errorf("the second round went %+v", results[1])
	}
	if births[0].Match == births[1].Match || got.steps[0].Next != 1 || got.steps[2].Next != 3 {
		t.Errorf("the rounds have one seed, or a life that goes on does not bootstrap: %+v", got.steps)
	}
}

func TestWithNoVerdictsARoundEndsWithASideOrWithTime(t *testing.T) {
	var births []Birth
	c, _ := staged(t, 7, 7, rivalry(true, &births), skirmish)
	if !slices.Equal(rivalsOf(births), []int64{1, 2, 3}) || len(c.Results()) != 2 {
		t.Errorf("the rivals are %v, and the results %+v", rivalsOf(births), c.Results())
	}
	births = nil
	c, _ = staged(t, roundSteps+1, roundSteps+1, rivalry(true, &births), func(f *env.Frame, step int) {
		if step == 0 {
			f.JoinTeam("blue", "g", "b")
		}
		show(f, 1, step)
	})
	if !slices.Equal(rivalsOf(births), []int64{1, 2}) || !slices.Equal(c.Rivals(), []int64{2}) {
		t.Errorf("with lives that never end, the rivals are %v, and now %v", rivalsOf(births), c.Rivals())
	}
}

func TestATeamsPayBeforeAMembersFirstActionIsScored(t *testing.T) {
	scored := func(c *Collector, _ *Controller) { c.Opposed, c.Scored = true, true }
	c, got := staged(t, 3, 3, scored, func(f *env.Frame, step int) {
		switch step {
		case 0:
			f.JoinTeam("late", "g", "b")
			f.JoinTeam("never", "g", "b")
		case 1:
			f.RewardTeam("b", 5)
		case 2:
			show(f, 1, 0)
		case 3:
			f.Over(env.Terminated)
		}
	})
	if results := c.Results(); !slices.Contains(got.returns, 5) || results[0].Sides[0].Total != 10 {
		t.Errorf("the returns are %v, and the results %+v", got.returns, results)
	}
}
