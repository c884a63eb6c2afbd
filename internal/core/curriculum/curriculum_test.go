package curriculum_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
)

// plan reads parameters as they are typed after --set parameters.
func plan(t *testing.T, typed ...string) curriculum.Plan {
	t.Helper()
	c, settings := config.Defaults(config.DefaultAlgo), config.Settings{}
	for _, pair := range typed {
		key, value, _ := strings.Cut(pair, "=")
		settings["parameters."+key] = config.Text(value)
	}
	if problems := append(c.Apply(settings), c.Check()...); problems != nil {
		t.Fatal(problems)
	}
	return c.Plan()
}

func teacher(t *testing.T, typed ...string) *curriculum.Teacher {
	t.Helper()
	var teacher curriculum.Teacher
	teacher.Follow(plan(t, typed...), 0)
	return &teacher
}

// lives yields so many that are alike.
func lives(count int, origin curriculum.Origin, earned float64) func(func(curriculum.Origin, float64) bool) {
	return func(yield func(curriculum.Origin, float64) bool) {
		for i := 0; i < count && yield(origin, earned); {
			i++
		}
	}
}

func TestSamplersDrawWhatTheySay(t *testing.T) {
	const draws = 20_000
	for typed, want := range map[string]struct{ low, high, mean, deviation float64 }{
		"7":                                {7, 7, 7, 0},
		"{uniform=[2,8]}":                  {2, 8, 5, math.Sqrt(3)},
		"{uniform=[[0,1],[7,10]]}":         {0, 10, 6.5, 3.547},
		"{uniform=[[1,1],[3,3]]}":          {1, 3, 2, 1},
		"{log_uniform=[1,100]}":            {1, 100, 21.5, 24.97},
		"{integers=[1,6]}":                 {1, 6, 3.5, 1.708},
		"{integers=[[0,0],[10,12]]}":       {0, 12, 8.25, 4.815},
		"{gaussian=[3,2]}":                 {-9, 15, 3, 2},
		"{gaussian=[0,1],within=[0,9]}":    {0, 9, 0.3989, 0.5838},
		"{choice=[0,4,9],weights=[3,1,0]}": {0, 4, 1, math.Sqrt(3)},
	} {
		p := plan(t, "x="+typed)
		var sum, squares float64
		for i := range uint64(draws) {
			values, _ := p.Draw(curriculum.Stage{}, seeds.Seed(1).Numbered(i))
			whole, isWhole := values["x"].(int)
			v, _ := values["x"].(float64)
			v += float64(whole)
			isReal := strings.Contains(typed, "uniform") || strings.Contains(typed, "gaussian")
			if v < want.low || v > want.high || isWhole == isReal {
				t.Fatalf("%s drew %#v", typed, values["x"])
			}
			sum, squares = sum+v, squares+v*v
		}
		mean := sum / draws
		deviation := math.Sqrt(squares/draws - mean*mean)
		if math.Abs(mean-want.mean) > 0.03*want.deviation || math.Abs(deviation-want.deviation) > 0.03*want.deviation {
			t.Errorf("%s has mean %v and deviation %v; want %+v", typed, mean, deviation, want)
		}
	}
}

// A stored report holds only the seed and the stage.
func TestASeedsValuesNeverChange(t *testing.T) {
	p := plan(t, "a={uniform=[0,5]}", "b={integers=[1,1000]}", "c={choice=[cave,city,1.0,true]}", "d={gaussian=[0,1]}",
		"e={log_uniform=[1,9]}")
	values, _ := p.Draw(curriculum.Stage{}, 42)
	if got, want := curriculum.Describe(values), "a=2.8646, b=338, c=1, d=-0.18432, e=8.1724"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
	if alone, _ := p[1:2].Draw(curriculum.Stage{}, 42); alone["b"] != values["b"] {
		t.Errorf("without the others, b is %v and not %v", alone["b"], values["b"])
	}
}

func TestALessonEndsByTheLivesThatBeganInIt(t *testing.T) {
	te := teacher(t, "x={lessons=[1,2,3],advance_at=[0.5,0.9],min_episodes=10,group=red}")
	first := curriculum.Origin{}
	second := curriculum.Origin{Stage: 1}
	for i, step := range []struct {
		group         string
		living, ended int
		origin        curriculum.Origin
		earned        float64
		lesson        int
	}{
		{"red", 0, 9, first, 1, 1},      // too few
		{"blue", 0, 50, first, 1, 1},    // another group's
		{"red", 8, 1, first, 1, 1},      // too many are under way
		{"red", 8, 6, first, 0, 2},      // 10 of 16
		{"red", 0, 50, first, 1, 2},     // begun in the lesson before
		{"red", 0, 50, second, 0.8, 2},  // under this lesson's own threshold
		{"red", 0, 10, second, 0.95, 3}, // only recent lives count
		{"red", 0, 50, curriculum.Origin{Stage: 2}, 1, 3},
	} {
		te.Observe(step.group, true, step.living, lives(step.ended, step.origin, step.earned))
		te.Review(int64(i+1), 100)
		if got := te.Results()["x"]; got.Lesson != step.lesson || got.Last != te.AtLast() {
			t.Fatalf("after step %d: got %+v; want lesson %d", i, got, step.lesson)
		}
	}
	if history := te.Results()["x"].History; len(history) != 3 || history[1].Steps != 4 || history[2].Steps != 7 {
		t.Errorf("the history is %+v", history)
	}
}

func TestLessonsByProgress(t *testing.T) {
	te := teacher(t, "even={lessons=[1,2,3,4],measure=progress}",
		"patient={lessons=[1,2],measure=progress,advance_at=0.1,min_episodes=5}")
	for _, step := range [][4]int{{24, 0, 1, 1}, {25, 4, 2, 1}, {80, 1, 4, 2}, {10, 0, 4, 2}} {
		te.Observe("default", true, 100, lives(step[1], curriculum.Origin{}, 0))
		te.Review(int64(step[0]), 100)
		if r := te.Results(); r["even"].Lesson != step[2] || r["patient"].Lesson != step[3] {
			t.Fatalf("at %v: got %+v", step, r)
		}
	}
}

// play has a policy earn 1 if x is within its skill, and gives the range that follows.
func play(te *curriculum.Teacher, p curriculum.Plan, skill [2]float64, updates uint64) [2]float64 {
	for update := range updates {
		te.Observe("default", true, 0, func(yield func(curriculum.Origin, float64) bool) {
			for i := range uint64(100) {
				values, origin := p.Draw(te.Stage(), seeds.Seed(update).Numbered(i))
				x := reflect.ValueOf(values["x"]).Convert(reflect.TypeFor[float64]()).Float()
				if !yield(origin, map[bool]float64{true: 1}[skill[0] <= x && x <= skill[1]]) {
					return
				}
			}
		})
		te.Review(int64(update), 100)
	}
	return *te.Results()["x"].Range
}

func TestEachEndOfARangeFollowsThePolicy(t *testing.T) {
	const typed = "x={uniform=[-10,20],widen_from=0,advance_at=0.9,min_episodes=10"
	te, p := teacher(t, typed+"}"), plan(t, typed+"}")
	if got := play(te, p, [2]float64{-3.5, 99}, 40); got != [2]float64{-4, 20} || te.AtLast() {
		t.Errorf("it widened to %v", got)
	}
	if warnings := te.Unfinished(100, nil); len(warnings) != 1 || !strings.Contains(warnings[0].Message, "low end, -4") {
		t.Errorf("the warnings are %+v", warnings)
	}

	// A resume goes on from there, with a threshold for moving back.
	saved, _ := json.Marshal(te)
	te, p = &curriculum.Teacher{}, plan(t, typed+",retreat_at=0.1}")
	if err := json.Unmarshal(saved, te); err != nil {
		t.Fatal(err)
	}
	te.Follow(p, 40)
	if got := play(te, p, [2]float64{-99, 5}, 40); got[0] != -10 || !slices.Contains([]float64{4, 6}, got[1]) {
		t.Errorf("it moved to %v", got)
	}
}

func TestRangesWidenOnTheirOwnScales(t *testing.T) {
	for typed, want := range map[string][2]float64{
		"log_uniform=[1,10000],widen_from=1,widen_steps=4": {1, 100},
		"integers=[1,4],widen_from=[1,2]":                  {1, 4},
		"integers=[0,100],widen_from=0,widen_steps=3":      {0, 67},
	} {
		typed = "x={advance_at=1,min_episodes=1," + typed + "}"
		if got := play(teacher(t, typed), plan(t, typed), [2]float64{0, 1e9}, 2); got != want {
			t.Errorf("after two moves, %s is at %v; want %v", typed, got, want)
		}
	}
}

func TestSmoothingHoldsALessonBackAndOutlastsAResume(t *testing.T) {
	const setting = "x={lessons=[1,2],names=['Near','Far'],advance_at=9,min_episodes=4,smoothing=0.25}"
	taught := teacher(t, setting)
	var figures []float64
	for step, earned := range []float64{2, 10, 10} {
		taught.Observe("default", true, 0, lives(4, curriculum.Origin{}, earned))
		taught.Review(int64(step+1), 100)
		taught.Review(int64(step+1), 100) // an update in which no life ends changes nothing
		figures = append(figures, taught.Metrics()["x/return"])

		saved, _ := json.Marshal(taught)
		taught = &curriculum.Teacher{}
		if err := json.Unmarshal(saved, taught); err != nil {
			t.Fatal(err)
		}
		taught.Follow(plan(t, setting), int64(step+1))
	}
	// The third figure is 9.5, which begins the next lesson.
	history := taught.Results()["x"].History
	movedOn := len(history) == 2 && history[1].Steps == 3 && history[1].Name == "Far"
	if !slices.Equal(figures, []float64{2, 8, 0}) || !movedOn {
		t.Errorf("the figures were %v, and the lessons %v", figures, history)
	}
}
