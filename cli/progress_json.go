package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// jsonProgress makes a run report its progress to the controlling program, and wait for it at each milestone.
func (a *app) jsonProgress(ctx context.Context) (context.Context, surefoot.Options) {
	var mu sync.Mutex
	lines := json.NewEncoder(a.stderr)
	send := func(milestone int64, p surefoot.Progress) {
		mu.Lock()
		defer mu.Unlock()
		_ = lines.Encode(struct {
			surefoot.Progress
			Milestone int64 `json:"milestone,omitempty"`
		}{p, milestone})
	}
	o := surefoot.Options{Progress: func(p surefoot.Progress) { send(0, p) }}
	if a.milestones == nil {
		return ctx, o
	}
	sendAndWait := func(milestone int64, p surefoot.Progress) {
		send(milestone, p)
		select {
		case <-a.acks:
		case <-ctx.Done():
		}
	}
	return train.WithMilestones(ctx, train.Milestones{Every: *a.milestones, Reached: sendAndWait}), o
}

// readAcks signals a.acks for each line of standard input, and returns when that closes.
func (a *app) readAcks() {
	for lines := bufio.NewScanner(a.stdin); lines.Scan(); {
		select {
		case a.acks <- struct{}{}:
		default:
		}
	}
	_, _ = io.Copy(io.Discard, a.stdin) // the scanner also stops at a very long line
}
