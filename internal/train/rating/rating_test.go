package rating

import (
	"math"
	"math/rand/v2"
	"testing"
)

func tableOf(players int, record func(i, j int) Record) (table [][]Record) {
	for i := range players {
		table = append(table, make([]Record, players))
		for j := i + 1; j < players; j++ {
			table[i][j] = record(i, j)
		}
	}
	return table
}

func TestTwoPlayersAreRatedByTheirOdds(t *testing.T) {
	// With the one draw that is added, these are 10 to 1.
	ratings, errors := Fit(tableOf(2, func(int, int) Record { return Record{Games: 109, Points: 99.5} }))
	wantError := scale / math.Sqrt(110*10./11/11) / 2
	if math.Abs(ratings[0]-200) > 1e-4 || math.Abs(ratings[1]+200) > 1e-4 || math.Abs(errors[0]-wantError) > 1e-4 {
		t.Errorf("the ratings are %v, and their errors %v; want 200 and %v", ratings, errors, wantError)
	}
	if got := Performance([]Record{{Games: 110, Points: 100}}, []float64{-200}); math.Abs(got-200) > 0.01 {
		t.Errorf("the performance is %v", got)
	}
}

func TestPlayersWhoNeverLoseToTheNextAreInOrder(t *testing.T) {
	ratings, errors := Fit(tableOf(64, func(int, int) Record { return Record{Games: 1e6, Points: 1e6} }))
	for i := 1; i < len(ratings); i++ {
		if !(ratings[i-1]-ratings[i] > 400 && errors[i] > 0 && errors[i] < 1e5) {
			t.Fatalf("the ratings are %v, and their errors %v", ratings, errors)
		}
	}
}

func TestTheIntervalsHoldTheTrueRatings(t *testing.T) {
	const tournaments, games = 400, 40
	truth, rng, held := []float64{-300, -100, -50, 150, 300}, rand.New(rand.NewPCG(1, 2)), 0
	for range tournaments {
		ratings, errors := Fit(tableOf(len(truth), func(i, j int) Record {
			r := Record{Games: games}
			for range games {
				if rng.Float64() < Expected(truth[i]-truth[j]) {
					r.Points++
				}
			}
			return r
		}))
		for i, want := range truth {
			if math.Abs(ratings[i]-want) < 1.96*errors[i] {
				held++
			}
		}
	}
	if share := float64(held) / float64(tournaments*len(truth)); share < 0.93 || share > 0.97 {
		t.Errorf("95%% intervals hold the true rating %v of the time", share)
	}
}
