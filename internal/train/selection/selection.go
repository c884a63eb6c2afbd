package selection

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/model"
)

// minLead is the least lead that is worth a change of policy, as a share of how much the return has varied.
const minLead = 0.03

// These are in standard errors of a lead.
const (
	clearByPlay     = 2.5 // enough to win
	clearByTraining = 3.2 // enough to win with no episode played
	beyondDoubt     = 4   // enough to stop playing
	inReach         = 1.5 // an entrant that falls further short of minLead is dropped
)

// entrant is one choice that the run could make, and how it has played.
type entrant struct {
	policies []*model.Policy
	earlier  *candidate // nil for the newest policies
	draws    bool

	// episodes has the mean return in each, and returns all their lives.
	episodes []float64
	returns  returns
	rounds   int
	spent    int64
	// rates is of its first round, finished or not.
	rates rates
}

// cost is the steps that one of its episodes takes, or 0 if it has played none.
func (e *entrant) cost() float64 { return float64(e.spent) / float64(max(len(e.episodes), 1)) }

// Selection plays entrants on the same episodes, a round at a time, until one is clearly better than
// the newest policies with their best actions, or none can be, or its steps are spent.
type Selection struct {
	// OtherLesson means that training's returns are of an easier lesson than the episodes that are played.
	OtherLesson bool

	history *History
	earlier []*candidate // those that may enter
	player  player       // nil if no episode is to be played
	// headToHead, if set, plays two entrants in the same worlds, and gives the lives of each.
	headToHead func(a, b *entrant, episodes int, limit int64) ([2]returns, error)
	// budget is the steps that the race may take, and left those that it may yet.
	budget, left int64

	newest *entrant
	// drawing is the newest policies drawing their actions, if that has entered.
	drawing *entrant
	// rounds has the number of episodes in each.
	rounds []int
}

// NewSelection readies a selection that may take so many steps. It plays none until it is given worlds,
// by PlaySeeded or PlayLive.
func (h *History) NewSelection(newest []*model.Policy, allowEarlier bool, budget int64) *Selection {
	s := h.selection(copyPolicies(nil, newest), allowEarlier) // playing overwrites the learners' own
	s.budget, s.left = budget, budget
	return s
}

func (h *History) selection(newest []*model.Policy, allowEarlier bool) *Selection {
	s := &Selection{history: h, newest: &entrant{policies: newest}}
	if allowEarlier {
		s.earlier = h.Best
	}
	return s
}

// Affordable reports whether the budget covers a first round for two entrants.
func (s *Selection) Affordable(livesPerEpisode float64) bool {
	length := s.history.recent().meanLength()
	return length > 0 && float64(s.left) >= 2*firstRound*length*livesPerEpisode
}

// EpisodeLimit is a length at which to cut episodes, far longer than usual. Best actions may loop for ever.
func (s *Selection) EpisodeLimit(livesPerEpisode float64) int64 {
	length := s.history.recent().meanLength()
	for _, c := range s.earlier {
		length = max(length, c.Returns.meanLength())
	}
	return int64(max(float64(s.left)/(8*livesPerEpisode), 6*length))
}

// Plays reports whether it has been given worlds. Only then may Halt and Close be called.
func (s *Selection) Plays() bool { return s.player != nil }

// Halt ends Run early, from another goroutine. The evidence so far then decides.
func (s *Selection) Halt() { s.player.halt() }

// Close frees what playing took.
func (s *Selection) Close() { s.player.close() }

// The first round is small, since it is not known how long episodes of best actions are.
// Each later one is as large as all before it.
const firstRound, largestRound = 2, 64

// errSpent ends a round that would overrun the budget.
var errSpent = errors.New("the steps for choosing a policy are spent")

// Run makes the choice.
func (s *Selection) Run() Choice {
	switch {
	case s.player == nil:
		return s.choice(s.winner(s.findChallengers()))
	case s.headToHead == nil:
		return s.choice(s.race())
	}
	reserve := s.left / 4
	s.left -= reserve
	winner := s.race()
	s.left += reserve
	if winner != s.newest && s.losesHeadToHead(winner) {
		winner = s.newest
	}
	return s.choice(winner)
}

// losesHeadToHead is for learners that may compete, who can all score less as all get better.
func (s *Selection) losesHeadToHead(e *entrant) bool {
	affordable := float64(s.left) / (2 * max(e.cost(), s.newest.cost(), 1))
	sides, err := s.headToHead(e, s.newest, min(max(int(affordable), 1), largestRound), s.left)
	own, other := sides[0].all(), sides[1].all()
	// The sides of one episode may split a prize, so their errors add up in full.
	standardError := math.Sqrt(own.Variance()/own.Count) + math.Sqrt(other.Variance()/other.Count)
	return err == nil && other.Mean()-own.Mean() > max(s.margin(), inReach*standardError)
}

// race ends early if a round fails or is halted. The evidence so far then decides.
func (s *Selection) race() *entrant {
	// The newest policies play alone first, for up to a tenth of the steps.
	s.rounds = []int{firstRound}
	floor := s.left - s.left/10
	err := s.playRound(0, s.newest)
	for err == nil && len(s.newest.episodes) < largestRound && s.addRound(s.left-floor, nil) {
		err = s.playRound(len(s.rounds)-1, s.newest)
	}
	challengers := s.findChallengers()
	for round := 0; err == nil && len(challengers) > 0; round++ {
		if round == len(s.rounds) && !s.addRound(s.left, challengers) {
			break
		}
		if err = s.playRound(round, append([]*entrant{s.newest}, challengers...)...); err != nil {
			break
		}
		challengers = s.betterHalf(challengers)
		if len(challengers) == 1 && s.lead(challengers[0]).exceeds(s.margin(), beyondDoubt) {
			break
		}
	}
	winner := s.winner(challengers)
	undecided := s.newest.rounds == 0 || s.drawing != nil && s.drawing.rounds == 0
	if winner == s.newest && undecided && errors.Is(err, errSpent) {
		return s.drawsByRate()
	}
	return winner
}

// addRound plans one more, if the newest policies and some challengers can play any of it in so many steps.
func (s *Selection) addRound(steps int64, challengers []*entrant) bool {
	const slack = 1.1
	cost := s.newest.cost()
	for _, e := range challengers {
		cost += e.cost()
	}
	episodes := min(len(s.newest.episodes), largestRound, int(float64(steps)/max(slack*cost, 1)))
	if episodes > 0 {
		s.rounds = append(s.rounds, episodes)
	}
	return episodes > 0
}

// playRound has each entrant play a round, unless it has.
func (s *Selection) playRound(round int, entrants ...*entrant) error {
	for _, e := range entrants {
		if e.rounds > round {
			continue
		}
		played, err := s.player.play(e, round, s.rounds[round], s.left)
		s.left -= played.spent
		if round == 0 {
			e.rates = played.rates
		}
		if err != nil {
			return err
		}
		e.rounds++
		e.spent += played.spent
		e.episodes = append(e.episodes, played.means(s.rounds[round])...)
		e.returns = e.returns.plus(played.returns)
	}
	return nil
}

// findChallengers gives the entrants that training gives a reason to try. In a healthy run there are none.
func (s *Selection) findChallengers() (challengers []*entrant) {
	margin, recent := s.margin(), s.history.recent().mean()
	played := math.Inf(1)
	if len(s.newest.episodes) > 0 {
		played = s.newest.returns.mean()
	}
	drawingMayHelp := s.OtherLesson || recent > played+margin // training draws its actions
	if drawingMayHelp {
		s.drawing = &entrant{policies: s.newest.policies, draws: true}
		challengers = append(challengers, s.drawing)
	}
	for i, c := range s.earlier {
		if c.Returns.mean() > min(recent, played)+margin {
			challengers = append(challengers, &entrant{policies: c.policies, earlier: c})
		}
		if i == 0 && drawingMayHelp && s.trainingLead(c).exceeds(0, clearByTraining) {
			challengers = append(challengers, &entrant{policies: c.policies, earlier: c, draws: true})
		}
	}
	return challengers
}

func (s *Selection) margin() float64 { return minLead * s.history.span() }

// betterHalf keeps that half of the challengers, less any that are out of reach of a lead. The newest policies
// drawing their actions stay while they are in reach: all of training speaks for them, which their rank leaves out.
func (s *Selection) betterHalf(challengers []*entrant) (kept []*entrant) {
	s.rank(challengers)
	for place, e := range challengers {
		ranksWell := 2*place < len(challengers) || e.earlier == nil
		if ranksWell && s.lead(e).exceeds(s.margin(), -inReach) {
			kept = append(kept, e)
		}
	}
	return kept
}

// rank puts the best first. Of equals, one that takes its best actions goes before one that draws them.
func (s *Selection) rank(challengers []*entrant) {
	merit := func(e *entrant) float64 {
		if e.draws {
			return s.lead(e).mean - s.margin()
		}
		return s.lead(e).mean
	}
	slices.SortStableFunc(challengers, func(a, b *entrant) int { return cmp.Compare(merit(b), merit(a)) })
}

// winner is the best challenger that is clearly ahead, with no group behind, or else the newest policies.
func (s *Selection) winner(challengers []*entrant) *entrant {
	s.rank(challengers)
	tried := slices.ContainsFunc(challengers, func(e *entrant) bool { return e.earlier != nil && e.rounds > 0 })
	for _, e := range challengers {
		clearance := clearByPlay
		own, newest := e.returns, s.newest.returns
		if e.rounds == 0 {
			if tried || e.earlier == nil {
				continue
			}
			clearance = clearByTraining
			own, newest = e.earlier.Returns, s.history.recent()
		}
		lead := s.lead(e)
		if e.earlier == nil && !s.worthTheSpread(lead.mean) {
			continue
		}
		if lead.mean > s.margin() && lead.exceeds(0, clearance) && !own.anyGroupBehind(newest) {
			return e
		}
	}
	return s.newest
}

// worthTheSpread reports whether a lead from drawing actions makes up for play that is less steady.
// It does not if it is slight beside both the return and the spread that drawing adds to returns.
func (s *Selection) worthTheSpread(lead float64) bool {
	best, drawn := s.newest.returns.all(), s.history.recent().all() // training draws its actions
	added := math.Sqrt(max(0, drawn.Variance()-best.Variance()))
	return lead >= min(slightShare*math.Abs(best.Mean()), added/2)
}
