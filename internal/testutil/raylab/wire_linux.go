package raylab

import (
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Wire carries packets between two network devices, and can delay or lose them. Not every kernel has netem.
type Wire struct {
	delay atomic.Int64
	cut   atomic.Bool
}

// Delay holds every packet back, in each direction.
func (w *Wire) Delay(each time.Duration) { w.delay.Store(int64(each)) }

// Cut loses every packet, or stops doing so.
func (w *Wire) Cut(cut bool) { w.cut.Store(cut) }

func newWire(near, far string) (*Wire, error) {
	one, err := newDevice(near)
	if err != nil {
		return nil, err
	}
	other, err := newDevice(far)
	if err != nil {
		return nil, err
	}
	w := &Wire{}
	go w.forward(one, other)
	go w.forward(other, one)
	return w, nil
}

func newDevice(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, os.NewSyscallError("opening /dev/net/tun", err)
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, os.NewSyscallError("making a network device", err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// forward ends when the device goes, with its node.
func (w *Wire) forward(from, to *os.File) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1<<14)
	defer close(inFlight)
	go func() {
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		} else if !w.cut.Load() {
			inFlight <- packet{slices.Clone(buffer[:n]), time.Now().Add(time.Duration(w.delay.Load()))}
		}
	}
}
