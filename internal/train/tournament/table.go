package tournament

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/train/rating"
)

// Random is the name of the player whose rating is 0.
const Random = "random"

// z is the standard errors on each side of a 95% interval.
const z = 1.96

// table sums up the legs so far. Levels are named only if it is complete.
func (t *Tournament) table(complete bool) *results.Tournament {
	table := &results.Tournament{Games: t.Games, Seed: t.seed, Opening: t.opening}
	if t.Acting.Noise != 0 || t.Acting.Greedy {
		table.Noise = &t.Acting.Noise
	}
	met := map[[2]int]results.Games{}
	count := func(player, opponent int, games results.Games) {
		games.Add(met[[2]int{player, opponent}])
		met[[2]int{player, opponent}] = games
	}
	for _, l := range t.legs {
		games := l.byScore
		if t.told {
			games = l.byVerdict
		}
		table.FirstSeat.Add(games)
		count(l.first, l.second, games)
		count(l.second, l.first, games.Reversed())
	}
	players := t.rate(met)
	var order []int
	for i := range players {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(players[b].Rating, players[a].Rating) })
	for place, a := range order {
		table.Players = append(table.Players, players[a])
		for _, b := range order[place+1:] {
			if games, ok := met[[2]int{a, b}]; ok {
				table.Pairs = append(table.Pairs, results.Pair{Player: players[a].Name, Opponent: players[b].Name, Games: games})
			}
		}
	}
	if complete {
		nameLevels(table.Players)
	}
	return table
}

// rate gives the players in the order of the entrants.
func (t *Tournament) rate(met map[[2]int]results.Games) []results.Player {
	players := make([]results.Player, len(t.entrants))
	records := make([][]rating.Record, len(players))
	for a, e := range t.entrants {
		players[a] = results.Player{Name: e.Name, Policy: e.Script == nil}
		for b := range players {
			games := met[[2]int{a, b}]
			players[a].Add(games)
			records[a] = append(records[a], rating.Record{Games: float64(games.Matches), Points: games.Points()})
		}
	}
	ratings, errors := rating.Fit(records)
	zero := slices.Min(ratings)
	if i := slices.IndexFunc(players, func(p results.Player) bool { return p.Name == Random }); i >= 0 {
		zero = ratings[i]
	}
	whole := func(r float64) float64 { return float64(int64(math.Round(r - zero))) } // which is never -0
	for i, r := range ratings {
		players[i].Rating = whole(r)
		players[i].RatingInterval = [2]float64{whole(r - z*errors[i]), whole(r + z*errors[i])}
	}
	return players
}

// nameLevels calls the best policy hard, the worst easy, and the one nearest to half way medium.
// It leaves out a level that is not clearly apart from the others. The players are in order, the best first.
func nameLevels(players []results.Player) {
	var policies []*results.Player
	for i := range players {
		if players[i].Policy {
			policies = append(policies, &players[i])
		}
	}
	clearlyAbove := func(a, b *results.Player) bool {
		return a.Rating-b.Rating > math.Hypot(a.Rating-a.RatingInterval[0], b.RatingInterval[1]-b.Rating)
	}
	if len(policies) < 2 || !clearlyAbove(policies[0], policies[len(policies)-1]) {
		return
	}
	hard, easy := policies[0], policies[len(policies)-1]
	hard.Level, easy.Level = "hard", "easy"
	offMiddle := func(p *results.Player) float64 { return math.Abs(2*p.Rating - hard.Rating - easy.Rating) }
	medium := slices.MinFunc(policies, func(a, b *results.Player) int { return cmp.Compare(offMiddle(a), offMiddle(b)) })
	if clearlyAbove(hard, medium) && clearlyAbove(medium, easy) {
		medium.Level = "medium"
	}
}
