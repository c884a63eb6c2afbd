package godot

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

// translator turns a world's calls into the plugin's messages, and its answers into frames.
// Agent i of the game has slot i, and is named i.
type translator struct {
	settings   config.Godot
	wantsState bool
	log        *finding.Log
	// actionRepeat is what the game's arguments or its scene say, or 0.
	actionRepeat int

	seats    []seat
	signals  []signals // of the latest message
	request  []byte
	values   []float32
	list     []value
	hex      hexReader
	warned   map[string]bool
	measured host.Names

	precision host.Precision
	asked     int // observations so far
}

// seat is how things stand with one of the game's agents. One that is not asked gets actions of zero.
type seat struct {
	asked bool
	// left means that its life has ended, and no other has begun.
	left bool
	// finished means that it waits for the others, with godot.reset=together.
	finished bool
}

func newTranslator(settings config.Godot, o launcher.Options) translator {
	return translator{settings: settings, wantsState: o.State, log: o.Log, warned: map[string]bool{}}
}

func (t *translator) advance(l *link, w *host.World) error {
	call := t.step
	if w.Step == 0 {
		call = t.reset
	}
	if err := call(l, w); err != nil {
		return err
	}
	for _, name := range l.latest.AskedFor {
		if name.kind() == "string" {
			w.Driver.NoteAskedFor(t.measured.Of(name.text()))
		}
	}
	return nil
}

func (t *translator) reset(l *link, w *host.World) error {
	agents := l.spaces.agents
	m, err := l.reset(w.Driver.Parameters())
	if err != nil {
		return err
	} else if len(m.Obs) != len(agents) {
		return launcher.Malformedf("it has %d agents, and its reset message has %d observations", len(agents), len(m.Obs))
	}
	f := w.Driver.Begin(true)
	w.Bound = len(agents)
	t.seats = make([]seat, len(agents))
	t.signals = readSignals(t.signals, m.Info, len(agents))
	for i, g := range agents {
		t.join(f, i, g)
		if t.signals[i].outOfPlay.isTrue() {
			continue
		}
		t.seats[i].asked = true
		if fault := t.ask(f, w, i, g, m.Obs[i]); fault != nil {
			w.Spoil(i, fault)
		}
	}
	t.showState(f, w)
	return nil
}

// join gives an agent its own slot, since no other name ever takes that.
func (t *translator) join(f *env.Frame, i int, g env.Group) {
	f.JoinTeam(strconv.Itoa(i), g.Name, teamName(t.signals[i].team, &t.measured))
	t.seats[i].left = false
}

func (t *translator) step(l *link, w *host.World) error {
	agents := l.spaces.agents
	f := w.Driver.Begin(false)
	if w.Step == 1 {
		// The plugin's reset clears neither done nor the reward, and many games set both as they reset. Those values
		// come from no action.
		l.callAgents("set_done_false")
		l.callAgents("zero_reward")
	}
	m, err := l.call(t.writeActions(f, agents), "step")
	if err != nil {
		return err
	} else if n := len(agents); len(m.Obs) != n || len(m.Reward) != n || len(m.Done) != n {
		return launcher.Malformedf(
			"it has %d agents, and its step message has %d observations, %d rewards and %d done flags",
			n, len(m.Obs), len(m.Reward), len(m.Done))
	}
	t.signals = readSignals(t.signals, m.Info, len(agents))
	over := t.isMatchOver(l, w)
	for i, g := range agents {
		if err := t.stepAgent(f, w, m, i, g, over); err != nil {
			return err
		}
	}
	t.showState(f, w)
	if over {
		t.judge(l, f, w)
		f.Over(env.Terminated)
	} else if !slices.ContainsFunc(t.seats, func(s seat) bool { return !s.finished }) {
		f.Over(t.meaningOfDone())
	}
	return nil
}

// meaningOfDone has no truncation to give, since the observation that comes with done is the next life's.
func (t *translator) meaningOfDone() env.Ending {
	if t.settings.Done == "truncated" {
		return env.Dropped
	}
	return env.Terminated
}

func (t *translator) stepAgent(f *env.Frame, w *host.World, m *message, i int, g env.Group, over bool) error {
	s, out := &t.seats[i], t.signals[i].outOfPlay.isTrue()
	if s.finished && !out { // it has restarted by itself, and its rewards come from no action
		return nil
	}
	if i < len(m.Info) {
		t.measure(f, nil, m.Info[i])
	}
	done, _ := m.Done[i].number()
	if done != 0 && done != 1 {
		return launcher.Malformedf("get_done() of agent %d gave %s, which is neither true nor false", i, show(m.Done[i]))
	}
	reward, rewardFault := t.readReward(w, i, m.Reward[i])
	f.Reward(i, reward)
	if rewardFault != nil && !s.asked { // there is no life to blame
		w.Fault = rewardFault
		return nil
	}
	ended := s.asked && (done == 1 || out)
	if ended && (out || over) {
		f.End(i, env.Terminated)
	} else if ended {
		f.End(i, t.meaningOfDone())
	}
	s.finished = s.finished || done == 1 && t.settings.Reset == "together"
	s.asked = !out && !over && !s.finished
	var obsFault *finding.Finding
	if !s.asked {
		s.left = s.left || ended
	} else {
		if s.left {
			t.join(f, i, g)
		}
		obsFault = t.ask(f, w, i, g, m.Obs[i])
	}
	if rewardFault == nil && obsFault != nil && ended { // a slot's first fault is the old life's
		rewardFault = new(*obsFault)
	}
	for _, fault := range []*finding.Finding{rewardFault, obsFault} {
		if fault != nil {
			w.Spoil(i, fault)
		}
	}
	return nil
}

func (t *translator) readReward(w *host.World, slot int, given value) (float64, *finding.Finding) {
	if t.list = slices.AppendSeq(t.list[:0], given.elements); len(t.list) == 1 {
		given = t.list[0]
		t.warnOnce(w, slot, "reward.shape", "", "get_reward() gave one number in an array",
			"It is trained on exactly as that number would be.")
	}
	reward, ok := given.number()
	if !ok {
		headline := fmt.Sprintf("get_reward() gave %s, not one number", show(given))
		return 0, finding.New(finding.Fault, "reward.shape", headline).At(w.Place(strconv.Itoa(slot)))
	}
	return reward, nil
}

// ask gives the frame an agent's observation. If that does not fit, it says why.
func (t *translator) ask(f *env.Frame, w *host.World, slot int, g env.Group, given value) *finding.Finding {
	obs, legal := f.Ask(slot)
	t.list = append(t.list[:0], make([]value, len(g.Observation))...)
	var undeclared []string
	var mask value
	for key, v := range given.entries {
		if i := slices.IndexFunc(g.Observation, func(field env.Field) bool { return field.Name == string(key) }); i >= 0 {
			t.list[i] = v
		} else if string(key) == godotplugin.MaskKey && len(legal) > 0 {
			mask = v
		} else {
			undeclared = append(undeclared, string(key))
		}
	}
	for i, field := range g.Observation {
		if err := t.readField(obs[:field.Size()], field, t.list[i]); err != nil {
			return finding.New(finding.Fault, "obs.shape", fmt.Sprintf("observation %s %v", field.Name, err),
				shapeAdvice(field)).In(field.Name).At(w.Place(strconv.Itoa(slot)))
		}
		obs = obs[field.Size():]
	}
	t.checkPrecision(w, slot, g)
	slices.Sort(undeclared)
	for _, key := range undeclared {
		ignore(w.Driver.Groups(), g.Name, key)
		headline := fmt.Sprintf("get_obs() gave the key %.60q, which the policy does not see", key)
		t.warnOnce(w, slot, "obs.shape", key, headline, "To use it, declare it in get_obs_space().")
	}
	if mask == nil {
		return nil
	}
	ignore(w.Driver.Groups(), g.Name, godotplugin.MaskKey)
	if err := t.readMask(legal, mask); err != nil {
		return finding.New(finding.Fault, "mask.shape", fmt.Sprintf("%s %v", godotplugin.MaskKey, err),
			"It needs true or false for each option of each discrete action, in the order of get_action_space().").
			At(w.Place(strconv.Itoa(slot)))
	}
	return nil
}

func (t *translator) readMask(legal []bool, given value) (err error) {
	if t.values, err = appendNumbers(t.values[:0], given); err != nil {
		return err
	} else if len(t.values) != len(legal) {
		return fmt.Errorf("has %d entries, and the actions have %d options", len(t.values), len(legal))
	}
	for i, v := range t.values {
		if v != 0 && v != 1 {
			return fmt.Errorf("holds %v, which is neither true nor false", v)
		}
		legal[i] = v == 1
	}
	return nil
}

// checkPrecision reads a few observations again, as float64s. Their fields are in t.list.
func (t *translator) checkPrecision(w *host.World, slot int, g env.Group) {
	isDue := t.asked%host.PrecisionPeriod < host.PrecisionBurst
	t.asked++
	for i := 0; isDue && i < len(g.Observation); i++ {
		if field := g.Observation[i]; field.Size() <= host.PrecisionWidth {
			if values, err := appendNumbers([]float64(nil), t.list[i]); err == nil {
				t.precision.Look(w, slot, g.Name, field, values, t.log)
			}
		}
	}
}

// ignore records an undeclared observation key in a world's group. The policy copies it from there when the next life
// begins. An export must accept every key, since the plugin feeds them all.
func ignore(groups []env.Group, name, key string) {
	const limit = 256 // a game could make up keys for ever
	g := &groups[slices.IndexFunc(groups, func(g env.Group) bool { return g.Name == name })]
	if at, known := slices.BinarySearch(g.Ignored, key); !known && len(g.Ignored) < limit {
		g.Ignored = slices.Insert(slices.Clone(g.Ignored), at, key)
	}
}

func (t *translator) readField(out []float32, field env.Field, given value) (err error) {
	switch {
	case given == nil:
		return errors.New("is missing")
	case field.Kind == env.KindImage:
		return t.hex.readImage(field.Pixels(out), field, given)
	case given.kind() == "string" && field.Kind == env.KindFloats:
		t.values, err = t.hex.appendValues(t.values[:0], field, given)
	default:
		t.values, err = appendNumbers(t.values[:0], given)
	}
	if err != nil {
		return err
	} else if len(t.values) != len(out) {
		return fmt.Errorf("has %d values, and was declared with %d", len(t.values), len(out))
	}
	copy(out, t.values)
	return nil
}

func shapeAdvice(field env.Field) string {
	if field.Kind == env.KindImage {
		return "get_obs() must give a camera's get_camera_pixel_encoding(), and get_obs_space() its get_camera_shape(). " +
			"Without a window, Godot draws nothing."
	}
	return "get_obs() must give what get_obs_space() declared: numbers, or arrays of them. " +
		"Give a vector as its x, y and z."
}

func (t *translator) warnOnce(w *host.World, slot int, code, field, headline, advice string) {
	const limit = 10 // a game could make up keys for ever
	if kind := code + field; !t.warned[kind] && len(t.warned) < limit {
		t.warned[kind] = true
		t.log.Add(finding.New(finding.Warning, code, headline, advice).In(field).At(w.Place(strconv.Itoa(slot))))
	}
}

// writeActions has an action for every agent, and zeros for one that was not asked.
func (t *translator) writeActions(f *env.Frame, agents []env.Group) []byte {
	out := append(t.request[:0], `{"type":"action","action":[`...)
	for i, g := range agents {
		var action []float32
		if !t.seats[i].asked {
			_, _, size := g.Sizes()
			action = make([]float32, size)
		} else {
			action = f.Action(i)
		}
		out = append(out, '{')
		for _, h := range g.Action {
			out = append(host.AppendText(out, h.Name), ':')
			if h.Kind == env.KindContinuous {
				out = append(out, '[')
			}
			for _, v := range action[:h.Size()] {
				out = append(strconv.AppendFloat(out, float64(v), 'f', -1, 32), ',')
			}
			action = action[h.Size():]
			if h.Kind == env.KindContinuous {
				out = append(out[:len(out)-1], "],"...)
			}
		}
		out = append(out[:len(out)-1], "},"...)
	}
	t.request = append(out[:len(out)-1], "]}"...)
	return t.request
}
