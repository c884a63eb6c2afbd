package train

import (
	"testing"
	"time"
)

func TestOverlapIsAdvisedOnlyForAClearSaving(t *testing.T) {
	for _, c := range []struct {
		collecting, learning time.Duration
		slowdown, want       float64
	}{
		{30 * time.Second, 30 * time.Second, 1, 0.5},
		{45 * time.Second, 15 * time.Second, 2, 0.25},
		{30 * time.Second, 30 * time.Second, 2, 0}, // the learner needs the worlds' cores
		{time.Hour, time.Minute, 1, 0},
		{time.Second, time.Second, 1, 0},
		{0, 0, 1, 0},
	} {
		if got := savingOf(c.collecting, c.learning, c.slowdown); got != c.want {
			t.Errorf("%+v saves %v", c, got)
		}
	}
}
