package selection

import (
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/rollout"
)

func TestTwoUnluckyEpisodesDoNotRuleOutDrawingActions(t *testing.T) {
	var spread returns
	for i := range 100 {
		spread.add("default", rollout.Life{Return: float64(i % 2)})
	}
	s := &Selection{history: &History{Open: spread, High: 1}, newest: &entrant{episodes: []float64{0, 1}}}
	drawing := &entrant{draws: true, episodes: []float64{1, 0}}
	challengers := []*entrant{drawing}
	for range 3 {
		challengers = append(challengers, &entrant{earlier: &candidate{Returns: spread}, episodes: []float64{1, 1}})
	}
	s.history.Open.add("default", rollout.Life{Return: -10}) // so that the earlier ones lead in training too
	if kept := s.betterHalf(challengers); len(kept) != 3 || !slices.Contains(kept, drawing) {
		t.Errorf("%d are kept, and the one that draws: %v", len(kept), slices.Contains(kept, drawing))
	}
}
