package board

import (
	"net/http"
	"sync/atomic"
	"time"
)

// A board that is closing waits for its pages for at most closingPatience, and for nextPage between one and the next.
const closingPatience, nextPage = 5 * time.Second, 500 * time.Millisecond

// viewers are the open pages, which get a last look at the runs before the board closes. A browser allows
// few connections to one address, so its pages take turns to listen.
type viewers struct {
	closing   chan struct{}
	listening atomic.Int64
}

// ServeHTTP sends a line once the board is closing. The page hangs up when it has had its look.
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

// dismiss tells the pages, and waits for them. With none, it returns at once.
func (v *viewers) dismiss() {
	var heard time.Time
	if v.listening.Load() > 0 {
		heard = time.Now()
	}
	close(v.closing)
	for began := time.Now(); time.Since(heard) < nextPage && time.Since(began) < closingPatience; {
		time.Sleep(10 * time.Millisecond)
		if v.listening.Load() > 0 {
			heard = time.Now()
		}
	}
}
