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
	instance *vk.Instance
	gpu      *vk.Device
	err      error
	tuning
	maxBufferWords int // the most words that a shader can see of a buffer
	matrices       vk.Matrices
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
	// Half rounds the factors of large products to float16, if the GPU has matrices for that.
	Half bool
	// Beat, if set, is a heartbeat for a watchdog. It is called during waits too, which have their own timeout.
	Beat func()
}

// Open starts a GPU.
func Open(gpu GPU, o Options) (*Device, error) {
	if gpu.Lacks != "" {
		return nil, fmt.Errorf("%s does not offer %s", gpu.Name, gpu.Lacks)
	}
	version := uint32(vk.Version10)
	if o.Half && gpu.Half {
		version = vk.Version13
	}
	instance, devices, err := connect(version)
	if err != nil {
		return nil, err
	}
	d := &Device{
		instance:   instance,
		tuning:     defaultTuning,
		timeout:    time.Minute,
		beat:       o.Beat,
		pipelines:  map[shader]vk.Pipeline{},
		recordings: map[recordingKey]*recording{},
		allocated:  map[*storage]bool{},
	}
	if gpu.Number >= len(devices) || devices[gpu.Number].Name != gpu.Name {
		err = errors.New("it is no longer there")
	} else {
		err = d.start(devices[gpu.Number])
	}
	if gpu.Kind == Software {
		d.timeout *= 10
	}
	if !d.ok(err) {
		return nil, fmt.Errorf("%s would not start: %w", gpu.Name, cmp.Or(d.err, d.Close()))
	}
	return d, nil
}

func (d *Device) start(p *vk.PhysicalDevice) (err error) {
	d.matrices = bestMatrices(d.instance, p)
	d.maxBufferWords = int(min(p.MaxStorageBufferRange/4, 1<<30))
	if d.gpu, err = p.Open(d.half()); err == nil {
		d.openQueue()
		d.reserve(&d.extent, vk.Alignment)
	}
	return err
}

func (d *Device) half() bool { return d.matrices != vk.Matrices{} }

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
	stuck := errors.Is(d.err, vk.Timeout) // freeing anything would wait for the GPU
	d.err = cmp.Or(d.err, errClosed)
	if d.instance == nil || stuck {
		return nil
	}
	instance := d.instance
	d.instance = nil
	if d.gpu != nil {
		d.gpu.Idle()
		d.forgetRecordings()
		for s := range d.allocated {
			d.release(s)
		}
		d.closeQueue()
		d.gpu.Destroy()
	}
	instance.Destroy()
	return instance.ValidationError()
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
