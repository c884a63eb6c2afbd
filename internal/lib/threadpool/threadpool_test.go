package threadpool

import (
	"testing"
	"time"
)

func TestEveryItemRunsOnceOnAThreadOfItsOwn(t *testing.T) {
	for _, spinTime := range []time.Duration{0, SpinTime} {
		pool := New(4, spinTime)
		var done [9]int
		var byThread [4]int // plain counters, so the race detector sees any shared thread number
		total := 0
		for round := range 2000 {
			count := round % 10
			clear(done[:])
			pool.Run(count, func(thread, i int) {
				done[i]++
				byThread[thread]++
			})
			for i, times := range done {
				if (times == 1) != (i < count) {
					t.Fatalf("item %d of %d ran %d times", i, count, times)
				}
			}
			total += count
			if round%500 == 0 {
				time.Sleep(2 * SpinTime)
			}
		}
		if got := byThread[0] + byThread[1] + byThread[2] + byThread[3]; got != total {
			t.Errorf("%d items ran, want %d", got, total)
		}
		pool.Close()
	}
}

func TestItemsRunAtTheSameTime(t *testing.T) {
	pool := New(2, 0)
	defer pool.Close()
	meet := make(chan struct{})
	pool.Run(2, func(_, _ int) {
		select {
		case meet <- struct{}{}:
		case <-meet:
		case <-time.After(time.Minute):
			t.Error("the other item never began")
		}
	})
}
