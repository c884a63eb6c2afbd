package unity

import (
	"slices"

	"github.com/surefoot-rl/surefoot/internal/host"
)

// The game does not say who won, nor who played whom. A party is an agent group, or an agent that is in none. Once all
// of one has ended, its score is its last reward, or 0 if it was interrupted. The parties of two sides that end in one
// message are taken to have played each other, and the higher score wins. One with no such rival is compared with 0.

// referee keeps its memory from message to message.
type referee struct{ scores [2][]float64 }

// judge adds the first side's outcome for each match that ended with the lives that ended on a tick.
func (r *referee) judge(outcomes []host.Outcome, ended []*agent, tick int64) []host.Outcome {
	r.scores[0], r.scores[1] = r.scores[0][:0], r.scores[1][:0]
	for _, a := range ended {
		if side := a.behaviour.side; side < 2 && a.born < tick {
			if score, whole := partyScore(a); whole {
				r.scores[side] = append(r.scores[side], score)
			}
		}
	}
	matches := max(len(r.scores[0]), len(r.scores[1]))
	for side, scores := range r.scores {
		r.scores[side] = append(scores, make([]float64, matches-len(scores))...)
		slices.Sort(r.scores[side])
	}
	for i, first := range r.scores[0] { // the best of one side met the worst of the other
		switch second := r.scores[1][matches-1-i]; {
		case first > second:
			outcomes = append(outcomes, host.Won)
		case first < second:
			outcomes = append(outcomes, host.Lost)
		default:
			outcomes = append(outcomes, host.Drew)
		}
	}
	return outcomes
}

// partyScore counts one more ended life, and gives its party's score if that was the last.
func partyScore(a *agent) (score float64, whole bool) {
	score, whole = a.lastReward, true
	if a.team != nil {
		news := &a.team.latest
		news.ended++
		news.ownRewards += a.lastReward
		score, whole = news.reward+news.ownRewards/float64(news.ended), news.ended == news.before
	}
	if a.truncated {
		score = 0
	}
	return score, whole
}
