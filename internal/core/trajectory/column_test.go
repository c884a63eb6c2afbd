package trajectory

import (
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

var shape = Shape{Obs: 2, Image: 3, Mask: 1, Memory: 1, Action: 1}

func twoSteps() *Segment {
	return &Segment{
		Obs:     []float32{1, 2, 3, 4, 5, 6},
		Image:   []byte{1, 1, 1, 2, 2, 2, 3, 3, 3},
		Mask:    []uint32{7, 8, 9},
		Memory:  []float32{0, 0.1, 0.2},
		Action:  []float32{10, 11},
		LogProb: []float32{-1, -2},
		Reward:  []float32{20, 21},
	}
}

func TestEverySliceOfASegmentIsOneColumn(t *testing.T) {
	s, lengths := &Segment{}, map[int]bool{}
	for i, c := range Columns {
		c.values.resize(s, i+1)
	}
	for f, value := range reflect.ValueOf(s).Elem().Fields() {
		if value.Kind() != reflect.Slice {
			continue
		}
		if value.Len() == 0 {
			t.Errorf("%s is not in Columns", f.Name)
		}
		lengths[value.Len()] = true
	}
	if len(lengths) != len(Columns) {
		t.Errorf("%d columns are stored in %d slices", len(Columns), len(lengths))
	}
}

func TestTruncateKeepsABootstrapRow(t *testing.T) {
	s := twoSteps()
	s.Truncate(shape, 1)
	want := &Segment{
		Obs: []float32{1, 2, 3, 4}, Image: []byte{1, 1, 1, 2, 2, 2}, Mask: []uint32{7, 8}, Memory: []float32{0, 0.1},
		Action: []float32{10}, LogProb: []float32{-1}, Reward: []float32{20},
	}
	if !reflect.DeepEqual(s, want) {
		t.Errorf("got %+v", s)
	}
}

func TestContinueStartsFromTheBootstrapRow(t *testing.T) {
	s := &Segment{}
	s.Continue(shape, twoSteps())
	want := &Segment{Obs: []float32{5, 6}, Image: []byte{3, 3, 3}, Mask: []uint32{9}, Memory: []float32{0.2}}
	if !reflect.DeepEqual(s, want) {
		t.Errorf("got %+v", s)
	}
}

func TestConcatGivesEveryColumnARowForEachObservation(t *testing.T) {
	terminated := &Segment{
		Obs: []float32{7, 8}, Image: []byte{4, 4, 4}, Mask: []uint32{1}, Memory: []float32{0},
		Action: []float32{12}, LogProb: []float32{-3}, Reward: []float32{22}, Ending: env.Terminated,
	}
	var all Segment
	all.Concat(shape, []*Segment{twoSteps(), terminated})
	if !slices.Equal(all.Obs, []float32{1, 2, 3, 4, 5, 6, 7, 8}) || !slices.Equal(all.Image[8:], []byte{3, 4, 4, 4}) {
		t.Errorf("the observations are %v and %v", all.Obs, all.Image)
	}
	if !slices.Equal(all.Action, []float32{10, 11, 0, 12}) {
		t.Errorf("the actions are %v", all.Action)
	}
}

func TestAReusedSegmentAllocatesNothing(t *testing.T) {
	batch, s := []*Segment{twoSteps(), twoSteps()}, &Segment{}
	allocations := testing.AllocsPerRun(10, func() {
		s.Concat(shape, batch)
		s.Truncate(shape, 1)
		s.Clear()
		s.Continue(shape, batch[0])
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
