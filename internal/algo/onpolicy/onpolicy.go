// Package onpolicy is what the algorithms that learn from each batch once have in common: the batch as a table on
// the device, shuffling, epochs of minibatches, and undoing an update that was not finite.
package onpolicy

import (
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/normalize"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// Learner holds the latest batch. An algorithm adds its targets and its loss.
type Learner struct {
	*algo.Base
	// Batch is the latest, which is valid until the update ends.
	Batch []*trajectory.Segment
	// Table is the batch, with a row for each observation, and Sent is that on the device.
	Table trajectory.Segment
	Sent  algo.Columns
	// Order lists the rows to learn from. Those that are only bootstrapped from are not among them.
	Order []uint32

	// Minibatch is the rows of one gradient. Window is how many of a life's steps stay together in it.
	Minibatch, Window int
	// BeforeEpoch, if set, sends an epoch's targets. After a step that was not finite, the epochs begin again from 0.
	BeforeEpoch func(epoch int) error

	continues []uint32
	order     compute.Uint32s
	shuffles  shuffles
}

// New makes a learner with no batch. The window matters only to a policy with memory.
func New(base *algo.Base, minibatch, window int) *Learner {
	if base.Policy().Design.Memory == 0 {
		window = 1
	}
	d := base.Device
	l := &Learner{Base: base, Sent: algo.NewColumns(d), Minibatch: minibatch, Window: window, order: d.Uint32s(0)}
	l.shuffles.task = l.shuffleEpoch
	return l
}

// Fill makes a batch the table.
func (l *Learner) Fill(batch []*trajectory.Segment) {
	l.Batch = batch
	l.Table.Concat(l.Shape(), batch)
	l.Order, l.continues = l.Order[:0], l.continues[:0]
	rows := 0
	for _, s := range batch {
		for i := range s.Len() {
			l.Order = append(l.Order, uint32(rows+i))
		}
		for i := 0; i < s.Rows() && len(s.Memory) > 0; i++ {
			l.continues = append(l.continues, uint32(min(i, 1)))
		}
		rows += s.Rows()
	}
}

// Rows counts the table's.
func (l *Learner) Rows() int { return l.Table.Len() }

// UpdateNormalizer has the policy's normaliser follow the table's observations.
func (l *Learner) UpdateNormalizer(moments *normalize.Observations) {
	policy := l.Policy()
	inputs, mean, scale := policy.Schema.Inputs, policy.Mean.Data, policy.Scale.Data
	moments.Update(l.Pool, inputs, l.Table.Obs, mean, scale)
	moments.Images.Update(inputs, l.Table.Image, mean, scale)
}

// UpdateCentralNormalizer does the same for the inputs of a central critic, if there is one.
func (l *Learner) UpdateCentralNormalizer(moments *normalize.Observations) {
	if c := l.CentralInputs(); c != nil {
		moments.Update(l.Pool, c.Schema.Inputs, l.Table.Central, c.Mean.Data, c.Scale.Data)
		moments.Images.Update(c.Schema.Inputs, l.Table.CentralImage, c.Mean.Data, c.Scale.Data)
	}
}

// Send copies the table and the normaliser to the device.
func (l *Learner) Send() {
	held, copies := l.ImageCache.Find(l.Batch, l.Policy().Schema.Inputs.PixelBytes())
	l.Sent.SendReusing(&l.Table, held, copies)
	compute.Fill(l.Sent.Continues, l.continues)
	l.SendNormalizer()
}

// SendOrder says which rows the graphs of [Learner.NewGraph] run on.
func (l *Learner) SendOrder(rows []uint32) { compute.Fill(l.order, rows) }

// NewGraph begins one that runs on minibatches.
func (l *Learner) NewGraph() *graph.Graph {
	return &graph.Graph{Order: l.order, SequenceLength: l.Window}
}

// Forward applies the network to the table's observations.
func (l *Learner) Forward() *nn.Pass { return l.Network().Apply(l.Params, l.Observe(l.Sent)) }
