package mlagents

import (
	"strconv"
	"strings"
	"unicode"
)

// These bound what one message may hold.
const (
	MaxAgents     = 1 << 16
	MaxBehaviours = 1 << 10
	maxBranches   = 1 << 12
	maxName       = 1 << 10
	// maxActions is for a behaviour's continuous actions, and for the options of all its branches.
	maxActions = 1 << 16
)

// The statuses in a message's header.
const (
	StatusOK    = 200
	StatusClose = 400
)

// Message is one from a game. It points into the bytes that it was read from.
type Message struct {
	Status int
	// CommunicationVersion and PackageVersion are in the first message alone.
	CommunicationVersion, PackageVersion string
	// Brains describes the behaviours whose first agents are in this message.
	Brains []Brain
	// Batches divides Agents among the behaviours.
	Batches     []Batch
	Agents      []AgentInfo
	SideChannel []byte
}

// Brain is a behaviour's key, NAME?team=N, and its actions.
type Brain struct {
	Key     string
	Actions ActionSpec
}

// Batch is the agents of one behaviour's key, which are Agents[First:End] of its message.
type Batch struct {
	Key        []byte
	First, End int
}

// AgentInfo is an agent's request for a decision, or the end of its life.
type AgentInfo struct {
	ID int
	// Group is 0 for an agent that is in none.
	Group int
	// The rewards are the sums since the agent's previous info.
	Reward, GroupReward float32
	// Done with Interrupted is a truncation.
	Done, Interrupted bool

	mask []byte // of packed bools
	raw  []byte // the whole info, for its observations
}

// SplitKey gives the name and the team in a behaviour's key. The name is made one line of valid text.
func SplitKey(key string) (name string, team int) {
	name, suffix, _ := strings.Cut(key, "?team=")
	team, _ = strconv.Atoi(suffix)
	return strings.Map(withoutControls, name), team
}

func withoutControls(r rune) rune {
	if unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}

// Read reads a UnityMessageProto, and reuses the memory of the last.
func (m *Message) Read(raw []byte) error {
	*m = Message{Batches: m.Batches[:0], Agents: m.Agents[:0]}
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(1):
			s.fail(m.readHeader(s.bytes))
		case bytesTag(2):
			s.fail(m.readOutput(s.bytes))
		}
	}
	return s.err
}

func (m *Message) readHeader(raw []byte) error {
	s := scanner{rest: raw}
	for s.next() {
		if s.tag == varintTag(1) {
			m.Status = s.int()
		}
	}
	return s.err
}

func (m *Message) readOutput(raw []byte) error {
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(1):
			s.fail(m.readStep(s.bytes))
		case bytesTag(2):
			s.fail(m.readInitialization(s.bytes))
		}
	}
	return s.err
}

func (m *Message) readInitialization(raw []byte) error {
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(2):
			m.CommunicationVersion = s.name()
		case bytesTag(7):
			m.PackageVersion = s.name()
		case bytesTag(5):
			if len(m.Brains) == MaxBehaviours {
				return tooMany("behaviours", MaxBehaviours)
			}
			brain, err := readBrain(s.bytes)
			m.Brains = append(m.Brains, brain)
			s.fail(err)
		}
	}
	return s.err
}

func (s *scanner) name() string {
	if len(s.bytes) > maxName {
		s.fail(tooMany("bytes in a name", maxName))
		return ""
	}
	return string(s.bytes)
}

// readBrain also reads the form from before mixed actions, which has one list of sizes and its kind.
func readBrain(raw []byte) (b Brain, err error) {
	var oldSizes []int
	var oldIsContinuous bool
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(3):
			oldSizes = s.appendInts(oldSizes, "branches", maxBranches)
		case varintTag(6):
			oldIsContinuous = s.value == 1
		case bytesTag(7):
			b.Key = s.name()
		case bytesTag(9):
			s.fail(b.Actions.read(s.bytes))
		}
	}
	switch {
	case b.Actions.Continuous != 0 || len(b.Actions.Branches) > 0 || len(oldSizes) == 0:
	case oldIsContinuous:
		b.Actions.Continuous = oldSizes[0]
	default:
		b.Actions.Branches = oldSizes
	}
	return b, s.err
}

func (a *ActionSpec) read(raw []byte) error {
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case varintTag(1):
			a.Continuous = s.int()
		case bytesTag(3):
			a.Branches = s.appendInts(a.Branches, "branches", maxBranches)
		}
	}
	return s.err
}

func (m *Message) readStep(raw []byte) error {
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(2):
			s.fail(m.readBatch(s.bytes))
		case bytesTag(3):
			m.SideChannel = s.bytes
		}
	}
	return s.err
}

// readBatch reads an entry of the map from behaviours to agents, and leaves out an empty one.
func (m *Message) readBatch(raw []byte) error {
	batch := Batch{First: len(m.Agents)}
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(1):
			batch.Key = s.bytes
		case bytesTag(2):
			s.fail(m.readAgents(s.bytes))
		}
	}
	if batch.End = len(m.Agents); batch.End > batch.First {
		m.Batches = append(m.Batches, batch)
	}
	return s.err
}

func (m *Message) readAgents(raw []byte) error {
	s := scanner{rest: raw}
	for s.next() {
		if s.tag != bytesTag(1) {
			continue
		}
		if len(m.Agents) == MaxAgents {
			return tooMany("agents", MaxAgents)
		}
		info, err := readAgent(s.bytes)
		m.Agents = append(m.Agents, info)
		s.fail(err)
	}
	return s.err
}

func readAgent(raw []byte) (AgentInfo, error) {
	a := AgentInfo{raw: raw}
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case floatTag(7):
			a.Reward = s.float()
		case varintTag(8):
			a.Done = s.value != 0
		case varintTag(9):
			a.Interrupted = s.value != 0
		case varintTag(10):
			a.ID = s.int()
		case bytesTag(11):
			a.mask = s.bytes
		case varintTag(14):
			a.Group = s.int()
		case floatTag(15):
			a.GroupReward = s.float()
		}
	}
	return a, s.err
}

// FillMask takes from legal what the agent may not do. It reports false for a mask of the wrong length.
// An agent that forbids nothing may send none.
func (a *AgentInfo) FillMask(legal []bool) (fits bool) {
	if len(a.mask) != len(legal) {
		return len(a.mask) == 0
	}
	for i, forbidden := range a.mask {
		legal[i] = forbidden == 0
	}
	return true
}
