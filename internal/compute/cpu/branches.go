package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
)

// branch is steps that need nothing of the other branches', such as those of a policy and of a separate critic.
// A thread that always takes the same branch keeps its weights in its own cache.
type branch struct {
	steps []func(*block)
	// spans are the parts of the gradient that it adds to.
	spans []span
}

// findBranches groups the steps that are linked by a tensor, or by a matrix of the gradient.
// Each branch runs for itself the sources that it needs.
func (e *executable) findBranches() {
	leader := make([]int, len(e.steps))
	find := func(i int) int {
		for leader[i] != i {
			leader[i] = leader[leader[i]]
			i = leader[i]
		}
		return i
	}
	loaded, firstUser := map[compute.Tensor]bool{}, map[any]int{}
	for i, s := range e.steps {
		leader[i] = i
		link := func(key any) {
			if other, used := firstUser[key]; used {
				leader[find(i)] = find(other)
			} else {
				firstUser[key] = i
			}
		}
		for _, t := range s.tensors {
			loaded[t] = loaded[t] || s.isSource
			if !loaded[t] {
				link(t)
			}
		}
		if s.sum != nil && s.sum.to.Rows > 0 {
			link(s.sum.to)
		}
	}

	numbers := map[int]int{}
	e.branchOf = make([]int, len(e.steps))
	for i, s := range e.steps {
		if _, known := numbers[find(i)]; !known && !s.isSource {
			numbers[find(i)] = len(numbers)
		}
		e.branchOf[i] = numbers[find(i)]
	}
	e.branches = make([]branch, max(1, len(numbers)))
	e.whole = make([]branch, 1)
	e.fillBranches()
}

func (e *executable) fillBranches() {
	type use struct {
		branch int
		tensor compute.Tensor
	}
	sources, done := map[compute.Tensor]step{}, map[use]bool{}
	for i, s := range e.steps {
		e.whole[0].steps = append(e.whole[0].steps, s.run)
		if s.isSource {
			sources[s.tensors[0]] = s
			continue
		}
		own := &e.branches[e.branchOf[i]]
		for _, t := range s.tensors {
			if source, isLoaded := sources[t]; isLoaded && !done[use{e.branchOf[i], t}] {
				done[use{e.branchOf[i], t}] = true
				own.steps = append(own.steps, source.run)
			}
		}
		own.steps = append(own.steps, s.run)
	}
}
