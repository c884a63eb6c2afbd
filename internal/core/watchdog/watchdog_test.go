package watchdog

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// job is a task in another process, and its owner.
type job struct {
	busy  Busy
	first bool
}

func (j *job) Busy() Busy          { return j.busy }
func (*job) Abort() (string, bool) { return "its stack", true }
func (*job) Abandon(*Hang)         {}
func (j *job) Locate(_ Phase, call int) (Site, bool) {
	return Site{Place: finding.Place{World: call, Step: 7}, First: j.first}, true
}

// call lets the watchdog watch calls that last so long, in time that only the test counts.
func call(d *Watchdog, p *Heartbeat, j *job, phase Phase, calls int, lasts time.Duration) *Hang {
	p.Enter(phase, j, calls)
	for t := time.Duration(0); t <= lasts; t += lookEvery {
		d.look(lookEvery)
	}
	hang := p.Leave()
	d.look(lookEvery)
	return hang
}

func TestTheTimeOutFollowsWhatWasMeasured(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		limits  Limits
		phase   Phase
		first   bool
		calls   int
		slowest time.Duration
		want    time.Duration
	}{
		"few calls":        {phase: Step, calls: 10, want: 60 * s},
		"many quick calls": {phase: Step, calls: 1000, want: 20 * s},
		"a slow world":     {phase: Step, calls: 1000, slowest: 15 * s, want: 300 * s},
		"resets":           {phase: Reset, calls: 1000, want: 60 * s},
		"the setting":      {limits: Limits{Step: s}, phase: Opponent, want: s},
		"a first step":     {limits: Limits{Start: 600 * s}, phase: Step, first: true, want: 600 * s},
		"first, and set":   {limits: Limits{Step: s}, phase: Step, first: true, want: 60 * s},
		"a later first":    {limits: Limits{Start: 600 * s}, phase: Step, first: true, calls: 1, want: 60 * s},
		"a slow first before": {
			limits: Limits{Start: 600 * s}, phase: Step, first: true, calls: 1, slowest: 10 * s, want: 200 * s,
		},
		"a later first, set": {limits: Limits{Step: s}, phase: Step, first: true, calls: 1, want: 10 * s},
		"a check":            {limits: Limits{Interactive: true}, phase: Step, want: 5 * s},
		"learning, and set":  {limits: Limits{Step: s}, phase: Learning, want: 60 * s},
	} {
		for _, over := range []time.Duration{-s / 2, s / 2} {
			d, j := New(c.limits), &job{}
			p := d.Heartbeat(j)
			j.first = c.first
			_ = call(d, p, j, c.phase, c.calls, c.slowest)
			if hang := call(d, p, j, c.phase, 1, c.want+over); (hang != nil) != (over > 0) {
				t.Errorf("%s: a call of %v gives %v", name, c.want+over, hang)
			}
		}
	}
}

func TestWorldsThatAreAllSlowToStartRaiseNoAlarm(t *testing.T) {
	d, j := New(Limits{Start: 10 * time.Minute}), &job{first: true}
	later, sooner := d.Heartbeat(j), d.Heartbeat(j)
	later.Enter(Reset, j, 1)
	if call(d, sooner, j, Reset, 1, 2*time.Minute) != nil || later.Leave() != nil {
		t.Error("one was taken for a hang as the other returned")
	}
}

func TestAWaitIsShownAndThenNamed(t *testing.T) {
	d, j := New(Limits{}), &job{busy: Busy{Call: 5}}
	p := d.Heartbeat(j)
	p.Enter(Step, j, 1)
	for range 31 {
		d.look(lookEvery)
	}
	if got := d.Waiting(); got != "Waiting for world 5, step 7 (3s so far; it counts as a hang at 1m0s)" {
		t.Errorf("it shows %q", got)
	}
	for range 600 {
		d.look(lookEvery)
	}
	hang := p.Leave()
	const want = "fault env.hang: world 5, step 7: step has been stuck for 1m0s\n  its stack"
	if hang == nil || !strings.HasPrefix(hang.Error(), want) || hang.Seconds != 60 {
		t.Fatalf("the hang is %v", hang)
	}
	if call(d, p, j, Step, 1, 6*time.Second) == nil {
		t.Error("a world that has hung once was waited for as long again")
	}
}

func TestProgressAndExpectedWaitsRaiseNoAlarm(t *testing.T) {
	d, j := New(Limits{Step: time.Second}), &job{}
	p := d.Heartbeat(j)
	p.Enter(Step, j, 100)
	for look := range 500 {
		j.busy.Call = look / 5
		d.look(lookEvery)
	}
	j.busy.WaitingFor = "the editor to play"
	for range 500 {
		d.look(lookEvery)
	}
	if waiting := d.Waiting(); p.Leave() != nil || !strings.Contains(waiting, "the editor to play (49s so far)") {
		t.Errorf("there was a hang, or it shows %q", waiting)
	}
}

func TestTimeInWhichTheTrainerDidNotRunIsNotCounted(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	seen := 0
	for elapsed := range looks(ctx) {
		seen++
		if seen == 2 {
			if elapsed != longestLook {
				t.Errorf("a sleep counted for %v", elapsed)
			}
			return
		}
		time.Sleep(3 * longestLook)
	}
}
