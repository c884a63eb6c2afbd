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

// checkedOutput remembers the first write that failed, so that a command whose output was lost does not exit with 0.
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

// failure gives that error. It ignores a pipe that its reader has closed, since programs such as head do that.
func (o *checkedOutput) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	cause := o.err
	if failed, ok := errors.AsType[*os.PathError](cause); ok {
		cause = failed.Err
	}
	if cause == nil || isClosedPipe(cause) {
		return nil
	}
	return fmt.Errorf("cannot write the answer to standard output: %w", cause)
}

func isClosedPipe(err error) bool {
	const errorNoData, errorBrokenPipe = syscall.Errno(232), syscall.Errno(109) // Windows' codes
	if runtime.GOOS == "windows" && (errors.Is(err, errorNoData) || errors.Is(err, errorBrokenPipe)) {
		return true
	}
	return errors.Is(err, syscall.EPIPE)
}
