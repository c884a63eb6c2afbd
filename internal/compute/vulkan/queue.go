package vulkan

import (
	"errors"
	"fmt"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

const (
	framesAhead  = 8       // submissions that may be unfinished
	sendingWords = 1 << 19 // that one of them can take to the GPU
	fetchWords   = 1 << 20
	pollInterval = 50 * time.Millisecond
)

// queue is the submissions. Each begins with its own transfers, and may go on to recorded commands.
type queue struct {
	frames              [framesAhead]frame
	submitted, finished int
	// The next frame's transfers so far, if it has begun.
	begun   bool
	staged  int
	touched map[*storage]bool // since its last barrier

	fetched vk.Buffer // what is being read, and then the serial number
	serial  uint32
}

type frame struct {
	transfers vk.Commands
	done      vk.Fence
	staging   vk.Buffer
}

func (d *Device) openQueue() {
	var errs [4]error
	d.touched = map[*storage]bool{}
	d.fetched, errs[0] = d.gpu.NewBuffer(fetchWords+1, vk.ForFetching)
	for i := 0; d.ok(errors.Join(errs[:]...)) && i < framesAhead; i++ {
		f := &d.frames[i]
		f.transfers, errs[1] = d.gpu.NewCommands()
		f.done, errs[2] = d.gpu.NewFence()
		f.staging, errs[3] = d.gpu.NewBuffer(sendingWords, vk.ForSending)
	}
}

func (d *Device) closeQueue() {
	d.gpu.Free(d.fetched)
	for _, f := range d.frames {
		d.gpu.Free(f.staging)
	}
}

// next gives the frame that is being filled, or nil after a failure.
func (d *Device) next() *frame {
	f := &d.frames[d.submitted%framesAhead]
	if !d.begun && d.await(d.submitted+1-framesAhead) && d.ok(f.transfers.Begin(vk.Once)) {
		f.transfers.Barrier(vk.Shaders|vk.Transfers, vk.Transfers)
		d.begun, d.staged = true, 0
		clear(d.touched)
	}
	if d.err != nil {
		return nil
	}
	return f
}

// touch is next, for a transfer that must follow any other to the same storage.
func (d *Device) touch(s *storage) *frame {
	f := d.next()
	if f != nil && d.touched[s] {
		f.transfers.Barrier(vk.Transfers, vk.Transfers)
		clear(d.touched)
	}
	d.touched[s] = true
	return f
}

func (d *Device) submit(recorded ...vk.Commands) {
	f := d.next()
	if f == nil || !d.ok(f.transfers.End()) {
		return
	}
	if d.ok(d.gpu.Submit(append([]vk.Commands{f.transfers}, recorded...), f.done)) {
		d.begun = false
		d.submitted++
	}
}

// await waits until so many submissions have finished.
func (d *Device) await(count int) bool {
	for waited := time.Duration(0); d.err == nil && d.finished < count; d.heartbeat() {
		err := d.gpu.Await(d.frames[d.finished%framesAhead].done, pollInterval)
		if !errors.Is(err, vk.Timeout) {
			d.ok(err)
			d.finished++
			waited = 0
			continue
		}
		waited += pollInterval
		if waited >= d.timeout {
			d.stuck.Store(true)
			d.ok(fmt.Errorf("it did not answer for %v: %w", d.timeout, err))
		}
	}
	return d.err == nil
}

// drain waits until the GPU has done all that has been asked of it.
func (d *Device) drain() bool {
	if d.begun {
		d.submit()
	}
	return d.await(d.submitted)
}

func (d *Device) send(to *storage, offset int, words []uint32) {
	for len(words) > 0 {
		if d.begun && d.staged == sendingWords {
			d.submit()
		}
		f := d.touch(to)
		if f == nil {
			return
		}
		n := copy(f.staging.Mapped[d.staged:], words)
		f.transfers.Copy(to.Range(offset, n), f.staging.Range(d.staged, n))
		d.staged += n
		offset, words = offset+n, words[n:]
	}
}

// copy moves words from one storage to another, on the GPU.
func (d *Device) copy(to, from *storage, copies []compute.Copy) {
	d.touch(from)
	f := d.touch(to)
	d.touched[from] = true
	for i := 0; f != nil && i < len(copies); i++ {
		c := copies[i]
		f.transfers.Copy(to.Range(c.To, c.Len), from.Range(c.From, c.Len))
	}
}

// fetch has the GPU write a serial number after each copy, since the fence of a lost GPU may still report success.
func (d *Device) fetch(from *storage, offset int, into []uint32) {
	for len(into) > 0 {
		f := d.touch(from)
		n := min(len(into), fetchWords)
		if f == nil {
			return
		}
		d.serial++
		d.fetched.Mapped[fetchWords] = ^d.serial
		f.transfers.Copy(d.fetched.Range(0, n), from.Range(offset, n))
		f.transfers.Barrier(vk.Transfers, vk.Transfers)
		f.transfers.Fill(d.fetched.Range(fetchWords, 1), d.serial)
		f.transfers.Barrier(vk.Transfers, vk.Host)
		if d.drain() && d.fetched.Mapped[fetchWords] != d.serial {
			d.ok(errors.New("it reported work as done that was not"))
		}
		if d.err == nil {
			copy(into, d.fetched.Mapped[:n])
		}
		offset, into = offset+n, into[n:]
	}
}
