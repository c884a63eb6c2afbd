package rollout

import (
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Each agent shows its own slot, so a row tells whom it was made from.
func TestACriticSeesOnlyTheLivingMatesOfItsOwnTeam(t *testing.T) {
	const slots = 24
	element := schema.New(env.Group{Observation: []env.Field{env.Floats("slot")}})
	rng, teams := rand.New(rand.NewPCG(1, 2)), []string{"", "red", "blue"}
	var r roster
	var teamOf [slots]string // empty for the dead
	for range 200 {
		for range rng.IntN(6) {
			teamOf[rng.IntN(slots)] = teams[rng.IntN(len(teams))]
		}
		sizes, sums := map[string]int{}, map[string]int{}
		for slot, team := range teamOf {
			sizes[team]++
			sums[team] += slot
			if team == "" {
				r.remove(slot)
			} else {
				r.set(slot, squadKey{Team: team}, []float32{float32(slot)})
			}
		}
		for slot, team := range teamOf {
			if team == "" {
				continue
			}
			row := r.appendSquad(nil, squadKey{Team: team}, element, slot)
			size, mean, seen := int(row[0]), row[1], int(row[2])
			if size != sizes[team] || mean != float32(float64(sums[team])/float64(size)) || seen != min(size-1, model.MaxMates) {
				t.Fatalf("slot %d has the row %v among %q", slot, row, teamOf)
			}
			met := map[int]bool{slot: true}
			for _, shown := range row[3:][:seen] {
				if teamOf[int(shown)] != team || met[int(shown)] {
					t.Fatalf("slot %d sees %v among %q", slot, row[3:], teamOf)
				}
				met[int(shown)] = true
			}
		}
	}
}
