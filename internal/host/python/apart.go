package python

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const (
	// mostUnaskedProcesses is how many worlds are given a process each without python.isolate.
	mostUnaskedProcesses = 256
	// trialPatience is how long a call in a trial may take, unless guard.step_timeout says.
	trialPatience = 20 * time.Second
)

// disturbance is the error of worlds that cannot share a process.
type disturbance struct {
	evidence string
	within   bool // they are the copies within a vector
	// cause is why a second world could not be made, if it could not.
	cause error
}

func (d *disturbance) Error() string {
	return "copies of the world disturb each other when they share a process"
}

// warning says that the worlds were kept apart.
func (d *disturbance) warning() *finding.Finding {
	cure := "Or, to keep them apart from the start: --set python.isolate=true"
	if d.within {
		cure = "Or, to keep them apart from the start, use AsyncVectorEnv."
	}
	return finding.New(finding.Warning, "env.shared", d.Error()+", so each has been given its own", d.evidence,
		"They meet in a global, a class's attribute or a simulator's default client. Keep that state in the instance.",
		cure)
}

// refusal is for more worlds than are kept apart unasked.
func (d *disturbance) refusal(worlds int) error {
	return cmp.Or(d.cause, finding.Refuse(d.Error(), d.evidence,
		fmt.Sprintf("To give each of the %d worlds a process: --set python.isolate=true", worlds),
		"Or, to need fewer: --set worlds=16"))
}

// awaitVerdict follows the trial that a worker has begun, and gives its verdict.
// A crash or a hang gives none: training will meet it too, and report it in full.
func (w *worker) awaitVerdict(ctx context.Context) reply {
	p, _ := w.current()
	defer context.AfterFunc(ctx, p.end)()
	defer w.dismiss()
	for {
		var r reply
		_ = w.link.conn.SetReadDeadline(time.Now().Add(cmp.Or(w.patience, trialPatience)))
		if w.link.receiveJSON(&r, maxMessage) != nil {
			return reply{}
		}
		if !r.OnTrial {
			p.Wait(closingTime) // its worlds may hold something that their successors need
			return r
		}
	}
}
