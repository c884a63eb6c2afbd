package terminal

import (
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/results"
)

func TestALongUpdateIsShown(t *testing.T) {
	var out strings.Builder
	v := NewView(&out, "maze")
	p := results.Progress{Total: 10_000, Machinery: "ppo", Suited: []string{"ppo.epochs=3", "net.hidden=[]"}}
	p.Status = results.Running
	v.Update(p)
	p.Steps, p.Learning = 1000, "Updating the network (9s so far)"
	for range 400 {
		p.Seconds += 0.125
		v.Update(p)
	}
	v.lineGap = 0
	v.Update(p)
	p.Status = results.Interrupted
	v.Update(p)
	v.Update(p)
	const want = `Training maze (ppo)
Defaults changed to suit the environment: ppo.epochs=3, net.hidden=[]
10%  1,000 of 10,000 steps  20 a second  7m30s left  no return yet  Updating the network (9s so far)
Updating the network (9s so far), and then saving.
To stop now, and lose what came after the last checkpoint, press Ctrl-C again.
`
	if out.String() != want {
		t.Errorf("it shows:\n%s", &out)
	}
}

func TestEachLessonIsShownOnce(t *testing.T) {
	var out strings.Builder
	v := NewView(&out, "maze")
	history := []results.Lesson{
		{Value: "1"}, {Value: "2", Steps: 1000}, {Value: "4", Steps: 2000}, {Value: "8", Steps: 3000},
	}
	p := results.Progress{Total: 10_000, Machinery: "ppo"}
	for _, lesson := range []int{2, 2, 4} { // a resume, and then two lessons between two updates of the view
		p.Parameters = map[string]results.Parameter{"size": {Lesson: lesson, Lessons: 5, History: history[:lesson]}}
		v.Update(p)
	}
	v.Close(p.Result)
	const want = `Training maze (ppo)
Lesson 2 of 5, from step 1,000: size is 2
Lesson 3 of 5, from step 2,000: size is 4
Lesson 4 of 5, from step 3,000: size is 8
`
	if out.String() != want {
		t.Errorf("it shows:\n%s", &out)
	}
}
