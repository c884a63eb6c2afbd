package godot

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// scene turns a world's calls into the plugin's messages, and its answers into frames.
// Agent i of the game has slot i, and is named i.
type scene struct {
	settings config.Godot
	log      *finding.Log

	// finished marks the agents that wait for the others, with godot.reset=together.
	finished []bool
	request  []byte
	values   []float32
	warned   map[string]bool
	measured host.Names
}

func newScene(settings config.Godot, log *finding.Log) scene {
	return scene{settings: settings, log: log, warned: map[string]bool{}}
}

func (s *scene) advance(l *link, w *host.World) error {
	if w.Step == 0 {
		return s.reset(l, w)
	}
	return s.step(l, w)
}

func (s *scene) reset(l *link, w *host.World) error {
	agents := l.cast.agents
	m, err := l.call([]byte(`{"type":"reset"}`), "reset")
	if err != nil {
		return err
	} else if len(m.Obs) != len(agents) {
		return malformedf("it has %d agents, and its reset message has %d observations", len(agents), len(m.Obs))
	}
	f := w.Driver.Begin(true)
	s.finished = make([]bool, len(agents))
	for i, g := range agents {
		if fault := s.ask(f, w, f.Join(strconv.Itoa(i), g.Name), g, m.Obs[i]); fault != nil {
			w.Spoil(i, fault)
		}
	}
	return nil
}

func (s *scene) step(l *link, w *host.World) error {
	agents, f := l.cast.agents, w.Driver.Begin(false)
	if w.Step == 1 {
		// The plugin's reset clears neither, and many games set both as they reset. They belong to no action.
		l.tellAgents("set_done_false")
		l.tellAgents("zero_reward")
	}
	m, err := l.call(s.writeActions(f, agents), "step")
	if err != nil {
		return err
	} else if n := len(agents); len(m.Obs) != n || len(m.Reward) != n || len(m.Done) != n {
		return malformedf("it has %d agents, and its step message has %d observations, %d rewards and %d done flags", n, len(m.Obs), len(m.Reward), len(m.Done))
	}
	// The observation that comes with done is the next life's, so there is no final one.
	ending := env.Terminated
	if s.settings.Done == "truncated" {
		ending = env.Dropped
	}
	infos, _ := m.Info.([]any)
	for i, g := range agents {
		if s.finished[i] {
			continue
		}
		if i < len(infos) {
			s.measure(f, "", infos[i])
		}
		done, _ := number(m.Done[i])
		if done != 0 && done != 1 {
			return malformedf("get_done() of agent %d gave %s, which is neither true nor false", i, show(m.Done[i]))
		}
		reward, rewardFault := s.readReward(w, i, m.Reward[i])
		f.Reward(i, reward)
		if done == 1 {
			f.End(i, ending)
			s.finished[i] = s.settings.Reset == "together"
		}
		var obsFault *finding.Finding
		if !s.finished[i] {
			obsFault = s.ask(f, w, i, g, m.Obs[i])
		}
		if rewardFault == nil && obsFault != nil && done == 1 { // a slot's first fault is the old life's
			rewardFault = new(*obsFault)
		}
		for _, fault := range []*finding.Finding{rewardFault, obsFault} {
			if fault != nil {
				w.Spoil(i, fault)
			}
		}
	}
	if !slices.Contains(s.finished, false) {
		f.Over(ending)
	}
	return nil
}

func (s *scene) readReward(w *host.World, slot int, value any) (float64, *finding.Finding) {
	if list, ok := value.([]any); ok && len(list) == 1 {
		value = list[0]
		s.warnOnce(w, slot, "reward.shape", "", "get_reward() gave one number in an array", "It is trained on exactly as that number would be.")
	}
	reward, ok := number(value)
	if !ok {
		return 0, finding.New(finding.Fault, "reward.shape", fmt.Sprintf("get_reward() gave %s, not one number", show(value))).At(w.Place(strconv.Itoa(slot)))
	}
	return reward, nil
}

// ask gives the frame an agent's observation. If that does not fit, it says why.
func (s *scene) ask(f *env.Frame, w *host.World, slot int, g env.Group, given map[string]any) *finding.Finding {
	obs, _ := f.Ask(slot)
	for _, field := range g.Observation {
		if err := s.readField(field, given); err != nil {
			return finding.New(finding.Fault, "obs.shape", fmt.Sprintf("observation %s %v", field.Name, err),
				"get_obs() must give what get_obs_space() declared: numbers, or arrays of them. Give a vector as its x, y and z.").
				In(field.Name).At(w.Place(strconv.Itoa(slot)))
		}
		obs = obs[copy(obs, s.values):]
	}
	if len(given) > len(g.Observation) {
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if !slices.ContainsFunc(g.Observation, func(field env.Field) bool { return field.Name == key }) {
				ignore(w.Driver.Groups(), g.Name, key)
				s.warnOnce(w, slot, "obs.shape", key, fmt.Sprintf("get_obs() gave the key %.60q, which the policy does not see", key), "To use it, declare it in get_obs_space().")
			}
		}
	}
	return nil
}

// ignore notes an undeclared key in a world's group, from which the policy has it at the next birth.
// An export must take every key, since the plugin feeds them all.
func ignore(groups []env.Group, name, key string) {
	const most = 256 // a game could make up keys for ever
	g := &groups[slices.IndexFunc(groups, func(g env.Group) bool { return g.Name == name })]
	if at, known := slices.BinarySearch(g.Ignored, key); !known && len(g.Ignored) < most {
		g.Ignored = slices.Insert(slices.Clone(g.Ignored), at, key)
	}
}

func (s *scene) readField(field env.Field, given map[string]any) (err error) {
	value, ok := given[field.Name]
	if !ok {
		return errors.New("is missing")
	}
	if text, isText := value.(string); isText && field.Kind == env.KindFloats {
		s.values, err = appendImage(s.values[:0], text, field.Size())
	} else {
		s.values, err = appendNumbers(s.values[:0], value)
	}
	if err == nil && len(s.values) != field.Size() {
		err = fmt.Errorf("has %d values, and was declared with %d", len(s.values), field.Size())
	}
	return err
}

// appendImage reads a camera's hex: a byte for each value, or from older plugins a half-precision float.
func appendImage(out []float32, text string, size int) ([]float32, error) {
	data, err := hex.DecodeString(text)
	if err != nil {
		return out, fmt.Errorf("is the text %s, which is neither numbers nor an image in hex", show(text))
	}
	if len(data) != 2*size {
		for _, b := range data {
			out = append(out, float32(b))
		}
		return out, nil
	}
	for pair := range slices.Chunk(data, 2) {
		bits := uint32(binary.LittleEndian.Uint16(pair))
		// In a float32's places, a half's exponent is short by 112, unless it is all ones.
		wide := bits&0x8000<<16 | bits&0x7fff<<13
		if bits&0x7c00 == 0x7c00 {
			wide |= 0x7f800000
		}
		out = append(out, math.Float32frombits(wide)*0x1p112)
	}
	return out, nil
}

func (s *scene) warnOnce(w *host.World, slot int, code, field, headline, advice string) {
	const most = 10 // a game could make up keys for ever
	if kind := code + field; !s.warned[kind] && len(s.warned) < most {
		s.warned[kind] = true
		s.log.Add(finding.New(finding.Warning, code, headline, advice).In(field).At(w.Place(strconv.Itoa(slot))))
	}
}

// writeActions has an action for every agent, and zeros for one that has finished.
func (s *scene) writeActions(f *env.Frame, agents []env.Group) []byte {
	out := append(s.request[:0], `{"type":"action","action":[`...)
	for i, g := range agents {
		var action []float32
		if s.finished[i] {
			_, _, size := g.Sizes()
			action = make([]float32, size)
		} else {
			action = f.Action(i)
		}
		out = append(out, '{')
		for _, h := range g.Action {
			out = append(appendKey(out, h.Name), ':')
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
	s.request = append(out[:len(out)-1], "]}"...)
	return s.request
}

// appendKey writes ASCII alone, which is all that the plugin reads.
func appendKey(out []byte, key string) []byte {
	out = append(out, '"')
	for _, r := range key {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return append(out, '"')
}
