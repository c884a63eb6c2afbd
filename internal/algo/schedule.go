package algo

import "math"

// rampShare is the part of the remaining steps over which a learning rate that has run down rises again.
const rampShare = 0.1

// Schedule is how far along a run is, for all that changes as it goes: the learning rate,
// epsilon, and the correction of prioritised replay. If the run's total changes, each goes on
// from where it was, and what is left of it is spread over the steps that remain.
type Schedule struct {
	// From is the step at which the total last changed, and Done the share of the way that had been gone by then.
	From  int64   `json:"from"`
	Total int64   `json:"total"`
	Done  float64 `json:"done"`
	// Rate is the share of learning_rate at From, and Peak the share that it rises to from there.
	Rate float64 `json:"rate"`
	Peak float64 `json:"peak"`
	// Inherited is the share of the way that was gone in the run that this one started from.
	Inherited float64 `json:"inherited,omitempty"`
}

// NewSchedule is that of a new run.
func NewSchedule(total int64) Schedule { return Schedule{Total: total, Rate: 1, Peak: 1} }

// Retotal gives the schedule that goes on from a step to a new total. The kind is the schedule setting.
func (s Schedule) Retotal(kind string, step, total int64) Schedule {
	if total == s.Total || total <= step {
		return s
	}
	next := Schedule{From: step, Total: total, Done: s.Progress(step), Inherited: s.Inherited}
	next.Rate = s.RateShare(kind, step, step)
	next.Peak = peak(next.Rate, decay(kind, float64(step)/float64(total)))
	return next
}

// Successor gives the schedule of a new run that starts from this one's weights, as they were at a step.
func (s Schedule) Successor(kind string, step, total int64) Schedule {
	rate := s.RateShare(kind, step, step)
	return Schedule{Total: total, Rate: rate, Peak: peak(rate, 1), Inherited: s.Overall(step)}
}

// peak leaves a rate as it is, unless it has run down so far that the steps to come would teach little.
func peak(rate, unbroken float64) float64 {
	if rate < unbroken/2 {
		return unbroken
	}
	return rate
}

// sinceChange is the share that has been taken of the steps that remained at From.
func (s Schedule) sinceChange(step int64) float64 {
	return min(1, float64(step-s.From)/float64(s.Total-s.From))
}

// Progress is the share of the way that has been gone at a step.
func (s Schedule) Progress(step int64) float64 { return s.Done + (1-s.Done)*s.sinceChange(step) }

// Overall is Progress, with that of the run that this one started from.
func (s Schedule) Overall(step int64) float64 { return s.Inherited + (1-s.Inherited)*s.Progress(step) }

// Position is Progress as a step of a run that had Total from the start.
func (s Schedule) Position(step int64) float64 {
	total := float64(s.Total)
	pace := (1 - s.Done) * total / float64(s.Total-s.From)
	return s.Done*total + pace*float64(step-s.From)
}

// RateShare is the share of learning_rate for the update that takes a run from one step to another.
func (s Schedule) RateShare(kind string, from, to int64) float64 {
	if kind == "constant" {
		return 1
	}
	level := s.Rate + (s.Peak-s.Rate)*min(1, s.sinceChange(to)/rampShare)
	return level * decay(kind, s.sinceChange(from))
}

func decay(kind string, done float64) float64 {
	switch kind {
	case "linear":
		return 1 - done
	case "cosine":
		return (1 + math.Cos(math.Pi*done)) / 2
	}
	return 1
}
