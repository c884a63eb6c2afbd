package cluster

import (
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

func TestAStretchOfAnotherShapeIsRefused(t *testing.T) {
	role := &rollout.Role{Policy: &model.Policy{}, Schema: &schema.Schema{Inputs: compute.Inputs{Size: 2}, Heads: compute.Heads{Choices: []int{3}}}}
	carry := func(change func(*rollout.Stretch)) ([]*rollout.Stretch, error) {
		s := &rollout.Stretch{Obs: []float32{1, 2, 3, 4}, Mask: []uint32{7, 5}, Memory: []float32{}, Action: []float32{2}, LogProb: []float32{-1}, Reward: []float32{9}, Life: 4}
		change(s)
		role.Harvest.Stretches = []*rollout.Stretch{s}
		return pack(role).unpack(role)
	}
	if got, err := carry(func(*rollout.Stretch) {}); err != nil || !reflect.DeepEqual(got, role.Harvest.Stretches) {
		t.Fatalf("a sound stretch gave %v and %+v", err, got)
	}
	for name, change := range map[string]func(*rollout.Stretch){
		"observations": func(s *rollout.Stretch) { s.Obs = s.Obs[:2] },
		"masks":        func(s *rollout.Stretch) { s.Mask = nil },
		"memory":       func(s *rollout.Stretch) { s.Memory = s.Obs },
		"actions":      func(s *rollout.Stretch) { s.Action = nil },
		"likelihoods":  func(s *rollout.Stretch) { s.LogProb = nil },
		"ending":       func(s *rollout.Stretch) { s.Ending = env.Terminated },
	} {
		if _, err := carry(change); err == nil {
			t.Errorf("a stretch with the wrong %s was taken", name)
		}
	}
	if _, err := pack(role).unpack(nil); err == nil {
		t.Error("a stretch of no group was taken")
	}
}
