package board

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host/render"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/session"
)

// A world is closed once its viewer has taken nothing for pauseLimit. One that is closing gets closingTime.
const pauseLimit, closingTime = 10 * time.Minute, 3 * time.Second

// admit acquires the semaphore for a request that runs a world. The caller releases it.
func (b *Board) admit(request *http.Request, toRun func() (code, error)) error {
	select {
	case b.playing <- struct{}{}:
		err := checkConsent(request, toRun) // after the wait, in which the run may have changed
		if err != nil {
			<-b.playing
		}
		return err
	case <-time.After(closingTime):
	case <-request.Context().Done():
	}
	return refuse(http.StatusTooManyRequests, "%d worlds are being watched already, which is the limit", maxPlaying)
}

// awaitWorlds gives the worlds that were being watched a moment to close.
func (b *Board) awaitWorlds() {
	deadline := time.After(closingTime)
	for range maxPlaying {
		select {
		case b.playing <- struct{}{}:
		case <-deadline:
			return
		}
	}
}

// play writes a line of JSON for each frame, and a last one if something went wrong.
// It goes only as fast as the viewer reads.
func (b *Board) play(w http.ResponseWriter, request *http.Request) {
	r, err := b.catalog.run(request.FormValue("run"))
	if err == nil && stampOf(r.path, model.FileName) == (stamp{}) {
		err = refuse(http.StatusNotFound,
			"the run has no policy yet\n  One is written with each checkpoint, which checkpoint.every sets.")
	}
	if err == nil {
		err = b.admit(request, r.playCode)
	}
	if err != nil {
		fail(w, err)
		return
	}
	defer func() { <-b.playing }()
	round, _ := strconv.ParseUint(request.FormValue("round"), 10, 64)
	w.Header().Set("Content-Type", "application/x-ndjson")
	control := http.NewResponseController(w)
	out := json.NewEncoder(w)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	err = session.Play(request.Context(), r.path, round, func(f render.Frame) error {
		_ = control.SetWriteDeadline(time.Now().Add(pauseLimit))
		if err := out.Encode(f); err != nil {
			return err
		}
		return control.Flush()
	})
	if err != nil {
		_ = out.Encode(map[string]string{"error": err.Error()})
	}
}

func (b *Board) trace(request *http.Request) (any, error) {
	r, f, err := b.chosenFinding(request)
	if err != nil {
		return nil, err
	} else if !render.Traceable(&f.Finding) {
		return nil, refuse(http.StatusNotFound, "the finding has no episode with a value to follow")
	}
	if err := b.admit(request, func() (code, error) { return r.replayCode(f.Report) }); err != nil {
		return nil, err
	}
	defer func() { <-b.playing }()
	return session.Trace(request.Context(), r.file(f.Report))
}
