package cluster

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

func TestASegmentOfAnotherShapeIsRefused(t *testing.T) {
	group := env.Group{Observation: []env.Field{env.Floats("x", 2)}, Action: []env.Head{env.Discrete("key", 3)}}
	pipeline := preprocess.New(group, nil)
	controller := &rollout.Controller{Policy: &model.Policy{Pipeline: pipeline}, Schema: pipeline.Schema}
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

func TestAStackOfFramesIsSentOnce(t *testing.T) {
	group := env.Group{
		Observation: []env.Field{env.Image("front", 3, 3, 1), env.Image("rear", 1, 2, 3)},
		Action:      []env.Head{env.Discrete("key", 3)},
	}
	pipeline := preprocess.New(group, preprocess.Choose(group, preprocess.Options{Stack: 3}))
	controller := &rollout.Controller{Policy: &model.Policy{Pipeline: pipeline}, Schema: pipeline.Schema}
	frames, obs := make([]byte, pipeline.FrameBytes), make([]float32, pipeline.Schema.World.Inputs.Size)
	random := rand.New(rand.NewPCG(1, 2))
	for _, steps := range []int{5, 0, 2} {
		s := &trajectory.Segment{Mask: make([]uint32, steps+1)}
		for step := range steps + 1 {
			for i := range obs {
				obs[i] = math.Float32frombits(random.Uint32())
			}
			pipeline.Push(frames, obs, &preprocess.Scratch{})
			s.Image = append(s.Image, pipeline.Pixels(frames)...)
			if step > 0 {
				s.Action, s.LogProb, s.Reward = append(s.Action, 1), append(s.LogProb, -1), append(s.Reward, 2)
			}
		}
		controller.Batch.Segments = append(controller.Batch.Segments, s)
	}
	sent := pack(controller)
	if got, want := len(sent.Columns[imageColumn]), 3*48+7*15; got != want {
		t.Errorf("the images take %d bytes, and not %d", got, want)
	}
	if got, err := sent.unpack(controller); err != nil || !reflect.DeepEqual(got, controller.Batch.Segments) {
		t.Errorf("they arrived as %+v, with error %v", got, err)
	}
	sent.Columns[imageColumn] = sent.Columns[imageColumn][1:]
	if _, err := sent.unpack(controller); err == nil {
		t.Error("images that lack a byte were taken")
	}
}
