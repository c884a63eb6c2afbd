// Package explore finds out whether a task's rewards are rare, and helps a learner to reach them while they are.
//
// A reward is news if the action alone does not account for it. So a cost for effort is no news, nor is a cost for
// each step, nor the penalty of an action that nearly always fails. While few lives bring any news, an on-policy
// learner gets a bonus for novelty, and is let off most of its actions' costs, which would teach it to do nothing.
// The other learners hold their random draws for several steps, which package rollout does.
package explore

import (
	"cmp"
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

const (
	// firstSteps is how many steps the costs are fitted to.
	firstSteps = 1000
	// Exploring is at full weight if no life brings news, and stops when this share of them do.
	enoughNews = 0.5
	// longLife is a number of steps that counts as a life, in one that goes on for longer.
	longLife = 1000
	// News is counted over at least about so many lives, and so many steps.
	recentLives, recentSteps = 100, 10_000
	// plentiful is a share of steps with news at which there is enough to learn from, and a bonus would only distract.
	plentiful = 0.001
	// enoughFound is a count of good news that does the same, however many steps it took. It is forgotten more slowly.
	enoughFound, slower = 10, 10
	// Exploring fades out between these shares of the run, so that the last policy is fitted to the true rewards alone.
	fadeFrom, fadeTo = 0.5, 0.8
	// bonusShare is the size of a step's bonus, as a share of the largest news.
	bonusShare = 0.01
	// waivedShare is how much of an action's cost is let off until a prize is seen. In case there is none, the rest
	// still shows what is best.
	waivedShare = 0.9
)

// Explorer follows one group. The zero value is ready for use, and its exported fields are checkpointed.
type Explorer struct {
	// Weight is how much the group explores, from 0 to 1. Used means that it has been above 0.
	Weight float64 `json:"weight"`
	Used   bool    `json:"used"`
	// Trained means that the group began with a policy that had learned, whose rewards say nothing of chance's.
	Trained bool `json:"trained"`

	// First gathers steps until there are enough to fit the Costs.
	First steps  `json:"first,omitzero"`
	Costs *costs `json:"costs,omitempty"`
	// News, Lives and Steps are recent counts.
	News  float64 `json:"news"`
	Lives float64 `json:"lives"`
	Steps float64 `json:"steps"`
	// Found counts only good news, and over a longer time.
	Found float64 `json:"found"`
	// LargestNews is a difference from the expected reward. Prize means that a step has paid more than any action does.
	LargestNews float64 `json:"largest_news"`
	Prize       bool    `json:"prize"`
	// BonusWeight is Weight for the bonus, which stops sooner.
	BonusWeight float64 `json:"bonus_weight"`
	// AllNews counts it over the whole run.
	AllNews float64 `json:"all_news"`

	Novelty novelty `json:"novelty"`
}

// Observe takes in a batch, and sets the Weight. It takes the explore setting, and the share of the run that is done.
func (e *Explorer) Observe(batch []*trajectory.Segment, heads compute.Heads, mode string, done float64) {
	e.Weight, e.BonusWeight = 0, 0
	if e.Costs == nil || e.Costs.Dense && marksTime(batch) {
		e.First.add(batch, heads)
	} else {
		e.First = steps{}
	}
	if len(e.First.Rewards) >= firstSteps {
		e.Costs, e.First = fitCosts(e.First, heads), steps{}
	}
	if e.Costs == nil || mode == "off" || mode == "auto" && e.Trained || done >= fadeTo {
		return
	}
	if mode == "auto" && e.Costs.Dense {
		return
	}
	e.countNews(batch, heads)
	e.Weight = min(1, (fadeTo-done)/(fadeTo-fadeFrom))
	e.BonusWeight = e.Weight
	if mode == "auto" {
		e.Weight *= max(0, 1-e.News/(enoughNews*max(e.Lives, 1)))
		e.BonusWeight = e.Weight * max(0, 1-max(e.News/(plentiful*max(e.Steps, 1)), e.Found/enoughFound))
	}
	e.Used = e.Used || e.Weight > 0
}

// marksTime reports whether nearly every step of a batch has one cost, and no life has got away from it. Rewards that
// were dense at first become so when a policy has learned only to avoid their penalties.
func marksTime(batch []*trajectory.Segment) bool {
	const nearlyAll = 0.95
	best, same, steps := float32(math.Inf(-1)), 0.0, 0.0
	for _, s := range batch {
		if s.Ending == env.Terminated {
			return false
		}
		for _, reward := range s.Reward {
			if reward > best {
				best, same = reward, 0
			}
			if reward == best {
				same++
			}
			steps++
		}
	}
	return best < 0 && same > nearlyAll*steps
}

// surprise is how much better a step went than its action accounts for.
func (e *Explorer) surprise(s *trajectory.Segment, step int, heads compute.Heads) float64 {
	// To end a life in which every step costs is worth about as much as this many steps.
	const stepsSpared = 20
	surprise := float64(s.Reward[step]) - e.Costs.Best + e.Costs.of(s.Action[step*heads.Size():], heads)
	spared := stepsSpared * math.Abs(e.Costs.Best)
	if step == s.Len()-1 && s.Ending == env.Terminated && spared > math.Abs(surprise) {
		return spared
	}
	return surprise
}

func (e *Explorer) countNews(batch []*trajectory.Segment, heads compute.Heads) {
	// Where every step costs, there is something to reach, and a penalty on the way does not show what.
	mustBeGood := e.Costs.Best < -e.Costs.Tolerance
	var news, good, lives, steps float64
	for _, s := range batch {
		steps += float64(s.Len())
		if s.Ending != env.Running {
			lives++
		}
		for i, reward := range s.Reward {
			surprise := e.surprise(s, i, heads)
			if math.Abs(surprise) <= e.Costs.Tolerance {
				continue
			}
			if surprise > 0 {
				good++
			}
			if surprise > 0 || !mustBeGood {
				news++
			}
			e.Prize = e.Prize || float64(reward) > e.Costs.Best+e.Costs.Tolerance
			e.LargestNews = max(e.LargestNews, math.Abs(surprise))
		}
	}
	lives += steps / longLife
	keep := math.Exp(-min(lives/recentLives, steps/recentSteps))
	e.Steps = keep*e.Steps + steps
	e.News = keep*e.News + news
	e.Lives = keep*e.Lives + lives
	e.Found = math.Pow(keep, 1.0/slower)*e.Found + good
	e.AllNews += news
}

// Sparse reports whether the first steps showed that ordinary ones pay nothing but their actions' costs.
func (e *Explorer) Sparse() bool { return e.Costs != nil && !e.Costs.Dense }

// Ignorance is the Weight until the first news, and falls to 0 once there has been enough to learn from.
// So long, a learner has nothing to exploit, and its actions should stay random.
func (e *Explorer) Ignorance() float64 {
	const enough = 10
	return e.Weight * max(0, 1-e.AllNews/enough)
}

// Cost is how much less an action earns, by itself, than doing nothing. It needs the Costs, which are fitted
// in every mode.
func (e *Explorer) Cost(action []float32, heads compute.Heads) float64 {
	return e.Costs.of(action, heads)
}

// Bonus is the usual size of what AddBonus adds to a reward.
func (e *Explorer) Bonus() float64 {
	if e.Weight == 0 {
		return 0
	}
	// Until there is news, the bonus need only outweigh what is left of the costs. If there are none, any size will do.
	guess := 20 * cmp.Or(max(e.Costs.Usual, math.Abs(e.Costs.Best)), 0.005)
	return e.BonusWeight * bonusShare * cmp.Or(e.LargestNews, guess)
}

// AddBonus changes the rewards of the batch that was last observed, in place.
func (e *Explorer) AddBonus(batch []*trajectory.Segment, spaces *schema.Schema) {
	if e.Weight == 0 {
		return
	}
	scores, bonus := e.Novelty.score(batch, spaces.Inputs), e.Bonus()
	waived := e.Weight
	if e.Costs.Dense {
		waived = 0
	} else if !e.Prize {
		waived *= waivedShare
	}
	for _, s := range batch {
		for i := range s.Reward {
			cost := e.Costs.of(s.Action[i*spaces.Heads.Size():], spaces.Heads)
			s.Reward[i] += float32(waived*cost + bonus*scores[i])
		}
		scores = scores[s.Len():]
	}
}

// Export adds the explorer to a checkpoint.
func (e *Explorer) Export(file *safetensors.File, key string) error {
	e.Novelty.export(file, key+"/")
	return file.Encode(key, e)
}

// Import restores what Export stored, if anything.
func (e *Explorer) Import(file *safetensors.File, key string) error {
	if !file.Has(key) {
		return nil
	}
	if err := file.Decode(key, e); err != nil {
		return err
	}
	return e.Novelty.restore(file, key+"/")
}
