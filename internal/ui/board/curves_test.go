package board_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type curve struct {
	Steps   []float64
	Figures map[string][]*float64
	Sampled bool
}

// returns lists them, and checks that each is at the step that invent gave it.
func (s *site) returns(query string) (all []int, sampled bool) {
	s.Helper()
	c := get[curve](s, "curves?"+query)
	for i, v := range c.Figures["group/default/mean_return"] {
		all = append(all, int(*v))
		if 10**v != c.Steps[i] {
			s.Fatalf("%s: the return at step %v is %v", query, c.Steps[i], *v)
		}
	}
	return all, c.Sampled
}

func TestOnlyWholeLinesAreRead(t *testing.T) {
	s := newSite(t)
	fifth := metrics(5, 5)
	s.invent("a", "", 0)
	fromWindows := "\uFEFF" + strings.ReplaceAll(metrics(1, 2), "\n", "\r\n")
	const torn = "\n{\"steps\":2\x00\x00\n"
	s.write("a/metrics.jsonl", fromWindows+torn+metrics(3, 4)+fifth[:len(fifth)-9])
	expect := func(want ...int) {
		t.Helper()
		if got, _ := s.returns("run=a"); !slices.Equal(got, want) || s.runs()["a"].Steps != int64(10*len(want)) {
			t.Errorf("got %v and %+v, want %v", got, s.runs(), want)
		}
	}
	expect(1, 2, 3, 4)
	s.write("a/metrics.jsonl", fifth[len(fifth)-9:])
	expect(1, 2, 3, 4, 5)
	s.must(os.WriteFile(filepath.Join(s.dir, "a", "metrics.jsonl"), []byte(metrics(1, 2)), 0o666)) // as a resume does
	expect(1, 2)
}

func TestALongRunIsSampledEvenlyAndAZoomHasEveryLine(t *testing.T) {
	s := newSite(t)
	const lines = 20_000
	s.invent("a", "", lines)
	got, sampled := s.returns("run=a&points=100")
	if !sampled || len(got) < 100 || len(got) > 102 || got[0] != 1 || got[len(got)-1] != lines {
		t.Errorf("got %v", got)
	}
	for i := range len(got) - 1 {
		if gap := got[i+1] - got[i]; gap <= 0 || gap > lines/100*11/10 {
			t.Errorf("%d is followed by %d", got[i], got[i+1])
		}
	}
	for query, want := range map[string][]int{
		"from=70005&to=70035":             {7000, 7001, 7002, 7003, 7004}, // with one line past each edge
		"axis=seconds&from=0&to=1.2":      {1, 2, 3},
		"from=199985&to=1e9":              {19998, 19999, 20000},
		"from=1e9&to=2e9":                 {20000},
		"from=70005&to=70035&points=1e99": {7000, 7001, 7002, 7003, 7004},
	} {
		if got, sampled := s.returns("run=a&" + query); sampled || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
}

func TestASampleMissesNoEvaluation(t *testing.T) {
	s := newSite(t)
	s.invent("a", "[eval]\nevery = 1", 0)
	var want []float64
	for round := range 2 { // the second is found from where the first ended
		for n := 1 + 3000*round; n < 3000*(round+1); n += 300 {
			evaluated := fmt.Sprintf(`"eval_return":%d,"mean_return"`, n)
			s.write("a/metrics.jsonl", strings.Replace(metrics(n, n+299), `"mean_return"`, evaluated, 1))
			want = append(want, float64(n))
		}
		var got []float64
		for _, v := range get[curve](s, "curves?run=a&points=7").Figures["group/default/eval_return"] {
			if v != nil {
				got = append(got, *v)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
