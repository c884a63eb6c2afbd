package python

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// translator turns the trainer's calls into messages, and the answers into frames.
type translator struct {
	first int
	seats []seating // for each world
	log   *finding.Log
	names host.Names

	message, actions []byte
}

// seating pairs the numbers that a worker gives its agents with their slots.
type seating struct {
	slots   map[uint32]int
	numbers []uint32
}

// note is a finding as a worker sends it.
type note struct {
	Severity finding.Severity
	Code     string
	Agent    string
	Field    string
	Kind     string
	Lines    []string
	Count    int64
}

func (n note) finding() *finding.Finding {
	f := finding.New(n.Severity, n.Code, n.Lines[0], n.Lines[1:]...).In(n.Field)
	f.Count = max(n.Count, 1)
	return finding.Apart(f, n.Kind)
}

func newTranslator(first, worlds int, log *finding.Log) translator {
	t := translator{first: first, seats: make([]seating, worlds), log: log}
	for i := range t.seats {
		t.seats[i].slots = map[uint32]int{}
	}
	return t
}

// writeCalls makes a message, with room for its header.
func (t *translator) writeCalls(worlds []*host.World) []byte {
	word := binary.LittleEndian.AppendUint32
	m, actions := append(t.message[:0], make([]byte, headerSize+4)...), t.actions[:0]
	for _, w := range worlds {
		m = word(m, uint32(w.ID-t.first))
		if w.Step == 0 {
			m = word(word(word(word(m, resetCall), uint32(w.Seed)), uint32(w.Seed>>32)), 0)
			if w.Reseed {
				m[len(m)-4] = 1
			}
			continue
		}
		m = word(word(m, 0), uint32(len(actions)/4))
		countEnd := len(m)
		agents, _ := w.Driver.Finish()
		for _, a := range agents {
			if a.Asked {
				m = word(m, t.seats[w.ID-t.first].numbers[a.Slot])
				for _, v := range a.Action {
					actions = word(actions, math.Float32bits(v))
				}
			}
		}
		binary.LittleEndian.PutUint32(m[countEnd-8:], uint32(len(m)-countEnd)/4)
	}
	binary.LittleEndian.PutUint32(m[headerSize:], uint32(len(m)-headerSize-4)/4)
	t.message, t.actions = append(m, actions...), actions
	return t.message
}

// readFrames gives each world's records to its frame.
func (t *translator) readFrames(body []byte, worlds []*host.World) (err error) {
	w, c := worlds[0], cursor(body)
	defer func() { // a frame panics at a call that breaks the contract, as the cursor does at a short message
		if cause := recover(); cause != nil {
			err = &host.Gone{Cause: finding.New(finding.Fault, "env.protocol", fmt.Sprintf("the worker's answer cannot be used: %v", cause)).At(w.Place(""))}
		}
	}()
	for _, w = range worlds {
		w.Fault = t.readFrame(&c, w)
	}
	for len(c) > 0 { // the counts of warnings that came again
		if kind := c.byte(); kind != findingRecord {
			panic(fmt.Sprintf("a record of kind %d follows the last world's", kind))
		}
		var n note
		c.json(&n)
		t.log.Add(n.finding())
	}
	return nil
}

func (t *translator) readFrame(c *cursor, w *host.World) (fault *finding.Finding) {
	f, seats := w.Driver.Begin(w.Step == 0), &t.seats[w.ID-t.first]
	if w.Step == 0 {
		clear(seats.slots)
	}
	for {
		switch kind := c.byte(); kind {
		case agentRecord:
			seats.readAgent(c, f, w)
		case joinRecord:
			seats.add(c.uint32(), f.Join(string(c.text()), string(c.text())))
		case groupRecord:
			var g env.Group
			c.json(&g)
			f.Declare(g)
		case findingRecord:
			var n note
			c.json(&n)
			found := n.finding().At(w.Place(n.Agent))
			if n.Severity == finding.Fault {
				return found
			}
			t.log.Add(found)
		case spoilRecord:
			slot := seats.slotOf(c.uint32())
			var n note
			c.json(&n)
			f.Reward(slot, 0)
			w.Spoil(slot, n.finding().At(w.Place(n.Agent)))
		case measureRecord:
			value := c.float64()
			f.Measure(t.names.Of(c.text()), value)
		case finishRecord:
			if over := env.Ending(c.byte()); over != env.Running {
				f.Over(over)
			}
			return nil
		default:
			panic(fmt.Sprintf("a record is of kind %d", kind))
		}
	}
}

func (s *seating) add(number uint32, slot int) {
	for slot >= len(s.numbers) {
		s.numbers = append(s.numbers, 0)
	}
	s.slots[number], s.numbers[slot] = slot, number
}

func (s *seating) slotOf(number uint32) int {
	slot, ok := s.slots[number]
	if !ok {
		panic(fmt.Sprintf("agent number %d has not joined", number))
	}
	return slot
}

func (s *seating) readAgent(c *cursor, f *env.Frame, w *host.World) {
	flags, number := c.byte(), c.uint32()
	slot := s.slotOf(number)
	f.Reward(slot, c.float64())
	var obs []float32
	var legal []bool
	if ending := env.Ending(flags & endingBits); ending != env.Running {
		obs, legal = f.End(slot, ending)
		delete(s.slots, number)
		if outcome := host.Outcome(flags >> outcomeShift & 3); outcome != host.Unknown {
			w.SetOutcome(slot, outcome)
		}
	} else if flags&askFlag != 0 {
		obs, legal = f.Ask(slot)
	}
	if flags&obsFlag != 0 {
		raw := c.take(4 * len(obs))
		for i := range obs {
			obs[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	}
	if flags&maskFlag != 0 {
		for i, allowed := range c.take(len(legal)) {
			legal[i] = allowed != 0
		}
	}
}
