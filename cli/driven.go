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

// driven has a run report to the program that drives this one, and wait for it at any milestones.
func (a *app) driven(ctx context.Context) (context.Context, surefoot.Options) {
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
	return train.WithMilestones(ctx, train.Milestones{Every: *a.milestones, Reached: func(milestone int64, p surefoot.Progress) {
		send(milestone, p)
		select {
		case <-a.goOn:
		case <-ctx.Done():
		}
	}}), o
}

// heed passes on the lines of standard input, until it closes.
func (a *app) heed() {
	for lines := bufio.NewScanner(a.stdin); lines.Scan(); {
		select {
		case a.goOn <- struct{}{}:
		default:
		}
	}
	_, _ = io.Copy(io.Discard, a.stdin)
}
