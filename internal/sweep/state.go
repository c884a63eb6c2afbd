package sweep

import (
	"math"
	"slices"
)

// state is a plan and its results so far. A stage takes every trial that has not been pruned to the next step in
// StopAt, or to its end.
type state struct {
	*Plan
	history [][]Outcome // by trial, then by stage
	busy    []bool      // a job has begun, and has no outcome
	// wrote has the digests that each of the sweep's files has had.
	wrote map[string]map[string]bool
	// suited holds the defaults that a probe has changed, by candidate.
	suited map[int]map[string]string
}

func newState(p *Plan) *state {
	return &state{
		Plan: p, history: make([][]Outcome, p.trials()), busy: make([]bool, p.trials()),
		wrote: map[string]map[string]bool{}, suited: map[int]map[string]string{},
	}
}

// apply ignores an event that does not follow from those before it.
func (s *state) apply(e event) {
	for name, digest := range e.Wrote {
		if s.wrote[name] == nil {
			s.wrote[name] = map[string]bool{}
		}
		s.wrote[name][digest] = true
	}
	if e.Suited != nil {
		for _, candidate := range e.Suited.Candidates {
			s.suited[candidate] = e.Suited.Settings
		}
	}
	if e.Trial < 0 || e.Trial >= s.trials() {
		return
	}
	past := s.history[e.Trial]
	switch o := e.Outcome; {
	case e.Retry && s.last(e.Trial).Status == Stopped:
		s.history[e.Trial] = past[:len(past)-1]
	case e.Stage != len(past) || e.Stage > len(s.StopAt) || s.hasEnded(e.Trial):
	case e.Began:
		s.busy[e.Trial] = true
	case o == nil, o.isMachineFailure():
	case o.Status == Stopped, o.Score != nil && (o.Status == Finished || o.Status == Paused && e.Stage < len(s.StopAt)):
		s.history[e.Trial] = append(past, *o)
		s.busy[e.Trial] = false
	}
}

func (s *state) last(trial int) Outcome {
	if past := s.history[trial]; len(past) > 0 {
		return past[len(past)-1]
	}
	return Outcome{Status: Waiting}
}

func (s *state) hasEnded(trial int) bool {
	status := s.last(trial).Status
	return status == Finished || status == Stopped
}

// trialsOf lists a candidate's trials.
func (s *state) trialsOf(candidate int) (trials []int) {
	for i := range s.Seeds {
		trials = append(trials, candidate*len(s.Seeds)+i)
	}
	return trials
}

// position is how far a sweep has come: the trials that its stage still needs, and the candidates that are pruned.
type position struct {
	stage   int
	pending []int
	pruned  []bool
}

func (s *state) position() position {
	at := position{pruned: make([]bool, len(s.Candidates))}
	for ; ; at.stage++ {
		for trial, past := range s.history {
			if !at.pruned[s.candidateOf(trial)] && len(past) <= at.stage && !s.hasEnded(trial) {
				at.pending = append(at.pending, trial)
			}
		}
		if at.pending != nil || at.stage == len(s.StopAt) {
			return at
		}
		s.prune(at.stage, at.pruned)
	}
}

// prune marks the candidates whose mean over seeds is not in the best fraction. Ties stay in. A candidate with a
// failed seed cannot be ranked, so it must reach the cutoff but does not help to set it.
func (s *state) prune(stage int, pruned []bool) {
	means := map[int]float64{}
	var complete []float64
	for candidate, out := range pruned {
		if out {
			continue
		}
		var scores []float64
		wentOn := false // it may have passed this stage before another trial was retried
		for _, trial := range s.trialsOf(candidate) {
			past := s.history[trial]
			if o := past[min(stage, len(past)-1)]; o.Status != Stopped {
				scores = append(scores, o.Score.Mean)
			}
			wentOn = wentOn || len(past) > stage+1
		}
		if len(scores) == len(s.Seeds) {
			complete = append(complete, mean(scores))
		}
		if len(scores) > 0 && !wentOn {
			means[candidate] = mean(scores)
		}
	}
	if complete == nil {
		return
	}
	slices.Sort(complete)
	kept := max(1, int(math.Ceil(s.Keep*float64(len(complete))-1e-9)))
	for candidate, score := range means {
		unfinished := slices.ContainsFunc(s.trialsOf(candidate), func(trial int) bool { return !s.hasEnded(trial) })
		pruned[candidate] = unfinished && score < complete[len(complete)-kept]
	}
}
