package health

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// An observation may rightly stay the same within a life, as a goal does. It is stale if it tells what an action
// earns on the life's first step, and no longer does later, since the world has moved on without it.

// ages are the steps of a life, from 0, at which that is measured.
var ages = [...]int64{0, 1, 2, 4, 8, 16, 32, 64}

const (
	// These bound the steps that are kept of each age, and the values in each.
	fewestTrials, mostTrials, widestTrial = 100, 1024, 64
	// It is measured each time that the steps double, from the first of these to the last. Once the first age is
	// full, the second will do.
	firstTest, earlyLastTest, lastTest = 4000, 16_000, 256_000
)

// trial is one step: the observation's numbers, the action, and last the reward.
type trial []float32

// prediction keeps the first steps of some lives, until they have shown whether the observation goes stale.
type prediction struct {
	Trials   [len(ages)][]trial `json:"trials,omitzero"`
	Steps    int64              `json:"steps"`
	TestedAt int64              `json:"tested_at"`
	Done     bool               `json:"done"`
	// Loss is what the latest test found, if anything.
	Loss *loss `json:"loss,omitempty"`
}

// loss gives the share of the reward's variance that nothing shown accounts for, at first and at a later age.
type loss struct {
	Age   int64   `json:"age"`
	First float64 `json:"first"`
	Later float64 `json:"later"`
}

func (p *prediction) add(batch []*trajectory.Segment, spaces *schema.Schema, st *stillness) {
	size, heads := spaces.Inputs.Size, spaces.Heads
	if p.Done || st.HasImages || size+heads.Size() > widestTrial {
		return
	}
	for _, s := range batch {
		p.Steps += int64(s.Len())
		for n, age := range ages {
			if i := int(age - s.Age); i >= 0 && i < s.Len() && len(p.Trials[n]) < mostTrials {
				t := slices.Concat(s.Obs[i*size:][:size], s.Action[i*heads.Size():][:heads.Size()], s.Reward[i:i+1])
				for at := size + len(heads.Discrete); at < len(t)-1; at++ {
					t[at] = min(max(t[at], -1), 1)
				}
				p.Trials[n] = append(p.Trials[n], t)
			}
		}
	}
	if p.Steps < max(firstTest, 2*p.TestedAt) {
		return
	}
	p.test(size, st)
	isFull := len(p.Trials[0]) == mostTrials && p.Steps >= earlyLastTest
	if isFull || p.Steps >= lastTest || len(st.StillAtFirst) == 0 {
		p.Done, p.Trials = true, [len(ages)][]trial{}
	}
}

// test takes the size of an observation.
func (p *prediction) test(size int, st *stillness) {
	if p.Done {
		return
	}
	p.TestedAt, p.Loss = p.Steps, nil
	// After a step that always pays the same, a reward is of another kind than the first.
	for n := 1; n < len(ages) && p.Loss == nil && len(p.Trials[n]) >= fewestTrials && varies(p.Trials[n]); n++ {
		still := st.Still
		if ages[n] == 1 {
			still = st.StillAtFirst
		}
		if still = st.telling(still); len(still) > 0 {
			p.Loss = lossAt(ages[n], p.Trials[0], p.Trials[n], still, size)
		}
	}
}

// lossAt compares the first trials with some later ones. Still lists the values that a life keeps until then.
func lossAt(age int64, first, later []trial, still []int, size int) *loss {
	count := min(len(first), len(later)) // more trials would predict better
	if count < fewestTrials {
		return nil
	}
	first, later = thin(first, count), thin(later, count)
	reward := len(first[0]) - 1
	var fresh, action []int
	for i := range reward {
		if i >= size {
			action = append(action, i)
		} else if !slices.Contains(still, i) && !column(later, i).constant() {
			fresh = append(fresh, i)
		}
	}
	// With more values that change, a neighbour is further away, and it takes more to show that nothing predicts.
	least, spread := 0.15, column(later, reward).deviation()/column(first, reward).deviation()
	switch {
	case !varies(first) || !varies(later) || spread < 0.5:
		return nil
	case len(fresh) > 2 && (age > 1 || spread > 1.6):
		return nil
	case len(fresh) > 2:
		least = 0.8
	case len(fresh) > 0:
		least = 0.5
	}
	l := loss{Age: age, First: unexplained(first, slices.Concat(still, action))}
	if l.First > 0.65 {
		return nil
	}
	l.Later = unexplained(later, slices.Concat(still, action))
	if len(fresh) > 0 && l.Later >= least {
		for _, inputs := range [][]int{slices.Concat(still, fresh, action), slices.Concat(fresh, action)} {
			l.Later = min(l.Later, unexplained(later, inputs))
		}
	}
	// Noise, or another agent's action, may hide a part of the reward from the start.
	despiteNoise := len(fresh) == 0 && count >= 4*fewestTrials && l.Later >= max(0.85, l.First+0.35)
	if l.Later >= max(least, 5*l.First) || despiteNoise {
		return &l
	}
	return nil
}

// thin takes so many trials, evenly.
func thin(trials []trial, count int) (taken []trial) {
	for i := range count {
		taken = append(taken, trials[i*len(trials)/count])
	}
	return taken
}

func column(trials []trial, i int) (t tally) {
	for _, row := range trials {
		t.Add(float64(row[i]))
	}
	return t
}

func sortedRewards(trials []trial) (rewards []float32) {
	for _, t := range trials {
		rewards = append(rewards, t[len(t)-1])
	}
	slices.Sort(rewards)
	return rewards
}

// varies reports whether enough of the rewards differ from the usual one for a prediction to be scored.
func varies(trials []trial) bool {
	const enough = 20
	rewards := sortedRewards(trials)
	median := rewards[len(rewards)/2]
	return len(slices.DeleteFunc(rewards, func(r float32) bool { return r == median })) >= enough
}

// unexplained predicts each trial's reward by that of its nearest neighbour in some inputs. It gives 0 if that is
// always right, and about 1 if it is no better than any other trial. Rewards count by rank, so a few large ones do
// not decide.
func unexplained(trials []trial, inputs []int) float64 {
	const mostQueries = 512
	points := standardize(trials, inputs)
	sorted := sortedRewards(trials)
	var ranks []float64
	var spread, errors tally
	for _, t := range trials {
		below, _ := slices.BinarySearch(sorted, t[len(t)-1])
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter32(t[len(t)-1], math.MaxFloat32))
		ranks = append(ranks, float64(below+upTo))
		spread.Add(float64(below + upTo))
	}
	for i := 0; i < len(trials); i += 1 + (len(trials)-1)/mostQueries {
		miss := ranks[i] - ranks[nearest(points, i)]
		errors.Add(miss * miss)
	}
	return errors.Mean() / (2 * spread.Variance())
}

func standardize(trials []trial, inputs []int) [][]float64 {
	points := make([][]float64, len(trials))
	for _, input := range inputs {
		values := column(trials, input)
		for i := 0; i < len(trials) && !values.constant(); i++ {
			points[i] = append(points[i], (float64(trials[i][input])-values.Mean())/values.deviation())
		}
	}
	return points
}

// nearest searches from half way round. So equal points do not all get the same neighbour, nor one from their
// own episode.
func nearest(points [][]float64, to int) (found int) {
	least := math.Inf(1)
	for n := 0; n < len(points) && least > 0; n++ {
		other, distance := (to+len(points)/2+n)%len(points), 0.0
		for i, v := range points[other] {
			distance += (v - points[to][i]) * (v - points[to][i])
		}
		if distance < least && other != to {
			found, least = other, distance
		}
	}
	return found
}
