package health

// measure is one of the things that a curve follows. Checkpoints store them in this order, so a new one goes last.
type measure int

const (
	// These have a number for each step, or for each of some steps.
	rewards measure = iota
	firstRewards
	secondRewards
	// These are for the steps whose actions' costs are known. Earnings are rewards with the cost added.
	costs
	costedRewards
	earnings

	// These have one for each life.
	returns
	rates   // its return for each step
	lengths // in steps
	// These are 1 or 0: whether it was truncated, lasted one step, earned over 0, and earned the best return so far.
	survivals
	instants
	gains
	bests

	// These are for the lives that a ledger has followed. Prizes is net, in units of the largest reward.
	discounted
	undiscounted
	prizes
	// Returns and discounted returns, by whether a life's prizes came to less than 0, to 0 or to more.
	finedReturns
	plainReturns
	wonReturns
	finedDiscounted
	plainDiscounted
	wonDiscounted

	measures
)

const (
	// A window closes at this many steps, or at this share of those before it if that is more.
	minWindow, windowShare = 250, 1.0 / 8
	// recentShare is the least part of a run that counts as its end.
	recentShare = 0.08
	// minSamples is the fewest numbers that are compared.
	minSamples = 8
)

// window sums up a stretch of a run.
type window [measures]tally

// curve is a group's history in windows that grow longer, so that an early leap and a slow climb are both seen.
// A window holds whole batches, since the lives within one come in no order of time.
type curve []window

// open gives the window for the next batch, after so many steps.
func (c *curve) open(steps int64) *window {
	if n := len(*c); n == 0 || (*c)[n-1][rewards].Count >= max(minWindow, windowShare*float64(steps)) {
		*c = append(*c, window{})
	}
	return &(*c)[len(*c)-1]
}

// forget empties some measures, from the first to the last.
func (c curve) forget(first, last measure) {
	for i := range c {
		clear(c[i][first : last+1])
	}
}

func (c curve) all(m measure) (sum tally) {
	for i := range c {
		sum = sum.plus(c[i][m])
	}
	return sum
}

// start pools the first windows, until they hold so many numbers. It also gives the rest. If there are too few,
// both are empty.
func (c curve) start(m measure, least float64) (sum tally, rest curve) {
	for i := range c {
		if sum = sum.plus(c[i][m]); sum.Count >= least {
			return sum, c[i+1:]
		}
	}
	return tally{}, nil
}

// recent pools the last windows, until they are a fair part of the curve and hold enough numbers.
func (c curve) recent(m measure) (sum tally) {
	left := recentShare * c.all(rewards).Count
	for i := len(c) - 1; i >= 0 && (left > 0 || sum.Count < 4*minSamples); i-- {
		sum = sum.plus(c[i][m])
		left -= c[i][rewards].Count
	}
	return sum
}

// overall compares the start with the end.
func (c curve) overall(m measure, least float64) change {
	start, rest := c.start(m, least)
	return change{start, rest.recent(m)}
}

// clearest compares each beginning of the curve's first half with each ending of its second, and gives
// the clearest rise and the clearest fall. A beginning has at least so many numbers.
func (c curve) clearest(m measure, least float64) (rise, fall change) {
	start, rest := c.start(m, least)
	starts := []tally{start}
	spare := rest.all(rewards).Count - c.all(rewards).Count/2
	for ; len(rest) > 0 && rest[0][rewards].Count < spare; rest = rest[1:] {
		spare -= rest[0][rewards].Count
		start = start.plus(rest[0][m])
		starts = append(starts, start)
	}
	var end tally
	var highest, lowest float64
	for i := len(rest) - 1; i >= 0; i-- {
		if end = end.plus(rest[i][m]); end.Count < minSamples {
			continue
		}
		for _, start := range starts {
			pair := change{start, end}
			if score := pair.score(); score > highest {
				rise, highest = pair, score
			} else if score < lowest {
				fall, lowest = pair, score
			}
		}
	}
	return rise, fall
}

// peakAndTrough gives the stretch with the highest mean, and that with the lowest from then on.
func (c curve) peakAndTrough(m measure) (peak, trough tally) {
	for len(c) > 0 {
		var next tally
		switch next, c = c.start(m, 4*minSamples); {
		case next.Count == 0:
		case peak.Count == 0 || next.Mean() > peak.Mean():
			peak, trough = next, next
		case next.Mean() < trough.Mean():
			trough = next
		}
	}
	return peak, trough
}
