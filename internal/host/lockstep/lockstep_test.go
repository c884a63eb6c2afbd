package lockstep

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"testing"
	"time"
)

func connect(t *testing.T) (ours, theirs net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	if ours, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ours.Close() })
	if theirs, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = theirs.Close() })
	return ours, theirs
}

func TestCallsOfAnySizeArriveWhole(t *testing.T) {
	plain, theirs := connect(t)
	ours := Wrap(plain, 1)
	sizes := []int{1, 100, 32 << 20, 1} // the third does not fit in the socket's buffer
	go func() {
		for _, size := range sizes {
			call := make([]byte, size)
			_, _ = io.ReadFull(theirs, call)
			_, _ = theirs.Write(call)
		}
	}()
	for _, size := range sizes {
		call, answer := make([]byte, size), make([]byte, size)
		_, _ = rand.Read(call)
		if sent, err := ours.Write(call); sent != size || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", sent, size, err)
		}
		if _, err := io.ReadFull(ours, answer); err != nil || !bytes.Equal(answer, call) {
			t.Fatalf("the answer to %d bytes differs: %v", size, err)
		}
	}
}

// With one processor, whatever ends the read can run only if the read gives that up.
func TestAReadFromASilentPeerCanBeEnded(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for want, end := range map[error]func(ours, theirs net.Conn) error{
		os.ErrDeadlineExceeded: func(ours, _ net.Conn) error { return ours.SetReadDeadline(time.Now()) },
		net.ErrClosed:          func(ours, _ net.Conn) error { return ours.Close() },
		io.EOF:                 func(_, theirs net.Conn) error { return theirs.Close() },
	} {
		for _, after := range []time.Duration{holdTime / 5, holdTime * 5} {
			plain, theirs := connect(t)
			ours := Wrap(plain, 1)
			time.AfterFunc(after, func() { _ = end(ours, theirs) })
			if _, err := ours.Read(make([]byte, 1)); !errors.Is(err, want) {
				t.Errorf("after %v, got %v; want %v", after, err, want)
			}
		}
	}
}

func TestAWriteAfterCloseFails(t *testing.T) {
	plain, _ := connect(t)
	ours := Wrap(plain, 1)
	_ = ours.Close()
	if _, err := ours.Write([]byte{1}); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestNoThreadWaitsIfPeersOutnumberProcessors(t *testing.T) {
	plain, _ := connect(t)
	processors := runtime.GOMAXPROCS(0)
	if wrapped := Wrap(plain, processors) != plain; wrapped != supported {
		t.Errorf("with a processor for each peer, wrapped is %v", wrapped)
	}
	if Wrap(plain, processors+1) != plain {
		t.Error("with too few processors, the connection was wrapped")
	}
}
