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
}

// selection plays entrants on the same episodes, a round at a time, until one is clearly better than
// the newest policies with their best actions, or none can be, or its steps are spent.
type selection struct {
	*candidates
	player
	// headToHead, if set, plays two entrants in the same worlds, and gives the lives of each.
	headToHead func(a, b *entrant, episodes int, limit int64) ([2]returns, error)
	// left is the steps that it may yet take, and episodes how many each entrant plays in a round.
	left     int64
	episodes int

	newest *entrant
}

// errSpent ends a round for which there are not steps enough.
var errSpent = errors.New("the steps for choosing a policy are spent")

// planRounds sizes the rounds by the steps that an episode is expected to take. It reports whether any can be afforded.
func (s *selection) planRounds(episodeSteps float64) bool {
	const least, most, wantedPlays, leastPlays = 2, 64, 12, 2
	affordable := float64(s.left) / max(episodeSteps, 1)
	s.episodes = min(max(int(affordable/wantedPlays), least), most)
	return affordable >= least*leastPlays
}

// run gives the winner, given the earlier policies that may enter.
func (s *selection) run(earlier []*candidate) *entrant {
	if s.headToHead == nil {
		return s.race(earlier)
	}
	// Where learners compete, all may score less as all get better. So the winner must also hold its own.
	reserve := s.left / 4
	s.left -= reserve
	winner := s.race(earlier)
	if winner == s.newest {
		return winner
	}
	sides, err := s.headToHead(winner, s.newest, s.episodes, s.left+reserve)
	if err != nil || sides[0].mean() < sides[1].mean()-s.margin() {
		return s.newest
	}
	return winner
}

// race ends early if a round fails or is halted. The evidence so far then decides.
func (s *selection) race(earlier []*candidate) *entrant {
	if err := s.playRound(0, s.newest); err != nil {
		return s.winner(s.challengers(earlier))
	}
	rivals := s.challengers(earlier)
	for round := 0; len(rivals) > 0; round++ {
		before := s.left
		players := append([]*entrant{s.newest}, rivals...)
		for _, e := range players {
			if round == 0 && e == s.newest {
				continue
			}
			if err := s.playRound(round, e); err != nil {
				return s.winner(rivals)
			}
		}
		rivals = s.betterHalf(rivals)
		nextCost := (before - s.left) * int64(1+len(rivals)) / int64(len(players))
		if len(rivals) == 1 && s.lead(rivals[0]).exceeds(s.margin(), beyondDoubt) || nextCost > s.left {
			break
		}
	}
	return s.winner(rivals)
}

func (s *selection) playRound(round int, e *entrant) error {
	played, err := s.play(e, round, s.episodes, s.left)
	if s.left -= played.spent; err == nil {
		e.episodes, e.returns = append(e.episodes, played.means(s.episodes)...), e.returns.plus(played.returns)
	}
	return err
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
	for _, e := range rivals {
		errors, own, newest := clearByPlay, e.returns, s.newest.returns
		if len(e.episodes) == 0 && e.earlier != nil {
			errors, own, newest = clearByTraining, e.earlier.Returns, s.recent()
		}
		if lead := s.lead(e); lead.mean > s.margin() && lead.exceeds(0, errors) && !own.costsAGroup(newest) {
			return e
		}
	}
	return s.newest
}
