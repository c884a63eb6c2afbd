// Package rating puts players on Elo's scale, by the Bradley-Terry model. A player that is 400 ahead of another is
// expected to take ten times as many points from their games, where a win is one point and a draw is a half.
package rating

import "math"

// scale is the rating that multiplies the odds by e.
const scale = 400 / math.Ln10

// Record is some games against one opponent, and the points that were taken from them.
type Record struct {
	Games  float64 `json:"games"`
	Points float64 `json:"points"`
}

// Expected is the share of the points that a player should take, if its rating is so far ahead.
func Expected(ahead float64) float64 { return 1 / (1 + math.Exp(-ahead/scale)) }

// Performance is the most likely rating of a player with these records, against opponents whose ratings are known.
// The player must have taken some points, and dropped some.
func Performance(records []Record, opponents []float64) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range opponents {
		low, high = min(low, r-4000), max(high, r+4000)
	}
	for high-low > 0.01 {
		middle, surplus := (low+high)/2, 0.0
		for i, r := range records {
			surplus += r.Points - r.Games*Expected(middle-opponents[i])
		}
		if surplus > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}

// Fit gives the most likely ratings of two or more players, which average 0, and the standard error of each.
// table[i][j] is player i's record against j, and is read only where i < j. Each player also gets one draw, which is
// spread over its opponents, so that one who wins every game has a rating too.
func Fit(table [][]Record) (ratings, errors []float64) {
	n := len(table)
	ratings, errors = make([]float64, n), make([]float64, n)
	for range 200 { // Newton's method
		gradient, information := slopes(table, ratings)
		invert(information)
		step, longest := make([]float64, n), 0.0
		for i, row := range information {
			for j, v := range row {
				step[i] += v * gradient[j]
			}
			longest = max(longest, math.Abs(step[i]))
			errors[i] = scale * math.Sqrt(max(0, row[i]-1/float64(n)))
		}
		for i := range ratings {
			ratings[i] += scale * step[i] / max(1, longest) // a longer one may overshoot
		}
		if longest < 1e-7 {
			break
		}
	}
	return ratings, errors
}

// slopes gives the log-likelihood's gradient, and minus its second derivatives. Those leave the mean rating free,
// so 1/n is added to each, which adds 1/n to each element of the inverse.
func slopes(table [][]Record, ratings []float64) (gradient []float64, information [][]float64) {
	n := len(table)
	gradient = make([]float64, n)
	for range n {
		row := make([]float64, n)
		for j := range row {
			row[j] = 1 / float64(n)
		}
		information = append(information, row)
	}
	draws := 1 / float64(n-1)
	for i := range n {
		for j := i + 1; j < n; j++ {
			games, points := table[i][j].Games+draws, table[i][j].Points+draws/2
			p := Expected(ratings[i] - ratings[j])
			gradient[i] += points - games*p
			gradient[j] -= points - games*p
			weight := games * p * (1 - p)
			information[i][i] += weight
			information[j][j] += weight
			information[i][j] -= weight
			information[j][i] -= weight
		}
	}
	return gradient, information
}

// invert replaces a positive definite matrix with its inverse, by Gauss-Jordan elimination.
func invert(m [][]float64) {
	for k, pivotRow := range m {
		pivot := pivotRow[k]
		pivotRow[k] = 1
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i, row := range m {
			if i == k {
				continue
			}
			factor := row[k]
			row[k] = 0
			for j := range row {
				row[j] -= factor * pivotRow[j]
			}
		}
	}
}
