package league

import (
	"math"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/rating"
)

const total = 20_000

// simulate has a learner play a match on each step, with a skill that follows from the share of the run that is done.
// The first seat is worth so much rating.
func simulate(seed seeds.Seed, firstSeat float64, skill func(done float64) float64) (l League) {
	const batch = 50
	c, rng := config.Defaults("ppo"), seed.Rand()
	c.Steps, c.SelfPlay.Latest, c.SelfPlay.Random = total, 0, 0
	l.Add(0, c.SelfPlay.Pool)
	for from := int64(0); from < total; from += batch {
		odds, results := l.Odds(c.SelfPlay.Priority), make([]rollout.Result, batch)
		for i := range results {
			r := &results[i]
			r.Seed = seed.Numbered(uint64(from) + uint64(i))
			r.Rival = odds.Draw(&c, r.Seed)
			ahead := skill(float64(from)/total) - skill(float64(r.Rival-1)/total)
			if policymap.Seat(&c, r.Seed) == 1 {
				ahead = -ahead
			}
			r.Sides[0].Lead = rating.Expected(ahead+firstSeat) - rng.Float64()
			r.Sides[1].Lead = -r.Sides[0].Lead
		}
		if l.Observe(&c, results, from+batch, false); Due(&c, from, from+batch) {
			l.Add(from+batch, c.SelfPlay.Pool)
			l.Release(nil)
		}
	}
	return l
}

func TestTheRatingFollowsTheSkillWhicheverSeatIsBetter(t *testing.T) {
	for _, firstSeat := range []float64{0, 100} {
		l := simulate(1, firstSeat, func(done float64) float64 { return 1000 * done })
		_, _, fell := l.Better()
		if math.Abs(l.Rating-1000) > 250 || !l.Improved || l.Flat() || fell {
			t.Errorf("with a first seat worth %v, a gain of 1,000 is rated %v: %+v", firstSeat, l.Rating, l)
		}
		selves := l.Summary(2).PastSelves
		if first, last := selves[0], selves[len(selves)-1]; first.Steps != 0 || last.Share < 10*first.Share {
			t.Errorf("the first self is %+v, and the last %+v", first, last)
		}
		for i, s := range selves[1:] {
			if gap := s.Steps - selves[i].Steps; gap > total/7 || len(l.Kept()) != 16 {
				t.Fatalf("the past selves are not spread over the run: %v", l.Kept())
			}
		}
		if even := l.Odds(0).Shares[0]; slices.Min(even) != slices.Max(even) {
			t.Errorf("with no priority, the shares are %v", even)
		}
	}
}

func TestOnlyALearnerThatCouldHaveShownProgressIsFlat(t *testing.T) {
	unchanging := func(float64) float64 { return 0 }
	for seed := range seeds.Seed(5) {
		l := simulate(seed, 150, unchanging)
		if _, _, fell := l.Better(); !l.Flat() || math.Abs(l.Rating) > 100 || fell {
			t.Errorf("a learner that never changes is rated %v: %+v", l.Rating, l)
		}
	}
	if l := simulate(1, 2000, unchanging); l.Flat() {
		t.Error("it is called flat, though the first seat always wins")
	}
	if l := simulate(1, 0, func(done float64) float64 { return 150 * done }); l.Flat() {
		t.Errorf("slow progress is called flat, with a score of %v", l.Score())
	}
}

func TestTheBestSelfIsFoundAfterACollapse(t *testing.T) {
	l := simulate(1, 0, func(done float64) float64 { return 1000 * min(done, 2.4-3*done) })
	if best, score, found := l.Better(); !found || math.Abs(float64(best.Steps)/total-0.6) > 0.15 || score > 0.2 {
		t.Errorf("the skill peaked at step %v, and the best self is %+v", 0.6*total, best)
	}
}

func TestARetiredSelfIsKeptUntilItsMatchEnds(t *testing.T) {
	var l League
	for _, steps := range []int64{0, 10, 20} {
		l.Add(steps, 2)
	}
	if l.Release([]int64{Rival(10)}); !slices.Contains(l.Kept(), 10) || slices.Contains(l.Odds(1).Rivals, Rival(10)) {
		t.Errorf("while it plays, the league is %+v", l)
	}
	if l.Release([]int64{Present}); !slices.Equal(l.Kept(), []int64{0, 20}) {
		t.Errorf("afterwards, the league is %+v", l)
	}
}
