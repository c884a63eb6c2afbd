package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// checkedOutput remembers the first write that failed, so that a command whose answer was lost does not exit with 0.
type checkedOutput struct {
	io.Writer
	mu  sync.Mutex
	err error
}

func (o *checkedOutput) Write(text []byte) (int, error) {
	n, err := o.Writer.Write(text)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		o.err = err
	}
	return n, err
}

// failure is nil for a pipe that its reader has closed, as head does once it has seen enough.
func (o *checkedOutput) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	cause := o.err
	if failed, ok := errors.AsType[*os.PathError](cause); ok {
		cause = failed.Err
	}
	const noReaderOnWindows, closedOnWindows = syscall.Errno(232), syscall.Errno(109)
	isClosedPipe := cause == syscall.EPIPE || runtime.GOOS == "windows" && (cause == noReaderOnWindows || cause == closedOnWindows) //nolint:errorlint // it is unwrapped
	if cause == nil || isClosedPipe {
		return nil
	}
	return fmt.Errorf("cannot write the answer to standard output: %w", cause)
}
