package results

import "math"

// Games is how some matches ended.
type Games struct {
	Matches int64 `json:"matches"`
	// Wins, Draws and Losses count matches. If the group's agents do not share their results, they count agents.
	Wins    int64   `json:"wins"`
	Draws   int64   `json:"draws"`
	Losses  int64   `json:"losses"`
	WinRate float64 `json:"win_rate"`
	// WinRateInterval is Wilson's, at 95%, for so many matches.
	WinRateInterval [2]float64 `json:"win_rate_interval"`
}

// OneGame is a win if the margin is positive, a loss if it is negative, and otherwise a draw.
func OneGame(margin int) Games {
	switch {
	case margin > 0:
		return Games{Matches: 1, Wins: 1}
	case margin < 0:
		return Games{Matches: 1, Losses: 1}
	}
	return Games{Matches: 1, Draws: 1}
}

// Add counts more games, and works out the win rate again.
func (g *Games) Add(more Games) {
	g.Matches += more.Matches
	g.Wins += more.Wins
	g.Draws += more.Draws
	g.Losses += more.Losses
	g.WinRate = float64(g.Wins) / float64(max(g.Wins+g.Draws+g.Losses, 1))
	g.WinRateInterval = wilson(g.WinRate, float64(g.Matches))
}

// Reversed is the same games as the other side had them.
func (g Games) Reversed() (other Games) {
	other.Add(Games{Matches: g.Matches, Wins: g.Losses, Draws: g.Draws, Losses: g.Wins})
	return other
}

// Points counts 1 for a win, and a half for a draw.
func (g Games) Points() float64 { return float64(g.Wins) + float64(g.Draws)/2 }

// wilson is the 95% interval for a rate that was seen over n trials.
func wilson(rate, n float64) [2]float64 {
	const z = 1.96
	middle := (rate*n + z*z/2) / (n + z*z)
	margin := z * math.Sqrt(n*rate*(1-rate)+z*z/4) / (n + z*z)
	return [2]float64{max(0, middle-margin), min(1, middle+margin)}
}

// SelfPlay is how a run stands against its past selves.
type SelfPlay struct {
	// Rating is on Elo's scale, where the policy that self-play began with has 0. It is nil until the learner has
	// played a past self from both seats.
	Rating *float64 `json:"rating"`
	// Matches counts those against past selves.
	Matches    int64      `json:"matches"`
	PastSelves []PastSelf `json:"past_selves"`
}

// PastSelf is an earlier policy that the learner plays against.
type PastSelf struct {
	Steps  int64    `json:"steps"`
	Rating *float64 `json:"rating"`
	// Score is the share of the points that the learner is thought to take from it now, with a draw as a half.
	Score float64 `json:"score"`
	// Share is its part of the matches against past selves.
	Share float64 `json:"share"`
}

// Tournament is the table of a tournament, in which every player meets every other.
type Tournament struct {
	// Games is how many each pair was to play, half of them from each seat.
	Games int64 `json:"games"`
	Seed  int64 `json:"seed"`
	// Opening is the steps at the start of each game that were played at random.
	Opening int64 `json:"opening"`
	// Noise is given if it replaced the policies' own.
	Noise *float64 `json:"noise,omitempty"`
	// Players are in order of rating, the best first.
	Players []Player `json:"players"`
	// Pairs has each pair that has played once, with the better rated as its Player.
	Pairs []Pair `json:"pairs"`
	// FirstSeat is all the games, as the world's first side had them.
	FirstSeat Games `json:"first_seat"`
}

// Player is a row of a tournament's table.
type Player struct {
	// Name is what other commands know it by.
	Name string `json:"name"`
	// Policy is false for a script.
	Policy bool `json:"policy"`
	// Level is easy, medium or hard for up to three of the policies.
	Level string `json:"level,omitempty"`
	// Rating is on Elo's scale. The random player has 0, or else the weakest does.
	Rating float64 `json:"rating"`
	// RatingInterval is at 95%, against the mean of all the players.
	RatingInterval [2]float64 `json:"rating_interval"`
	Games
}

// Pair is how a player's games against one opponent went.
type Pair struct {
	Player   string `json:"player"`
	Opponent string `json:"opponent"`
	Games
}
