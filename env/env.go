// Package env is the contract between Surefoot and a world written in Go.
//
// One [Env] is one world. It holds agents in numbered slots, and each agent belongs to a
// [Group]: one observation schema, one action schema and one policy. The world tells the
// trainer what happens through a [Frame], whose memory the trainer owns. Agents may also belong
// to teams, whatever their groups: see [Frame.JoinTeam].
//
// A world with a single agent is shorter to write as a [Solo]. Package envtest checks either.
package env

// Env is one world. The trainer makes several, and never calls one from two goroutines at once.
// A world that implements [io.Closer] is closed when the run ends.
type Env interface {
	Spec() Spec
	// Reset begins an episode. Every slot is free again. The same seed and actions should
	// give the same episode.
	Reset(seed uint64, f *Frame) error
	// Step applies the actions, and runs until someone asks or ends.
	Step(f *Frame) error
}

// Saver is a world that can save its state, random streams included. A run of such worlds
// resumes in mid-episode, and ends with the same weights as one that was never interrupted.
type Saver interface {
	Save() ([]byte, error)
	// Load is called, in place of Reset, on a world that has just been made.
	Load(state []byte) error
}

// Ending says why a life or an episode ended.
type Ending uint8

// When two endings meet in one step, the later in this list wins.
const (
	// Running is no ending.
	Running Ending = iota
	// Dropped cuts a life short with no final observation, so its last action is not learned from.
	Dropped
	// Truncated cuts a life short, as a time limit does. The final observation is used to
	// estimate the reward that was still to come.
	Truncated
	// Terminated means that no more reward can follow.
	Terminated
)

// Definition names a kind of world, for surefoot.Register.
type Definition struct {
	Name    string
	Summary string
	New     func(Options) (Env, error)
	// Options holds the default of each env.NAME setting: a bool, int, float64 or string.
	Options Options
	// Tuned holds, by algorithm, settings in TOML that replace the general defaults.
	Tuned map[string]string
	// Opponents are those that the world offers, by the name that the opponent setting takes.
	Opponents map[string]Opponent
	// Controllers are scripts that play its agents, for surefoot record.
	Controllers map[string]Opponent
}

// Options are a world's env.NAME settings. [Definition.New] gets every name that the
// definition declares, with the type of its default, so a type assertion is safe.
type Options map[string]any
