package cpu

import (
	"testing"
	"time"
)

func TestASlowCoreComesToGetFewerRows(t *testing.T) {
	var s shares
	timePerRow := []time.Duration{100, 100, 200}
	for range 50 {
		s.cut(3, 251, 2)
		at := 0
		for i := range s.each {
			own := &s.each[i]
			if own.first != at || own.first%2 != 0 || own.end < own.first {
				t.Fatalf("the shares are %+v", s.each)
			}
			at = own.end
			own.took = time.Duration(own.end-own.first) * timePerRow[i]
		}
		s.adjust()
	}
	if slow := s.each[2]; slow.end != 251 || slow.first < 197 || slow.first > 205 {
		t.Errorf("a core of half the speed takes rows %d to %d, want the last 50", slow.first, slow.end)
	}
}
