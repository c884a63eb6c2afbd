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

type executable struct {
	*Device
	number  int
	program *compute.Program
	// A run's rows go through in slices of up to so many, which are whole sequences.
	sequenceLength, sliceRows int
	changed                   map[*storage]bool
}

// maxProductRows keeps a product's tiles within the height of a grid.
const maxProductRows = 1 << 20

// Compile implements compute.Device.
func (d *Device) Compile(program *compute.Program) (compute.Executable, error) {
	const sample = 1024
	p, err := d.plan(program, sample)
	if err != nil {
		return nil, err
	}
	d.executables++
	e := &executable{
		Device:         d,
		number:         d.executables,
		program:        program,
		sequenceLength: p.sequenceLength,
		changed:        map[*storage]bool{},
	}
	maxWork := 1.0
	for _, c := range p.calls {
		maxWork = max(maxWork, c.work-callWork)
	}
	for _, c := range slices.Concat(p.calls, p.updates) {
		for _, s := range c.writes {
			e.changed[s.storage] = true
		}
	}
	room := min(d.scratchWords, d.maxBufferWords/4*3) // a recording is for rather more rows than it is asked for
	maxRows := min(maxProductRows/p.mostPlaces, sample*room/max(1, p.used[&d.scratch]))
	rows := int(min(sample*d.submissionWork/maxWork, float64(maxRows)))
	e.sliceRows = max(1, rows/e.sequenceLength) * e.sequenceLength
	return e, nil
}

// Changes reports whether running it may write to a buffer.
func (e *executable) Changes(buffer any) bool { return e.changed[storageOf(buffer)] }

// Run implements compute.Executable. It may return before the GPU has done, and so before a failure shows.
func (e *executable) Run(first, rows int) error {
	perSlice := roundUp(divideUp(rows, max(1, divideUp(rows, e.sliceRows))), e.sequenceLength)
	recorded := e.recordingFor(capacity(min(perSlice, rows)))
	if recorded == nil {
		return e.err
	}
	updates := recorded.updates
	for done := 0; done < rows; done += perSlice {
		count := min(perSlice, rows-done)
		e.send(&e.extent, 0, []uint32{ // the Extent of common.glsl
			uint32(count), uint32(first + done), bit(e.program.Order != nil), math.Float32bits(1 / float32(rows)), bit(done > 0),
		})
		for i, commands := range recorded.rows {
			if done+count < rows || i+1 < len(recorded.rows) || len(updates) == 0 {
				e.submit(commands)
				continue
			}
			e.submit(commands, updates[0])
			updates = updates[1:]
		}
	}
	for _, commands := range updates {
		e.submit(commands)
	}
	return e.Err()
}

// capacity rounds up by at most an eighth, so that runs of about one size share a recording.
func capacity(rows int) int { return roundUp(max(rows, 1), 1<<max(0, bits.Len(uint(rows))-4)) }

type recordingKey struct{ executable, rows int }

// recording is a plan as commands, each short enough for one submission.
type recording struct {
	rows, updates []vk.Commands
	bindings      vk.Bindings
	constants     *storage
}

// recordingFor is nil after a failure.
func (e *executable) recordingFor(rows int) *recording {
	key := recordingKey{e.number, rows}
	if e.recordings[key] == nil && e.err == nil {
		if p, err := e.plan(e.program, rows); e.ok(err) {
			e.record(key, p)
		}
	}
	if e.err != nil {
		return nil
	}
	return e.recordings[key]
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
	for _, c := range slices.Concat(p.calls, p.updates) {
		buffers += len(c.reads) + len(c.writes)
	}
	var err error
	if recorded.bindings, err = d.gpu.NewBindings(1+len(p.calls)+len(p.updates), buffers); d.ok(err) {
		recorded.rows = d.cut(p.calls, recorded.bindings)
		recorded.updates = d.cut(p.updates, recorded.bindings)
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
		if slices.Max(c.groups[:]) > maxGrid {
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

// forgetRecordings frees them all. The GPU must have finished running them.
func (d *Device) forgetRecordings() {
	for _, recorded := range d.recordings {
		for _, commands := range slices.Concat(recorded.rows, recorded.updates) {
			d.gpu.FreeCommands(commands)
		}
		recorded.bindings.Free()
		d.release(recorded.constants)
	}
	clear(d.recordings)
}
