package curriculum

import (
	"iter"
	"slices"
)

// Teacher moves a run through a plan. The zero Teacher has nothing to teach, and its exported fields are checkpointed.
type Teacher struct {
	// Changes is the Number of the run's stage.
	Changes int64 `json:"changes"`
	// Standings has one for each parameter that advances.
	Standings map[string]*standing `json:"standings"`

	plan  Plan
	stage Stage
}

// standing is how far one parameter has got.
type standing struct {
	Level
	// Began has the step at which each lesson so far began, and Changed that of its latest change.
	Began   []int64 `json:"began"`
	Changed int64   `json:"changed"`
	// Tallies has one for each end of a range. A lesson uses the first.
	Tallies [2]tally `json:"tallies"`
}

// tally sums the lives that count toward a gate.
type tally struct {
	// Since is the first stage whose lives count, and Lives how many have.
	Since int64 `json:"since"`
	Lives int64 `json:"lives"`
	// Recent holds whole updates, oldest first, since the lives within one come in no order of time.
	Recent []sum `json:"recent"`
	// Smoothed is nil unless the gate has smoothing, and enough lives have ended.
	Smoothed *float64 `json:"smoothed,omitempty"`

	batch  sum
	living int
}

type sum struct {
	Lives  int64   `json:"lives"`
	Return float64 `json:"return"`
}

// close takes in the batch, and keeps the fewest updates that hold so many lives.
func (t *tally) close(lives int64) {
	if t.batch.Lives == 0 {
		return
	}
	t.Lives += t.batch.Lives
	t.Recent, t.batch = append(t.Recent, t.batch), sum{}
	for i, update := range slices.Backward(t.Recent) {
		if lives -= update.Lives; lives <= 0 {
			t.Recent = slices.Delete(t.Recent, 0, i)
			return
		}
	}
}

// mean is the figure that a gate compares.
func (t *tally) mean() float64 {
	if t.Smoothed != nil {
		return *t.Smoothed
	}
	return t.recentMean()
}

// smooth follows each batch that adds lives. It converts each product, so that no processor fuses it with the sum.
func (t *tally) smooth(weight float64) {
	figure := t.recentMean()
	if t.Smoothed != nil {
		figure = float64(weight*(*t.Smoothed)) + float64((1-weight)*figure)
	}
	t.Smoothed = &figure
}

func (t *tally) recentMean() float64 {
	var all sum
	for _, update := range t.Recent {
		all = sum{all.Lives + update.Lives, all.Return + update.Return}
	}
	return all.Return / float64(max(all.Lives, 1))
}

// judge closes the batch, and reports whether enough lives have ended. The first to end are the shortest, so there
// must also be twice as many as are under way. The share is that of the episodes which count.
func (t *tally) judge(g Gate, share float64) (enough bool) {
	needed := g.Lives
	if !g.ByProgress {
		needed = max(needed, 1, int64(2*share*float64(t.living)))
	}
	hasNews := t.batch.Lives > 0
	t.close(needed)
	t.living = 0
	enough = t.Lives >= needed
	if g.Smoothing == 0 || !enough {
		t.Smoothed = nil
	} else if hasNews {
		t.smooth(g.Smoothing)
	}
	return enough
}

// Follow gives the teacher its plan. A parameter that it knows keeps its level, and any other begins at its first.
func (t *Teacher) Follow(plan Plan, steps int64) {
	known := t.Standings
	t.plan, t.Standings = plan, nil
	for _, p := range plan {
		if !p.advances() {
			continue
		}
		s := known[p.Name]
		if s == nil {
			s = &standing{Changed: steps}
		}
		s.Level = p.fit(s.Level)
		for len(s.Began) <= s.Lesson {
			s.Began = append(s.Began, steps)
		}
		s.Began = s.Began[:s.Lesson+1]
		if t.Standings == nil {
			t.Standings = map[string]*standing{}
		}
		t.Standings[p.Name] = s
	}
	t.makeStage()
}

// Forget drops the returns so far, for a run whose worlds have been changed.
func (t *Teacher) Forget() {
	for _, s := range t.Standings {
		if s != nil {
			s.Tallies = [2]tally{}
		}
	}
}

func (t *Teacher) makeStage() {
	t.stage = Stage{}
	if t.Standings == nil {
		return
	}
	t.stage = Stage{Number: t.Changes, Levels: map[string]Level{}}
	for name, s := range t.Standings {
		t.stage.Levels[name] = s.Level
	}
}

// Stage is the one in which new episodes begin.
func (t *Teacher) Stage() Stage { return t.stage }

// Advances reports whether the plan has any lessons, or any range that widens.
func (t *Teacher) Advances() bool { return t.Standings != nil }

// AtLast reports whether every parameter is at its last lesson, or its whole range.
func (t *Teacher) AtLast() bool {
	return !slices.ContainsFunc(t.plan, func(p Parameter) bool { return p.levelIn(t.stage) != p.lastLevel() })
}

// IsCurrent reports whether a life was an ordinary one of the present stage.
func (t *Teacher) IsCurrent(o Origin) bool { return o == Origin{Stage: t.stage.Number} }

// gate is the one that a parameter has yet to pass. In its last lesson, it is the one before.
func (p Parameter) gate(l Level) Gate {
	if p.Widening != nil {
		return p.Widening.Gate
	}
	return p.Gates[min(l.Lesson, len(p.Gates)-1)]
}

// Observe takes in a group's batch: how many of its lives are under way, and the origin and return of each that ended.
func (t *Teacher) Observe(group string, learns bool, living int, ended iter.Seq2[Origin, float64]) {
	for i, p := range t.plan {
		s := t.Standings[p.Name]
		if s == nil {
			continue
		}
		if wanted := p.gate(s.Level).Group; wanted != group && (wanted != "" || !learns) {
			continue
		}
		for end := range s.Tallies {
			counted := &s.Tallies[end]
			counted.living += living
			for origin, earned := range ended {
				isOwn := p.Widening == nil && end == 0 || origin.Probe == probeOf(i, end)
				if isOwn && origin.Stage >= counted.Since {
					counted.batch = sum{counted.batch.Lives + 1, counted.batch.Return + earned}
				}
			}
		}
	}
}

// Change is what a review did.
type Change uint8

// Of two changes in one review, the later in this list is the one reported.
const (
	// Unchanged is no change.
	Unchanged Change = iota
	// Moved is a change that the policy did not earn.
	Moved
	// Earned means that the policy reached a return.
	Earned
)

// Review follows Observe, at a step of a run with this total, and moves each parameter whose gate is passed.
func (t *Teacher) Review(steps, total int64) (change Change) {
	for _, p := range t.plan {
		s := t.Standings[p.Name]
		if s == nil {
			continue
		}
		before := s.Level
		if p.Widening != nil {
			change = max(change, t.reviewRange(p, s))
		} else {
			change = max(change, t.reviewLesson(p, s, steps, total))
		}
		if s.Level != before {
			s.Changed = steps
		}
	}
	if change != Unchanged {
		t.Changes++
		t.makeStage()
	}
	return change
}

// reviewLesson may pass several lessons at once, if they go by progress.
func (t *Teacher) reviewLesson(p Parameter, s *standing, steps, total int64) (change Change) {
	for counted := &s.Tallies[0]; ; {
		g := p.gate(s.Level)
		enough, reached, how := counted.judge(g, 1), counted.mean(), Earned
		if g.ByProgress {
			reached, how = float64(steps)/float64(total), Moved
		}
		if !enough || reached < g.At || s.Lesson == len(p.Gates) {
			return change
		}
		s.Lesson++
		s.Began = append(s.Began, steps)
		*counted = tally{Since: t.Changes + 1}
		change = max(change, how)
	}
}

func (t *Teacher) reviewRange(p Parameter, s *standing) (change Change) {
	w := p.Widening
	share := probeShare / float64(max(len(t.plan.probes(t.stage)), 1))
	for end := range s.Ends {
		counted := &s.Tallies[end]
		switch enough := counted.judge(w.Gate, share); {
		case enough && counted.mean() >= w.Gate.At && s.Ends[end] < p.moves(end):
			s.Ends[end]++
			change = Earned
		case enough && w.RetreatAt != nil && counted.mean() < *w.RetreatAt && s.Ends[end] > 0:
			s.Ends[end]--
			change = max(change, Moved)
		default:
			continue
		}
		*counted = tally{Since: t.Changes + 1}
	}
	return change
}
