package lockstep

import (
	"runtime"
	"time"
)

// quickCall is the mean time of a call below which sharing a core gains much. A slower peer is left to the system,
// since it may have threads or processes of its own.
const quickCall = 2 * time.Millisecond

// Binding has a process share a core with the goroutine that calls it, for as long as its calls are quick.
type Binding struct {
	// These are since the last Bind.
	calls int
	spent time.Duration

	release func() // nil unless a core is shared
}

// Count takes in a call that has just ended.
func (b *Binding) Count(began time.Time) {
	b.calls++
	b.spent += time.Since(began)
}

// Bind begins a series of calls to a process, which is one of so many peers. The same goroutine must call Unbind.
func (b *Binding) Bind(pid, peers int) {
	quick := b.spent < time.Duration(b.calls)*quickCall
	b.calls, b.spent = 0, 0
	if quick && peers <= runtime.GOMAXPROCS(0) {
		b.release = shareCore(pid)
	}
}

// Unbind ends the series. It must also come before a process is started, since that would inherit the one core.
func (b *Binding) Unbind() {
	if b.release != nil {
		b.release()
		b.release = nil
	}
}
