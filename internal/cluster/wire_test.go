package cluster

import (
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

func TestAStretchOfAnotherShapeIsRefused(t *testing.T) {
	role := &rollout.Controller{Policy: &model.Policy{}, Schema: &schema.Schema{Inputs: compute.Inputs{Size: 2}, Heads: compute.Heads{Discrete: []int{3}}}}
	carry := func(change func(*rollout.Segment)) ([]*rollout.Segment, error) {
		s := &rollout.Segment{Obs: []float32{1, 2, 3, 4}, Mask: []uint32{7, 5}, Memory: []float32{}, Action: []float32{2}, LogProb: []float32{-1}, Reward: []float32{9}, Life: 4}
		change(s)
		role.Batch.Segments = []*rollout.Segment{s}
		return pack(role).unpack(role)
	}
	if got, err := carry(func(*rollout.Segment) {}); err != nil || !reflect.DeepEqual(got, role.Batch.Segments) {
		t.Fatalf("a sound stretch gave %v and %+v", err, got)
	}
	for name, change := range map[string]func(*rollout.Segment){
		"observations": func(s *rollout.Segment) { s.Obs = s.Obs[:2] },
		"masks":        func(s *rollout.Segment) { s.Mask = nil },
		"memory":       func(s *rollout.Segment) { s.Memory = s.Obs },
		"actions":      func(s *rollout.Segment) { s.Action = nil },
		"likelihoods":  func(s *rollout.Segment) { s.LogProb = nil },
		"ending":       func(s *rollout.Segment) { s.Ending = env.Terminated },
	} {
		if _, err := carry(change); err == nil {
			t.Errorf("a stretch with the wrong %s was taken", name)
		}
	}
	if _, err := pack(role).unpack(nil); err == nil {
		t.Error("a stretch of no group was taken")
	}
}
