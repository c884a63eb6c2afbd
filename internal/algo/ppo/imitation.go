package ppo

import (
	"cmp"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/onpolicy"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// cloning is what a checkpoint keeps of imitation. Meanwhile the policy holds the weights that
// have scored best, and the learner those that it goes on from.
type cloning struct {
	Epochs int              `json:"epochs"`
	Best   *results.HeldOut `json:"best"`
	// Schedule counts epochs in place of steps.
	Schedule algo.Schedule `json:"schedule,omitzero"`
	// Warmed counts PPO's updates since.
	Warmed int `json:"warmed"`
}

// settledCount makes a cloned normaliser slow to move, since moving it changes what the policy does.
const settledCount = 1e6

// Cloner teaches a learner's policy the actions of recorded lives: it is behaviour cloning.
type Cloner struct {
	*Learner
	lives []*trajectory.Segment
	// learned is how many of each life's first steps are learned from. The rest are held out.
	learned             []int
	training, heldOut   []uint32 // rows of the table
	trainStep, validate algo.Pass
	latest              *model.Policy
	actor               *model.Actor
}

// NewCloner takes whole lives, with no row to bootstrap from. Their images come apart from them, end to end, and are
// kept without a copy. It goes on from where the learner's checkpoint was.
func NewCloner(
	l *Learner, lives []*trajectory.Segment, images []byte, kernels *kernel.Set, resumed bool,
) (c *Cloner, err error) {
	c = &Cloner{Learner: l, lives: lives, latest: model.New(l.Policy().Design)}
	for _, s := range lives {
		s.Ending = env.Terminated
		s.Memory = make([]float32, s.Len()*l.Policy().Design.Memory)
	}
	l.Table.Image = images
	l.Fill(lives)
	c.split()
	if !resumed || l.Cloning == nil {
		c.begin()
	}
	l.Send()
	if c.trainStep, err = l.CompileStep(c.imitationLoss(true)); err != nil {
		return nil, err
	}
	if c.validate, err = l.Compile(c.imitationLoss(false)); err != nil {
		return nil, err
	}
	c.actor, err = model.NewActor(c.latest, kernels)
	return c, err
}

// begin starts afresh. Weights from another run keep the normaliser that they were trained with.
func (c *Cloner) begin() {
	c.Cloning = &cloning{}
	if c.Config.Normalize.Observations && c.Observations.Moments == nil && c.Observations.Images.Seen == 0 {
		c.UpdateNormalizer(&c.Observations)
	}
	c.Observations.Settle(settledCount)
	c.Optimizer.Reset()
}

// split holds out whole lives, since the steps of one are much alike. With few, it holds out the end of each.
func (c *Cloner) split() {
	share := c.Config.Imitate.HeldOut
	whole, row := int(share*float64(len(c.lives))), 0
	for i, place := range c.Seed.Named("held out").Rand().Perm(len(c.lives)) {
		steps := c.lives[i].Len()
		learned := steps
		if whole < 2 {
			learned -= int(share * float64(steps))
		} else if place < whole {
			learned = 0
		}
		c.learned = append(c.learned, learned)
		c.training = append(c.training, c.Order[row:row+learned]...)
		c.heldOut = append(c.heldOut, c.Order[row+learned:row+steps]...)
		row += steps
	}
	c.Order = append(c.Order[:0], c.training...)
}

const imitationLossStat = "imitation_loss"

// imitationLoss is -log π(a|s) of the recorded action, with the standard deviations held as they are.
func (c *Cloner) imitationLoss(learn bool) *graph.Graph {
	g, network := c.NewGraph(), c.Forward()
	loss := c.distribution(network, c.logStd(network.Frozen())).LogProb(c.action()).Neg().Named("the policy's loss")
	c.Stats.Report(g, imitationLossStat, loss)
	if learn {
		g.Minimize(loss)
	} else {
		g.SequenceLength = 0 // each held-out step has its true memory
	}
	return g
}

// Progress gives the epochs that are done, those that there are to be, and the steps in each.
func (c *Cloner) Progress() (done, all, steps int) {
	const minEpochs, maxEpochs = 10, 500
	enoughGradients := 20_000
	if len(c.Table.Image) > 0 { // each costs far more, and a large network soon knows its steps by heart
		enoughGradients = 2000
	}
	defaultEpochs := min(max(enoughGradients/c.Minibatches(), minEpochs), maxEpochs)
	return c.Cloning.Epochs, cmp.Or(c.Config.Imitate.Epochs, defaultEpochs), len(c.training)
}

// Score is that of the policy's weights, or nil if nothing is held out or nothing has been learned.
func (c *Cloner) Score() *results.HeldOut { return c.Cloning.Best }

// Epoch learns from every step once, scores the result, and gives the metrics of both.
func (c *Cloner) Epoch() (map[string]float64, error) {
	done, all, steps := c.Progress()
	if err := c.unroll(c.Policy().Design.Memory > 0, nil); err != nil {
		return nil, err
	}
	epoch, kind := int64(done), c.Config.Schedule
	schedule := cmp.Or(c.Cloning.Schedule, algo.NewSchedule(int64(all))).Retotal(kind, epoch, int64(all))
	c.Cloning.Schedule = schedule
	rate := c.Config.LearningRate * schedule.RateShare(kind, epoch, epoch+1)
	at := algo.Progress{Steps: epoch * int64(steps)}
	c.Optimizer.SetRate(rate)
	copy(c.Order, c.training)
	failed, err := c.Epochs(c.trainStep, 1, onpolicy.Limit{}, c.Seed.Named("imitate").Numbered(uint64(done)))
	if err != nil {
		return nil, err
	}
	c.Cloning.Epochs++
	if failed != nil {
		return nil, c.skip(failed, at)
	}
	c.recovery.Applied(c.Minibatches(), at)
	c.Stats.Take(rate)
	metrics := c.Stats.Metrics(imitationLossStat)
	score, err := c.score()
	if score == nil || c.Cloning.Best == nil || score.Loss < c.Cloning.Best.Loss {
		c.Cloning.Best = score
		c.ShareActor()
	}
	if score != nil {
		metrics["held_out_loss"] = score.Loss
	}
	return metrics, err
}

// score is nil if nothing is held out, or if that overflows the network.
func (c *Cloner) score() (*results.HeldOut, error) {
	if len(c.heldOut) == 0 {
		return nil, nil
	}
	heads := c.Policy().Schema.Heads
	var agreed, squares float64
	err := c.unroll(false, func(taken, recorded []float32) {
		for i, v := range taken {
			if i >= len(heads.Discrete) {
				difference := float64(min(max(v, -1), 1) - recorded[i])
				squares += difference * difference
			} else if v == recorded[i] {
				agreed++
			}
		}
	})
	c.SendOrder(c.heldOut)
	if err = cmp.Or(err, c.validate.Run(0, len(c.heldOut))); err != nil {
		return nil, err
	}
	steps := float64(len(c.heldOut))
	score := &results.HeldOut{Steps: int64(steps), Loss: float64(c.Stats.Peek(c.Stats.Place(imitationLossStat)))}
	c.Stats.Discard()
	if !isFinite(score.Loss) {
		return nil, nil
	}
	if len(heads.Discrete) > 0 {
		score.Agreement = new(agreed / steps / float64(len(heads.Discrete)))
	}
	if heads.Continuous > 0 {
		score.Error = new(math.Sqrt(squares / steps / float64(heads.Continuous)))
	}
	return score, nil
}

// unroll runs the latest weights over whole lives, and stores the recurrent state of each step.
// If all is set it runs every life. If compare is set it runs those with held-out steps, and calls compare with
// the policy's best action and the recorded one for each such step.
func (c *Cloner) unroll(all bool, compare func(taken, recorded []float32)) error {
	type cursor struct{ life, row int }
	var active []cursor
	row := 0
	for i, s := range c.lives {
		if all || compare != nil && c.learned[i] < s.Len() {
			active = append(active, cursor{i, row})
		}
		row += s.Len()
	}
	c.latest.CopyFrom(c.Policy())
	c.Params.Read(0, c.latest.Params.Data)
	t, rng := &c.Table, c.Seed.Rand()
	size := c.Policy().Schema.Shape(c.Policy().Design.Memory)
	for step := 0; len(active) > 0; step++ {
		for _, p := range active {
			row := p.row + step
			obs, mask := t.Obs[row*size.Obs:][:size.Obs], t.Mask[row*size.Mask:][:size.Mask]
			c.actor.Add(obs, t.Image[row*size.Image:][:size.Image], mask, t.Memory[row*size.Memory:][:size.Memory], rng)
		}
		if err := c.actor.Run(0); err != nil {
			return err
		}
		for i, p := range active {
			row := p.row + step
			if compare != nil && step >= c.learned[p.life] {
				taken, _, _ := c.actor.Result(i)
				compare(taken, t.Action[row*size.Action:])
			}
			if step+1 < c.lives[p.life].Len() {
				copy(t.Memory[(row+1)*size.Memory:], c.actor.Memory(i))
			}
		}
		active = slices.DeleteFunc(active, func(p cursor) bool { return step+1 == c.lives[p.life].Len() })
	}
	compute.Fill(c.Sent.Memory, t.Memory)
	return nil
}
