package cluster

import (
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

func TestASegmentOfAnotherShapeIsRefused(t *testing.T) {
	controller := &rollout.Controller{
		Policy: &model.Policy{},
		Schema: &schema.Schema{Inputs: compute.Inputs{Size: 2}, Heads: compute.Heads{Discrete: []int{3}}},
	}
	roundTrip := func(change func(*trajectory.Segment)) ([]*trajectory.Segment, error) {
		s := &trajectory.Segment{
			Obs:     []float32{1, 2, 3, 4},
			Mask:    []uint32{7, 5},
			Action:  []float32{2},
			LogProb: []float32{-1},
			Reward:  []float32{9},
			Life:    4,
		}
		change(s)
		controller.Batch.Segments = []*trajectory.Segment{s}
		return pack(controller).unpack(controller)
	}
	got, err := roundTrip(func(*trajectory.Segment) {})
	if err != nil || !reflect.DeepEqual(got, controller.Batch.Segments) {
		t.Fatalf("a valid segment gave %v and %+v", err, got)
	}
	for name, change := range map[string]func(*trajectory.Segment){
		"observations": func(s *trajectory.Segment) { s.Obs = s.Obs[:2] },
		"masks":        func(s *trajectory.Segment) { s.Mask = nil },
		"memory":       func(s *trajectory.Segment) { s.Memory = s.Obs },
		"actions":      func(s *trajectory.Segment) { s.Action = nil },
		"likelihoods":  func(s *trajectory.Segment) { s.LogProb = nil },
		"ending":       func(s *trajectory.Segment) { s.Ending = env.Terminated },
	} {
		if _, err := roundTrip(change); err == nil {
			t.Errorf("a segment with the wrong %s was taken", name)
		}
	}
	if _, err := pack(controller).unpack(nil); err == nil {
		t.Error("a segment of no group was taken")
	}
}
