package curriculum

import "slices"

// Delegate gives the plan for worlds that draw from some samplers by themselves. Each of those becomes a constant,
// whose value is the [Sampler]. A range that widens is never among them, since its episodes must test its ends.
func (plan Plan) Delegate(draws func(Sampler) bool) Plan {
	if draws == nil {
		return plan
	}
	plan = slices.Clone(plan)
	for i := range plan {
		p := &plan[i]
		p.Lessons = slices.Clone(p.Lessons)
		for lesson, sampler := range p.Lessons {
			if p.Widening == nil && draws(sampler) {
				p.Lessons[lesson] = Constant(sampler)
			}
		}
	}
	return plan
}
