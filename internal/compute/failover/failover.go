// Package failover keeps the CPU ready to take over from a GPU that fails.
//
// Every buffer has a backup on the CPU, which is as the GPU's was at some recent time. A
// journal holds the writes and runs since. If the GPU fails, the CPU does these again and
// goes on in its place, so the caller loses nothing and never reads what a failed GPU gave.
package failover

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// The backups are brought up to date before the journal passes either of these.
const (
	journalWords = 8 << 20
	journalAge   = time.Second
)

// GPU is a device whose first failure is final. Its executables must be [Changer]s.
type GPU interface {
	compute.Device
	Err() error
	Close() error
}

// Changer is an executable that knows which buffers it may write to.
type Changer interface{ Changes(buffer any) bool }

// Device is a compute.Device. Any goroutine may use it.
type Device struct {
	mu      sync.Mutex
	gpu     GPU // nil once the CPU has taken over
	cpu     compute.Device
	failure atomic.Pointer[error]

	journal []entry // empty, or begins with a run
	began   time.Time
	floats  []float32 // the values of the journal's writes
	uint32s []uint32
	changed map[mirrored]bool // by the journal's runs
}

// entry does to the backups what has been done on the GPU. It is a run or else an edit.
type entry struct {
	run  func() error
	edit func()
}

// New takes charge of a GPU.
func New(gpu GPU, cpu compute.Device) *Device {
	return &Device{gpu: gpu, cpu: cpu, changed: map[mirrored]bool{}}
}

// Failure is why the CPU has taken over, or nil. It never waits for the GPU.
func (d *Device) Failure() error {
	if err := d.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// ErrStuck is why a GPU is left open: a call is stuck in its driver, and closing would be too.
var ErrStuck = errors.New("the GPU is stuck")

// Close closes the GPU. The device must not be used again.
func (d *Device) Close() error {
	if !d.mu.TryLock() {
		return ErrStuck
	}
	defer d.mu.Unlock()
	if d.gpu == nil {
		return nil
	}
	return d.gpu.Close()
}

// checkGPU follows each use of the GPU, and reports whether it still works. If not, it replays the journal on the CPU.
func (d *Device) checkGPU() bool {
	if d.gpu == nil {
		return false
	}
	if d.gpu.Err() == nil {
		return true
	}
	d.takeOver(d.gpu.Err())
	return false
}

// Abandon has the CPU take over from a GPU that has failed at other work than this device's.
func (d *Device) Abandon(failure error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.gpu != nil {
		d.takeOver(failure)
	}
}

func (d *Device) takeOver(failure error) {
	d.failure.Store(&failure)
	_ = d.gpu.Close() // the failure says more
	d.gpu = nil
	for _, e := range d.journal {
		if e.edit != nil {
			e.edit()
		} else if err := e.run(); err != nil {
			panic(err) // the CPU runs every operation, and has nothing to fail with
		}
	}
	d.journal = nil
	d.floats, d.uint32s = nil, nil
	d.changed = nil
}

// syncBackups brings the backups up to date and empties the journal.
func (d *Device) syncBackups() {
	for b := range d.changed {
		b.fetch()
	}
	if !d.checkGPU() {
		return
	}
	for _, e := range d.journal {
		if e.edit != nil {
			e.edit()
		}
	}
	for b := range d.changed {
		b.commit()
	}
	clear(d.changed)
	clear(d.journal)
	d.journal = d.journal[:0]
	d.floats, d.uint32s = d.floats[:0], d.uint32s[:0]
}

type executable struct {
	device          *Device
	program         *compute.Program
	primary, backup compute.Executable
	changes         []mirrored
}

// Compile implements compute.Device.
func (d *Device) Compile(p *compute.Program) (_ compute.Executable, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	x := &executable{device: d, program: p}
	if d.gpu == nil {
		return x, nil
	}
	var used []mirrored
	x.primary, err = d.gpu.Compile(rebind(p, func(b mirrored) any {
		used = append(used, b)
		return b.onGPU()
	}))
	if err != nil {
		return nil, err
	}
	for _, b := range used {
		if x.primary.(Changer).Changes(b.onGPU()) {
			x.changes = append(x.changes, b)
		}
	}
	return x, nil
}

// Run implements compute.Executable.
func (x *executable) Run(first, rows int) error {
	d := x.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.journal) > 0 && time.Since(d.began) > journalAge {
		d.syncBackups()
	}
	if d.gpu == nil {
		return x.runBackup(first, rows)
	}
	if len(d.journal) == 0 {
		d.began = time.Now()
	}
	d.journal = append(d.journal, entry{run: func() error { return x.runBackup(first, rows) }})
	for _, b := range x.changes {
		d.changed[b] = true
	}
	err := x.primary.Run(first, rows)
	if d.checkGPU() {
		return err
	}
	return nil
}

func (x *executable) runBackup(first, rows int) (err error) {
	if x.backup == nil {
		if x.backup, err = x.device.cpu.Compile(rebind(x.program, mirrored.onCPU)); err != nil {
			return err
		}
	}
	return x.backup.Run(first, rows)
}
