package sweep

import (
	"math"
	"sync"
)

// estimate is a mean, with the square of its standard error and that error's degrees of freedom.
type estimate struct {
	mean, variance float64
	freedom        int
}

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// overSeeds takes each seed's mean return as one sample.
func overSeeds(means []float64) estimate {
	e := estimate{mean: mean(means), freedom: len(means) - 1}
	for _, v := range means {
		e.variance += (v - e.mean) * (v - e.mean) / float64(len(means)*max(e.freedom, 1))
	}
	return e
}

// overEpisodes covers the luck of one evaluation, and not that of training.
func overEpisodes(s Score) estimate {
	freedom := int(max(s.Episodes, 1) - 1)
	return estimate{s.Mean, s.Deviation * s.Deviation / float64(max(freedom, 1)), freedom}
}

// interval is Student's, at 95%. One sample gives none.
func (e estimate) interval() *[2]float64 {
	if e.freedom < 1 {
		return nil
	}
	reach := critical(e.freedom) * math.Sqrt(e.variance)
	return &[2]float64{e.mean - reach, e.mean + reach}
}

// beats is Welch's test, two-sided at 95%.
func (e estimate) beats(other estimate) bool {
	variance := e.variance + other.variance
	switch {
	case e.freedom < 1 || other.freedom < 1:
		return false
	case variance == 0:
		return e.mean > other.mean
	}
	own, others := e.variance/variance, other.variance/variance
	freedom := 1 / (own*own/float64(e.freedom) + others*others/float64(other.freedom))
	return e.mean-other.mean > critical(max(1, int(freedom+1e-9)))*math.Sqrt(variance)
}

var criticals sync.Map

// critical is the t within which 95% of Student's distribution lies. Past 1,000 degrees of freedom it hardly moves.
func critical(freedom int) float64 {
	freedom = min(freedom, 1000)
	if t, ok := criticals.Load(freedom); ok {
		return t.(float64)
	}
	low, high := 0.0, math.Pi/2
	for range 50 {
		if middle := (low + high) / 2; within(middle, freedom) < 0.95 {
			low = middle
		} else {
			high = middle
		}
	}
	t := math.Sqrt(float64(freedom)) * math.Tan(low)
	criticals.Store(freedom, t)
	return t
}

// within is the chance that |t| is below √freedom·tan(angle). In that angle the density is a power
// of the cosine, whose integral climbs by two degrees of freedom at a time.
func within(angle float64, freedom int) float64 {
	sin, cos := math.Sincos(angle)
	n, chance, step := 1, 2*angle/math.Pi, 2*sin*cos/math.Pi
	if freedom%2 == 0 {
		n, chance, step = 2, sin, sin*cos*cos/2
	}
	for ; n < freedom; n += 2 {
		chance += step
		step *= cos * cos * float64(n+1) / float64(n+2)
	}
	return chance
}
