package host

import (
	"fmt"
	"math"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// ObsPrecision is the code of the warning that float32s cannot tell an observation's values apart.
const ObsPrecision = "obs.precision"

// A host shows Precision the first PrecisionBurst observations of every PrecisionPeriod, and of those only the fields
// of up to PrecisionWidth values. The Python worker has the same numbers.
const (
	PrecisionBurst  = 256
	PrecisionPeriod = 32_768
	PrecisionWidth  = 4096
)

const (
	// A field is judged each time that it has been seen this many times more.
	judgeEvery = 200
	// A value is too coarse if rounding moves it by this share of its whole range, or hides this share of its changes.
	coarseShare, hiddenShare = 1.0 / 16, 2.0 / 3
	// A simulator's values jitter. So a range or a change under these is taken to mean nothing, unless
	// the field has no other news, and it is over a float64's own rounding.
	leastRange, leastChange, float64Noise = 1e-4, 1e-3, 1e-12
)

// Precision finds the differences between float64s that are lost when they become float32s.
// The zero value is ready for use.
type Precision struct {
	fields map[[2]string]*exactField // by group and name
}

type exactField struct {
	values []exactValue
	latest map[[2]int][]float64 // by world and slot
	seen   int
	warned bool
}

type exactValue struct {
	low, high, rounding float64
	// hidden counts the changes from an agent's last observation that left the float32 as it was.
	changes, hidden int
	hiddenSum       float64
}

// Look takes in the values of an agent's field, as the world gave them. It warns once of each field.
func (p *Precision) Look(w *World, slot int, group string, field env.Field, values []float64, log *finding.Log) {
	if field.Kind != env.KindFloats || len(values) != field.Size() {
		return
	}
	f := p.find(group, field)
	if f.warned {
		return
	}
	agent := [2]int{w.ID, slot}
	last := f.latest[agent]
	for i, v := range values {
		if last == nil {
			f.values[i].add(v, v)
		} else {
			f.values[i].add(last[i], v)
		}
	}
	f.latest[agent] = append(last[:0], values...)
	if f.seen++; f.seen%judgeEvery != 0 {
		return
	}
	if i, headline := f.judge(); headline != "" {
		name, v := schema.New(env.Group{Observation: []env.Field{field}}).InputName(i), f.values[i]
		log.Note(finding.New(finding.Warning, ObsPrecision, "observation "+name+" "+headline,
			fmt.Sprintf("The network takes float32s, which at that size move in steps of %.3g.", Spacing(v.high)),
			PrecisionAdvice(v.low)).In(name))
		f.warned, f.latest = true, nil
	}
}

func (p *Precision) find(group string, field env.Field) *exactField {
	key := [2]string{group, field.Name}
	if p.fields == nil {
		p.fields = map[[2]string]*exactField{}
	}
	if p.fields[key] == nil {
		f := &exactField{values: make([]exactValue, field.Size()), latest: map[[2]int][]float64{}}
		for i := range f.values {
			f.values[i] = exactValue{low: math.Inf(1), high: math.Inf(-1)}
		}
		p.fields[key] = f
	}
	return p.fields[key]
}

func (e *exactValue) add(last, v float64) {
	if !(math.Abs(v) <= math.MaxFloat32) { // that is a fault of its own
		return
	}
	e.low, e.high = min(e.low, v), max(e.high, v)
	e.rounding = max(e.rounding, math.Abs(v-float64(float32(v))))
	if v == last {
		return
	}
	e.changes++
	if float32(v) == float32(last) {
		e.hidden++
		e.hiddenSum += math.Abs(v - last)
	}
}

func (e *exactValue) coarse() bool { return e.high > e.low && e.rounding > coarseShare*(e.high-e.low) }

// judge finds a value whose differences are lost, and says how. The text is empty if there is none.
func (f *exactField) judge() (at int, how string) {
	const fewestChanges = 50
	anyNews := false
	for _, v := range f.values {
		anyNews = anyNews || v.high > v.low && !v.coarse()
	}
	for i, v := range f.values {
		span := v.high - v.low
		if v.coarse() && (span >= leastRange || !anyNews && span > float64Noise*math.Abs(v.high)) {
			return i, fmt.Sprintf("has only run from %s to %s, and the network cannot tell its values apart",
				exactly(v.low), exactly(v.high))
		}
		share, usual := float64(v.hidden)/float64(v.changes), v.hiddenSum/float64(v.hidden)
		if v.changes >= fewestChanges && share >= hiddenShare && usual >= leastChange {
			return i, fmt.Sprintf("changes by about %.3g near %.3g, and the network misses %.0f%% of those changes",
				usual, v.high, 100*share)
		}
	}
	return 0, ""
}

func exactly(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// Spacing is the gap between the float32s near a number.
func Spacing(v float64) float64 {
	size := float32(math.Abs(v))
	return float64(size) - float64(math.Nextafter32(size, 0))
}

// PrecisionAdvice is the cure for a value that is too large for its differences.
func PrecisionAdvice(offset float64) string {
	if math.Abs(offset) >= 1e4 {
		offset = math.Round(offset)
	}
	return fmt.Sprintf("In the environment, subtract an offset such as %s while it is still a float64.\n"+
		"Or give the difference that matters, such as the time since the episode began.", exactly(offset))
}
