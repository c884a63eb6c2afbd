package explore

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

const (
	// ordinaryShare of the steps must be accounted for by their actions, or the rewards are dense.
	ordinaryShare = 0.8
	// slack is the error that still counts as accounted for, as a share of the usual cost.
	slack = 0.02
	// maxReals is the most continuous actions whose costs the first steps are enough to fit.
	maxReals = 64
)

// steps is some actions, end to end, and their rewards.
type steps struct {
	Actions []float32 `json:"actions"`
	Rewards []float32 `json:"rewards"`
}

// add takes steps from all over a large batch, and no more than a fit needs.
func (st *steps) add(batch []*trajectory.Segment, heads compute.Heads) {
	total, seen := 0, 0
	for _, s := range batch {
		total += s.Len()
	}
	every := max(1, total/(2*firstSteps))
	for _, s := range batch {
		for i, reward := range s.Reward {
			if seen%every == 0 {
				st.Actions = append(st.Actions, s.Action[i*heads.Size():][:heads.Size()]...)
				st.Rewards = append(st.Rewards, reward)
			}
			seen++
		}
	}
}

// costs is the part of the reward that follows from the action alone: a step pays Best, less the action's cost.
type costs struct {
	// Dense means that ordinary steps pay something, or that their rewards depend on the state.
	Dense bool    `json:"dense"`
	Best  float64 `json:"best"`
	// Options has the cost of each option of each choice, and Weights that of each of the reals' features.
	Options []float64 `json:"options"`
	Weights []float64 `json:"weights"`
	// Usual is the mean cost under the first policy. A reward within Tolerance of the expected one is no news.
	Usual     float64 `json:"usual"`
	Tolerance float64 `json:"tolerance"`

	features []float64
}

// of gives an action's cost.
func (c *costs) of(action []float32, heads compute.Heads) (cost float64) {
	first := 0
	for i, options := range heads.Discrete {
		cost += c.Options[first+int(action[i])]
		first += options
	}
	if len(c.Weights) > 0 {
		c.features = appendFeatures(c.features[:0], action[len(heads.Discrete):heads.Size()])
		cost += dot(c.Weights, c.features)
	}
	return cost
}

// appendFeatures gives the forms that a cost of effort usually takes. All are 0 at the middle of the range.
func appendFeatures(features []float64, reals []float32) []float64 {
	squares := 0.0
	for _, v := range reals {
		a := min(max(float64(v), -1), 1)
		features = append(features, a, a*a, math.Abs(a))
		squares += a * a
	}
	return append(features, math.Sqrt(squares))
}

// fitCosts fits the choices and the reals in turn, each to what the other leaves. Rare rewards do not sway it.
func fitCosts(st steps, heads compute.Heads) *costs {
	const rounds = 8
	c := &costs{Options: make([]float64, heads.Logits())}
	f := fit{costs: c, steps: st, heads: heads}
	for range rounds {
		c.Best += quantile(f.errors(), 0.5)
		for choice := range heads.Discrete {
			f.fitChoice(choice)
		}
		if heads.Continuous > 0 && heads.Continuous <= maxReals {
			f.fitReals()
		}
	}
	for i := range st.Rewards {
		c.Usual += math.Abs(c.of(f.action(i), heads)) / float64(len(st.Rewards))
	}
	const rounding = 1e-6
	c.Tolerance = slack*c.Usual + rounding*math.Abs(c.Best)
	c.Dense = c.Best > c.Tolerance || quantile(sizes(f.errors()), ordinaryShare) > c.Tolerance
	c.Tolerance *= 10 // a later policy's actions lie outside those of the fit
	return c
}

type fit struct {
	*costs
	steps
	heads compute.Heads
}

func (f fit) action(step int) []float32 { return f.Actions[step*f.heads.Size():] }

// errors gives each reward less the expected one.
func (f fit) errors() []float64 {
	errors := make([]float64, len(f.Rewards))
	for i, reward := range f.Rewards {
		errors[i] = float64(reward) - f.Best + f.of(f.action(i), f.heads)
	}
	return errors
}

// fitChoice moves each option's cost by its median error. The cheapest option then costs nothing.
func (f fit) fitChoice(choice int) {
	const minSamples = 5
	first := compute.Heads{Discrete: f.heads.Discrete[:choice]}.Logits()
	options := f.Options[first:][:f.heads.Discrete[choice]]
	byOption := make([][]float64, len(options))
	for i, err := range f.errors() {
		option := int(f.action(i)[choice])
		byOption[option] = append(byOption[option], err)
	}
	for option, errors := range byOption {
		if len(errors) >= minSamples {
			options[option] -= quantile(errors, 0.5)
		}
	}
	cheapest := slices.Min(options)
	for option := range options {
		options[option] -= cheapest
	}
	f.Best -= cheapest
}

// fitReals moves Best and the weights by least squares, on the steps whose errors are the ordinary ones.
func (f fit) fitReals() {
	errors := f.errors()
	limit := quantile(sizes(errors), ordinaryShare)
	var rows [][]float64
	var targets []float64
	for i, err := range errors {
		if math.Abs(err) <= limit {
			reals := f.action(i)[len(f.heads.Discrete):f.heads.Size()]
			rows, targets = append(rows, appendFeatures([]float64{1}, reals)), append(targets, err)
		}
	}
	change := leastSquares(rows, targets)
	f.Best += change[0]
	if f.Weights == nil {
		f.Weights = make([]float64, len(change)-1)
	}
	for i := range f.Weights {
		f.Weights[i] -= change[1+i]
	}
}

// leastSquares solves the normal equations. A slight ridge allows columns that repeat one another.
func leastSquares(rows [][]float64, targets []float64) []float64 {
	const ridge = 1e-6
	n := len(rows[0])
	system := make([][]float64, n) // each equation's n factors, and then its right side
	for i := range system {
		system[i] = make([]float64, n+1)
		system[i][i] = ridge
		for r, row := range rows {
			addScaled(system[i], row, row[i])
			system[i][n] += row[i] * targets[r]
		}
	}
	for i, pivot := range system {
		for j, other := range system {
			if j != i {
				addScaled(other, pivot, -other[i]/pivot[i])
			}
		}
	}
	solution := make([]float64, n)
	for i, equation := range system {
		solution[i] = equation[n] / equation[i]
	}
	return solution
}

func addScaled(sum, x []float64, factor float64) {
	for i, v := range x {
		sum[i] += factor * v
	}
}

func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func sizes(x []float64) []float64 {
	all := make([]float64, len(x))
	for i, v := range x {
		all[i] = math.Abs(v)
	}
	return all
}

// quantile sorts x.
func quantile(x []float64, share float64) float64 {
	slices.Sort(x)
	return x[int(share*float64(len(x)-1))]
}
