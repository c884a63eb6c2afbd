package board

import (
	"net/http"
	"sync/atomic"
	"time"
)

// A board that is closing waits for its pages for at most closingTimeout, and for nextPage between one and the next.
const closingTimeout, nextPage = 5 * time.Second, 500 * time.Millisecond

// viewers are the open pages, which get a last look at the runs before the board closes. A browser allows
// few connections to one address, so its pages take turns to listen.
type viewers struct {
	closing   chan struct{}
	listening atomic.Int64
}

// ServeHTTP sends a line once the board is closing. The page disconnects when it has fetched the runs' last state.
func (v *viewers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.listening.Add(1)
	defer v.listening.Add(-1)
	control := http.NewResponseController(w)
	w.Header().Set("Content-Type", "application/x-ndjson")
	_ = control.Flush()
	select {
	case <-v.closing:
		_, _ = w.Write([]byte("true\n"))
		_ = control.Flush()
		<-r.Context().Done()
	case <-r.Context().Done():
	}
}

// notifyClosing tells the pages that the board is closing, and waits for them. With none, it returns at once.
func (v *viewers) notifyClosing() {
	var lastSeen time.Time
	if v.listening.Load() > 0 {
		lastSeen = time.Now()
	}
	close(v.closing)
	for began := time.Now(); time.Since(lastSeen) < nextPage && time.Since(began) < closingTimeout; {
		time.Sleep(10 * time.Millisecond)
		if v.listening.Load() > 0 {
			lastSeen = time.Now()
		}
	}
}
