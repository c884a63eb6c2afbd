package bridge

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// closingTime is how long a worker's worlds may take to close, and it to end afterwards.
const closingTime, exitTime = 30 * time.Second, 2 * time.Second

// worker is a host whose worlds are in a Python process.
type worker struct {
	translator
	process *process
	link    *link
	spec    env.Spec
	// status is mapped by the worker, which keeps in it 1 more than the index of the world that
	// it is calling. That outlasts a crash.
	status *os.File
	inCall sync.Mutex
}

// reply is any of a worker's JSON messages after its greeting.
type reply struct {
	Spec    *env.Spec
	Refusal []string
	Fault   *note
}

func startWorker(ctx context.Context, python string, j job, output io.Writer, log *finding.Log) (_ *worker, err error) {
	w := &worker{translator: newTranslator(j.First, len(j.Seeds), log)}
	if w.process, w.link, err = startProcess(ctx, python, output); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = w.Close()
		}
	}()
	defer context.AfterFunc(ctx, w.process.end)()
	if w.status, err = os.CreateTemp("", "surefoot-status-"); err != nil {
		return nil, err
	}
	// Where an open file can be removed, nothing is left behind however the trainer dies.
	defer func() { _ = os.Remove(w.status.Name()) }()
	if err := w.status.Truncate(4); err != nil {
		return nil, err
	}
	j.Status = w.status.Name()
	var r reply
	if err := w.link.sendJSON(j); err != nil {
		return nil, fmt.Errorf("sending the settings to Python: %w", err)
	}
	switch err := w.link.receiveJSON(&r, maxMessage); {
	case err != nil:
		return nil, w.crashed(err, "while it was making its worlds")
	case r.Refusal != nil:
		return nil, finding.Refuse(r.Refusal[0], r.Refusal[1:]...)
	case r.Fault != nil:
		return nil, r.Fault.finding()
	case r.Spec == nil: // its farewell, as when the trainer is interrupted
		return nil, w.crashed(nil, "while it was making its worlds")
	}
	w.spec = *r.Spec
	if err := w.spec.Validate(); err != nil {
		return nil, finding.Refuse("the environment's spaces cannot be used", err.Error())
	}
	return w, nil
}

func (w *worker) Spec() env.Spec { return w.spec }

func (w *worker) Range() (first, count int) { return w.first, len(w.seats) }

func (w *worker) Advance(worlds []*host.World) error {
	w.inCall.Lock()
	defer w.inCall.Unlock()
	err := w.link.send(callsMessage, w.writeCalls(worlds))
	if err == nil {
		var body []byte
		if body, err = w.link.receive(framesMessage, maxMessage); err == nil {
			return w.readFrames(body, worlds)
		}
	}
	var noted [4]byte
	_, _ = w.status.ReadAt(noted[:], 0)
	for _, world := range worlds {
		if world.ID-w.first+1 == int(binary.LittleEndian.Uint32(noted[:])) {
			return w.crashed(err, map[bool]string{true: "in reset", false: "in step"}[world.Step == 0]).At(world.Place(""))
		}
	}
	return w.crashed(err, fmt.Sprintf("between calls to worlds %d to %d", w.first, w.first+len(w.seats)-1))
}

// crashed explains a worker that has stopped answering.
func (w *worker) crashed(cause error, when string) *finding.Finding {
	if errors.Is(cause, errMalformed) {
		return finding.New(finding.Fault, "env.protocol", fmt.Sprintf("Python sent a %v", cause), "With large observations, raise workers or lower worlds.")
	}
	w.process.await(exitTime)
	w.process.end()
	how, advice := w.process.howItEnded(), ""
	if strings.Contains(how, "SIGKILL") {
		advice = "If nobody killed it, the system ran out of memory: lower worlds, or look for a leak."
	}
	return finding.New(finding.Fault, "env.crash", fmt.Sprintf("the Python process %s %s", how, when), w.process.lastWords(), advice)
}

func (w *worker) Close() (err error) {
	if w.inCall.TryLock() { // otherwise a world is stuck, and gets only the keeper's short notice
		defer w.inCall.Unlock()
		var r reply
		_, _ = w.link.conn.CloseWrite(), w.link.conn.SetReadDeadline(time.Now().Add(closingTime))
		if cause := w.link.receiveJSON(&r, maxMessage); errors.Is(cause, os.ErrDeadlineExceeded) {
			err = fmt.Errorf("close() had not returned after %v, so its process was killed", closingTime)
		} else if r.Fault != nil {
			err = errors.New(strings.Join(r.Fault.Lines, "\n"))
		}
		w.process.await(exitTime)
	}
	w.process.end()
	_ = w.link.conn.Close()
	if w.status != nil {
		_, _ = w.status.Close(), os.Remove(w.status.Name())
	}
	return err
}
