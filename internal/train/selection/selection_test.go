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
