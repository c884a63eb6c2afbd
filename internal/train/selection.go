package train

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/model"
)

const (
	// selectionShare is the most steps that choosing the policy to ship may take, as a share of the run's.
	selectionShare = 0.025
	// leastLead is the least lead that is worth a change of policy, as a share of how much the return has varied.
	leastLead = 0.03
	// A lead is clear if it is so many standard errors. It takes more where no episode has been played, and
	// more again to stop playing. An entrant goes on while it is within inReach of a lead that matters.
	clearByPlay, clearByTraining, beyondDoubt, inReach = 2.5, 3.2, 4, 1.5
)

// entrant is one way for the run to ship, and how it has played.
type entrant struct {
	policies []*model.Policy
	earlier  *candidate // nil for the newest policies
	draws    bool

	// episodes has the mean return in each, and returns all their lives.
	episodes []float64
	returns  returns
	rounds   int
	spent    int64
}

// cost is the steps that one of its episodes takes, or 0 if it has played none.
func (e *entrant) cost() float64 { return float64(e.spent) / float64(max(len(e.episodes), 1)) }

// selection plays entrants on the same episodes, a round at a time, until one is clearly better than
// the newest policies with their best actions, or none can be, or its steps are spent.
type selection struct {
	*candidates
	player
	// headToHead, if set, plays two entrants in the same worlds, and gives the lives of each.
	headToHead func(a, b *entrant, episodes int, limit int64) ([2]returns, error)
	// left is the steps that it may yet take.
	left int64

	newest *entrant
	// rounds has the number of episodes in each.
	rounds []int
}

// The first round is small, since nobody knows how long best actions take. Each is then as large as all before it.
const firstRound, largestRound = 2, 64

// errSpent ends a round for which there are not steps enough.
var errSpent = errors.New("the steps for choosing a policy are spent")

// run gives the winner, given the earlier policies that may enter.
func (s *selection) run(earlier []*candidate) *entrant {
	if s.headToHead == nil {
		return s.race(earlier)
	}
	reserve := s.left / 4
	s.left -= reserve
	winner := s.race(earlier)
	s.left += reserve
	if winner != s.newest && s.losesHeadToHead(winner) {
		return s.newest
	}
	return winner
}

// losesHeadToHead is for learners that may compete, who can all score less as all get better.
func (s *selection) losesHeadToHead(e *entrant) bool {
	affordable := float64(s.left) / (2 * max(e.cost(), s.newest.cost(), 1))
	sides, err := s.headToHead(e, s.newest, min(max(int(affordable), 1), largestRound), s.left)
	return err == nil && sides[0].mean() < sides[1].mean()-s.margin()
}

// race ends early if a round fails or is halted. The evidence so far then decides.
func (s *selection) race(earlier []*candidate) *entrant {
	// The newest policies play alone first, for up to a tenth of the steps.
	s.rounds = []int{firstRound}
	floor := s.left - s.left/10
	err := s.playRound(0, s.newest)
	for err == nil && len(s.newest.episodes) < largestRound && s.addRound(s.left-floor, nil) {
		err = s.playRound(len(s.rounds)-1, s.newest)
	}
	rivals := s.challengers(earlier)
	for round := 0; err == nil && len(rivals) > 0; round++ {
		if round == len(s.rounds) && !s.addRound(s.left, rivals) {
			break
		}
		if err = s.playRound(round, append([]*entrant{s.newest}, rivals...)...); err != nil {
			break
		}
		rivals = s.betterHalf(rivals)
		if len(rivals) == 1 && s.lead(rivals[0]).exceeds(s.margin(), beyondDoubt) {
			break
		}
	}
	return s.winner(rivals)
}

// addRound plans one more, if the newest policies and some rivals can play any of it in so many steps.
func (s *selection) addRound(steps int64, rivals []*entrant) bool {
	const slack = 1.1
	cost := s.newest.cost()
	for _, e := range rivals {
		cost += e.cost()
	}
	episodes := min(len(s.newest.episodes), largestRound, int(float64(steps)/max(slack*cost, 1)))
	if episodes > 0 {
		s.rounds = append(s.rounds, episodes)
	}
	return episodes > 0
}

// playRound has each entrant play a round, unless it has.
func (s *selection) playRound(round int, entrants ...*entrant) error {
	for _, e := range entrants {
		if e.rounds > round {
			continue
		}
		played, err := s.play(e, round, s.rounds[round], s.left)
		s.left -= played.spent
		if err != nil {
			return err
		}
		e.rounds, e.spent = e.rounds+1, e.spent+played.spent
		e.episodes, e.returns = append(e.episodes, played.means(s.rounds[round])...), e.returns.plus(played.returns)
	}
	return nil
}

// challengers are the entrants that training gives a reason to try. In a healthy run there are none.
func (s *selection) challengers(earlier []*candidate) (rivals []*entrant) {
	margin, recent, played := s.margin(), s.recent().mean(), math.Inf(1)
	if len(s.newest.episodes) > 0 {
		played = s.newest.returns.mean()
	}
	drawingMayHelp := recent > played+margin // training draws its actions
	if drawingMayHelp {
		rivals = append(rivals, &entrant{policies: s.newest.policies, draws: true})
	}
	for i, c := range earlier {
		if c.Returns.mean() > min(recent, played)+margin {
			rivals = append(rivals, &entrant{policies: c.policies, earlier: c})
		}
		if i == 0 && drawingMayHelp && s.trainingLead(c).exceeds(0, clearByTraining) {
			rivals = append(rivals, &entrant{policies: c.policies, earlier: c, draws: true})
		}
	}
	return rivals
}

func (s *selection) margin() float64 { return leastLead * s.span() }

// betterHalf keeps that half of the rivals, less any that are out of reach of a lead.
func (s *selection) betterHalf(rivals []*entrant) []*entrant {
	s.rank(rivals)
	return slices.DeleteFunc(rivals[:(len(rivals)+1)/2], func(e *entrant) bool { return !s.lead(e).exceeds(s.margin(), -inReach) })
}

// rank puts the best first. Of equals, one that takes its best actions goes before one that draws them.
func (s *selection) rank(rivals []*entrant) {
	merit := func(e *entrant) float64 {
		if e.draws {
			return s.lead(e).mean - s.margin()
		}
		return s.lead(e).mean
	}
	slices.SortStableFunc(rivals, func(a, b *entrant) int { return cmp.Compare(merit(b), merit(a)) })
}

// winner is the best of the rivals that is clearly ahead, with no group behind, or else the newest policies.
func (s *selection) winner(rivals []*entrant) *entrant {
	s.rank(rivals)
	tried := slices.ContainsFunc(rivals, func(e *entrant) bool { return e.earlier != nil && e.rounds > 0 })
	for _, e := range rivals {
		errors, own, newest := clearByPlay, e.returns, s.newest.returns
		if e.rounds == 0 && (tried || e.earlier == nil) {
			continue
		} else if e.rounds == 0 {
			errors, own, newest = clearByTraining, e.earlier.Returns, s.recent()
		}
		if lead := s.lead(e); lead.mean > s.margin() && lead.exceeds(0, errors) && !own.costsAGroup(newest) {
			return e
		}
	}
	return s.newest
}
