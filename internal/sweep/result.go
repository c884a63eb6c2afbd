package sweep

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Result is a sweep as it stands. It is what --json prints.
type Result struct {
	// Status is Running, Interrupted, Finished, or Stopped if every trial was or the sweep could not go on.
	Status Status `json:"status"`
	// Run is the sweep's folder. Every other path is relative to it.
	Run         string `json:"run"`
	Environment string `json:"environment"`
	// Keys are the settings that vary, in the order in which they were given.
	Keys     []string `json:"keys"`
	Seeds    []int64  `json:"seeds"`
	Episodes int      `json:"episodes"`
	StopAt   []int64  `json:"stop_at,omitempty"`
	// Steps and Seconds are the sums of the trials' training.
	Steps   int64   `json:"steps"`
	Seconds float64 `json:"seconds"`
	// MeanReturn is that of the first in the ranking, and is nil while none is ranked.
	MeanReturn *float64 `json:"mean_return"`
	// Ranking has the settings whose trials have all finished, best first, and then the rest.
	Ranking []Entry `json:"ranking"`
	// IntervalsOver is "seeds", or with one seed "episodes", which leaves out the variance of training.
	IntervalsOver string `json:"intervals_over"`
	// ClearLeader means that the first is significantly better than every other that is ranked. Verdict says that in
	// words.
	ClearLeader bool    `json:"clear_leader"`
	Verdict     string  `json:"verdict"`
	Trials      []Trial `json:"trials"`
	// Findings merges the trials'.
	Findings []finding.Finding `json:"findings"`
	// Notes describe files that had been changed or removed, and what was done about that.
	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`
	// Unfinished says that some trials are still to be done. HasTable and HasBest say which files are up to date.
	Unfinished        bool `json:"-"`
	HasTable, HasBest bool `json:"-"`

	stage int
}

// Count gives the number of trials with each status.
func (r *Result) Count() map[Status]int64 {
	counts := map[Status]int64{}
	for _, t := range r.Trials {
		counts[t.Status]++
	}
	return counts
}

// Entry is how one choice of settings did.
type Entry struct {
	// Rank counts from 1. It is nil unless Status is Finished.
	Rank *int `json:"rank"`
	// Number counts from 1 in the order of the plan, and begins the names of the trials' folders.
	Number   int            `json:"number"`
	Settings map[string]any `json:"settings"`
	Status   Status         `json:"status"`
	// MeanReturn is over the trials that have one, and Steps is the fewest that any of those has taken.
	MeanReturn *float64 `json:"mean_return"`
	Steps      int64    `json:"steps"`
	// Interval is at 95%. Only ranked settings have one.
	Interval *[2]float64 `json:"interval"`
	// Leading means that it is the first, or not significantly worse than the first.
	Leading bool `json:"leading"`
	// Trials are indices into the result's, by seed.
	Trials []int `json:"trials"`

	estimate estimate
}

// Trial is one run.
type Trial struct {
	Run      string         `json:"run"`
	Settings map[string]any `json:"settings"`
	Seed     int64          `json:"seed"`
	Status   Status         `json:"status"`
	// MeanReturn is from its latest evaluation, at Steps. It is nil before one, and once the trial is Stopped.
	MeanReturn *float64 `json:"mean_return"`
	Steps      int64    `json:"steps"`
	Total      int64    `json:"total"`
	// Findings have reports that are relative to the trial's own run.
	Findings []finding.Finding `json:"findings"`
	Error    string            `json:"error,omitempty"`
}

// Cause is why a trial was stopped, in a line.
func (t Trial) Cause() string {
	cause, _, _ := strings.Cut(t.Error, "\n")
	return cause
}

func (s *state) result(dir string, alive bool) *Result {
	r := &Result{
		Status:        Stopped,
		Run:           dir,
		Environment:   s.Environment,
		Keys:          s.Keys,
		Seeds:         s.Seeds,
		Episodes:      s.Episodes,
		StopAt:        s.StopAt,
		IntervalsOver: "seeds",
	}
	if len(s.Seeds) == 1 {
		r.IntervalsOver = "episodes"
	}
	at := s.position()
	unfinished := Interrupted
	log := finding.Log{}
	r.stage = at.stage
	if alive {
		unfinished = Running
	}
	for i := range s.trials() {
		t := s.trial(i, at.pruned[s.candidateOf(i)], unfinished)
		r.Trials = append(r.Trials, t)
		r.Steps += t.Steps
		r.Seconds += s.last(i).Seconds
		if t.Status == Finished {
			r.Status = Finished
		}
		for _, o := range s.history[i] {
			if o.Note != "" {
				r.Notes = append(r.Notes, t.Run+": "+o.Note)
			}
		}
		for _, f := range t.Findings {
			if f.Report != "" {
				f.Report = path.Join(t.Run, f.Report)
			}
			log.Add(&f)
		}
	}
	r.Findings = log.List()
	if at.pending != nil {
		r.Status, r.Unfinished = unfinished, true
	}
	for candidate := range s.Candidates {
		r.Ranking = append(r.Ranking, s.entry(candidate, r.Trials))
	}
	r.rank()
	if s.AgainstSelf && r.MeanReturn != nil {
		r.Verdict += " Each policy played itself, which says nothing of its strength: " +
			"name an opponent with --set eval.opponent=NAME."
	} else if s.MixedOpponents && r.MeanReturn != nil {
		r.Verdict += " They were scored against different opponents, which favours those with a weak one: " +
			"name one for all with --eval-set opponent=NAME."
	}
	return r
}

func (s *state) trial(i int, pruned bool, unfinished Status) Trial {
	last := s.last(i)
	c := s.Candidates[s.candidateOf(i)]
	t := Trial{
		Run:      s.runOf(i),
		Settings: c.Settings,
		Seed:     s.seedOf(i),
		Status:   last.Status,
		Steps:    last.Steps,
		Total:    c.Steps,
		Error:    last.Error,
	}
	switch {
	case s.hasEnded(i):
	case pruned:
		t.Status = Pruned
	case s.busy[i]:
		t.Status = unfinished
	}
	if last.Status != Stopped && last.Score != nil {
		t.MeanReturn = &last.Score.Mean
	}
	t.Findings = findingsOf(s.history[i])
	return t
}

// findingsOf merges the findings of a trial's stages, leaving out those that a later stage repeats.
func findingsOf(stages []Outcome) []finding.Finding {
	var log finding.Log
	for i, o := range stages {
		for _, f := range o.Findings {
			carried := slices.ContainsFunc(stages[i+1:], func(later Outcome) bool {
				return f.Severity == finding.Warning || later.Cumulative && hasLike(later.Findings, f)
			})
			if !carried {
				log.Add(&f)
			}
		}
	}
	return log.List()
}

func hasLike(findings []finding.Finding, f finding.Finding) bool {
	return slices.ContainsFunc(findings, func(other finding.Finding) bool {
		return other.Code == f.Code && other.Field == f.Field
	})
}

// statusOrder is the order of the ranking. A candidate has whichever of its trials' statuses comes last here.
var statusOrder = []Status{Finished, Paused, Waiting, Interrupted, Running, Pruned, Stopped}

func compareStatus(a, b Status) int {
	return slices.Index(statusOrder, a) - slices.Index(statusOrder, b)
}

func (s *state) entry(candidate int, trials []Trial) Entry {
	e := Entry{
		Number:   candidate + 1,
		Settings: s.Candidates[candidate].Settings,
		Status:   Finished,
		Trials:   s.trialsOf(candidate),
	}
	var means []float64
	for _, i := range e.Trials {
		t := trials[i]
		if compareStatus(t.Status, e.Status) > 0 {
			e.Status = t.Status
		}
		if t.MeanReturn != nil {
			means = append(means, *t.MeanReturn)
			e.Steps = min(cmp.Or(e.Steps, t.Steps), t.Steps)
		}
	}
	if means == nil {
		return e
	}
	e.estimate = overSeeds(means)
	e.MeanReturn = new(e.estimate.mean)
	if e.Status == Finished {
		if len(means) == 1 {
			e.estimate = overEpisodes(*s.last(e.Trials[0]).Score)
		}
		e.Interval = e.estimate.interval()
	}
	return e
}

func (r *Result) rank() {
	score := func(e Entry) float64 { return *cmp.Or(e.MeanReturn, new(math.Inf(-1))) }
	survived := func(e Entry) int { // scores at different stops cannot be compared
		if e.Status == Finished {
			return 0
		}
		passed, _ := slices.BinarySearch(r.StopAt, e.Steps+1)
		return passed
	}
	slices.SortStableFunc(r.Ranking, func(a, b Entry) int {
		return cmp.Or(compareStatus(a.Status, b.Status), survived(b)-survived(a), cmp.Compare(score(b), score(a)))
	})
	ranked, leaders := 0, 0
	for i := range r.Ranking {
		if e := &r.Ranking[i]; e.Status == Finished {
			ranked++
			e.Rank, r.MeanReturn = new(ranked), r.Ranking[0].MeanReturn
			e.Leading = !r.Ranking[0].estimate.beats(e.estimate)
			if e.Leading {
				leaders++
			}
		}
	}
	r.ClearLeader = len(r.Seeds) > 1 && ranked > 1 && leaders == 1
	r.Verdict = r.conclusion(ranked, leaders)
	if r.Unfinished && ranked > 0 {
		r.Verdict += " Some trials are still to be done, so the ranking may change."
	}
}

func (r *Result) conclusion(ranked, leaders int) string {
	switch {
	case ranked == 0 && (r.Status == Running || r.Status == Interrupted):
		return "No settings have finished on every seed yet."
	case ranked == 0:
		return "No settings finished on every seed, so none is ranked."
	case len(r.Ranking) == 1:
		return "There is one choice of settings, so there is nothing to compare."
	case ranked == 1:
		return "Only one choice of settings has finished on every seed, so there is nothing to compare it with."
	case len(r.Seeds) == 1:
		return "With one seed, the leaders cannot be told apart: " +
			"the intervals cover the luck of evaluation, but not that of training."
	case leaders > 1:
		return fmt.Sprintf("The %d leaders cannot be told apart with %d seeds.", leaders, len(r.Seeds))
	}
	return fmt.Sprintf("The first is ahead of every other that finished, by more than its %d seeds' luck explains.",
		len(r.Seeds))
}
