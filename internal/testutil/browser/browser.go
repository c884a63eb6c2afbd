// Package browser drives a headless Chromium that can reach only 127.0.0.1, for the board's tests and benchmarks.
package browser

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/chromedp/chromedp"
)

// Program is the browser's name on the PATH.
const Program = "chromium"

const timeout = time.Minute

// Start gives the context of a tab in a browser with a new profile. Cancelling closes the browser and removes that.
func Start(ctx context.Context, program string) (context.Context, context.CancelFunc, error) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), // it refuses to sandbox root
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	stop := func() {
		_ = chromedp.Cancel(ctx)
		closeTab()
		closeBrowser()
	}
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1440, 900)); err != nil {
		stop()
		return nil, nil, fmt.Errorf("cannot start %s: %w", program, err)
	}
	return ctx, stop, nil
}

// Open loads a page afresh, even if only the part of its address after the # is new.
func Open(tab context.Context, address string) error {
	return chromedp.Do(tab, chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

// Value evaluates a JavaScript expression. If that makes a promise, it waits for the promise's value.
func Value[T any](tab context.Context, expression string) (T, error) {
	return chromedp.Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Until waits for an expression to be true. chromedp's own polling needs eval, which the board's page forbids.
func Until(tab context.Context, expression string) error {
	for began := time.Now(); time.Since(began) < timeout; time.Sleep(25 * time.Millisecond) {
		if met, err := Value[bool](tab, "Boolean("+expression+")"); met || err != nil {
			return err
		}
	}
	return fmt.Errorf("still false after %v: %s", timeout, expression)
}
