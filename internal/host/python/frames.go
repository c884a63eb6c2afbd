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
	first     int
	slotMaps  []slotMap // for each world
	log       *finding.Log
	names     host.Names
	precision host.Precision

	message, actions []byte
}

// slotMap maps between the numbers that a worker gives its agents and their slots.
type slotMap struct {
	slots   map[uint32]int
	numbers []uint32
}

// workerFinding is a finding as a worker sends it.
type workerFinding struct {
	Severity finding.Severity
	Code     string
	Agent    string
	Field    string
	Kind     string
	Lines    []string
	Count    int64
}

func (n workerFinding) finding() *finding.Finding {
	f := finding.New(n.Severity, n.Code, n.Lines[0], n.Lines[1:]...).In(n.Field)
	f.Count = max(n.Count, 1)
	return finding.Apart(f, n.Kind)
}

func newTranslator(first, worlds int, log *finding.Log) translator {
	t := translator{first: first, slotMaps: make([]slotMap, worlds), log: log}
	for i := range t.slotMaps {
		t.slotMaps[i].slots = map[uint32]int{}
	}
	return t
}

// writeCalls makes a message, with room for its header.
func (t *translator) writeCalls(worlds []*host.World) []byte {
	appendUint32 := binary.LittleEndian.AppendUint32
	m := append(t.message[:0], make([]byte, headerSize+4)...)
	actions := t.actions[:0]
	for _, w := range worlds {
		m = appendUint32(m, uint32(w.ID-t.first))
		if w.Step == 0 {
			m = appendReset(m, w)
			continue
		}
		m = appendUint32(appendUint32(m, 0), uint32(len(actions)/4))
		countEnd := len(m)
		agents, _ := w.Driver.Finish()
		for _, a := range agents {
			if a.Asked {
				m = appendUint32(m, t.slotMaps[w.ID-t.first].numbers[a.Slot])
				for _, v := range a.Action {
					actions = appendUint32(actions, math.Float32bits(v))
				}
			}
		}
		binary.LittleEndian.PutUint32(m[countEnd-8:], uint32(len(m)-countEnd)/4)
	}
	binary.LittleEndian.PutUint32(m[headerSize:], uint32(len(m)-headerSize-4)/4)
	t.message = append(m, actions...)
	t.actions = actions
	return t.message
}

func appendReset(m []byte, w *host.World) []byte {
	m = binary.LittleEndian.AppendUint32(m, resetCall)
	m = binary.LittleEndian.AppendUint64(m, w.Seed)
	m = append(m, 0, 0, 0, 0)
	text := len(m)
	if parameters := w.Driver.Parameters(); len(parameters) > 0 {
		m = host.AppendParameters(m, parameters)
		m = append(m, "   "[:(text-len(m))&3]...)
	}
	last := uint32(len(m)-text) / 4 << 1
	if w.Reseed {
		last |= 1
	}
	binary.LittleEndian.PutUint32(m[text-4:], last)
	return m
}

// readFrames gives each world's records to its frame.
func (t *translator) readFrames(body []byte, worlds []*host.World) (err error) {
	w := worlds[0]
	c := cursor(body)
	defer func() { // a frame panics if the env contract is broken, and the cursor at a short message
		if cause := recover(); cause != nil {
			headline := fmt.Sprintf("the worker's answer cannot be used: %v", cause)
			err = &host.Gone{Cause: finding.New(finding.Fault, "env.protocol", headline).At(w.Place(""))}
		}
	}()
	for _, w = range worlds {
		w.Fault = t.readFrame(&c, w)
	}
	for len(c) > 0 { // warnings that were repeated, with their counts
		if kind := c.byte(); kind != findingRecord {
			panic(fmt.Sprintf("a record of kind %d follows the last world's", kind))
		}
		var n workerFinding
		c.json(&n)
		t.log.Add(n.finding())
	}
	return nil
}

func (t *translator) readFrame(c *cursor, w *host.World) (fault *finding.Finding) {
	f := w.Driver.Begin(w.Step == 0)
	slotMaps := &t.slotMaps[w.ID-t.first]
	if w.Step == 0 {
		clear(slotMaps.slots)
	}
	for {
		switch kind := c.byte(); kind {
		case agentRecord:
			slotMaps.readAgent(c, f, w)
		case joinRecord:
			slotMaps.add(c.uint32(), f.JoinTeam(string(c.text()), string(c.text()), string(c.text())))
		case groupRecord:
			var g env.Group
			c.json(&g)
			f.Declare(g)
		case findingRecord:
			var n workerFinding
			c.json(&n)
			found := n.finding().At(w.Place(n.Agent))
			if n.Severity == finding.Fault {
				return found
			}
			t.log.Add(found)
		case spoilRecord:
			slot := slotMaps.slotOf(c.uint32())
			var n workerFinding
			c.json(&n)
			f.Reward(slot, 0)
			w.Spoil(slot, n.finding().At(w.Place(n.Agent)))
		case measureRecord:
			value := c.float64()
			f.Measure(t.names.Of(c.text()), value)
		case askedRecord:
			w.Driver.NoteAskedFor(t.names.Of(c.text()))
		case lateRecord:
			reward := c.float64()
			f.RewardByName(string(c.text()), reward)
		case teamRecord:
			reward := c.float64()
			f.RewardTeam(string(c.text()), reward)
		case stateRecord:
			c.floats(f.State())
		case boundRecord:
			w.Bound = int(c.uint32())
		case exactRecord:
			t.readExact(c, w)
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

func (t *translator) readExact(c *cursor, w *host.World) {
	slot := t.slotMaps[w.ID-t.first].slotOf(c.uint32())
	field, group := c.uint32(), string(c.text())
	var values []float64
	for raw := cursor(c.text()); len(raw) > 0; {
		values = append(values, raw.float64())
	}
	for _, g := range w.Driver.Groups() {
		if g.Name == group {
			t.precision.Look(w, slot, group, g.Observation[field], values, t.log)
		}
	}
}

func (s *slotMap) add(number uint32, slot int) {
	for slot >= len(s.numbers) {
		s.numbers = append(s.numbers, 0)
	}
	s.slots[number], s.numbers[slot] = slot, number
}

func (s *slotMap) slotOf(number uint32) int {
	slot, ok := s.slots[number]
	if !ok {
		panic(fmt.Sprintf("agent number %d has not joined", number))
	}
	return slot
}

func (s *slotMap) readAgent(c *cursor, f *env.Frame, w *host.World) {
	flags := c.byte()
	number := c.uint32()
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
		c.floats(obs)
	}
	if flags&maskFlag != 0 {
		for i, allowed := range c.take(len(legal)) {
			legal[i] = allowed != 0
		}
	}
}
