package mlagents

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// A .demo file is messages that each follow their length: its metadata, then at a fixed place its brain, and then
// one record for each info of one agent.

// DemoExtension ends the name of a file from Unity's Demonstration Recorder.
const DemoExtension = ".demo"

const (
	demoBrainAt = 33
	demoVersion = 1
)

// Demo reads the records of a .demo file in turn.
type Demo struct {
	Brain Brain
	// Records is how many the file says that it has.
	Records int

	rest []byte
}

// DemoRecord is an agent's info, and the action that led to it. So the answer to an observation is in the next record.
type DemoRecord struct {
	AgentInfo
	// Action has the continuous values, and then each branch's choice.
	Action []float32
}

var errNotDemo = errors.New("it is not a demonstration of Unity ML-Agents")

// OpenDemo reads the start of a file.
func OpenDemo(raw []byte) (*Demo, error) {
	metadata, size := protowire.ConsumeBytes(raw)
	if size < 0 || len(raw) < demoBrainAt {
		return nil, errNotDemo
	}
	if size > demoBrainAt {
		return nil, errors.New("it is not a demonstration of Unity ML-Agents, or its long name has overwritten its header")
	}
	d := &Demo{rest: raw[demoBrainAt:]}
	s := scanner{rest: metadata}
	for s.next() {
		switch {
		case s.tag == varintTag(1) && s.value > demoVersion:
			return nil, fmt.Errorf("it has format version %d, and this Surefoot reads up to %d", s.value, demoVersion)
		case s.tag == varintTag(3):
			d.Records = s.int()
		}
	}
	brain, ok := d.take()
	var err error
	if d.Brain, err = readBrain(brain); !ok || s.err != nil || err != nil || d.Brain.Key == "" {
		return nil, errNotDemo
	}
	return d, nil
}

func (d *Demo) take() (message []byte, ok bool) {
	message, size := protowire.ConsumeBytes(d.rest)
	if size >= 0 {
		d.rest = d.rest[size:]
	}
	return message, size >= 0
}

// Next reads one more record.
func (d *Demo) Next() (r DemoRecord, err error) {
	raw, ok := d.take()
	if !ok {
		return r, errors.New("the file ends too soon")
	}
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(1):
			r.AgentInfo, err = readAgent(s.bytes)
		case bytesTag(2):
			r.Action, err = readAction(s.bytes)
		}
		s.fail(err)
	}
	return r, s.err
}

// readAction also reads the form from before mixed actions, which has floats for either kind.
func readAction(raw []byte) ([]float32, error) {
	var floats, old []byte
	var choices []int
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(1):
			old = s.bytes
		case bytesTag(6):
			floats = s.bytes
		case bytesTag(7):
			choices = s.appendInts(choices, "branches", maxBranches)
		}
	}
	if len(floats)+len(choices) == 0 {
		floats = old
	}
	action := make([]float32, len(floats)/4, len(floats)/4+len(choices))
	copyFloats(action, floats)
	for _, choice := range choices {
		action = append(action, float32(choice))
	}
	return action, s.err
}
