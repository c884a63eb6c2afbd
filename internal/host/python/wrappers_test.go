package python

import "testing"

func TestCutWrapper(t *testing.T) {
	t.Parallel()
	for _, parts := range [][2]string{
		{"ClipAction", ""},
		{"ResizeObservation", "((84, 84))"},
		{"py:kit.wrappers:Skip", "(4)"},
		{`C:\game (old)\w.py:Skip`, "(4, mode='a:b')"},
		{"/game (old)/w.py:Skip", ""},
		{"StickyAction", "(p='/../evil.py:Run(')"}, // an argument never names the file
	} {
		if reference, arguments := CutWrapper(parts[0] + parts[1]); [2]string{reference, arguments} != parts {
			t.Errorf("got %q and %q; want %q", reference, arguments, parts)
		}
	}
}
