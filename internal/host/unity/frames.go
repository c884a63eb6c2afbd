package unity

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
)

// maxValues bounds the observations of all of a game's agents together, as a message's size does not for images.
const maxValues = 1 << 28

const sensorAdvice = "All the agents of one Behavior Name must have the same sensors, of the same sizes."

// translator turns a game's messages into frames, and the frames' actions into replies.
type translator struct {
	settings *config.Config
	message  mlagents.Message
	decoder  mlagents.Decoder
	reply    mlagents.Reply
	names    host.Names

	behaviours map[string]*behaviour
	teamIDs    []int // by side
	teams      teams
	arenas     host.Arenas
	referee    referee
	// present counts the agents that hold slots, and values their observations.
	present, values int

	// These are of the latest message, which tick counts.
	tick    int64
	batches []*behaviour
	slots   []int // for each of its agents that needs an action; -1 if that has ended since
	ended   []*agent
}

// agent is one life of one of the game's agents.
type agent struct {
	behaviour *behaviour
	id, slot  int
	name      string
	// These are ticks.
	born, asked int64
	// request is its place in the message in which it last asked.
	request          int
	lastReward       float64
	ended, truncated bool
	// spoiled means that its final observation did not fit, and succeeded that its next life has its slot.
	spoiled, succeeded bool
	member
}

func newTranslator(c *config.Config) *translator {
	return &translator{settings: c, behaviours: map[string]*behaviour{}}
}

// forgetAgents is for a reset, which begins every agent again and sends no end.
func (t *translator) forgetAgents() {
	for _, b := range t.behaviours {
		clear(b.agents)
	}
	t.teams = teams{byID: map[int]*team{}}
	t.present, t.values = 0, 0
}

// readMessage gives the frame all that the latest message says.
func (t *translator) readMessage(f *env.Frame, w *host.World) error {
	if err := t.meetBehaviours(); err != nil {
		return err
	}
	if err := t.checkRoom(); err != nil {
		return err
	}
	t.tick++
	t.slots = append(t.slots[:0], make([]int, len(t.message.Agents))...)
	t.ended = t.ended[:0]
	for i, batch := range t.message.Batches {
		if err := t.readBatch(f, w, t.batches[i], batch); err != nil {
			return err
		}
	}
	t.teams.settle(f)
	t.arenas.TwoSided, t.arenas.Outcomes = len(t.teamIDs) > 1, t.arenas.Outcomes[:0]
	if t.arenas.TwoSided {
		t.arenas.Outcomes = t.referee.judge(t.arenas.Outcomes, t.ended, t.tick)
	}
	t.dismiss()
	if len(t.settings.Teams) == 0 { // or else those are the sides
		w.Arenas = &t.arenas
	}
	w.Bound = max(w.Bound, t.present)
	return t.readStatistics(f, w)
}

// checkRoom refuses a message whose newcomers would pass the limits, before any memory is taken for them.
func (t *translator) checkRoom() error {
	agents, values := t.present, t.values
	for i, batch := range t.message.Batches {
		b := t.batches[i]
		for _, info := range t.message.Agents[batch.First:batch.End] {
			if !info.Done && !b.keepsSlot(&info) {
				agents, values = agents+1, values+b.size
			}
		}
	}
	if agents > mlagents.MaxAgents || values > maxValues {
		return launcher.Malformedf("it has %d agents at once, whose observations have %d values; the limits are %d and %d",
			agents, values, mlagents.MaxAgents, maxValues)
	}
	return nil
}

func (b *behaviour) keepsSlot(info *mlagents.AgentInfo) bool {
	a := b.agents[info.ID]
	return a != nil && a.groupID == info.Group
}

func (t *translator) readBatch(f *env.Frame, w *host.World, b *behaviour, batch mlagents.Batch) error {
	if !b.declared {
		if err := b.declare(f, w.Driver.Groups()); err != nil {
			return err
		}
	}
	for i := batch.First; i < batch.End; i++ {
		info := &t.message.Agents[i]
		a := b.agents[info.ID]
		switch alive := a != nil && !a.ended; {
		case info.Done && alive:
			t.end(f, w, a, info, info.Interrupted)
		case info.Done: // it has not asked since the reset
		case alive && a.asked == t.tick:
			return launcher.Malformedf("agent %s asks for two decisions in one message", a.name)
		case alive && a.groupID == info.Group:
			t.pay(f, a, info)
			t.ask(f, w, a, i)
		default:
			if alive { // a life has one team throughout
				t.end(f, w, a, info, true)
			}
			t.beginLife(f, w, b, i)
		}
	}
	return nil
}

// beginLife is for the agent at a place in the message. What it has been paid so far follows from no action.
func (t *translator) beginLife(f *env.Frame, w *host.World, b *behaviour, request int) {
	info := &t.message.Agents[request]
	a, earlier := &agent{behaviour: b, id: info.ID, born: t.tick}, b.agents[info.ID]
	b.agents[a.id] = a
	team := t.teams.join(a, info.Group)
	if earlier != nil && earlier.groupID == a.groupID {
		a.slot, a.name, earlier.succeeded = earlier.slot, earlier.name, true
		t.ask(f, w, a, request)
		if faults := w.Spoiled[a.slot]; len(faults) == 1 && !earlier.spoiled && earlier.born < t.tick {
			w.Spoil(a.slot, new(*faults[0])) // a slot's first fault is the old life's
		}
		return
	}
	t.present, t.values = t.present+1, t.values+b.size
	a.name = fmt.Sprintf("%s_team%d_%d", b.group.Name, b.teamID, a.id)
	a.slot = f.JoinTeam(a.name, b.group.Name, team)
	for len(t.arenas.Sides) <= a.slot {
		t.arenas.Sides = append(t.arenas.Sides, 0)
	}
	t.arenas.Sides[a.slot] = b.side
	t.ask(f, w, a, request)
}

func (t *translator) ask(f *env.Frame, w *host.World, a *agent, request int) {
	info := &t.message.Agents[request]
	a.asked, a.request, t.slots[request] = t.tick, request, a.slot
	obs, legal := f.Ask(a.slot)
	if t.observe(w, a, info, obs) && !info.FillMask(legal) {
		headline := fmt.Sprintf("the action mask does not have %d entries, one for each choice of each branch", len(legal))
		w.Spoil(a.slot, finding.New(finding.Fault, "mask.shape", headline).At(w.Place(a.name)))
	}
}

// observe fills an observation, and reports whether the agent's sensors fit it.
func (t *translator) observe(w *host.World, a *agent, info *mlagents.AgentInfo, obs []float32) bool {
	err := t.decoder.Fill(obs, a.behaviour.group.Observation, info)
	if err != nil {
		fault := finding.New(finding.Fault, "obs.shape", err.Error(), sensorAdvice)
		w.Spoil(a.slot, fault.In(err.Field).At(w.Place(a.name)))
	}
	return err == nil
}

func (t *translator) pay(f *env.Frame, a *agent, info *mlagents.AgentInfo) {
	reward := float64(info.Reward)
	if a.team == nil {
		reward += float64(info.GroupReward)
	} else {
		t.teams.report(a, info.GroupReward)
	}
	f.Reward(a.slot, reward)
	a.lastReward = reward
}

// end leaves out the info's mask, which is that of the agent's last decision.
func (t *translator) end(f *env.Frame, w *host.World, a *agent, info *mlagents.AgentInfo, truncated bool) {
	if a.asked == t.tick {
		t.slots[a.request] = -1
	}
	a.ended, a.truncated = true, truncated
	t.ended = append(t.ended, a)
	if a.born == t.tick {
		f.End(a.slot, env.Terminated)
		return
	}
	t.pay(f, a, info)
	if !truncated {
		f.End(a.slot, env.Terminated)
		return
	}
	final, _ := f.End(a.slot, env.Truncated)
	a.spoiled = !t.observe(w, a, info, final)
}

// dismiss forgets the lives that the latest message ended.
func (t *translator) dismiss() {
	for _, a := range t.ended {
		t.teams.leave(a)
		if !a.succeeded {
			t.present, t.values = t.present-1, t.values-a.behaviour.size
		}
		if a.behaviour.agents[a.id] == a {
			delete(a.behaviour.agents, a.id)
		}
	}
}

func (t *translator) readStatistics(f *env.Frame, w *host.World) error {
	const limit = 1 << 18 // in a message
	count := 0
	err := mlagents.ReadStatistics(t.message.SideChannel, func(s mlagents.Statistic) {
		if count++; count > limit {
			return
		}
		name, value := t.names.Of(s.Name), float64(s.Value)
		if s.Aggregation == mlagents.Sum || s.Aggregation == mlagents.MostRecent {
			w.Statistics = append(w.Statistics, host.Statistic{Name: name, Value: value, Summed: s.Aggregation == mlagents.Sum})
		} else {
			f.Measure(name, value)
		}
	})
	if err != nil {
		return launcher.Malformedf("its message cannot be read: %w", err)
	}
	return nil
}

// writeActions answers the latest message. Actions carry no ids, so there is one for each request, in their order.
func (t *translator) writeActions(f *env.Frame) []byte {
	for i, batch := range t.message.Batches {
		b, asked := t.batches[i], false
		for request := batch.First; request < batch.End; request++ {
			if t.message.Agents[request].Done {
				continue
			}
			asked = true
			if slot := t.slots[request]; slot >= 0 {
				t.reply.AddAction(b.Actions, f.Action(slot))
			} else {
				t.reply.AddAction(b.Actions, make([]float32, b.Actions.Continuous+len(b.Actions.Branches)))
			}
		}
		if asked {
			t.reply.EndBatch(batch.Key)
		}
	}
	return t.reply.Step()
}
