// Package vulkan runs programs on a GPU.
//
// A program becomes a list of dispatches, which is recorded once for a number of rows and then
// submitted again and again. The CPU waits for the GPU only when it reads a buffer. Sums
// are taken in an order that depends on the rows alone, so one GPU always gives the same bits.
package vulkan

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/shaders"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// ErrMemory is in the error of a GPU that has no room for something.
var ErrMemory = errors.New("too little memory")

// Device is a GPU in use. It serves one goroutine at a time.
//
// Its first failure is final: see [Device.Err].
type Device struct {
	*connection
	gpu    *vk.Device
	err    error
	closed bool
	tuning
	maxBufferWords int // the most words that a shader can see of a buffer
	matrices       vk.Matrices
	whyNotHalf     error
	timeout        time.Duration
	beat           func()

	queue
	pipelines   map[shader]vk.Pipeline
	recordings  map[recordingKey]*recording
	executables int

	// All executables share these, since one runs at a time.
	extent, scratch, parts, runMeans storage
	allocated                        map[*storage]bool
	unreachable                      struct {
		sync.Mutex
		list []*storage
	}
}

// connection is what the devices on one GPU have in common.
type connection struct {
	instance *vk.Instance
	users    atomic.Int32
	// stuck means that the GPU has not answered, so that freeing anything would wait for it.
	stuck atomic.Bool
}

// tuning is how work is cut up. Changing it changes the order of sums, and so the bits of a result.
type tuning struct {
	fullGPU        int     // workgroups that keep a GPU busy
	scratchWords   int     // the tensors of the rows that go through together
	submissionWork float64 // operations
}

// A GTX 1660 Ti is rated at 5e12 operations a second, so a submission should take it a few milliseconds.
var defaultTuning = tuning{fullGPU: 128, scratchWords: 64 << 20, submissionWork: 8e9}

// Options say how a GPU is to work.
type Options struct {
	Half Half
	// Beat, if set, is a heartbeat for a watchdog. It is called during waits too, which have their own timeout.
	Beat func()
}

// Open starts a GPU. If that is asked for float16 and fails the trial of it, it works in float32.
func Open(gpu GPU, o Options) (*Device, error) {
	if gpu.Lacks != "" {
		return nil, fmt.Errorf("%s does not offer %s", gpu.Name, gpu.Lacks)
	}
	var whyNotHalf error
	if o.Half != NoHalf && !gpu.Half {
		whyNotHalf = errNoMatrices
	} else if o.Half != NoHalf {
		d, err := start(gpu, vk.Version13, o.Beat)
		if whyNotHalf = err; err == nil {
			// A software driver's times say nothing of any GPU, and it is only ever used to test.
			whyNotHalf = d.tryMatrices(o.Half == HalfIfFaster && gpu.Kind != Software)
			if whyNotHalf == nil {
				return d, nil
			}
			_ = d.Close() // the trial may have left it failed
		}
	}
	d, err := start(gpu, vk.Version11, o.Beat)
	if err == nil {
		d.whyNotHalf = whyNotHalf
	}
	return d, err
}

// start takes the GPU's cooperative matrices if the version of Vulkan has them.
func start(gpu GPU, version uint32, beat func()) (*Device, error) {
	instance, devices, err := connect(version)
	if err != nil {
		return nil, err
	}
	d := newDevice(&connection{instance: instance}, beat)
	if gpu.Kind == Software {
		d.timeout *= 10
	}
	if gpu.Number >= len(devices) || devices[gpu.Number].Name != gpu.Name {
		err = errors.New("it is no longer there")
	} else {
		p := devices[gpu.Number]
		d.matrices = bestMatrices(instance, p)
		d.maxBufferWords = int(min(p.MaxStorageBufferRange/4, 1<<30))
		d.gpu, err = p.Open(d.half())
	}
	if err := d.begin(err); err != nil {
		return nil, fmt.Errorf("%s would not start: %w", gpu.Name, err)
	}
	return d, nil
}

// Share gives a second device on the same GPU, for short work that another goroutine waits on. It works in float32,
// and has a more urgent queue if the GPU has two. Each fails and is closed by itself, but the second must be closed
// last if the first has used its buffers.
func (d *Device) Share() (*Device, error) {
	err := d.Err()
	if err != nil {
		return nil, err
	}
	other := newDevice(d.connection, d.beat)
	other.maxBufferWords, other.timeout = d.maxBufferWords, d.timeout
	other.gpu, err = d.gpu.Share()
	if err := other.begin(err); err != nil {
		return nil, err
	}
	return other, nil
}

func newDevice(c *connection, beat func()) *Device {
	c.users.Add(1)
	return &Device{
		connection: c,
		tuning:     defaultTuning,
		timeout:    time.Minute,
		beat:       beat,
		pipelines:  map[shader]vk.Pipeline{},
		recordings: map[recordingKey]*recording{},
		allocated:  map[*storage]bool{},
	}
}

// begin follows the opening of the GPU, whose error it takes. It closes a device that has failed.
func (d *Device) begin(opening error) error {
	if d.ok(opening) {
		d.openQueue()
		d.reserve(&d.extent, vk.Alignment)
	}
	err := d.Err()
	if err != nil {
		_ = d.Close() // the failure says more
	}
	return err
}

// LowPriority reports whether the driver lets other programs' work on the GPU go first.
func (d *Device) LowPriority() bool { return d.gpu.LowPriority }

// Err is the first failure. After one nothing runs, and what is read is meaningless.
func (d *Device) Err() error {
	d.ok(nil)
	return d.err
}

// ok notes a failure, and reports whether there has yet been none.
func (d *Device) ok(err error) bool {
	if d.err != nil {
		return false
	}
	if errors.Is(err, vk.OutOfDeviceMemory) || errors.Is(err, vk.OutOfHostMemory) || errors.Is(err, vk.TooManyObjects) {
		err = fmt.Errorf("%w: %w", ErrMemory, err)
	}
	d.err = cmp.Or(err, d.instance.ValidationError())
	return d.err == nil
}

var errClosed = errors.New("the device is closed")

// Close frees all that the GPU holds. Its error is a message from the validation layer.
func (d *Device) Close() error {
	d.err = cmp.Or(d.err, errClosed)
	if d.closed || d.stuck.Load() {
		return nil
	}
	d.closed = true
	if d.gpu != nil {
		d.gpu.Idle()
		d.forgetRecordings()
		for s := range d.allocated {
			d.release(s)
		}
		d.closeQueue()
		d.gpu.Destroy()
	}
	if d.users.Add(-1) == 0 {
		d.instance.Destroy()
	}
	return d.instance.ValidationError()
}

func (d *Device) heartbeat() {
	if d.beat != nil {
		d.beat()
	}
}

// shader is a file's name, and for a product, its constants.
type shader struct {
	name string
	tile
	form
	source
}

func (d *Device) pipeline(s shader, buffers int) (p vk.Pipeline, err error) {
	if known, ok := d.pipelines[s]; ok {
		return known, nil
	}
	defer d.heartbeat()
	code, err := shaders.Compiled.ReadFile("spirv/" + s.name + ".spv")
	if err != nil {
		return p, err
	}
	if p, err = d.gpu.NewPipeline(code, buffers, d.constantsOf(s), s.name == halfProduct); err == nil {
		d.pipelines[s] = p
	}
	return p, err
}
