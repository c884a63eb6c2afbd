package cpu

import (
	"math"
	"time"
)

// shares gives each thread a range of rows, in proportion to how fast it has lately been.
// Cores differ in speed, by their design or by what else they are running.
type shares struct {
	each []share
}

type share struct {
	weight     float64 // these add up to 1
	first, end int
	took       time.Duration
	_          [32]byte
}

// cut divides so many rows into whole units.
func (s *shares) cut(threads, rows, unit int) {
	if len(s.each) != threads {
		s.each = make([]share, threads)
		for i := range s.each {
			s.each[i].weight = 1 / float64(threads)
		}
	}
	at, sum := 0, 0.0
	for i := range s.each {
		own := &s.each[i]
		sum += own.weight
		own.first = at
		own.end = min(rows, int(math.Round(sum*float64(rows)/float64(unit)))*unit)
		at = own.end
	}
	s.each[threads-1].end = rows
}

// adjust moves a little of the work from the threads that took longest to the others.
// One slow turn moves no more than that, since it may have been an accident.
func (s *shares) adjust() {
	const rate, maxError, minWeight = 0.25, 0.25, 0.25
	threads, mean := float64(len(s.each)), 0.0
	for _, own := range s.each {
		mean += float64(own.took) / threads
	}
	sum := 0.0
	for i := range s.each {
		own := &s.each[i]
		late := min(max(float64(own.took)/max(mean, 1)-1, -maxError), maxError)
		own.weight = max(own.weight*(1-rate*late), minWeight/threads)
		sum += own.weight
	}
	for i := range s.each {
		s.each[i].weight /= sum
	}
}
