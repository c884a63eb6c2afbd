package python

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const (
	// maxAutoProcesses is the most worlds that get a process each without python.isolate.
	maxAutoProcesses = 256
	// probeTimeout is how long a call may take during the probe, unless guard.step_timeout is set.
	probeTimeout = 20 * time.Second
)

// interference is the error for worlds that change each other's state when they share a process.
type interference struct {
	evidence string
	within   bool // they are the copies within a vector environment
	// cause is why a second world could not be made, if it could not.
	cause error
}

func (d *interference) Error() string {
	return "copies of the world disturb each other when they share a process"
}

// warning says that each world was given a process.
func (d *interference) warning() *finding.Finding {
	advice := "Or, to keep them apart from the start: --set python.isolate=true"
	if d.within {
		advice = "Or, to keep them apart from the start, use AsyncVectorEnv."
	}
	return finding.New(finding.Warning, "env.shared", d.Error()+", so each has been given its own", d.evidence,
		"They share a global, a class attribute or a simulator's default client. Keep that state in the instance.",
		advice)
}

// refusal is for more than maxAutoProcesses worlds.
func (d *interference) refusal(worlds int) error {
	return cmp.Or(d.cause, finding.Refuse(d.Error(), d.evidence,
		fmt.Sprintf("To give each of the %d worlds a process: --set python.isolate=true", worlds),
		"Or, to need fewer: --set worlds=16"))
}

// awaitProbe waits for the result of a worker's probe for interference. A crash or a hang gives an empty result:
// training will meet it too, and report it in full.
func (w *worker) awaitProbe(ctx context.Context) reply {
	p, _ := w.current()
	defer context.AfterFunc(ctx, p.end)()
	defer w.stop()
	for {
		var r reply
		_ = w.link.conn.SetReadDeadline(time.Now().Add(cmp.Or(w.timeout, probeTimeout)))
		if w.link.receiveJSON(&r, maxMessage) != nil {
			return reply{}
		}
		if !r.Probing {
			p.Wait(closingTime) // its worlds may hold something, such as a port, that the next ones need
			return r
		}
	}
}
