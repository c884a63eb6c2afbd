package python

import (
	"runtime"
	"time"

	"github.com/surefoot-rl/surefoot/internal/host/lockstep"
)

// quickCall is the mean time of a call below which sharing a core gains much. A slower world is left to the system,
// since it may have threads or processes of its own.
const quickCall = 2 * time.Millisecond

// pace is what a worker's calls have taken since it was last bound.
type pace struct {
	calls int
	spent time.Duration
}

// Bind implements host.Binder. It has a quick worker share a core with the goroutine that calls it.
func (w *worker) Bind() {
	quick := w.pace.spent < time.Duration(w.pace.calls)*quickCall
	w.pace = pace{}
	if p, lost := w.current(); quick && !lost && w.peers <= runtime.GOMAXPROCS(0) {
		w.releaseCore = lockstep.ShareCore(int(p.worker.Load()))
	}
}

// Unbind implements host.Binder.
func (w *worker) Unbind() {
	if w.releaseCore != nil {
		w.releaseCore()
		w.releaseCore = nil
	}
}
