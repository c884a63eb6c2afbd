package game

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// translator encodes a world's resets and steps as messages to one game, and decodes the game's frames.
type translator struct {
	game   *hello
	shared *sharedSpec
	groups []env.Group // all that it has declared

	agents  []agent  // by the game's number
	numbers []uint32 // by slot
	ended   []uint32 // in this frame
	frames  int64
	counted map[string]string // so that a name is allocated once

	measured, teams host.Names

	// These are for the frame that is being read.
	world     *host.World
	frame     *env.Frame
	payments  int
	gaveState bool
}

type agent struct {
	name, group string
	fields      []env.Field
	slot        int
	// Once it has left, it stays joined until the episode ends or another takes its number.
	joined, held bool
	// These number the frame in which it last asked for an action (0 if it has ended since), and last ended.
	askedIn, endedIn int64
}

func (t *translator) writeCall(m []byte, w *host.World) []byte {
	if w.Step == 0 {
		m, body := beginMessage(m, resetMessage)
		m = append(little.AppendUint64(m, w.Seed), 0)
		if w.Reseed {
			m[len(m)-1] = 1
		}
		parameters := w.Driver.Parameters()
		for _, name := range slices.Sorted(maps.Keys(parameters)) {
			m = appendOption(m, parameterRecord, name, parameters[name])
		}
		return finishMessage(m, body)
	}
	m, body := beginMessage(m, stepMessage)
	agents, _ := w.Driver.Finish()
	for _, a := range agents {
		if a.Asked {
			m = t.writeRecord(m, actionRecord, a.Slot, a.Action)
		}
	}
	for _, slot := range w.GivenUp {
		if a := &t.agents[t.numbers[slot]]; a.held && a.slot == slot {
			m = t.writeRecord(m, respawnRecord, slot, nil)
		}
	}
	return finishMessage(m, body)
}

func (t *translator) writeRecord(m []byte, kind byte, slot int, values []float32) []byte {
	m, body := beginMessage(m, kind)
	m = little.AppendUint32(m, t.numbers[slot])
	for _, v := range values {
		m = little.AppendUint32(m, math.Float32bits(v))
	}
	return finishMessage(m, body)
}

// readFrame applies a game's records to its world's frame. A record that breaks the env contract sets the world's
// Fault, and one that cannot be decoded is an error.
func (t *translator) readFrame(body []byte, w *host.World) error {
	t.world = w
	t.frame = w.Driver.Begin(w.Step == 0)
	t.ended = t.ended[:0]
	t.frames++
	t.payments, t.gaveState = 0, false
	if w.Step == 0 {
		clear(t.agents)
		for _, g := range t.groups {
			t.frame.Declare(g)
		}
	}
	for len(body) > 0 {
		kind, record, rest, err := cutRecord(body)
		if err == nil && len(record) < minRecordSize[kind] {
			err = launcher.Malformedf("a record of kind %d is too short: it has %d bytes, and needs at least %d",
				kind, len(record), minRecordSize[kind])
		}
		// After a fault the frame is discarded, so only the records that outlast the episode are read.
		if err == nil && (w.Fault == nil || kind == groupRecord || kind == intervalRecord || kind == askedForRecord) {
			err = t.readRecord(kind, record)
		}
		body = rest
		if err != nil {
			return err
		}
	}
	for _, number := range t.ended {
		t.agents[number].held = t.agents[number].askedIn == t.frames
	}
	t.requireState()
	return nil
}

var minRecordSize = [256]int{
	joinRecord:        8,
	askRecord:         8,
	rewardRecord:      12,
	endRecord:         9,
	overRecord:        1,
	outcomeRecord:     5,
	intervalRecord:    8,
	tookRecord:        8,
	measureRecord:     8,
	joinTeamRecord:    8,
	teamRewardRecord:  8,
	namedRewardRecord: 8,
	verdictRecord:     1,
	stateRecord:       4,
}

func (t *translator) readRecord(kind byte, r []byte) error {
	switch kind {
	case joinRecord:
		return t.join(little.Uint32(r), "", r[4:])
	case joinTeamRecord:
		return t.joinTeam(r)
	case askRecord:
		return t.ask(r)
	case rewardRecord:
		t.reward(r)
	case teamRewardRecord:
		t.rewardTeam(readFloat64(r), r[8:])
	case namedRewardRecord:
		if t.countPayment() {
			t.frame.RewardByName(text(r[8:], maxName), readFloat64(r))
		}
	case verdictRecord:
		t.judge(host.Outcome(r[0]), r[1:])
	case stateRecord:
		return t.readState(r)
	case endRecord:
		return t.end(r)
	case overRecord:
		if t.isEnding(r[0], "") {
			t.frame.Over(env.Ending(r[0]))
		}
	case groupRecord:
		return t.declare(r)
	case errorRecord:
		headline, details, _ := strings.Cut(text(r, 1<<14), "\n")
		fault := finding.New(finding.Fault, "env.error", "the game reported an error: "+headline, details)
		t.world.Fault = fault.At(t.world.Place(""))
	case countRecord:
		t.count(r)
	case measureRecord:
		t.frame.Measure(t.measured.Of(r[8:]), readFloat64(r))
	case askedForRecord:
		t.world.Driver.NoteAskedFor(text(r, maxName))
	case outcomeRecord:
		t.outcome(r)
	case tookRecord:
		return t.took(r)
	case intervalRecord:
		t.shared.compareInterval(t.game, readFloat64(r))
	default:
		if kind < skippable {
			return launcher.Malformedf("it sent a record of kind %d, which this trainer does not know; "+
				"its surefoot.h may be of a later release", kind)
		}
	}
	return nil
}

func readFloat64(r []byte) float64 { return math.Float64frombits(little.Uint64(r)) }

func text(raw []byte, limit int) string {
	return strings.ToValidUTF8(string(raw[:min(len(raw), limit)]), "\uFFFD")
}

// contractFault fails the frame, for a record that the env contract forbids.
func (t *translator) contractFault(agent, headline string, advice ...string) {
	t.world.Fault = finding.New(finding.Fault, "env.protocol", headline, advice...).At(t.world.Place(agent))
}

// findAgent finds the agent whose number begins a record. If there is none, it fails the frame and gives nil.
func (t *translator) findAgent(did string, r []byte) *agent {
	number := little.Uint32(r)
	if number < uint32(len(t.agents)) && t.agents[number].held {
		return &t.agents[number]
	}
	t.contractFault("", fmt.Sprintf("the game %s agent number %d, which nobody holds", did, int32(number)),
		"An agent must join after every reset, and again after it has left.",
		"It leaves when it ends and does not ask for an action in the same step.")
	return nil
}

func (t *translator) isEnding(why byte, agent string) bool {
	valid := env.Ending(why) != env.Running && env.Ending(why) <= env.Terminated
	if !valid {
		t.contractFault(agent,
			fmt.Sprintf("the game gave ending %d; it must be 1 (dropped), 2 (truncated) or 3 (terminated)", why))
	}
	return valid
}

// join reads the agent's name and its group's from r.
func (t *translator) join(number uint32, team string, r []byte) error {
	rawName, r, err := cutText(r, "its agent's name")
	if err != nil {
		return err
	}
	name, group := text(rawName, maxName), text(r, maxHello)
	if name == "" {
		name = fmt.Sprint(number)
	}
	switch {
	case number >= maxAgents:
		t.contractFault(name, fmt.Sprintf("the agent joined as number %d; numbers must be below %d", number, maxAgents))
	case int(number) < len(t.agents) && t.agents[number].held:
		t.contractFault(name,
			fmt.Sprintf("the agent joined as number %d, which agent %s still holds", number, t.agents[number].name))
	case indexOf(t.groups, group) < 0:
		t.contractFault(name, fmt.Sprintf("the agent joined group %.60q, which the game has not declared", group))
	case team != "" && len(t.game.Teams) > 0 && !slices.Contains(t.game.Teams, team):
		t.unknownTeam(name, "the agent joined", team)
	default:
		slot := t.frame.JoinTeam(name, group, team)
		t.agents = grow(t.agents, int(number))
		t.numbers = grow(t.numbers, slot)
		fields := t.groups[indexOf(t.groups, group)].Observation
		t.agents[number] = agent{name: name, group: group, fields: fields, slot: slot, joined: true, held: true}
		t.numbers[slot] = number
	}
	return nil
}

// grow lengthens a list until it has index i.
func grow[T any](list []T, i int) []T {
	return append(list, make([]T, max(0, i+1-len(list)))...)
}

func (t *translator) ask(r []byte) error {
	o, err := cutObservation(r[4:])
	a := t.findAgent("asked an action for", r)
	if err != nil || a == nil {
		return err
	}
	if a.askedIn == t.frames {
		t.contractFault(a.name, "the game asked for this agent's action twice in one step")
		return nil
	}
	a.askedIn = t.frames
	obs, legal := t.frame.Ask(a.slot)
	if !o.copyTo(a.fields, obs, legal) {
		t.spoil(a, o, "observation")
		if a.endedIn == t.frames { // a slot's first fault goes to the life that has just ended
			t.spoil(a, o, "observation")
		}
	}
	return nil
}

func (t *translator) end(r []byte) error {
	o, err := cutObservation(r[5:])
	a := t.findAgent("ended", r)
	if err != nil || a == nil || !t.isEnding(r[4], a.name) {
		return err
	}
	why := env.Ending(r[4])
	a.askedIn, a.endedIn = 0, t.frames
	t.ended = append(t.ended, little.Uint32(r))
	final, legal := t.frame.End(a.slot, why)
	needed := why == env.Truncated || why == env.Terminated && len(o.obs) > 0
	if needed && !o.copyTo(a.fields, final, legal) {
		t.spoil(a, o, "final observation")
	}
	return nil
}

func (t *translator) took(r []byte) error {
	o, err := cutObservation(r[4:])
	a := t.findAgent("gave the action of", r)
	if err == nil && a != nil {
		action := make([]float32, len(o.obs)/4)
		decodeFloats(action, o.obs)
		t.frame.Reward(a.slot, 0) // so that the frame lists it
		t.world.Took(a.slot, action)
	}
	return err
}

func (t *translator) spoil(a *agent, o observation, what string) {
	fault := o.shapeFault(t.groups[indexOf(t.groups, a.group)], what).At(t.world.Place(a.name))
	t.world.Spoil(a.slot, fault)
}

func (t *translator) declare(r []byte) error {
	var g env.Group
	err := json.Unmarshal(r, &g)
	if err == nil {
		err = t.shared.declare(g)
	}
	if err != nil {
		return launcher.Malformedf("it declared a group that cannot be used: %v", err)
	}
	if indexOf(t.groups, g.Name) < 0 {
		t.groups = append(slices.Clip(t.groups), g)
	}
	t.frame.Declare(g)
	return nil
}

func (t *translator) count(r []byte) {
	r = r[:min(len(r), maxName)]
	name, known := t.counted[string(r)]
	if !known && len(t.counted) == maxNames {
		t.contractFault("",
			fmt.Sprintf("the game has counted more than %d different names; the latest is %.60q", maxNames, r))
		return
	} else if !known {
		name = text(r, maxName)
		t.counted[string(r)] = name
	}
	t.frame.Count(name)
}
