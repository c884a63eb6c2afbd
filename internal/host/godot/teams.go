package godot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// maxState bounds the values in a game's state.
const maxState = 1 << 16

// signals are the keys of an agent's info that mean something to the trainer. One that is missing is nil.
// The plugin may call get_info() more often than it sends the result, so each tells how things stand, and no event.
type signals struct{ team, outOfPlay, matchOver, winner, state value }

// readSignals gives those of each of a game's agents.
func readSignals(room []signals, infos []value, agents int) []signals {
	room = append(room[:0], make([]signals, agents)...)
	for i, info := range infos[:min(len(infos), agents)] {
		for key, v := range info.entries {
			switch s := &room[i]; string(key) {
			case "team":
				s.team = v
			case "out_of_play":
				s.outOfPlay = v
			case "match_over":
				s.matchOver = v
			case "winner":
				s.winner = v
			case "global_state":
				s.state = v
			}
		}
	}
	return room
}

func (v value) isTrue() bool {
	x, _ := v.number()
	return x == 1
}

// teamName reads text, or a number such as an enum's. It is empty for any other value.
func teamName(v value, names *host.Names) string {
	switch v.kind() {
	case "string":
		return names.Of(v.text())
	case "number":
		x, _ := v.number()
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return ""
}

// format is what a game's first reset has shown of how it is played.
type format struct {
	teams   []string // in the order of their first members
	matches bool     // it says when each is over
	state   int      // values
}

func readFormat(all []signals) (f format) {
	var names host.Names
	known := map[string]bool{"": true}
	for _, s := range all {
		if team := teamName(s.team, &names); !known[team] {
			known[team] = true
			f.teams = append(f.teams, team)
		}
		f.matches = f.matches || s.matchOver != nil
	}
	if values, err := appendState(nil, all); err == nil {
		f.state = len(values)
	}
	return f
}

// appendState reads the state from the first agent that gives one.
func appendState(out []float32, all []signals) (_ []float32, err error) {
	i := slices.IndexFunc(all, func(s signals) bool { return s.state != nil })
	if i < 0 {
		return out, nil
	}
	if out, err = appendNumbers(out, all[i].state); err == nil && len(out) > maxState {
		err = fmt.Errorf("has %d values; the limit is %d", len(out), maxState)
	}
	return out, err
}

// showState gives the frame the game's state. After a step that has none, it stays as it was.
func (t *translator) showState(f *env.Frame, w *host.World) {
	if !t.wantsState {
		return
	}
	var err error
	t.values, err = appendState(t.values[:0], t.signals)
	if size := len(w.Driver.State()); err == nil && len(t.values) > 0 && len(t.values) != size {
		err = fmt.Errorf("has %d values, and had %d after the game's first reset", len(t.values), size)
	}
	if err != nil {
		w.Fault = finding.New(finding.Fault, "obs.shape", fmt.Sprintf("global_state %v", err),
			"get_info() must always give it as an array of the same number of numbers.").At(w.Place(""))
	} else if len(t.values) > 0 {
		copy(f.State(), t.values)
	}
}

// isMatchOver reports whether any agent says so.
func (t *translator) isMatchOver(l *link, w *host.World) bool {
	i := slices.IndexFunc(t.signals, func(s signals) bool { return s.matchOver.isTrue() })
	if i >= 0 && !l.format.matches {
		t.warnOnce(w, i, "done.key", "", "get_info() gave match_over, which it had not given after the first reset",
			"The game was reset. Give the key always, as false until the match is over, so that eval counts matches.")
	}
	return i >= 0
}

// judge passes on the winner of a match that is over, if any agent names one.
func (t *translator) judge(l *link, f *env.Frame, w *host.World) {
	i := slices.IndexFunc(t.signals, func(s signals) bool { return s.winner.kind() != "null" })
	if i < 0 {
		return
	}
	given, teams := t.signals[i].winner, l.format.teams
	switch winner := teamName(given, &t.measured); {
	case string(given) == `""`:
		f.Tie()
	case winner == "" || len(teams) > 1 && !slices.Contains(teams, winner):
		advice := `Give a team's name, or "" for a draw.`
		if len(teams) > 0 {
			advice += fmt.Sprintf(" The teams are %.200s.", strings.Join(teams, ", "))
		}
		headline := fmt.Sprintf("get_info() gave the winner %s, which is no team", show(given))
		w.Fault = finding.New(finding.Fault, "env.protocol", headline, advice).At(w.Place(strconv.Itoa(i)))
	default:
		f.Win(winner)
	}
}
