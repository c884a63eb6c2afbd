package sweep

import (
	"math"
	"sync"
)

// estimate is a sample mean, with its variance (the squared standard error) and degrees of freedom.
type estimate struct {
	mean, variance float64
	df             int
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
	e := estimate{mean: mean(means), df: len(means) - 1}
	for _, v := range means {
		e.variance += (v - e.mean) * (v - e.mean) / float64(len(means)*max(e.df, 1))
	}
	return e
}

// overEpisodes takes each episode of one evaluation as a sample. It leaves out the variance of training.
func overEpisodes(s Score) estimate {
	df := int(max(s.Episodes, 1) - 1)
	return estimate{mean: s.Mean, variance: s.Deviation * s.Deviation / float64(max(df, 1)), df: df}
}

// interval is the 95% confidence interval, from Student's t distribution. One sample gives none.
func (e estimate) interval() *[2]float64 {
	if e.df < 1 {
		return nil
	}
	margin := tCritical(e.df) * math.Sqrt(e.variance)
	return &[2]float64{e.mean - margin, e.mean + margin}
}

// beats reports whether the mean is above the other's by Welch's t-test, two-sided at 95%.
func (e estimate) beats(other estimate) bool {
	variance := e.variance + other.variance
	switch {
	case e.df < 1 || other.df < 1:
		return false
	case variance == 0:
		return e.mean > other.mean
	}
	own, others := e.variance/variance, other.variance/variance
	df := 1 / (own*own/float64(e.df) + others*others/float64(other.df))
	return e.mean-other.mean > tCritical(max(1, int(df+1e-9)))*math.Sqrt(variance)
}

var tCriticalCache sync.Map

// tCritical is the two-sided 95% critical value of Student's t distribution, found by bisection. Past 1,000 degrees of
// freedom it hardly changes.
func tCritical(df int) float64 {
	df = min(df, 1000)
	if t, ok := tCriticalCache.Load(df); ok {
		return t.(float64)
	}
	low, high := 0.0, math.Pi/2
	for range 50 {
		if middle := (low + high) / 2; tProbability(middle, df) < 0.95 {
			low = middle
		} else {
			high = middle
		}
	}
	t := math.Sqrt(float64(df)) * math.Tan(low)
	tCriticalCache.Store(df, t)
	return t
}

// tProbability is P(|t| < sqrt(df) * tan(angle)). In terms of that angle the density is a power of the cosine, whose
// integral has a recurrence that adds two degrees of freedom at a time.
func tProbability(angle float64, df int) float64 {
	sin, cos := math.Sincos(angle)
	n := 1
	chance := 2 * angle / math.Pi
	step := 2 * sin * cos / math.Pi
	if df%2 == 0 {
		n = 2
		chance = sin
		step = sin * cos * cos / 2
	}
	for ; n < df; n += 2 {
		chance += step
		step *= cos * cos * float64(n+1) / float64(n+2)
	}
	return chance
}
