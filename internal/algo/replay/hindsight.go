package replay

import (
	"math/rand/v2"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

// The fields of a goal world's observation, as Gymnasium names them.
const (
	AchievedGoal = "achieved_goal"
	DesiredGoal  = "desired_goal"
)

// HindsightRowBytes is about what hindsight adds to the memory for each observation.
const HindsightRowBytes = 24

const (
	// relabelledShare of the transitions get another goal, as in the paper.
	relabelledShare = 0.8
	// farthestGoal is in steps. It is for a life that never ends.
	farthestGoal = 1000
)

// GoalRewards is a goal world's own function. For each pair of an achieved and a desired goal, which lie end to end,
// it fills in the reward and whether the life terminates.
type GoalRewards func(achieved, desired, rewards []float32, terminated []bool) error

// Hindsight draws transitions as if their goal had been one that the life went on to achieve
// (Andrychowicz et al., 2017).
//
// A step's reward changes by as much as the world's function does with the change of goal. So whatever else the step
// earned, such as a cost of effort, stays. A step that terminated keeps its goal, since no observation follows it.
type Hindsight struct {
	buffer            *Buffer
	goalRewards       GoalRewards
	achieved, desired goal

	relabelled []relabelled
	goals      []float32 // one for each of those
	// These have an entry for each of their steps under the new goal, and then for each under the old.
	achievedGoals, desiredGoals, rewards []float32
	terminated                           []bool

	oldGoals []float32
	largest  float32
}

// relabelled is a transition of the batch, and the row after each of its steps.
type relabelled struct {
	n     int
	steps []uint32
}

// goal is a field's place in an observation, and each of its values' in a row of the buffer.
type goal struct {
	at     int
	values []packedInput
}

// NewHindsight takes a buffer that is still empty. The group's goals must be floats or categories, of one size.
func NewHindsight(b *Buffer, g env.Group, goalRewards GoalRewards) *Hindsight {
	b.futures = &futures{}
	return &Hindsight{
		buffer: b, goalRewards: goalRewards, achieved: b.findGoal(g, AchievedGoal), desired: b.findGoal(g, DesiredGoal),
	}
}

func (l *layout) findGoal(g env.Group, name string) (found goal) {
	for _, f := range g.Observation {
		if f.Name == name {
			for i := range f.Size() {
				found.values = append(found.values, l.findInput(found.at+i))
			}
			break
		}
		found.at += f.Size()
	}
	return found
}

// appendFrom adds the goal that a row of the buffer holds.
func (g goal) appendFrom(goals []float32, row []uint32) []float32 {
	for _, value := range g.values {
		goals = append(goals, value.read(row))
	}
	return goals
}

func (g goal) in(obs []float32) []float32 { return obs[g.at:][:len(g.values)] }

// Sample is [Buffer.Sample] with other goals. If the world's function fails, the transitions keep their own.
func (h *Hindsight) Sample(t *Batch, d Draw, rng *rand.Rand) error {
	b := h.buffer
	b.choose(t, d, rng)
	b.sumReturns(t, d)
	h.chooseGoals(t, d, rng)
	if err := h.askWorld(); err != nil {
		b.fill(t)
		return err
	}
	h.sumReturns(t, d)
	b.fill(t)
	obsSize, goalSize := b.shape.Obs, len(h.desired.values)
	for i, r := range h.relabelled {
		goal := h.goals[i*goalSize:][:goalSize]
		copy(h.desired.in(t.Obs[r.n*obsSize:]), goal)
		copy(h.desired.in(t.Next.Obs[r.n*obsSize:]), goal)
	}
	return nil
}

// chooseGoals picks the transitions to relabel, and lists the pairs of goals whose rewards they need.
func (h *Hindsight) chooseGoals(t *Batch, d Draw, rng *rand.Rand) {
	b := h.buffer
	h.relabelled, h.goals = h.relabelled[:0], h.goals[:0]
	h.achievedGoals, h.desiredGoals, h.oldGoals = h.achievedGoals[:0], h.desiredGoals[:0], h.oldGoals[:0]
	for n, index := range t.indices {
		future := b.futures.after(index)
		if len(future) == 0 || rng.Float64() >= relabelledShare {
			continue
		}
		reached := future[rng.IntN(min(len(future), farthestGoal))]
		h.goals = h.achieved.appendFrom(h.goals, b.row(int(reached)))
		goal := h.goals[len(h.goals)-len(h.achieved.values):]
		steps := future[:min(len(future), d.Steps)]
		h.relabelled = append(h.relabelled, relabelled{n, steps})
		for _, next := range steps {
			h.achievedGoals = h.achieved.appendFrom(h.achievedGoals, b.row(int(next)))
			h.oldGoals = h.desired.appendFrom(h.oldGoals, b.row(int(next)))
			h.desiredGoals = append(h.desiredGoals, goal...)
		}
	}
	h.achievedGoals = append(h.achievedGoals, h.achievedGoals...)
	h.desiredGoals = append(h.desiredGoals, h.oldGoals...)
}

func (h *Hindsight) askWorld() error {
	pairs := len(h.desiredGoals) / len(h.desired.values)
	h.rewards = slices.Grow(h.rewards[:0], pairs)[:pairs]
	h.terminated = slices.Grow(h.terminated[:0], pairs)[:pairs]
	if pairs == 0 {
		return nil
	}
	return h.goalRewards(h.achievedGoals, h.desiredGoals, h.rewards, h.terminated)
}

// sumReturns replaces the returns of the relabelled transitions.
func (h *Hindsight) sumReturns(t *Batch, d Draw) {
	first, oldRewards := 0, h.rewards[len(h.rewards)/2:]
	for _, r := range h.relabelled {
		row, sum, discount := t.rows[r.n], float32(0), float32(1)
		for i, next := range r.steps {
			reward := rewardOf(row) - oldRewards[first+i] + h.rewards[first+i]
			h.largest = max(h.largest, reward, -reward)
			sum += discount * d.RewardScale * d.clip(reward)
			row = h.buffer.row(int(next))
			discount *= d.Gamma
			if h.terminated[first+i] {
				discount = 0
				break
			}
		}
		t.nextRows[r.n], t.Return[r.n], t.Discount[r.n] = row, sum, discount
		first += len(r.steps)
	}
}

// Rewards is what the world's function gave for the latest batch's new goals.
func (h *Hindsight) Rewards() []float32 { return h.rewards[:len(h.rewards)/2] }

// LargestReward is the greatest size that a relabelled reward has had.
func (h *Hindsight) LargestReward() float64 { return float64(h.largest) }

// MixGoals gives every second observation its achieved goal for its desired one, in place, from an index on.
// A normaliser that follows those suits both the world's goals and the relabelled ones.
func (h *Hindsight) MixGoals(observations []float32, from int) {
	size := h.buffer.shape.Obs
	for at := from; at < len(observations); at += size {
		if at/size%2 == 1 {
			copy(h.desired.in(observations[at:]), h.achieved.in(observations[at:]))
		}
	}
}
