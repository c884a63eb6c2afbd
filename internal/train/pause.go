package train

import (
	"context"
	"fmt"
)

// ErrPaused ends a run that has reached the steps given to PauseAt. It counts as an interruption.
var ErrPaused = fmt.Errorf("the run has paused: %w", context.Canceled)

type pauseKey struct{}

// PauseAt has a run save and end at its first update at or past so many steps. Its total, and so
// its schedules, stay as they are.
func PauseAt(ctx context.Context, steps int64) context.Context {
	return context.WithValue(ctx, pauseKey{}, steps)
}

func paused(ctx context.Context, steps int64) bool {
	at, set := ctx.Value(pauseKey{}).(int64)
	return set && steps >= at
}
