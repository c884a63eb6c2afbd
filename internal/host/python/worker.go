package python

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/lockstep"
)

// closingTime is how long a worker's worlds may take to close, and it to end afterwards.
const closingTime, exitTime = 30 * time.Second, 2 * time.Second

// worker is a host whose worlds are in a Python process.
type worker struct {
	translator
	child
	spec     env.Spec
	request  *job            // the child's job
	peers    int             // the workers of its set, itself included
	timeout  time.Duration   // for a call during the probe, or 0
	warnings []workerFinding // about how the worlds were made
	debugger *Debugger       // or nil
	renders  bool
	picture  picture
	inCall   sync.Mutex
	// spentBefore is the time that the worlds took in earlier processes.
	spentBefore time.Duration
	lockstep.Binding
}

// reply is any of a worker's JSON messages after its hello.
type reply struct {
	Spec     *env.Spec
	Warnings []workerFinding
	Refusal  []string
	Fault    *workerFinding
	// Probing means that the probe is still running. Disturbance is its evidence that worlds interfere.
	Probing     bool `json:"on_trial"`
	Disturbance string
	// Within means that they are the copies within a vector environment.
	Within bool
}

// makeWorlds starts a process, and waits for it to make its worlds. A process that has run the probe is replaced.
func (w *worker) makeWorlds(ctx context.Context) (_ env.Spec, err error) {
	var r reply
	err = w.start(ctx, &r)
	w.request.Probe = false
	if err == nil && r.Probing {
		if result := w.awaitProbe(ctx); result.Disturbance != "" {
			return env.Spec{}, &interference{evidence: result.Disturbance, within: result.Within}
		}
		return w.makeWorlds(ctx)
	}
	_, refused := errors.AsType[*finding.Refusal](err)
	_, stuck := errors.AsType[*watchdog.Stuck](err)
	switch p, _ := w.current(); {
	case refused || stuck || p == nil:
	case r.Refusal != nil:
		err = finding.Refuse(r.Refusal[0], r.Refusal[1:]...)
	case r.Fault != nil:
		err = r.Fault.finding()
	case r.Spec == nil: // it has died, or has closed
		err = w.crashed(err, "while it was making its worlds")
	default:
		if err = r.Spec.Validate(); err == nil {
			w.warnings = r.Warnings
			w.link.useLockstep(w.peers)
			return *r.Spec, nil
		}
		err = finding.Refuse("the environment's spaces cannot be used", err.Error())
	}
	if r.Disturbance != "" {
		err = &interference{evidence: r.Disturbance, cause: err}
	}
	w.markLost()
	return env.Spec{}, err
}

// restart makes the worlds again. Whatever goes wrong with that is one more fault.
func (w *worker) restart() error {
	w.Unbind()
	w.spentBefore = w.Spent()
	spec, err := w.makeWorlds(context.Background())
	if err == nil && !reflect.DeepEqual(spec, w.spec) {
		w.markLost()
		return finding.New(finding.Fault, "env.protocol",
			"when its process was started again, the environment had other spaces than before",
			"If its code has been changed during the run, change it back, and resume.")
	}
	if err == nil || errors.Is(err, errClosed) {
		return err
	}
	if d, ok := errors.AsType[*interference](err); ok {
		err = d.cause
	}
	return host.RestartFailed("the environment could not be made again", err)
}

func (w *worker) Spec() env.Spec { return w.spec }

func (w *worker) Range() (first, count int) { return w.first, len(w.slotMaps) }

func (w *worker) Advance(worlds []*host.World) error {
	w.inCall.Lock()
	defer w.inCall.Unlock()
	if _, lost := w.current(); lost {
		if err := w.restart(); err != nil {
			return err
		}
	}
	defer w.Count(time.Now())
	err := w.link.send(callsMessage, w.writeCalls(worlds))
	if err == nil && w.debugger != nil && w.debugger.Step == worlds[0].Step {
		err = w.debugger.relay(w.link)
	}
	if err == nil {
		var body []byte
		if body, err = w.link.receive(framesMessage, maxMessage); err == nil {
			if err = w.readFrames(body, worlds); err != nil {
				w.markLost()
				return err
			}
			if w.renders {
				if w.picture, err = w.link.receivePicture(); err != nil {
					return &host.Gone{Cause: w.crashed(err, "in render")}
				}
			}
			return nil
		}
	}
	p, _ := w.current()
	for _, world := range worlds {
		if world.ID-w.first == p.status.call() {
			return &host.Gone{Cause: w.crashed(err, world.During()).At(world.Place(""))}
		}
	}
	when := fmt.Sprintf("between calls to worlds %d to %d", w.first, w.first+len(w.slotMaps)-1)
	return &host.Gone{Cause: w.crashed(err, when)}
}

// Bind implements host.Binder.
func (w *worker) Bind() {
	if p, lost := w.current(); !lost {
		w.Binding.Bind(int(p.worker.Load()), w.peers)
	}
}

// crashed explains a worker that has stopped answering.
func (w *worker) crashed(cause error, when string) *finding.Finding {
	if errors.Is(cause, errMalformed) {
		w.markLost()
		return finding.New(finding.Fault, "env.protocol", fmt.Sprintf("Python sent a %v", cause),
			"With large observations, raise workers or lower worlds.")
	}
	how, lastOutput := w.reap()
	advice := ""
	if strings.Contains(how, "SIGKILL") {
		advice = "If nobody killed it, the system ran out of memory: lower worlds, or look for a leak."
	}
	headline := fmt.Sprintf("the Python process %s %s", how, when)
	return finding.Apart(finding.New(finding.Fault, "env.crash", headline, lastOutput, advice), how)
}

// Busy implements [watchdog.Task].
func (w *worker) Busy() watchdog.Busy {
	busy := w.child.Busy()
	if busy.Call >= 0 {
		busy.Call += w.first
	}
	return busy
}

// Spent implements host.Timer.
func (w *worker) Spent() time.Duration {
	if p, _ := w.current(); p != nil {
		return w.spentBefore + p.status.spent()
	}
	return w.spentBefore
}

func (w *worker) Close() (err error) {
	defer w.close()
	if !w.inCall.TryLock() { // a world is stuck, so close() cannot be called
		return nil
	}
	defer w.inCall.Unlock()
	p, _ := w.current()
	if p == nil || w.link == nil {
		return nil
	}
	var r reply
	_ = w.link.conn.CloseWrite()
	_ = w.link.conn.SetReadDeadline(time.Now().Add(closingTime))
	if cause := w.link.receiveJSON(&r, maxMessage); errors.Is(cause, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("close() had not returned after %v, so its process was killed\n%s", closingTime, p.stack())
	} else if r.Fault != nil {
		err = errors.New(strings.Join(r.Fault.Lines, "\n"))
	}
	p.Wait(exitTime)
	return err
}
