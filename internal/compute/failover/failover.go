// Package failover keeps the processor ready to take over from a card that fails.
//
// Every buffer has a spare on the processor, which is as the card's was at some recent time. A
// journal holds the writes and runs since. If the card fails, the processor does these again and
// goes on in its place, so the caller loses nothing and never reads what a failed card gave.
package failover

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// The spares are brought up to date before the journal passes either of these.
const (
	journalWords = 8 << 20
	journalAge   = time.Second
)

// GPU is a device whose first failure is final. Its routines must be [Changer]s.
type GPU interface {
	compute.Device
	Err() error
	Close() error
}

// Changer is a routine that knows which buffers it may write to.
type Changer interface{ Changes(buffer any) bool }

// Device is a compute.Device. Any goroutine may use it.
type Device struct {
	mu        sync.Mutex
	card      GPU // nil once the processor has taken over
	processor compute.Device
	failure   atomic.Pointer[error]

	journal []entry // empty, or begins with a run
	began   time.Time
	floats  []float32 // what its writes wrote
	words   []uint32
	changed map[twin]bool // by its runs
}

// entry does to the spares what has been done on the card. It is a run or else an edit.
type entry struct {
	run  func() error
	edit func()
}

// New takes charge of a card.
func New(card GPU, processor compute.Device) *Device {
	return &Device{card: card, processor: processor, changed: map[twin]bool{}}
}

// Failure is why the processor has taken over, or nil. It never waits for the card.
func (d *Device) Failure() error {
	if err := d.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close closes the card. The device must not be used again.
func (d *Device) Close() error {
	if !d.mu.TryLock() { // a call is stuck in the driver, and closing would be too
		return nil
	}
	defer d.mu.Unlock()
	if d.card == nil {
		return nil
	}
	return d.card.Close()
}

// sound follows each use of the card, and reports whether it is still in charge.
func (d *Device) sound() bool {
	if d.card == nil {
		return false
	}
	if d.card.Err() == nil {
		return true
	}
	d.failure.Store(new(d.card.Err()))
	_ = d.card.Close() // the failure says more
	d.card = nil
	for _, e := range d.journal {
		if e.edit != nil {
			e.edit()
		} else if err := e.run(); err != nil {
			panic(err) // the processor runs every operation, and has nothing to fail with
		}
	}
	d.journal, d.floats, d.words, d.changed = nil, nil, nil, nil
	return false
}

// catchUp brings the spares up to date and empties the journal.
func (d *Device) catchUp() {
	for b := range d.changed {
		b.fetch()
	}
	if !d.sound() {
		return
	}
	for _, e := range d.journal {
		if e.edit != nil {
			e.edit()
		}
	}
	for b := range d.changed {
		b.keep()
	}
	clear(d.changed)
	clear(d.journal)
	d.journal, d.floats, d.words = d.journal[:0], d.floats[:0], d.words[:0]
}

type routine struct {
	device      *Device
	program     *compute.Program
	main, spare compute.Executable
	changes     []twin
}

// Compile implements compute.Device.
func (d *Device) Compile(p *compute.Program) (_ compute.Executable, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := &routine{device: d, program: p}
	if d.card == nil {
		return r, nil
	}
	var used []twin
	r.main, err = d.card.Compile(rebind(p, func(b twin) any {
		used = append(used, b)
		return b.onCard()
	}))
	if err != nil {
		return nil, err
	}
	for _, b := range used {
		if r.main.(Changer).Changes(b.onCard()) {
			r.changes = append(r.changes, b)
		}
	}
	return r, nil
}

// Run implements compute.Routine.
func (r *routine) Run(first, rows int) error {
	d := r.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.journal) > 0 && time.Since(d.began) > journalAge {
		d.catchUp()
	}
	if d.card == nil {
		return r.runSpare(first, rows)
	}
	if len(d.journal) == 0 {
		d.began = time.Now()
	}
	d.journal = append(d.journal, entry{run: func() error { return r.runSpare(first, rows) }})
	for _, b := range r.changes {
		d.changed[b] = true
	}
	if err := r.main.Run(first, rows); d.sound() {
		return err
	}
	return nil
}

func (r *routine) runSpare(first, rows int) (err error) {
	if r.spare == nil {
		if r.spare, err = r.device.processor.Compile(rebind(r.program, twin.onProcessor)); err != nil {
			return err
		}
	}
	return r.spare.Run(first, rows)
}
