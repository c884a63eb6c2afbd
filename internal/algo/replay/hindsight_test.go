package replay

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// An observation is the life, its age as the achieved goal, and a desired goal that is never achieved.
func goalSchema(goal func(name string) env.Field) *schema.Schema {
	return schema.New(env.Group{
		Name: "g", Action: []env.Head{env.Discrete("move", 9)},
		Observation: []env.Field{env.Floats("life"), goal(AchievedGoal), goal(DesiredGoal)},
	})
}

func realGoal(name string) env.Field     { return env.Floats(name) }
func discreteGoal(name string) env.Field { return env.Categories(name, 12).Within(-1, 10) }

const ownGoal, effort = 10, 0.25

// feedGoals interleaves three agents, as feed does. Each step pays -1, less its effort.
func feedGoals(b *Buffer, rng *rand.Rand, segments int) {
	lives, ages := []int{0, 1, 2}, make([]int, 3)
	for range segments {
		i := rng.IntN(3)
		s := &trajectory.Segment{Life: uint64(lives[i]), Age: int64(ages[i])}
		end := min(lifespan, ages[i]+1+rng.IntN(3))
		if end == lifespan {
			s.Ending = env.Truncated + env.Ending(lives[i]%2)
		}
		for age := ages[i]; age <= end && (age < end || s.Ending != env.Terminated); age++ {
			s.Obs = append(s.Obs, float32(lives[i]), float32(age), ownGoal)
			s.Mask = append(s.Mask, uint32(age+1))
			if age < end {
				s.Action = append(s.Action, float32(age))
				s.Reward = append(s.Reward, -1-effort)
			}
		}
		b.Add(s)
		ages[i] = end
		if end == lifespan {
			lives[i], ages[i] = lives[i]+3, 0
		}
	}
}

func sparse(terminates bool) GoalRewards {
	return func(achieved, desired, rewards []float32, terminated []bool) error {
		for i := range rewards {
			rewards[i], terminated[i] = -1, false
			if achieved[i] == desired[i] {
				rewards[i], terminated[i] = 0, terminates
			}
		}
		return nil
	}
}

func withHindsight(s *schema.Schema, rewards GoalRewards) *Hindsight {
	return NewHindsight(New(s, 101, false, nil), s.Group, rewards)
}

func sampleFrom(t *testing.T, h *Hindsight) (batch Batch) {
	t.Helper()
	if err := h.Sample(&batch, draw, rand.New(rand.NewPCG(3, 4))); err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestARelabelledTransitionIsWhatTheWorldWouldHaveGiven(t *testing.T) {
	for terminates, goal := range map[bool]func(string) env.Field{false: realGoal, true: discreteGoal} {
		h := withHindsight(goalSchema(goal), sparse(terminates))
		feedGoals(h.buffer, rand.New(rand.NewPCG(1, 2)), 700)
		batch, relabelled, farthest := sampleFrom(t, h), 0, 0
		for n := range draw.Rows {
			obs, next := batch.Obs[3*n:][:3], batch.Next.Obs[3*n:][:3]
			age, goal, nextAge := int(obs[1]), int(obs[2]), int(next[1])
			if goal == ownGoal {
				continue
			}
			relabelled++
			farthest = max(farthest, goal-age)
			var sum float64
			for reached := age + 1; reached <= nextAge; reached++ {
				reward := -1 - effort
				if reached == goal {
					reward = -effort
				}
				sum += reward * math.Pow(0.5, float64(reached-age-1))
			}
			discount := math.Pow(0.5, float64(nextAge-age))
			if terminates && nextAge >= goal {
				discount = 0
			}
			isLater := goal > age && nextAge > age && nextAge <= age+3 && (!terminates || nextAge <= goal)
			intact := next[0] == obs[0] && next[2] == obs[2] && batch.Next.Mask[n] == uint32(nextAge+1)
			if !isLater || !intact || batch.Return[n] != float32(sum) || batch.Discount[n] != float32(discount) {
				t.Fatalf("from %v to %v: return %v, discount %v", obs, next, batch.Return[n], batch.Discount[n])
			}
		}
		if share := float64(relabelled) / float64(draw.Rows); share < 0.68 || share > 0.82 || farthest != lifespan {
			t.Errorf("%v of the transitions were relabelled, with goals up to %d steps ahead", share, farthest)
		}
	}
}

func TestARestoredBufferRelabelsAlike(t *testing.T) {
	s := goalSchema(realGoal)
	h, restored, file := withHindsight(s, sparse(true)), withHindsight(s, sparse(true)), safetensors.New("test", 1)
	feedGoals(h.buffer, rand.New(rand.NewPCG(1, 2)), 700)
	first := sampleFrom(t, h)
	for n := range 10 {
		h.buffer.Forget(&first, n)
	}
	if err := errors.Join(h.buffer.Export(file, ""), restored.buffer.Import(file, "")); err != nil {
		t.Fatal(err)
	}
	for round := range uint64(8) { // by the end, every row has been written over
		if !reflect.DeepEqual(sampleFrom(t, restored), sampleFrom(t, h)) {
			t.Fatalf("in round %d, the restored buffer gives another batch", round)
		}
		feedGoals(h.buffer, rand.New(rand.NewPCG(round, 2)), 10)
		feedGoals(restored.buffer, rand.New(rand.NewPCG(round, 2)), 10)
	}
}

func TestABatchKeepsItsOwnGoalsIfTheWorldFails(t *testing.T) {
	h := withHindsight(goalSchema(realGoal), func(_, _, _ []float32, _ []bool) error { return errors.ErrUnsupported })
	feedGoals(h.buffer, rand.New(rand.NewPCG(1, 2)), 100)
	var got, want Batch
	err := h.Sample(&got, draw, rand.New(rand.NewPCG(3, 4)))
	h.buffer.Sample(&want, draw, rand.New(rand.NewPCG(3, 4)))
	if err == nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the batch is not the plain one, or the error is missing: %v", err)
	}
}
