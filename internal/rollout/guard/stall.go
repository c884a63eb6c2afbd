package guard

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const (
	// Digests are remembered only once a world has gone this long with no reward, and only so many.
	quietSteps, maxSeen = 100, 1 << 14
	// A world with many states, such as a maze, gets this many steps for each before it has stalled.
	stepsPerState = 4
	// A world with nobody in it gets this many times as long.
	emptyPatience = 100
)

// Stall follows one episode, to see whether it is going anywhere. It is checkpointed.
type Stall struct {
	// These count the steps since a reward or an ending, since anything new, and since anyone acted.
	Unpaid, Stale, Empty int64
	Seen                 map[uint32]bool
}

// Progress notes a step with a reward or an ending, or a reset.
func (s *Stall) Progress() {
	if s.Unpaid > quietSteps {
		clear(s.Seen)
	}
	*s = Stall{Seen: s.Seen}
}

// Stalled notes any other step, and reports whether the episode has stalled.
func (s *Stall) Stalled(digest uint32, empty bool, patience int64) bool {
	if empty {
		s.Empty++
		return s.Empty/emptyPatience >= patience
	}
	s.Unpaid++
	s.Empty = 0
	if s.Unpaid <= quietSteps {
		return false
	}
	if s.Seen[digest] {
		s.Stale++
		return s.Stale >= max(patience, stepsPerState*int64(len(s.Seen)))
	}
	if s.Seen == nil || len(s.Seen) == maxSeen {
		s.Seen = map[uint32]bool{}
	}
	s.Seen[digest], s.Stale = true, 0
	return false
}

// Wasted is the number of steps that the stall took to prove.
func (s *Stall) Wasted() int64 { return s.Stale + s.Empty }

// Finding explains the stall.
func (s *Stall) Finding(at finding.Place) *finding.Finding {
	headline := fmt.Sprintf("the episode has had no reward for %d steps, and nothing new to see for %d",
		s.Unpaid, s.Stale)
	evidence := fmt.Sprintf("Its steps do return, so this is no hang: it goes round the same %d observations.",
		len(s.Seen))
	advice := "End the episode when a position repeats, or set max_episode_steps."
	if s.Empty > 0 {
		headline = fmt.Sprintf("no agent has been asked to act for %d steps", s.Empty)
		evidence = "Its steps do return, so this is no hang."
		advice = "End the episode once everyone has left."
	} else if len(s.Seen) == 1 {
		evidence = "Its steps do return, so this is no hang: the observation has stopped changing."
	}
	return finding.New(finding.Warning, "episode.stalled", headline, evidence, "The episode was truncated.",
		advice+" If the wait is meant, raise guard.stall_steps.").At(at)
}

// Endless explains an episode in which no life has ended for a long time.
func Endless(at finding.Place, steps, longest int64) *finding.Finding {
	evidence := "No episode of this world has ended yet."
	if longest > 0 {
		evidence = fmt.Sprintf("This world's longest whole episode took %d.", longest)
	}
	return finding.New(finding.Warning, "episode.endless",
		fmt.Sprintf("no life has ended for %d steps, though the world has not stalled", steps),
		evidence+" Training goes on, but no return can be reported.",
		"If its episodes are only long, train for more steps or with fewer worlds.",
		"To cut episodes: --set max_episode_steps=1000. If the world is meant never to end: --set endless=true").At(at)
}

// Unseeded explains a world that did not repeat itself.
func Unseeded(at finding.Place, evidence string) *finding.Finding {
	headline := "the same seed gave another start"
	if at.Step > 0 {
		headline = "the same seed and actions gave another result"
	}
	return finding.New(finding.Warning, "env.unseeded", headline, evidence,
		"It can be trained on, but a run will not repeat, and a fault may not replay.",
		"Draw every random number from the seed that reset is given, and keep nothing from the episode before.").At(at)
}
