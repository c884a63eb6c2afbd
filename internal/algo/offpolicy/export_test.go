package offpolicy

import (
	"errors"

	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

// SetTarget replaces the target network's weights.
func (l *Learner) SetTarget(weights []float32) { l.target.Write(0, weights) }

// StepOn takes a step on given transitions and noise, in place of a draw from the buffer, and moves the target.
func (l *Learner) StepOn(sample *replay.Batch, noise []float32) error {
	l.SendNormalizer()
	l.Optimizer.SetRate(l.Config.LearningRate)
	l.Batch.send(sample, l.rng)
	for i, buffer := range l.Batch.noises {
		compute.Fill(buffer, noise[i*buffer.Len():][:buffer.Len()])
	}
	defer l.Stats.Take(0)
	return errors.Join(l.step.Run(0, l.settings.Batch), l.sync.Run(0, 0))
}
