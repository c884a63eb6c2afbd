package env

import "math/rand/v2"

// Opponent plays one side of a two-sided world, by filling in the turn's Action.
// Worlds on different threads call it at once, so it must keep no state of its own.
type Opponent func(Turn) error

// Turn is one decision that an [Opponent] has to make. Its slices are valid until that returns.
type Turn struct {
	// World is the world itself, to be read and not changed. It is nil if that is not in Go.
	World Env
	Slot  int
	// Fields describes Obs.
	Fields []Field
	Obs    []float32
	Legal  []bool
	Action []float32
	// Rand is the world's own stream, so drawing from it keeps a run repeatable.
	Rand *rand.Rand
}

// Playable is a world with one discrete head that a person can play in a terminal, with
// surefoot play.
type Playable interface {
	// Show draws the world as the agent in a slot should see it, as plain text.
	Show(slot int) string
	// MoveName is what a person types for a choice.
	MoveName(choice int) string
}
