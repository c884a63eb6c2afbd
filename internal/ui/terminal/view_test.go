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
Defaults changed to suit images: ppo.epochs=3, net.hidden=[]
10%  1,000 of 10,000 steps  20 a second  7m30s left  no return yet  Updating the network (9s so far)
Updating the network (9s so far), and then saving.
To stop now, and lose what came after the last checkpoint, press Ctrl-C again.
`
	if out.String() != want {
		t.Errorf("it shows:\n%s", &out)
	}
}
