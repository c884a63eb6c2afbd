package offpolicy_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/algo/sac"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// After a termination the critics' loss does not depend on the policy, so nor may the trunk's step.
func TestOnlySACsCriticsTrainTheTrunk(t *testing.T) {
	image := make([]byte, 2*8*8)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	sample := &replay.Batch{
		Segment: trajectory.Segment{Image: image, Action: []float32{0.5, -0.5}}, Next: trajectory.Segment{Image: image},
		Return: []float32{1, -1}, Discount: []float32{0, 0}, Weight: []float32{1, 1},
	}
	step := func(actorGain float32) (before, after []float32) {
		c := config.Defaults("sac")
		c.SAC.Batch, c.MaxGradNorm = 2, 0
		l, err := sac.New(algo.Setup{
			Config: &c, Device: cpu.New(kernel.Available()[0], nil), Log: &finding.Log{},
			Group: env.Group{
				Name: "g", Observation: []env.Field{env.Image("eye", 8, 8, 1)}, Action: []env.Head{env.Continuous("x", -1, 1)},
			},
		})
		must(t, err)
		net, weights := l.Network(), compute.Contents(l.Params)
		net.ScaleOutput(weights, model.ActorOutput, actorGain)
		l.Params.Write(0, weights)
		must(t, l.StepOn(sample, []float32{1, -1, 1, -1}))
		conv := net.Matrices[slices.IndexFunc(net.Nodes, func(n nn.Node) bool { return n.Op == nn.Conv })][0]
		return nn.Row(weights, conv, 0), nn.Row(compute.Contents(l.Params), conv, 0)
	}
	before, after := step(1)
	_, withOtherPolicy := step(3)
	if slices.Equal(before, after) || !slices.Equal(after, withOtherPolicy) {
		t.Errorf("the convolution went from %v to %v, and with another policy to %v", before, after, withOtherPolicy)
	}
}
