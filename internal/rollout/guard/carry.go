package guard

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// ResetIncomplete is the code of the warning that a reset leaves state behind.
const ResetIncomplete = "reset.incomplete"

// ResetAdvice is its cure.
const ResetAdvice = "Look for a count of steps, a score or a position that is set when the world is made. " +
	"Set it in reset too."

const (
	// A value is carried over once this many episodes have shown it, and none has shown otherwise.
	// Chance does that about once in a million.
	carriedEpisodes = 12
	// The search ends after this many episodes.
	searchedEpisodes = 2000
)

// Trail is what one agent saw in a world's latest episode.
type Trail struct {
	// BeforeLast is the last that it acted on. Last is empty unless the episode has ended with an observation.
	First, BeforeLast, Last []float32
}

// Carry looks for a value of one group's observations that always begins an episode as it ended the one before.
type Carry struct {
	Schema *schema.Schema
	// suspects has the values that have never done otherwise, by their places.
	suspects []suspect
	episodes int
}

type suspect struct{ at, shown int }

// NewCarry suspects every value that is not part of an image.
func NewCarry(s *schema.Schema) *Carry {
	c := &Carry{Schema: s}
	for _, span := range s.Numbers {
		for i := span.First; i < span.End; i++ {
			c.suspects = append(c.suspects, suspect{at: i})
		}
	}
	return c
}

// Done reports whether there is nothing more to look for.
func (c *Carry) Done() bool { return len(c.suspects) == 0 || c.episodes >= searchedEpisodes }

// Compare takes an episode that has ended, and the first observation of the next. It may give a warning.
func (c *Carry) Compare(t *Trail, next []float32, at finding.Place) *finding.Finding {
	c.episodes++
	kept := c.suspects[:0]
	for _, s := range c.suspects {
		i := s.at
		if next[i] != t.Last[i] {
			continue
		}
		// One that changes only as an episode ends, such as the level of a curriculum, is meant for the next.
		if t.Last[i] != t.First[i] && t.BeforeLast[i] != t.First[i] {
			s.shown++
		}
		if s.shown == carriedEpisodes {
			c.suspects = nil
			name := c.Schema.InputName(i)
			return finding.New(finding.Warning, ResetIncomplete,
				fmt.Sprintf("reset leaves observation %s as the episode before left it", name),
				fmt.Sprintf("That episode took it from %s to %s, and this one begins at %[2]s. No reset has changed it.",
					number(t.First[i]), number(next[i])),
				ResetAdvice, "If each episode is meant to go on from the last: --set reseed=false").At(at).In(name)
		}
		kept = append(kept, s)
	}
	c.suspects = kept
	return nil
}

// Leftover explains a world that repeats an episode only while it is new.
func Leftover(at finding.Place, difference string) *finding.Finding {
	return finding.New(finding.Warning, ResetIncomplete, "reset leaves something behind from the episodes before",
		"Two new worlds played one seed alike. After other episodes, the same seed and actions gave another result.",
		difference, ResetAdvice).At(at)
}
