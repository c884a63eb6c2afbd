package vulkan

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

type routine struct {
	*Device
	number  int
	program *compute.Program
	// A run's rows go through in slices of up to so many, which are whole windows.
	window, sliceRows int
	changed           map[*storage]bool
}

// Compile implements compute.Device.
func (d *Device) Compile(program *compute.Program) (compute.Executable, error) {
	const sample, mostRows = 1024, 1 << 20
	p, err := d.plan(program, sample)
	if err != nil {
		return nil, err
	}
	d.routines++
	r := &routine{Device: d, number: d.routines, program: program, window: p.window, changed: map[*storage]bool{}}
	heaviest := 1.0
	for _, c := range p.calls {
		heaviest = max(heaviest, c.work-callWork)
	}
	for _, c := range slices.Concat(p.calls, p.closing) {
		for _, s := range c.writes {
			r.changed[s.storage] = true
		}
	}
	room := min(d.scratchWords, d.largest/4*3) // a recording is for rather more rows than it is asked for
	rows := min(mostRows, sample*room/max(1, p.used[&d.scratch]), int(min(sample*d.submissionWork/heaviest, mostRows)))
	r.sliceRows = max(1, rows/r.window) * r.window
	return r, nil
}

// Changes reports whether running it may write to a buffer.
func (r *routine) Changes(buffer any) bool { return r.changed[storageOf(buffer)] }

// Run implements compute.Routine. It may return before the card has done, and so before a failure shows.
func (r *routine) Run(first, rows int) error {
	each := roundUp(divideUp(rows, max(1, divideUp(rows, r.sliceRows))), r.window)
	recorded := r.recordingFor(capacity(min(each, rows)))
	if recorded == nil {
		return r.err
	}
	closing := recorded.closing
	for done := 0; done < rows; done += each {
		count := min(each, rows-done)
		r.send(&r.extent, 0, []uint32{uint32(count), uint32(first + done), bit(r.program.Order != nil), math.Float32bits(1 / float32(rows)), bit(done > 0)})
		for i, commands := range recorded.rows {
			if done+count < rows || i+1 < len(recorded.rows) || len(closing) == 0 {
				r.submit(commands)
				continue
			}
			r.submit(commands, closing[0])
			closing = closing[1:]
		}
	}
	for _, commands := range closing {
		r.submit(commands)
	}
	return r.Err()
}

// capacity rounds up by at most an eighth, so that runs of about one size share a recording.
func capacity(rows int) int { return roundUp(max(rows, 1), 1<<max(0, bits.Len(uint(rows))-4)) }

type recordingKey struct{ routine, rows int }

// recording is a plan as commands, each short enough for one submission.
type recording struct {
	rows, closing []vk.Commands
	bindings      vk.Bindings
	constants     *storage
}

// recordingFor is nil after a failure.
func (r *routine) recordingFor(rows int) *recording {
	key := recordingKey{r.number, rows}
	if r.recordings[key] == nil && r.err == nil {
		if p, err := r.plan(r.program, rows); r.ok(err) {
			r.record(key, p)
		}
	}
	if r.err != nil {
		return nil
	}
	return r.recordings[key]
}

func (d *Device) record(key recordingKey, p *plan) {
	for s, words := range p.used {
		d.reserve(s, words)
	}
	d.send(p.constants, 0, p.values)
	if d.err != nil {
		return
	}
	recorded, buffers := &recording{constants: p.constants}, 1
	d.recordings[key] = recorded
	for _, c := range slices.Concat(p.calls, p.closing) {
		buffers += len(c.reads) + len(c.writes)
	}
	var err error
	if recorded.bindings, err = d.gpu.NewBindings(1+len(p.calls)+len(p.closing), buffers); d.ok(err) {
		recorded.rows, recorded.closing = d.cut(p.calls, recorded.bindings), d.cut(p.closing, recorded.bindings)
	}
}

// cut records calls in as many pieces as their work asks for.
func (d *Device) cut(calls []call, bindings vk.Bindings) (pieces []vk.Commands) {
	for len(calls) > 0 && d.err == nil {
		n, work := 1, calls[0].work
		for ; n < len(calls) && work+calls[n].work <= d.submissionWork; n++ {
			work += calls[n].work
		}
		if commands, err := d.gpu.NewCommands(); d.ok(err) {
			pieces = append(pieces, commands)
			d.ok(d.write(commands, calls[:n], bindings))
		}
		calls = calls[n:]
	}
	return pieces
}

func (d *Device) write(commands vk.Commands, calls []call, bindings vk.Bindings) error {
	if err := commands.Begin(vk.Repeatedly); err != nil {
		return err
	}
	commands.Barrier(vk.Shaders|vk.Transfers, vk.Shaders)
	for i, c := range calls {
		if i > 0 && c.level != calls[i-1].level {
			commands.Barrier(vk.Shaders, vk.Shaders)
		}
		if slices.Max(c.groups[:]) > longestGrid {
			return fmt.Errorf("%w: a layer needs a grid of %v workgroups", ErrMemory, c.groups)
		}
		var buffers []vk.Range
		for _, s := range slices.Concat(c.reads, c.writes) {
			buffers = append(buffers, s.Range(s.first, cmp.Or(s.words, s.Len)))
		}
		pipeline, err := d.pipeline(c.shader, len(buffers))
		if err == nil {
			err = commands.Dispatch(pipeline, bindings, buffers, &c.arguments, c.groups)
		}
		if err != nil {
			return err
		}
	}
	return commands.End()
}

// forgetRecordings needs the card to have done with them.
func (d *Device) forgetRecordings() {
	for _, recorded := range d.recordings {
		for _, commands := range slices.Concat(recorded.rows, recorded.closing) {
			d.gpu.FreeCommands(commands)
		}
		recorded.bindings.Free()
		d.release(recorded.constants)
	}
	clear(d.recordings)
}
