package health

// course is how a group's return has gone.
type course string

const (
	level    course = ""         // it has never clearly risen
	rising   course = "rising"   // it has, or something else shows that the group has learned
	topmost  course = "topmost"  // there was nothing to gain
	idle     course = "idle"     // it rose only since the group learned to do nothing
	relapsed course = "relapsed" // it rose, and is back where it began, or lower
)

const (
	// A run is too short to judge before so many steps and batches. With few lives, it takes more steps.
	fewestSteps, fewestBatches, fewestStepsWithFewLives = 10_000, 10, 50_000
	enoughLives                                         = 64
	// longLife is a number of steps in which a policy may learn all that it will.
	longLife = 1000
	// A rise has been lost if no more than this share of it is left.
	lostShare = 0.2
	// There is nothing to gain if this share of lives earn the best return.
	bestShare = 0.95
)

// firstLives is how many lives stand for the start. The very first to end are the shortest.
func (p *progress) firstLives() float64 { return max(minSamples, 2*p.Alive) }

// fewLives reports whether too few have ended for their returns to show what was learned.
func (p *progress) fewLives() bool {
	lives := p.Curve.all(returns).Count
	return lives < max(enoughLives, 2*p.firstLives()) || float64(p.Steps) > longLife*lives
}

func (p *progress) longEnough() bool {
	hasLives := p.Curve.all(returns).Count >= enoughLives || p.Steps >= fewestStepsWithFewLives
	return p.Steps >= fewestSteps && p.Batches >= fewestBatches && hasLives && !p.promising()
}

// promising reports whether the return seems to have risen by a fair amount, in too few lives to be sure.
func (p *progress) promising() bool {
	lives := p.Curve.all(returns).Count
	first, _ := p.Curve.start(returns, max(minSamples, lives/4))
	_, later := p.Curve.start(returns, lives/2)
	c := change{first, later.all(returns)}
	return p.Course == level && c.score() >= 2 && c.gain() >= 0.15*first.deviation()
}

// yardstick is the measure that stands for the return, and how many of its numbers stand for the start.
func (p *progress) yardstick() (measure, float64) {
	if p.Curve.all(returns).Count < 2*p.firstLives() {
		return rewards, minWindow
	}
	return returns, p.firstLives()
}

func (p *progress) assess() {
	p.Earned = p.Earned || p.earnsMore()
	fellBack, climbed := p.setback()
	rose := p.rose()
	switch {
	case climbed || p.survivesMore():
		p.Course = rising
	case fellBack:
		p.Course = relapsed
	case rose && (p.onlySaves() || p.gaveUpGains()):
		p.Course = idle
	case rose:
		p.Course = rising
	case p.hasNothingToGain():
		p.Course = topmost
	default:
		p.Course = level
	}
}

// rose also counts a return that stays the same while lives get better, as when the only reward is for the ending.
func (p *progress) rose() bool {
	rise, fall := p.Curve.clearest(returns, p.firstLives())
	if rise.rose() {
		return true
	}
	if rate, _ := p.Curve.clearest(rates, p.firstLives()); rate.rose() && !fall.fell() {
		return true
	}
	if !p.fewLives() {
		return false
	}
	rise, _ = p.Curve.clearest(rewards, minWindow)
	return rise.rose()
}

// survivesMore finds an agent that learns to stay where it is paid, though a time limit keeps that out of its return.
func (p *progress) survivesMore() bool {
	rise, _ := p.Curve.clearest(survivals, p.firstLives())
	return rise.rose() && p.Curve.recent(rewards).Sum > 0 && p.Curve.recent(survivals).Mean() > rise.after.Mean()/2
}

// setback reports whether the return has risen and fallen back, and if so whether it has climbed again. It does that
// in a world that gets harder by itself.
func (p *progress) setback() (fellBack, climbed bool) {
	m, least := p.yardstick()
	start, rest := p.Curve.start(m, least)
	peak, trough := rest.peakAndTrough(m)
	end := rest.recent(m)
	up, again := change{start, peak}, change{trough, end}
	fellBack = up.score() >= clearly+1 && change{peak, end}.fell() && change{start, end}.gain() <= lostShare*up.gain()
	return fellBack, fellBack && again.rose() && again.gain() > 0.5*up.gain()
}

// hasNothingToGain leaves out a best return of 0 or less, which is what an agent earns that never finds the goal.
func (p *progress) hasNothingToGain() bool {
	if !p.Chose {
		return true
	}
	if p.BestReturn == nil {
		all := p.Curve.all(rewards)
		return all.Mean() > 0 && all.constant()
	}
	_, fall := p.Curve.clearest(returns, p.firstLives())
	return *p.BestReturn > 0 && p.Curve.recent(bests).Mean() >= bestShare && !fall.fell()
}
