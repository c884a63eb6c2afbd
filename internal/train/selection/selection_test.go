package selection

import (
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/rollout"
)

func TestTwoUnluckyEpisodesDoNotRuleOutDrawingActions(t *testing.T) {
	var spread, higher returns
	for i := range 100 {
		spread.add("default", rollout.Life{Return: float64(i % 2)})
		higher.add("default", rollout.Life{Return: float64(i%2) + 0.3})
	}
	s := &Selection{history: &History{Open: spread, High: 1}, newest: &entrant{episodes: []float64{0, 1}}}
	drawing := &entrant{draws: true, episodes: []float64{1, 0}}
	challengers := []*entrant{drawing}
	for range 3 {
		challengers = append(challengers, &entrant{earlier: &candidate{Returns: higher}, episodes: []float64{1, 1}})
	}
	if kept := s.betterHalf(challengers); len(kept) != 3 || !slices.Contains(kept, drawing) {
		t.Errorf("%d are kept, and the one that draws: %v", len(kept), slices.Contains(kept, drawing))
	}
}

func TestASlightGainIsNotWorthUnsteadyPlay(t *testing.T) {
	for _, c := range []struct {
		best  float64
		drawn []float64
		draws bool
	}{
		{10, []float64{7, 11, 11, 11.4}, false},
		{10, []float64{8, 12, 12, 12}, true},
		{1000, []float64{1003, 1004, 1005, 1006}, true}, // slight only beside the return
		{0, append(make([]float64, 19), 1), true},       // slight only beside the spread
	} {
		s := &Selection{history: &History{}, newest: &entrant{rounds: 1}}
		drawing := &entrant{draws: true, rounds: 1}
		for i := range 10_000 {
			drawn := c.drawn[i%len(c.drawn)]
			s.newest.episodes = append(s.newest.episodes, c.best)
			s.newest.returns.add("default", rollout.Life{Return: c.best})
			drawing.episodes = append(drawing.episodes, drawn)
			drawing.returns.add("default", rollout.Life{Return: drawn})
		}
		s.history.Open = drawing.returns
		s.history.Low, s.history.High = c.best, c.best
		if draws := s.winner([]*entrant{drawing}) == drawing; draws != c.draws {
			t.Errorf("with %v against %v, drawing wins: %v", c.drawn, c.best, draws)
		}
	}
}
