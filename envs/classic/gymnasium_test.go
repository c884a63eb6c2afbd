package classic

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// recording is what testdata/record.py prints.
type recording struct {
	Observation env.Field
	Action      env.Head
	Starts      [2][]float64 // the least and the greatest of each value of the state
	Episodes    [][]recordedStep
}

type recordedStep struct {
	State                 []float64 // before the action
	Action, Obs           []float32
	Reward                float64
	Terminated, Truncated bool
}

func (s recordedStep) ending() env.Ending {
	switch {
	case s.Terminated:
		return env.Terminated
	case s.Truncated:
		return env.Truncated
	}
	return env.Running
}

type task interface {
	env.Solo
	values() []float64
}

func (s *state) values() []float64 { return s.X[:] }

func TestTasksMatchGymnasium(t *testing.T) {
	both := []env.Ending{env.Truncated, env.Terminated}
	for id, c := range map[string]struct {
		task    task
		endings []env.Ending
	}{
		"CartPole-v1":    {newCartPole(), both},
		"Acrobot-v1":     {&acrobot{}, both},
		"MountainCar-v0": {newMountainCar(), both},
		"Pendulum-v1":    {&pendulum{gravity: Pendulum.Options["g"].(float64)}, both[:1]},
	} {
		t.Run(id, func(t *testing.T) {
			want := record(t, id)
			compareSpaces(t, c.task, want)
			compareStarts(t, c.task, want.Starts)
			var endings []env.Ending
			for i, steps := range want.Episodes {
				compareEpisode(t, c.task, i, steps)
				endings = append(endings, steps[len(steps)-1].ending())
			}
			for _, ending := range c.endings {
				if !slices.Contains(endings, ending) {
					t.Errorf("no episode tried ending %d", ending)
				}
			}
		})
	}
}

func record(t *testing.T, id string) (r recording) {
	command := exec.CommandContext(t.Context(), testutil.Python(t), "testdata/record.py", id)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func compareSpaces(t *testing.T, task task, want recording) {
	want.Observation.Name = "obs"
	want.Observation.Kind = env.KindFloats
	want.Action.Name = "action"
	fields, heads := task.Spaces()
	if !reflect.DeepEqual(fields, []env.Field{want.Observation}) || !reflect.DeepEqual(heads, []env.Head{want.Action}) {
		t.Errorf("the spaces are %+v and %+v, want %+v and %+v", fields, heads, want.Observation, want.Action)
	}
}

func compareStarts(t *testing.T, task task, want [2][]float64) {
	for i := range want[0] {
		low, high := math.Inf(1), math.Inf(-1)
		for seed := range uint64(2000) {
			if err := task.Reset(seed); err != nil {
				t.Fatal(err)
			}
			low, high = min(low, task.values()[i]), max(high, task.values()[i])
		}
		if slack := (high - low) / 100; math.Abs(low-want[0][i]) > slack || math.Abs(high-want[1][i]) > slack {
			t.Errorf("value %d starts from %v to %v, want %v to %v", i, low, high, want[0][i], want[1][i])
		}
	}
}

// compareEpisode takes Gymnasium's state afresh every so often, since these systems make any
// difference in rounding grow without bound.
func compareEpisode(t *testing.T, task task, episode int, steps []recordedStep) {
	const freeSteps = 20
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5*max(1, math.Abs(float64(b))) }
	if err := task.Reset(0); err != nil {
		t.Fatal(err)
	}
	for i, want := range steps {
		if i%freeSteps == 0 {
			copy(task.values(), want.State)
		}
		reward, ending, err := task.Step(want.Action)
		obs := make([]float32, len(want.Obs))
		task.Observe(obs, nil)
		same := near(float32(reward), float32(want.Reward)) && slices.EqualFunc(obs, want.Obs, near)
		if err != nil || ending != want.ending() || !same {
			t.Fatalf("episode %d, step %d: got %v, reward %v, ending %d and error %v; want %+v",
				episode, i+1, obs, reward, ending, err, want)
		}
	}
}
