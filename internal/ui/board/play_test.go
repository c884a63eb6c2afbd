package board_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/host/render"
)

type frame struct {
	render.Frame
	Error string
}

// watch gives a run's first frames, or as many as there are, and then leaves.
func (s *site) watch(limit int) (frames []frame) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.url+"/api/play?run=a", nil)
	s.must(err)
	consent := get[code](s, "code?run=a").consent()
	request.Header.Set(consent[0], consent[1])
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer func() { _ = response.Body.Close() }()
	for lines := json.NewDecoder(response.Body); len(frames) < limit && lines.More(); {
		var f frame
		s.must(lines.Decode(&f))
		frames = append(frames, f)
	}
	return frames
}

func TestEveryBuiltInWorldCanBeWatched(t *testing.T) {
	names := []string{"acrobot", "bao", "cartpole", "flight", "mountaincar", "orchard", "pendulum", "tanks", "traffic"}
	for _, name := range names {
		s := newSite(t)
		s.train("a", name, surefoot.Settings{"steps": 1})
		frames := s.watch(8)
		if len(frames) < 8 {
			t.Fatalf("%s: got %+v", name, frames)
		}
		last := frames[7]
		moved := !reflect.DeepEqual(frames[0].Shapes, last.Shapes)
		if last.Error != "" || len(last.Bounds) != 4 || last.Step != 7 || !moved {
			t.Errorf("%s: got %+v", name, last)
		}
		if again := s.watch(8); !reflect.DeepEqual(frames, again) {
			t.Errorf("%s: the same round was played differently", name)
		}
	}
}

func TestThePlayerSaysWhichSideIsTheOpponents(t *testing.T) {
	s := newSite(t)
	s.train("a", "bao", surefoot.Settings{"steps": 1, "opponent": "random", "seat": "second"})
	if f := s.watch(4)[3]; !reflect.DeepEqual(f.Opponents, []string{"south"}) {
		t.Errorf("got %+v", f)
	}
}
